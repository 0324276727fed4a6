"""The formula: an OR of clauses, each an AND of literals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Ints
from dnfcount.model.weights import Weights, make_weights

MAX_VARIABLES = 10**9
MAX_SIZE = 2 * 10**9  # literals and clauses together

Weight: TypeAlias = float | Fraction | Decimal | str


@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    """An immutable DNF formula. Make one with `dnfcount.read` or `Formula.from_clauses`.

    Clause i is `literals[offsets[i]:offsets[i + 1]]`, in DIMACS numbering.
    """

    literals: Ints
    offsets: Ints
    variables: int
    weights: Weights | None = None
    shown: Ints | None = None  # the sorted variables to count over, if not all
    names: Mapping[int, str] = field(default_factory=dict)
    file: str | None = None
    key: str | None = None  # which formula of its file this is, if there are several
    numbered: bool = True  # False if its author knows the variables by name alone
    largest: int = field(init=False)  # the highest variable in any clause

    def __post_init__(self) -> None:
        """Kernels check no bounds, so every way of making a formula passes through here."""
        literals, offsets = self.literals, self.offsets
        for array in (literals, offsets):
            if array.dtype != np.int32 or array.ndim != 1 or not array.flags.c_contiguous:
                raise InputError("literals and offsets must be flat int32 arrays")
            array.flags.writeable = False
        ends = offsets[:1].tolist() + offsets[-1:].tolist()
        if ends != [0, len(literals)] or (offsets[1:] < offsets[:-1]).any():
            raise InputError("offsets must rise from 0 to the number of literals")
        if len(literals) + self.clauses > MAX_SIZE or not 0 <= self.variables <= MAX_VARIABLES:
            raise InputError(
                f"a formula has 0 to {MAX_VARIABLES:,} variables, "
                f"and at most {MAX_SIZE:,} literals and clauses"
            )
        object.__setattr__(self, "largest", _largest(literals))
        if self.largest > self.variables:
            raise InputError(f"variable {self.largest} is past the {self.variables} declared")

    @property
    def clauses(self) -> int:
        return len(self.offsets) - 1

    def about(self, message: str) -> str:
        """A message that names the file, if there is one."""
        return f"{self.file}: {message}" if self.file else message

    def __repr__(self) -> str:
        kind = "weighted " if self.weights else ""
        return f"<{kind}Formula: {self.variables} variables, {self.clauses} clauses>"

    @classmethod
    def from_clauses(
        cls,
        clauses: Iterable[Iterable[int]] | Ints,
        variables: int | None = None,
        weights: Mapping[int, Weight] | Iterable[Weight] | None = None,
        *,
        probabilities: bool = True,
        shown: Iterable[int] | None = None,
        names: Mapping[int, str] | None = None,
    ) -> "Formula":
        """Build a formula from lists of nonzero literals, or an array with a clause a row.

        `weights` maps literals to weights, or lists those of variables 1, 2, and so on. They mean
        what `w` lines do or, with `probabilities=False`, what `c p weight` lines do. A float
        stands for its shortest decimal, so 0.1 is one tenth. `variables` defaults to the highest
        one mentioned.
        """
        try:
            literals, widths = _flatten(clauses)
            table = _weights_from(weights, probabilities)
            kept = None if shown is None else np.unique(_literals(list(shown), "shown"))
            names = dict(names or {})
        except TypeError as problem:
            raise InputError(f"clauses, weights or shown of the wrong shape: {problem}") from None
        named = _literals(list(names), "names")
        others = np.concatenate([named, *([] if kept is None else [kept])])
        if (others < 0).any() or not all(isinstance(name, str) for name in names.values()):
            raise InputError("shown and names take positive variables, and names are strings")
        highest = max(_largest(literals), _largest(others), table.variables[-1] if table else 0)
        if variables is None:
            variables = highest
        if not isinstance(variables, Integral) or variables < highest:
            raise InputError(f"variables is {variables!r}, but must be a whole {highest} or more")
        offsets = np.concatenate([[0], np.cumsum(widths)]).astype(np.int32)
        return cls(literals, offsets, int(variables), table, kept, names)


def _largest(literals: Ints) -> int:
    return max(int(literals.max(initial=0)), -int(literals.min(initial=0)))


def _literals(values: Any, what: str) -> Ints:
    """A checked int32 copy."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{what}: literals must be integers") from None
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{what}: literals must be integers of at most {MAX_VARIABLES:,}")
    if not array.all() or _largest(array) > MAX_VARIABLES:
        raise InputError(f"{what}: a variable is from 1 to {MAX_VARIABLES:,}, and never 0")
    return array.astype(np.int32)


def _flatten(clauses: Iterable[Iterable[int]] | Ints) -> tuple[Ints, Ints]:
    """The literals and the clause widths."""
    if isinstance(clauses, np.ndarray) and clauses.ndim == 2:
        return _literals(clauses.ravel(), "clauses"), np.full(len(clauses), clauses.shape[1])
    lists = [list(clause) for clause in clauses]
    flat = [literal for clause in lists for literal in clause]
    return _literals(flat, "clauses"), np.array([len(clause) for clause in lists], np.int64)


def _weights_from(
    weights: Mapping[int, Weight] | Iterable[Weight] | None, probabilities: bool
) -> Weights | None:
    if weights is None:
        return None
    table = weights if isinstance(weights, Mapping) else dict(enumerate(weights, 1))
    if not table:
        return None
    literals = _literals(list(table), "weights")
    text = "".join(f"{value!s}".replace("\n", " ") + "\n" for value in table.values())
    encoded = text.encode(errors="replace")
    return make_weights(literals, encoded, probabilities, lambda at: f"literal {literals[at]}")
