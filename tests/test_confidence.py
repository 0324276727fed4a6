"""The confidence sequence alone, and the rules that decide when to stop."""

import math
from decimal import Decimal

import numpy as np
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.sampling import fixed
from dnfcount.sampling.batches import Tally
from dnfcount.sampling.confidence import ConfidenceSequence
from tests.steering import Countdown
from tests.truth import uniform_clauses

RUNS = 4000
HALF_TRUE = Formula.from_clauses([[1, -2, 3, 4], [2, 3], [1, -4]])


def misses(delta, bet, chances, centre, unknown, offsets=(0,), scales=(1,)):
    """How many runs ever exclude the unknown. Batches take the chances and so on in turn."""
    rng, missed = np.random.default_rng(1), np.zeros(RUNS, bool)
    sequence = ConfidenceSequence(np.full(RUNS, -math.log(delta)))
    size = math.ceil(0.05 / bet**2 / (chances[0] * (1 - chances[0])))
    for batch in range(300):
        turn = batch % len(chances)
        hits = rng.binomial(size, chances[turn], RUNS)
        deviation = hits * (1 - centre) ** 2 + (size - hits) * centre**2
        sequence.add(np.full(RUNS, bet), size, hits, deviation, offsets[turn], scales[turn])
        middles, half_widths = sequence.interval()
        missed |= np.abs(middles - unknown) > half_widths
    return missed.sum()


@pytest.mark.parametrize("bet", [0.0005, 0.02])
@pytest.mark.parametrize("delta", [0.4, 0.1, 0.01])
def test_misses_come_near_delta_and_stay_within_it(delta, bet):
    assert delta * RUNS / 3 < misses(delta, bet, [0.5], 0.5, 0.5) <= delta * RUNS


@pytest.mark.parametrize(("chance", "centre"), [(0.002, 0), (0.002, 0.5), (0.998, 1)])
def test_the_largest_bet_is_safe_on_rare_scores_whatever_the_centre(chance, centre):
    assert misses(0.05, 0.9, [chance], centre, chance) <= 0.05 * RUNS


def test_batches_may_differ_in_offset_and_scale():
    assert 0 < misses(0.1, 0.02, [0.5, 0.25], 0.4, 0.5, (0, 0.475), (1, 0.1)) <= 0.1 * RUNS


@pytest.mark.parametrize("delta", [0.2, 1e-3, 1e-12])
def test_the_adaptive_rule_draws_about_the_samples_that_the_chernoff_bound_asks(delta):
    needed = 2 * math.log(2 / delta) / 0.01**2
    options = {"method": "naive", "eps": 0.01, "delta": delta, "jobs": 1}
    drawn = [dnfcount.estimate(HALF_TRUE, seed=seed, **options).samples for seed in range(20)]
    assert 0.85 * needed < np.mean(drawn) < 1.25 * needed


@pytest.mark.parametrize("outliers", [(0, 1, 2), (6, 11, 12)])
def test_the_median_of_means_ignores_groups_that_are_far_off(outliers, monkeypatch):
    def batches(sampler, seed, sizes, control):
        for group, size in enumerate(sizes):
            yield Tally(size, size * (0.7 if group in outliers else 0.5), size, 1)

    monkeypatch.setattr(fixed, "growing_sizes", lambda size: [size])
    monkeypatch.setattr(fixed, "run_batches", batches)
    result = dnfcount.estimate(HALF_TRUE, method="naive", rule="median-of-means", delta=0.01)
    assert result.probability == Decimal("0.5")


def test_a_stopped_run_has_bounds_that_suit_its_samples_whatever_its_eps():
    formula = Formula.from_clauses(uniform_clauses(1, 100, 100, 8))
    fitting = dnfcount.estimate(formula, method="naive", eps=0.01, seed=1)

    class Limit(Countdown):
        def show(self, progress):
            if progress.done >= fitting.samples:
                self.left[0] = 0

    for eps in (1e-3, 1e-4):
        stopped = dnfcount.estimate(formula, method="naive", eps=eps, seed=1, control=Limit(10**6))
        assert (stopped.status, stopped.samples) == ("partial", fitting.samples)
        assert stopped.upper - stopped.lower < 1.6 * (fitting.upper - fitting.lower)
