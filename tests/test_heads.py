"""Estimates that count a growing head exactly, and sample the tail."""

import itertools
from contextlib import closing
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.display.dimacs import dimacs_text
from dnfcount.model import costs
from dnfcount.model.control import Control
from dnfcount.model.magnitudes import wide_arithmetic
from dnfcount.sampling.adaptive import adaptive
from dnfcount.sampling.goal import Goal
from tests.shell import call, rows
from tests.steering import Countdown, eager_heads, never_exact, sampler_for, scan_zdd
from tests.test_cluster import executed, launch, on  # noqa: F401
from tests.truth import (
    HALF,
    Case,
    allowed_misses,
    brackets,
    close,
    scale,
    tabulated,
    tangled_case,
    uniform_clauses,
)

DELTA = 0.1


def overlapping():
    weights = {variable: Fraction(1, 2 + variable) for variable in range(1, 15)}
    case = Case(14, uniform_clauses(1, 14, 120, 3, [1, 1, -1]), weights)
    case.clauses = [clause for clause in case.clauses if sum(each < 0 for each in clause) < 2]
    return case.formula(), tabulated(case)


def hidden_half():
    """The heavy clauses all but coincide, and as much again lies in 500 light ones."""
    pile = [[1, 2, 3, 4, extra] for extra in range(5, 105)]
    light = [[variable] for variable in range(105, 605)]
    weights = [HALF] * 104 + [Fraction(1, 8000)] * 500
    truth = 1 - (1 - HALF**4 * (1 - HALF**100)) * (1 - weights[-1]) ** 500
    return Formula.from_clauses(pile + light, weights=weights), truth


@pytest.mark.parametrize("zdd", [False, True])
@pytest.mark.parametrize("shape", [overlapping, hidden_half])
def test_misses_stay_within_delta_while_the_head_grows(shape, zdd, monkeypatch):
    eager_heads(monkeypatch)
    scan_zdd(monkeypatch, zdd)
    (formula, truth), runs = shape(), 25
    results = [
        dnfcount.estimate(formula, eps=0.03, delta=DELTA, seed=seed, jobs=1) for seed in range(runs)
    ]
    assert all(result.status == "ok" and result.head_clauses >= 2 for result in results)
    wrong = [not (close(each.count, truth, 0.03) and brackets(each, truth)) for each in results]
    assert sum(wrong) <= allowed_misses(runs, DELTA)


@pytest.mark.parametrize("complement", [False, True])
def test_each_batch_is_credited_to_the_head_that_it_was_drawn_under(complement):
    """Two heads take turns, so that a batch at each change is half of those staked."""
    (formula, truth), runs, missed = overlapping(), 20, 0
    truth = abs(complement - truth)
    with wide_arithmetic():
        samplers = [sampler_for(formula, "karp-luby", size, False, complement) for size in (1, 6)]
        for seed in range(runs):
            goal = Goal.of(0.02, DELTA, False, None, 0)
            turns = itertools.cycle([None, None, samplers[1], None, None, samplers[0]])
            with closing(adaptive(samplers[0], goal, seed, Control())) as states:
                state = next(states)
                while not state.finished:
                    state = states.send(next(turns))
            assert state.earlier.samples
            missed += not state.bounds.lower <= truth <= state.bounds.upper
    assert missed <= allowed_misses(runs, DELTA)


@pytest.mark.parametrize("seed", range(60))
def test_heads_with_complement_evidence_and_extreme_weights(seed, monkeypatch):
    eager_heads(monkeypatch)
    scan_zdd(monkeypatch, seed % 2)
    case, complement = tangled_case(seed), seed % 3 == 0
    given = case.possible_evidence(seed)
    truth = abs(complement - tabulated(case, given))
    options = {"eps": 0.01, "delta": 1e-6, "seed": seed, "given": given, "complement": complement}
    result = dnfcount.estimate(case.formula(), control=Countdown(1500), **options)
    assert brackets(result, truth * scale(case, given))
    if result.status == "ok":
        assert close(result.probability, truth, 0.01)
    else:
        assert complement and truth < 0.01


