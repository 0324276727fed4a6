"""A formula that is compiled once, and then gives its probability and gradient for any vector."""

from collections.abc import Mapping
from contextlib import closing
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np

from dnfcount.engine.whatif.structure import batch_size, symbolic_count
from dnfcount.errors import InputError
from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.building.changing import event_of
from dnfcount.model.building.reweighing import event_values, largest_values, scenarios
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.evidence import Names, changes
from dnfcount.model.formula import Formula
from dnfcount.model.groups import Groups, padded
from dnfcount.model.magnitudes import wide_arithmetic
from dnfcount.model.options import Options
from dnfcount.model.read_options import Keyed
from dnfcount.solving.circuit import evaluate, odds_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Vectors: TypeAlias = "ArrayLike | Keyed | None"

_most = np.maximum.reduce
_ONE_BITS = np.float64(1).view(np.uint64)


def compiled(formula: Formula, options: Options, control: Control) -> "Compiled":
    values = event_values(formula, control)
    with (
        wide_arithmetic(),
        closing(symbolic_count(Distribution(formula), options, control)) as exact,
    ):
        exact.finish()
        circuit, variables = exact.circuit()
    rows = circuit.rows.copy()
    codes = rows[2:, 0]
    decisions = codes >= 0
    codes[decisions] = 2 * (variables[codes[decisions] >> 1] - 1) | codes[decisions] & 1
    return Compiled(formula.without_table(), rows, values)


class Compiled:
    """Made by `dnfcount.compile`. It never changes, so threads may share it.

    Each method takes a vector, in which column v - 1 is variable v, or an array with a vector a
    row. A mapping or Series changes the named events of `values`, and None changes none.
    With initiators, their columns hold frequencies, and so does the answer.
    """

    def __init__(self, formula: Formula, rows: Ints, values: Floats) -> None:
        self._formula, self._rows, self._values = formula, rows, values
        self._names = Names(formula)
        self._limits = largest_values(formula)

    def __repr__(self) -> str:
        return f"<Compiled: {len(self._values)} variables, {len(self._rows)} nodes>"

    @property
    def values(self) -> Floats:
        """A copy of the formula's own vector."""
        return self._values.copy()

    @property
    def names(self) -> list[str]:
        """Of the columns. A variable with no name goes by its number."""
        names = self._formula.event_names
        return [names.get(variable, str(variable)) for variable in range(1, len(self._values) + 1)]

    def probability(self, vectors: Vectors = None) -> float | Floats:
        """A float for a vector, and one for each row of an array."""
        return self._answer(vectors, False)[0]

    def gradient(self, vectors: Vectors = None) -> Floats:
        """The partial derivatives of `probability`, in the shape of its argument."""
        return self._answer(vectors, True)[1]

    def probability_and_gradient(self, vectors: Vectors = None) -> tuple[float | Floats, Floats]:
        """Both, for the price of the gradient."""
        return self._answer(vectors, True)

    def _answer(self, vectors: Vectors, differentiate: bool) -> tuple[float | Floats, Floats]:
        array = self._checked(vectors)
        table = array[None] if array.ndim == 1 else array
        if groups := self._formula.groups:
            odds, gradients = self._with_groups(groups, table, differentiate)
        else:
            odds, gradients = evaluate(self._rows, table, 1.0 - table, differentiate)
        if array.ndim == 1:
            return odds.item(0), gradients[0]
        return odds[:, 0].copy(), gradients

    def _checked(self, vectors: Vectors) -> Floats:
        if vectors is None:
            return self._values
        try:
            if hasattr(vectors, "items"):
                vectors = self._by_name(cast("Mapping[int | str, Floats]", vectors))
            array = np.asarray(vectors)
            if array.dtype.kind == "c":
                raise ValueError("found complex numbers")
            array = np.asarray(array, float, "C")
        except InputError:
            raise
        except (TypeError, ValueError, OverflowError) as problem:
            raise InputError(f"expected an array or a mapping of numbers: {problem}") from None
        if not 0 < array.ndim < 3 or array.shape[-1] != len(self._values):
            raise InputError(
                f"expected {len(self._values)} probabilities, or rows of so many, "
                f"not an array of shape {array.shape}"
            )
        # As integers, negative doubles and NaN are above 1 too, so one pass clears most input.
        if array.size and _most(array.view(np.uint64), None) > _ONE_BITS:
            for place in np.argwhere(~((array >= 0) & (array <= self._limits)))[:1]:
                wanted = (
                    "a probability from 0 to 1" if self._limits[place[-1]] == 1 else "a frequency"
                )
                raise InputError(f"{self.names[place[-1]]!r} is {array[*place]}, give {wanted}")
        return array

    def _by_name(self, given: Mapping[int | str, Floats]) -> Floats:
        """A DataFrame, or a mapping to lists, gives a vector for each row."""
        terms = [change.subject for change in changes(dict.fromkeys(given.keys(), 0))]
        columns = [event_of(term, self._names, self._formula, "the event") - 1 for term in terms]
        entries = np.array([entry for _, entry in given.items()], float).T
        if len(set(columns)) < entries.shape[-1]:
            raise InputError("an event has two values, keep one")
        array = np.tile(self._values, (*entries.shape[:-1], 1))
        array[..., columns] = entries
        return array

    def _with_groups(
        self, groups: Groups, table: Floats, differentiate: bool
    ) -> tuple[Floats, Floats]:
        """An alternative takes its probability from the case that none of its group happens."""
        chances, frequency = scenarios(self._formula, table)
        odds, gradients = evaluate(self._rows, chances[..., 0], chances[..., 1], differentiate)
        scale = 1.0 if frequency is None else frequency[:, None]
        gradients *= scale
        for group in groups.groups if differentiate else ():
            holds, fails = self._supposing(padded(group.paths), chances)
            slopes = holds[:, :-1]
            if not group.initiators:
                slopes = scale * (slopes * fails[:, -1:] - holds[:, -1:] * fails[:, :-1])
            gradients[:, [each.variable - 1 for each in group.alternatives]] = slopes
        return odds * scale, gradients

    def _supposing(self, paths: Ints, chances: Floats) -> Floats:
        """The odds with each path taken, of shape (2, vectors, paths).

        A coin's derivative divided by the chance of reaching it would lose digits, or be 0 / 0.
        """
        vectors, variables, _ = chances.shape
        odds = np.empty((vectors * len(paths), 2))
        step = batch_size(costs.SWEPT_NODE * len(self._rows), variables)
        for start in range(0, len(odds), step):
            owners, taken = np.divmod(np.arange(start, min(start + step, len(odds))), len(paths))
            some, (rows, depths) = chances[owners], np.nonzero(paths[taken])
            literals = paths[taken[rows], depths]
            some[rows, np.abs(literals) - 1] = np.column_stack([literals > 0, literals < 0])
            odds[start : start + step] = odds_of(self._rows, some)
        return odds.T.reshape(2, vectors, len(paths))
