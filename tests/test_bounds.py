"""The certain bounds of an exact count that is stopped, or is still running."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.engine import bounds, heads
from dnfcount.engine.exact_count import ExactCount
from dnfcount.solving.search import Search
from dnfcount.solving.splitting import pack, unpack
from tests.inputs import read
from tests.steering import Countdown, Reluctant, no_shortcut, set_costs, without_fractions
from tests.truth import Case, brackets, close, scale, tabulated, tangled_case, uniform_clauses


@pytest.fixture
def stalled(monkeypatch):
    stall(monkeypatch)


def stall(monkeypatch):
    """The count gives up on its largest component, while heads grow from one clause."""
    start = ExactCount._portfolio

    def portfolio(self, core, memory):
        made = start(self, core, memory)
        made._attempts = lambda *_: ()
        unstarted.append(made)
        return made

    def search(*arguments):
        return Shirking(*arguments) if unstarted and unstarted.pop() else Search(*arguments)

    unstarted = []
    no_shortcut(monkeypatch)
    monkeypatch.setattr(ExactCount, "_portfolio", portfolio)
    monkeypatch.setattr("dnfcount.solving.portfolio.Search", search)
    monkeypatch.setattr(heads, "_FIRST_SIZE", 1)
    monkeypatch.setattr(bounds, "_TRIAL_HEAD", 10)
    set_costs(monkeypatch, QUICK_HEAD=0, BOUNDS_PATIENCE=1e6)


class Shirking(Reluctant):
    """Counts the clauses that share no variable, and leaves the rest."""

    def count_easy(self, work, easy, hard):
        literals, offsets, _ = clauses = unpack(self.packed, 0)
        apart = np.bincount(literals >> 1)[literals >> 1] == 1
        lone = np.logical_and.reduceat(apart, offsets[:-1])
        if lone.any():
            self.search.load(pack(clauses.take(np.flatnonzero(lone))))
            self.search.count_easy(work, easy, hard)
        if not lone.all():
            hard.append(pack(clauses.take(np.flatnonzero(~lone))))
        return False


def watched(formula, **options):
    seen = []
    result = dnfcount.exact(formula, watch=seen.append, **options)
    return result, [tuple(map(Fraction, each.bounds)) for each in seen if each.bounds]


@pytest.mark.parametrize("seed", range(60))
def test_bounds_hold_at_every_step_and_close_in(seed, monkeypatch):
    stall(monkeypatch)
    case, complement = tangled_case(seed, (8, 11), (8, 30)), seed % 3 == 0
    if seed % 2 and case.weights:
        without_fractions(monkeypatch)
    case.clauses += [[case.variables + 1, -case.variables - 2]] * (seed % 4 == 1)
    case.variables += 2
    given = case.possible_evidence(seed)
    truth = abs(complement - tabulated(case, given))
    result, steps = watched(case.formula(), given=given, complement=complement)
    assert brackets(result, truth * scale(case, given))
    assert all(lower <= truth <= upper for lower, upper in steps)
    assert all(a[0] <= b[0] and b[1] <= a[1] for a, b in itertools.pairwise(steps))
    if steps and truth > 1e-150:
        assert close(steps[-1][0], truth, 1e-6) and close(steps[-1][1], truth, 1e-6)


@pytest.mark.usefixtures("stalled")
def test_bounds_with_more_common_literals_than_other_variables(monkeypatch):
    without_fractions(monkeypatch)
    core = Case(6, uniform_clauses(1, 6, 8, 3), dict.fromkeys(range(1, 7), Fraction(1, 3)))
    clauses = [[*clause, *range(7, 37)] for clause in core.clauses]
    result = dnfcount.exact(Formula.from_clauses(clauses, weights=core.weights))
    assert result.status == "partial" and brackets(result, tabulated(core) / 2**30)


def test_finished_components_count_in_full():
    """The hard component holds under a millionth of the probability."""
    p, hard = Fraction(1, 10), uniform_clauses(1, 300, 1000, 10, [1])
    chain = list(itertools.pairwise(range(301, 313)))
    truth = tabulated(
        Case(12, list(itertools.pairwise(range(1, 13))), dict.fromkeys(range(1, 13), p))
    )
    formula = Formula.from_clauses(hard + chain, weights=[p] * 312)
    result = dnfcount.exact(formula, control=Countdown(1500))
    assert (result.status, result.exact, result.count) == ("partial", False, None)
    assert "`estimate`" in result.error
    assert close(result.lower, truth, 1e-4) and close(result.upper, truth, 1e-4)


@pytest.mark.usefixtures("stalled")
def test_key_variables_bound_a_heavy_tail_long_before_the_head_has_it():
    """Paths through two layers of bottlenecks. The clauses' weights add up to far more than 1."""
    rng, links = random.Random(1), itertools.count(7)
    pairs = list(itertools.product([1, 2, 3], [4, 5, 6]))
    clauses = [[*pair, next(links)] for pair in pairs for _ in range(60)]
    rng.shuffle(clauses)
    truth = sum(
        Fraction(1, 64) * (1 - Fraction(1, 2) ** (60 * sum(up[:3]) * sum(up[3:])))
        for up in itertools.product([0, 1], repeat=6)
    )
    _, steps = watched(Formula.from_clauses(clauses))
    assert all(lower <= truth <= upper for lower, upper in steps)
    assert any(
        close(upper, truth, 1e-3) and not close(lower, truth, 1e-3) for lower, upper in steps
    )


