"""Bounds on each literal's chance of being pivotal, from the surroundings of its clauses alone.

Let q be the chance that the formula fails, and say that a clause holds but for the literal. The
clauses that share no variable with it are as likely as ever to fail. So the literal is then pivotal
with a chance of at most q + N, where N is the weight of the clauses that do share one. It is
pivotal through this clause alone with a chance of at least q - M, where M is their weight given the
clause. In a large, sparse formula both are small, and that spares nearly all the sampling.
"""

from typing import Any, NamedTuple

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.control import Control
from dnfcount.preparing.clauses import Clauses
from dnfcount.sampling.layout import Kernels
from dnfcount.sampling.neighbours import Neighbours
from dnfcount.sampling.pivot_batches import LiteralClauses
from dnfcount.sampling.pivots import literal_weights

_MOST_NEIGHBOURS = 4000  # so that the work grows no faster than the formula


class LocalBounds(NamedTuple):
    """Bounds are by code, as shares of the weight of the literal's clauses without it."""

    clauses: Clauses
    lists: LiteralClauses
    literal_logs: Floats  # by code, and finite
    fails: tuple[float, float]  # bounds on q
    margin: float  # the relative error of a probability

    @property
    def pass_work(self) -> float:
        """What `uppers` takes, and about what `neighbourhoods` does."""
        return costs.WEIGHED_LITERAL * len(self.clauses.literals)

    def uppers(self) -> Floats:
        by_variable = np.exp2(self.lists.log_weights).reshape(-1, 2).sum(axis=1)
        around = self.clauses.sums(by_variable.repeat(2))
        return self._averages(np.minimum(1, self.fails[1] + around)) * (1 + self._error())

    def neighbourhoods(self, wanted: Flags) -> tuple[Ints, float]:
        """The clauses that have a `wanted` literal and few neighbours, and their work."""
        occurrences = np.diff(self.lists.starts[:-1:2]).astype(float).repeat(2)
        visits = self.clauses.sums(occurrences)
        chosen = (self.clauses.sums(wanted.astype(float)) > 0) & (visits <= _MOST_NEIGHBOURS)
        return np.flatnonzero(chosen).astype(np.int32), costs.NEIGHBOUR * float(
            visits[chosen].sum()
        )

    def lowers(self, chosen: Ints, work: float, control: Control) -> Floats:
        """Only the `chosen` clauses count."""
        starts, occurrences, clause_logs, _, _ = self.lists
        arrays = *self.clauses[:2], starts, occurrences, clause_logs, self.literal_logs
        kernels, error = Kernels(lambda _: Neighbours(*arrays), 0), self._error()

        def weigh(some: Ints, _: None) -> Any:
            with kernels.borrow() as kernel:
                return kernel.weights(some)

        parts = np.array_split(chosen, 1 + int(work / costs.THREAD_TASK))
        around = np.concatenate([*control.map(weigh, parts, lambda: len(parts) < 3, None)])
        chances = np.zeros(self.clauses.size)
        chances[chosen] = np.maximum(0, self.fails[0] - around * (1 + error))
        return self._averages(chances) / (1 + error)

    def _error(self) -> float:
        """A light clause's logarithm has few digits left once its rare literals are taken out."""
        logs = self.lists.clause_logs
        lightest = -logs.min(where=logs > -np.inf, initial=0)
        return float(self.margin + 2.0**-48 * lightest * np.diff(self.clauses.offsets).max())

    def _averages(self, chances: Floats) -> Floats:
        """Over each code's clauses, by weight."""
        starts, occurrences, clause_logs, _, log_weights = self.lists
        with np.errstate(divide="ignore", invalid="ignore"):
            _, logs = literal_weights(starts, occurrences, clause_logs + np.log2(chances))
            averages: Floats = np.nan_to_num(np.exp2(logs - log_weights))
        return averages