@pytest.mark.parametrize(("ratio", "verdict"), [(0.9993, "yes"), (1.0007, "no")])
def test_a_head_helps_to_decide_a_close_threshold(ratio, verdict, monkeypatch):
    eager_heads(monkeypatch)
    formula, truth = overlapping()
    result = dnfcount.estimate(formula, above=float(truth) * ratio, eps=1e-4, seed=1)
    assert result.verdict == verdict and result.head_clauses and brackets(result, truth)


@pytest.mark.parametrize(("digits", "light"), [(3, 27), (50, 450)])
def test_a_tiny_complement_is_reached_once_the_head_has_its_heavy_clauses(
    digits, light, monkeypatch
):
    """The rounding that an earlier sampler allowed for is far above the answer."""
    eager_heads(monkeypatch)
    miss, weight = Fraction(1, 10**digits), Fraction(1, 10**light)
    weights = [1 - miss] * 8 + [weight] * 200
    clauses = [[variable] for variable in range(1, 9)]
    clauses += [[-(1 + at % 8), 9 + at] for at in range(200)]
    formula = Formula.from_clauses(clauses, weights=weights)
    truth, seen = miss**8 * (1 - 200 * weight), []  # to far more digits than are printed
    control = Countdown(3000, seen.append)
    result = dnfcount.estimate(formula, complement=True, seed=1, control=control)
    assert all(each.bounds.lower <= truth <= each.bounds.upper for each in seen if each.bounds)
    assert result.exact == (digits > 3)  # no double holds so small a complement
    assert result.status == "ok" and brackets(result, truth)


@pytest.mark.parametrize("wait", [1, 2, 3, 5, 10])
def test_clauses_that_the_zdd_drops_do_not_leave_an_empty_tail(wait, monkeypatch):
    """The ZDD comes late here, when the head has every clause that is not a copy."""
    eager_heads(monkeypatch)
    scan_zdd(monkeypatch)
    looks = itertools.count()
    monkeypatch.setattr(
        "dnfcount.engine.improver.zdd_is_worth_building", lambda *_: next(looks) > wait
    )
    case = Case(5, [[1, 2], [2, 3], [1, 3]])
    case.clauses += [[*clause, 4, 5] for clause in case.clauses] * 100
    case.weights = dict.fromkeys(range(1, 6), Fraction(1, 20))
    result = dnfcount.estimate(case.formula(), eps=0.001, seed=1)
    assert result.status == "ok" and close(result.count, tabulated(case), 0.001)


def truncated_list():
    rng = np.random.default_rng(1)
    weights = np.round(10 ** rng.uniform(-5, -0.5, 150), 7).tolist()
    return Formula.from_clauses(uniform_clauses(1, 150, 3000, 3, [1]), weights=weights)


def test_a_head_spares_most_samples_and_is_the_same_on_any_threads(monkeypatch):
    formula = truncated_list()
    alone = dnfcount.estimate(formula, eps=0.0005, seed=1, jobs=1)
    plain = dnfcount.estimate(formula, eps=0.0005, seed=1, method="karp-luby")
    assert alone.head_share > Decimal("0.5") and 2 * alone.samples < plain.samples
    assert max(alone.lower, plain.lower) < min(alone.upper, plain.upper)
    for jobs, task in ((2, costs.THREAD_TASK), (3, 1)):
        monkeypatch.setattr(costs, "THREAD_TASK", task)
        shared = dnfcount.estimate(formula, eps=0.0005, seed=1, jobs=jobs)
        assert shared.updated(seconds=0) == alone.updated(seconds=0)


def test_a_cluster_gives_the_local_answer_with_a_head(launch, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(costs, "CLUSTER_TASK", 1)
    (path := tmp_path / "list.dnf").write_bytes(b"".join(dimacs_text(truncated_list())))
    cluster, arguments = launch(1), ["estimate", path, "-e", 0.0005, "-s", 1]
    assert "counted exactly" in call(*arguments, "--format", "report").stdout
    remote, local = (call(*arguments, "--format", "json", *more) for more in (on(cluster), []))
    assert rows(remote.stdout) == rows(local.stdout) and all(executed(cluster))


@pytest.mark.parametrize(("width", "method"), [(5, "naive"), (14, "karp-luby")])
def test_auto_picks_the_sampler_that_suits_the_formula(width, method, monkeypatch):
    never_exact(monkeypatch)
    formula = Formula.from_clauses(uniform_clauses(1, 60, 80, width, [1]))
    assert dnfcount.estimate(formula, seed=1).method == method
