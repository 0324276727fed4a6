"""The first step of preprocessing: weighs every clause, and factors out common literals."""

from dataclasses import dataclass

import numpy as np

from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution
from dnfcount.preparing.clause_weights import common_literals, heaviest_first, weigh_clauses

_THREADS_FROM_LITERALS = 1 << 21
_LITERALS_PER_CALL = 1 << 25


@dataclass(frozen=True, eq=False)
class Weighed:
    """The formula is the AND of the literals in `common` and of the OR of what is left.

    Variables are renumbered here if the formula uses few of those that it declares.
    """

    distribution: Distribution
    literals: Ints
    numbers: Ints  # each variable's number in the formula
    literal_logs: Floats  # as `Distribution.logs`, or empty if all variables are fair coins
    erased: Flags  # variables that are certain, projected away or common to all clauses
    repeats: Ints  # by clause: whether a literal stands twice
    common: Ints  # in the formula's numbering
    log_factor: float  # log2 of the probability that all common literals hold
    order: Ints  # the clauses that can hold, roughly heaviest first
    logs: Floats  # log2 of their probabilities, without the common literals
    heaviest: float  # the largest of `logs`

    @property
    def negligible_log(self) -> float:
        """The log2 of a probability so low that no double could show what it adds."""
        return min(0, self.heaviest + self.log_factor) - 1100

    def certain(self) -> Ints:
        """The variables that occur in a clause and have probability 0 or 1 by their weights."""
        places = np.flatnonzero((self.literal_logs == -np.inf).any(axis=1))
        if len(places):
            places = places[np.isin(places, np.abs(self.literals))]
        return np.setdiff1d(self.numbers[places], np.abs(self.distribution.observed))

    def heaviest_clauses(self, count: int) -> list[tuple[list[int], float]]:
        """Clauses as written, each with log2 of its probability."""
        if not (count := min(count, len(self.logs))):
            return []
        places = np.flatnonzero(self.logs >= np.partition(self.logs, -count)[-count])
        places = places[np.lexsort((self.order[places], -self.logs[places]))[:count]]
        formula = self.distribution.formula
        literals, offsets = formula.literals, formula.offsets
        return [
            (literals[offsets[clause] : offsets[clause + 1]].tolist(), log + self.log_factor)
            for clause, log in zip(self.order[places], self.logs[places].tolist(), strict=True)
        ]


def weigh(
    distribution: Distribution,
    control: Control,
    zero_log: float | None = None,
    factored: bool = True,
) -> Weighed:
    """With `zero_log`, a weight of 0 counts as 2 to that power, and so its variable stays in.

    That keeps the formula's structure, which holds for any weights. Evidence is still applied.
    Unless `factored`, common literals stay in their clauses.
    """
    control.report(Progress("preparing"))
    offsets = distribution.formula.offsets
    literals, numbers = _compact(distribution.formula.literals, distribution.formula.largest)
    table, erased = _literal_logs(distribution, numbers, zero_log)
    logs, repeats = _clause_logs(literals, offsets, table, len(numbers), control)
    common = common_literals(literals, offsets, logs, np.zeros(len(numbers), np.uint32))
    common = common[~erased[np.abs(common)] & factored]
    variables, log_factor = np.abs(common), 0.0
    if len(common):
        table = table if len(table) else np.full((len(numbers), 2), -1.0)
        log_factor = float(table[variables, (common < 0).astype(int)].sum())
        table[variables], erased[variables] = 0, True
        without_common, _ = _clause_logs(literals, offsets, table, len(numbers), control)
        logs = np.where(logs == -np.inf, logs, without_common)
    heaviest = float(logs.max(initial=-np.inf))
    order = heaviest_first(logs, heaviest)
    return Weighed(
        distribution,
        literals,
        numbers,
        table,
        erased,
        repeats,
        common=numbers[variables] * np.sign(common),
        log_factor=log_factor,
        order=order,
        logs=logs.take(order),
        heaviest=heaviest,
    )


def _compact(literals: Ints, largest: int) -> tuple[Ints, Ints]:
    """The literals, renumbered if few variables are used, and each new variable's old number."""
    if largest <= 2 * len(literals) + 4096:
        return literals, np.arange(largest + 1, dtype=np.int32)
    used, ranks = np.unique(np.abs(literals), return_inverse=True)
    return ((ranks + 1) * np.sign(literals)).astype(np.int32), np.insert(used, 0, 0)


def _literal_logs(
    distribution: Distribution, numbers: Ints, zero_log: float | None
) -> tuple[Floats, Flags]:
    """The table of logarithms, and the variables whose literals say nothing more."""
    if distribution.fair:
        return np.empty((0, 2)), np.zeros(len(numbers), bool)
    table = distribution.logs(numbers)
    if zero_log is not None:
        erased = np.isin(numbers, np.abs(distribution.observed)) | ~distribution.shows(numbers)
        table[(table == -np.inf) & ~erased[:, None]] = zero_log
        return table, erased
    true, false = table.T
    return table, (np.minimum(true, false) == -np.inf) | ((true == 0) & (false == 0))


def _clause_logs(
    literals: Ints, offsets: Ints, table: Floats, variables: int, control: Control
) -> tuple[Floats, Ints]:
    clauses = len(offsets) - 1
    logs, repeats = np.empty(clauses), np.empty(clauses, np.uint8)
    small = len(literals) < _THREADS_FROM_LITERALS
    calls = 1 if small else max(min(control.jobs, 8), len(literals) // _LITERALS_PER_CALL)

    def weigh_part(call: int, literal_logs: Floats) -> None:
        first, last = clauses * call // calls, clauses * (call + 1) // calls
        stamps = np.zeros(variables, np.uint32)
        weigh_clauses(literals, offsets, first, last, literal_logs, stamps, logs, repeats)

    list(control.map(weigh_part, range(calls), lambda: small, table.ravel()))
    return logs, repeats
