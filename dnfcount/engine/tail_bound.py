"""A certain bound on what the tail T can add to a head H, and the clauses that would add most.

P(T and not H) is the sum of P(x) P(T and not H | x), over all values x of a few *key* variables.
Given x, P(T) is at most its clauses' weights added up. In a unate formula it is at most their
min-cut bound, and T and H are positively correlated (Harris, 1960), so the two factors multiply.
Where a few variables are bottlenecks, as in path queries, this is far below the tail's weight.
"""

import math
from typing import NamedTuple

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.control import Control
from dnfcount.preparing.clauses import Clauses
from dnfcount.sampling.sampler import Head
from dnfcount.solving.circuit import gradient_of, odds_of

_MOST_KEYS = 18


class TailBound(NamedTuple):
    most_added: float
    ranked: Ints  # the tail, most useful first
    work: float


class KeyTables:
    """`logs` is as `Distribution.logs` gives it. Tables have a cell for each x."""

    def __init__(self, clauses: Clauses, logs: Floats, margin: float, control: Control) -> None:
        self._clauses, self._logs, self._margin, self._control = clauses, logs, margin, control
        self._odds = np.exp2(logs)
        signs = np.zeros(logs.size, bool)
        signs[clauses.literals] = True
        self._negated, self._pure = signs[1::2], ~(signs[::2] & signs[1::2])

    def bound(self, head: Head, tail: Ints, budget: float) -> TailBound:
        """The tables take about `budget` steps at most."""
        cell_work = costs.DOUBLE_NODE * (len(head.circuit) + self._clauses.variables)
        keys = self._keys(head)[: int(min(_MOST_KEYS, max(0, math.log2(budget / cell_work))))]
        codes = 2 * keys + self._negated[keys]  # bit i of x says whether the ith of these holds
        bits = np.zeros(self._odds.size)
        bits[codes] = 2.0 ** np.arange(len(keys))
        masks = self._clauses.sums(bits).astype(np.int64)[tail]
        self._control.check()
        others = np.exp2(self._clauses.sums(np.where(bits, 0, self._logs.ravel()))[tail])
        chances, escapes = np.ones(1), self._head_fails(head, codes)
        for code in codes:
            chances = np.outer(self._odds.ravel()[[code ^ 1, code]], chances).ravel()
        if self._pure.all():
            others = -np.log1p(-np.minimum(others * (1 + self._margin), 1 - 2.0**-53))
        totals = _subset_sums(np.bincount(masks, others, len(chances)).astype(float))
        added = -np.expm1(-totals) * escapes if self._pure.all() else np.minimum(totals, escapes)
        ranks = _by_usefulness(masks, others, _subset_sums((chances * escapes)[::-1])[::-1])
        work = cell_work * len(chances) + costs.BOUNDED_LITERAL * len(self._clauses.literals)
        return TailBound(float(chances @ added) * (1 + self._margin), tail[ranks], work)

    def _keys(self, head: Head) -> Ints:
        """The variables that occur in one sign, by how much they sway the head."""
        pure = np.flatnonzero(self._pure)
        sway = (np.abs(gradient_of(head.circuit, self._odds)) * self._odds.prod(axis=1))[pure]
        keys: Ints = pure[np.argsort(-sway, kind="stable")]
        return keys

    def _head_fails(self, head: Head, codes: Ints) -> Floats:
        """P(not H | x). The circuit is renumbered, since it has few of the variables."""
        rows = head.circuit.copy()
        decisions = rows[:, 0] >= 0
        used = np.union1d(rows[decisions, 0] >> 1, codes >> 1)
        rows[decisions, 0] = 2 * used.searchsorted(rows[decisions, 0] >> 1) | rows[decisions, 0] & 1
        columns, parts = used.searchsorted(codes >> 1), []
        step = min(1 << len(codes), 1 << max(3, (costs.TURN // len(rows)).bit_length() - 3))
        odds = np.tile(self._odds[used], (step, 1, 1))
        for start in range(0, 1 << len(codes), step):
            self._control.check()
            values = (np.arange(start, start + step)[:, None] >> np.arange(len(codes)) ^ codes) & 1
            odds[:, columns, 0], odds[:, columns, 1] = values, 1 - values
            parts.append(odds_of(rows, odds)[:, 1])
        return np.concatenate(parts)


def _subset_sums(table: Floats) -> Floats:
    """Each cell becomes the sum of the cells whose bits are among its own (the zeta transform)."""
    table = table.copy()
    for bit in range(len(table).bit_length() - 1):
        halves = table.reshape(-1, 2, 1 << bit)
        halves[:, 1] += halves[:, 0]
    return table


def _by_usefulness(masks: Ints, others: Floats, open_mass: Floats) -> Ints:
    """Clauses with the same key literals compete, so each counts less for the heavier ones.

    `open_mass` is the probability that a mask's literals hold and the head does not.
    """
    order = np.lexsort((-others, masks))
    masks, others = masks[order], others[order]
    before = np.cumsum(others) - others
    before -= before[np.searchsorted(masks, masks)]
    gains = open_mass[masks] * np.minimum(1, others) / (1 + before) ** 2
    ranks: Ints = order[np.argsort(-gains, kind="stable")]
    return ranks
