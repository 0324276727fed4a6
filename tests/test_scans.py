"""The sampling kernels: their mean scores, their rare rows, and their builds."""

import math
from fractions import Fraction
from importlib import import_module

import numpy as np
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.model import builds
from dnfcount.model.control import Control
from dnfcount.model.magnitudes import wide_arithmetic
from dnfcount.sampling.batches import run_batches
from dnfcount.sampling.sampler import make_estimator
from dnfcount.sampling.urns import ZddUrn
from tests.steering import eager_heads, sampler_for, scan_zdd
from tests.truth import tabulated, tangled_case, uniform_clauses

SAMPLES = 200_003


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("zdd", [False, True])
@pytest.mark.parametrize("method", ["naive", "karp-luby"])
def test_scores_are_unbiased(method, zdd, seed):
    case = tangled_case(seed)
    case.shown = None
    case.weights = {
        v: min(max(p, Fraction(1, 300)), Fraction(299, 300)) for v, p in case.weights.items()
    }
    truth = tabulated(case)
    for head_size, complement in ((0, False), (3, False), (3, True)):
        with wide_arithmetic():
            sampler = sampler_for(case.formula(), method, head_size, zdd, complement)
            [seen] = run_batches(sampler, seed, [SAMPLES], Control())
            mean = (abs(complement - truth) - Fraction(sampler.value(0))) / Fraction(sampler.range)
        spread = math.sqrt(max(0, mean * (1 - mean)) / SAMPLES)
        assert seen.samples == SAMPLES and abs(seen.mean - mean) < 5 * spread + 5 / SAMPLES


def test_the_zdd_urn_draws_each_clause_as_often_as_its_weight_says():
    """The events are so rare that a sample shows which clause was drawn, and nothing else."""
    clauses = [[a, b] for a in range(1, 41) for b in range(41, 100) if (a * b) % 7 < 3]
    formula = Formula.from_clauses(clauses, weights=[1e-9] * 99)
    with wide_arithmetic():
        layout = sampler_for(formula, "karp-luby", zdd=True).layout
    chances = np.random.default_rng(1).choice([0, 1, 2, 9.0], 2 * layout.clauses.variables)
    weights = chances[layout.clauses.literals].reshape(-1, 2).prod(axis=1)
    urn = ZddUrn(layout.zdd.rows.ravel(), layout.zdd.paths)
    assert urn.weigh(chances) == weights.sum()
    packed = make_estimator(layout, None, urn, 0, False, np.zeros(1, np.uint8)).solutions(1, 0, 200)
    rows = np.unpackbits(packed, axis=1, bitorder="little")
    drawn = rows[:, layout.clauses.literals >> 1].reshape(len(rows), -1, 2).all(axis=2).sum(axis=0)
    expected = 512 * 200 * weights / weights.sum()
    assert np.all(np.abs(drawn - expected) <= 5 * np.sqrt(expected))


@pytest.mark.parametrize("chance", [1 / 200, 1 / 257, 1 / 511, 1 / 513, 1e-4, 1 - 1 / 300])
def test_rare_values_come_at_their_rate_in_every_lane_and_independently(chance):
    """Variable 1 is all but certain, so that nearly every assignment is a solution."""
    formula = Formula.from_clauses([[1], range(2, 66)], weights=[1 - 1e-15] + [chance] * 64)
    with wide_arithmetic(), sampler_for(formula, "naive").kernels.borrow() as kernel:
        packed = kernel.solutions(1, 0, 400)
    rows = np.unpackbits(packed, axis=1, bitorder="little")[:, 1:65].reshape(400, 512, 64)
    rare, rate = rows != (chance > 0.5), min(chance, 1 - chance)

    def usual(count, expected):
        return np.all(np.abs(count - expected) < 5 * math.sqrt(expected) + 3)

    assert usual(rare.sum(), rate * rare.size)
    assert usual(rare.sum(axis=(0, 2)), rate * rare.size / 512)
    assert usual((rare[:, 1:] & rare[:, :-1]).sum(), rate**2 * rare.size)


@pytest.mark.parametrize("zdd", [False, True])
def test_every_vector_level_gives_the_same_answers(zdd, monkeypatch):
    eager_heads(monkeypatch)
    scan_zdd(monkeypatch, zdd)
    weights = [0.3] * 20 + [0.002] * 10
    formula = Formula.from_clauses(uniform_clauses(2, 40, 200, 6, [1, 1, -1]), weights=weights)

    def answers(level):
        monkeypatch.setattr(builds, "usable_builds", lambda module: [module + level])
        builds.fastest_build.cache_clear()
        assert builds.fastest_build(module) is import_module(module + level)
        counts = [
            dnfcount.estimate(formula, method=method, eps=0.02, seed=1).updated(seconds=0)
            for method in ("auto", "naive", "karp-luby")
        ]
        rows = list(map(dict, dnfcount.importance(formula, eps=0.5, seed=1)))
        return counts, rows, dnfcount.sample(formula, 5, seed=1).tolist()

    module = "dnfcount.sampling.list_scan"
    levels = [name.removeprefix(module) for name in builds.usable_builds(module)]
    try:
        first, *others = map(answers, levels)
    finally:
        builds.fastest_build.cache_clear()
    assert first[0][0].head_clauses and others == [first] * len(others)