def test_a_memory_limit_gives_certain_bounds(monkeypatch):
    formula = Formula.from_clauses(uniform_clauses(1, 300, 1000, 10))
    monkeypatch.setattr("dnfcount.engine.exact_count._PROCESS_BYTES", 98_000_000)
    set_costs(monkeypatch, BOUNDS_AFTER_GIVING_UP=2e7)
    result = dnfcount.exact(formula, memory=100)
    assert result.status == "partial" and "100 MB" in result.error
    assert brackets(result, Fraction(dnfcount.estimate(formula, seed=1).count))


@pytest.mark.parametrize("command", [dnfcount.exact, dnfcount.estimate])
@pytest.mark.parametrize("seed", range(1, 5))
def test_a_stop_at_any_moment_leaves_bounds_that_hold(command, seed, monkeypatch):
    no_shortcut(monkeypatch)
    case, complement = tangled_case(seed), seed % 2 == 0
    count = abs(complement - tabulated(case)) * scale(case)
    for checks in itertools.count():
        result = command(case.formula(), complement=complement, control=Countdown(checks))
        assert brackets(result, count)
        if result.status == "ok":
            break
    assert checks > 2


TINY, HUGE = Fraction(3, 10**324), Fraction(10**30000)


@pytest.mark.parametrize(
    ("text", "complement", "count"),
    [
        ("w -1 3e-324\n1 2 0\n1 -2 0\n", True, TINY),
        ("c p weight 1 7e30000 0\nc p weight -1 93e30000 0\n1 2 0\n1 -2 0\n", False, 14 * HUGE),
        ("c p weight 1 7e30000 0\nc p weight -1 93e30000 0\n1 0\n2 0\n", False, 107 * HUGE),
    ],
    ids=["subnormal", "huge common", "huge"],
)
def test_bounds_hold_past_the_range_of_a_double(text, complement, count):
    formula = read(text)
    for checks in range(12):
        for command in (dnfcount.exact, dnfcount.estimate):
            options = {"method": "inclusion-exclusion" if command is dnfcount.exact else "naive"}
            result = command(formula, complement=complement, control=Countdown(checks), **options)
            assert brackets(result, count)


@pytest.mark.parametrize("power", [30000, -30000])
@pytest.mark.parametrize("share", [3, 7])
def test_a_pair_of_vast_weights_gives_a_probability_within_its_bounds(share, power):
    weights = {1: f"{share}e{power}", -1: f"{100 - share}e{power}"}
    formula, seen = Formula.from_clauses([[1, 2], [1, -2]], 2, weights, probabilities=False), []
    dnfcount.estimate(formula, method="karp-luby", seed=1, watch=seen.append)
    lower, upper = seen[-1].bounds
    assert lower <= Fraction(share, 100) <= upper
