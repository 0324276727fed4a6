"""Grows a *head*: a few clauses, counted exactly, that hold most of the probability.

Exact work explodes without warning. So each larger head has a budget, and is dropped at its end.
"""

import math

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.preparing.clauses import Clauses
from dnfcount.preparing.zdd import ZddBuilder
from dnfcount.sampling.layout import Zdd
from dnfcount.sampling.sampler import Head
from dnfcount.solving.arithmetic import Arithmetic
from dnfcount.solving.circuit import Circuit, odds_of
from dnfcount.solving.portfolio import Portfolio
from dnfcount.solving.technique import Technique

LIGHTEST_LOG = -600  # of the heaviest clause; below it, a head's probability could underflow
_FIRST_SIZE = 32
_PRIOR_HITS = 0.5


class Heads:
    """`numbers` suggests an order of the variables, and `odds` has rows (P(true), P(false)).

    `propose` names the clauses to add, and `compile` works on that head.
    """

    def __init__(
        self, clauses: Clauses, numbers: Ints, odds: Floats, megabytes: int, control: Control
    ) -> None:
        self.head: Head | None = None
        self.work = self.last_work = self.attempt_work = 0.0  # in all, on the head, on the proposal
        self._clauses, self._numbers, self._odds = clauses, numbers, odds
        self._memory, self._control = megabytes * 10**6, control.watched_by(None)
        self._chosen: Ints = np.empty(0, np.int32)
        self._attempt: tuple[Ints, Portfolio] | None = None
        self._failures = 0
        self._winner = Technique.SEARCH

    @property
    def step(self) -> int:
        """How many clauses to add next."""
        size = len(self._chosen)
        growth = 3 if self.last_work < costs.QUICK_HEAD else 1
        return math.ceil(max(_FIRST_SIZE, growth * size) / (1 << min(self._failures, 3)))

    @property
    def proposed(self) -> bool:
        return self._attempt is not None

    def propose(self, added: Ints) -> None:
        chosen = np.concatenate([self._chosen, added])
        portfolio = Portfolio(
            self._clauses.take(chosen),
            self._numbers,
            Arithmetic.of_nodes(self._clauses.variables),
            self._control,
            memory=self._memory,
            node_work=costs.DOUBLE_NODE,
            budgeted=True,
            favourite=self._winner,
        )
        self._attempt, self.attempt_work = (chosen, portfolio), 0.0

    def compile(self, budget: float, patience: float) -> bool:
        """Work up to `budget` on the proposal, and return whether it has become the head.

        It is dropped once it has taken more than `patience` and far more than the last head.
        """
        assert self._attempt
        chosen, portfolio = self._attempt
        limit, before = max(patience, costs.HEAD_BLOW_UP * self.last_work), portfolio.work
        done = portfolio.run(min(budget, limit))
        self.work, self.attempt_work = self.work + portfolio.work - before, portfolio.work
        if done:
            self._chosen, self.last_work = chosen, portfolio.work
            self._winner = portfolio.winner or self._winner
            self.head = self._head_of(chosen, portfolio.circuit())
            self._attempt, self._failures = None, max(0, self._failures - 1)
        elif portfolio.gave_up or portfolio.work > limit:
            self._attempt, self._failures = None, self._failures + 1
        return done

    def _head_of(self, chosen: Ints, circuit: Circuit) -> Head:
        builder = ZddBuilder(*self._clauses.take(chosen))
        rows = builder.build(np.argsort(self._numbers).astype(np.int32))
        [(holds, fails)] = odds_of(circuit.rows, self._odds[None])
        return Head(chosen, Zdd(rows, builder.paths()), circuit.rows, float(holds), float(fails))


def most_promising(tail: Floats, hits: Ints, count: int, mean: float) -> tuple[Ints, float]:
    """The tail's clauses that add most to the head, and the share of the sampling they would save.

    `tail` has the clauses' weights, roughly heaviest first, and 0 outside the tail. `hits` has a
    clause for each of some samples that scored. A heavy clause may be all but covered by the head,
    so each weight is scaled by how its hits compare with those that the weight predicts.
    `mean` is Karp-Luby's mean score, or 0 under the naive sampler.
    """
    total, present = tail.sum(), tail > 0
    count = min(count, int(present.sum()) // 2)
    heavy = np.flatnonzero(present[: len(tail) - np.count_nonzero(present) + 4 * count])
    candidates, places = np.unique(np.concatenate([hits, heavy]), return_inverse=True)
    observed = np.bincount(places[: len(hits)], minlength=len(candidates))
    expected = tail[candidates] / total * max(1, len(hits))
    scores = expected * (observed + _PRIOR_HITS) / (expected + _PRIOR_HITS)
    # Karp-Luby's variance is U (W - U), where U is what the tail adds, so weight counts as well.
    scores = scores * max(0, 1 - 2 * mean) + expected if mean else scores
    best = np.argsort(-scores, kind="stable")[:count]
    # Each clause's first hit is what got it chosen, and promises nothing (Good and Turing).
    covered = np.maximum(0, observed[best] - 1).sum() / max(1, len(hits))
    return candidates[best], 1 - (1 - covered) * (1 - tail[candidates[best]].sum() / total)
