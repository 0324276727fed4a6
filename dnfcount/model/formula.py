"""The formula: an OR of clauses, each an AND of literals."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from dnfcount.errors import InputError, about
from dnfcount.model.arrays import Ints
from dnfcount.model.weights import Weights

if TYPE_CHECKING:
    from dnfcount.model.building.probabilities import ProbabilityTable
    from dnfcount.model.groups import Alternative, Groups
    from dnfcount.model.read_options import Keyed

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
    groups: "Groups | None" = None  # if some variables are helpers for mutually exclusive events
    error_factors: Mapping[int, float] = field(default_factory=dict)  # of uncertain weights
    table: "ProbabilityTable | None" = None  # which gave the weights, and may have more events
    added: int = 0  # how many of the last variables came from the table, and go by name alone
    largest: int = field(init=False)  # the highest variable in any clause

    def __post_init__(self) -> None:
        """Kernels check no bounds, so whatever a caller hands in is checked here."""
        literals, offsets = self.literals, self.offsets
        for array in (literals, offsets, *([] if self.shown is None else [self.shown])):
            if not _is_flat(array):
                raise InputError("literals, offsets and shown must be flat int32 arrays, unmasked")
            array.flags.writeable = False
        ends = offsets[:1].tolist() + offsets[-1:].tolist()
        if ends != [0, len(literals)] or (offsets[1:] < offsets[:-1]).any():
            raise InputError("offsets must rise from 0 to the number of literals")
        counted = isinstance(self.variables, Integral) and 0 <= self.variables <= MAX_VARIABLES
        if len(literals) + self.clauses > MAX_SIZE or not counted:
            raise InputError(
                f"a formula has 0 to {MAX_VARIABLES:,} variables, "
                f"and at most {MAX_SIZE:,} literals and clauses"
            )
        vars(self).update(variables=int(self.variables), largest=largest_variable(literals))
        if self.largest > self.variables:
            raise InputError(f"variable {self.largest} is past the {self.variables} declared")
        if np.count_nonzero(literals) < len(literals):
            raise InputError("a literal is never 0: the offsets say where clauses end")
        self._check_variables()

    def _check_variables(self) -> None:
        weights, last = self.weights, self.variables
        if weights is not None and not (isinstance(weights, Weights) and weights.well_formed):
            raise InputError("weights must be another formula's: use Formula.from_clauses")
        for what, some in (("shown", self.shown), ("weights", weights and weights.variables)):
            if some is not None and (np.diff(some, prepend=0, append=last + 1) <= 0).any():
                raise InputError(f"the variables of {what} must rise, and be from 1 to {last}")
        if not isinstance(self.names, Mapping) or not all(
            isinstance(variable, int) and 0 < variable <= last and isinstance(name, str)
            for variable, name in self.names.items()
        ):
            raise InputError(f"names must map variables from 1 to {last} to strings")

    @classmethod
    def unchecked(
        cls,
        literals: Ints,
        offsets: Ints,
        variables: int,
        weights: Weights | None,
        names: Mapping[int, str],
        file: str | None,
        key: str | None,
        largest: int,
        error_factors: Mapping[int, float],
        table: "ProbabilityTable | None",
    ) -> "Formula":
        """A formula of names, for a reader that has checked all of a file's arrays at once."""
        formula = object.__new__(cls)
        vars(formula).update(
            literals=literals,
            offsets=offsets,
            variables=variables,
            weights=weights,
            names=names,
            file=file,
            key=key,
            numbered=False,
            largest=largest,
            error_factors=error_factors,
            table=table,
        )
        return formula

    @property
    def clauses(self) -> int:
        return len(self.offsets) - 1

    @property
    def event_names(self) -> Mapping[int, str]:
        """As `names`, but with each alternative's in place of the helper that has its number."""
        return self.groups.names if self.groups else self.names

    @cached_property
    def alternatives(self) -> "Mapping[int, Alternative]":
        """The events that exclude others, by number."""
        return self.groups.alternatives if self.groups else {}

    @property
    def defaulted(self) -> int:
        """How many of the variables counted over took the default weight; 0 if unweighted."""
        if not self.weights:
            return 0
        if self.shown is None:
            return self.variables - len(self.weights.variables)
        return int(np.count_nonzero(~self.weights.find(self.shown)[1]))

    def as_written(self) -> "Formula":
        """The clauses over the user's own events, and no weights."""
        if not self.groups:
            return replace(self, weights=None)
        _, _, literals, offsets, names = self.groups
        return replace(
            self, literals=literals, offsets=offsets, names=names, groups=None, weights=None
        )

    def without_table(self) -> "Formula":
        """For other weights, or for pickling, since a table may serve very many formulas."""
        formula = copy(self)
        vars(formula)["table"] = None
        return formula

    def about(self, message: str) -> str:
        """A message that names the file and the key, where there are any."""
        return about(self.file, self.key, message)

    def __repr__(self) -> str:
        kind = "weighted " if self.weights else ""
        return f"<{kind}Formula: {self.variables} variables, {self.clauses} clauses>"

    @classmethod
    def from_clauses(
        cls,
        clauses: Iterable[Iterable[int | str]] | Ints,
        variables: int | None = None,
        weights: "Keyed | Iterable[Weight] | None" = None,
        *,
        probabilities: "bool | Keyed | ProbabilityTable" = True,
        shown: Iterable[int | str] | None = None,
        names: Mapping[int, str] | None = None,
    ) -> "Formula":
        """Build a formula from lists of literals or names, or an array with a clause a row.

        `weights` maps literals to weights, or lists those of variables 1, 2, and so on. They mean
        what `w` lines do or, with `probabilities=False`, what `c p weight` lines do. A float
        stands for its shortest decimal, so 0.1 is one tenth. `variables` defaults to the highest
        one mentioned.

        A name is negated by a leading -, ~, ! or /. Give the probabilities of names, as either
        `weights` or `probabilities`, in a mapping, a Series or a DataFrame.
        """
        from dnfcount.model.building.objects import build

        return build(clauses, variables, weights, probabilities, shown, names)


def largest_variable(literals: Ints) -> int:
    return max(int(literals.max(initial=0)), -int(literals.min(initial=0)))


def _is_flat(array: object) -> bool:
    if not isinstance(array, np.ndarray) or hasattr(array, "mask"):
        return False
    return bool(array.dtype == np.int32 and array.ndim == 1 and array.flags.c_contiguous)
