"""A compiled formula: a circuit whose probability takes one pass, and its gradient one more.

It is a decision-DNNF (Darwiche and Marquis, 2002) in the rows of `model.nodes`. A decision is
`high` if its literal holds and else `low`. EITHER and BOTH join children with no variable in
common. A constant stands for a part that was only counted, and hides its variables.

`evaluation` works it out in integers or Decimals, and `vectors` in doubles.
"""

from types import ModuleType
from typing import NamedTuple, TypeAlias

import numpy as np

from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.builds import fastest_build

Pair: TypeAlias = tuple[int, int]  # a numerator and a denominator, not reduced


class Circuit(NamedTuple):
    rows: Ints
    constants: list[Pair]

    def variables(self) -> Ints:
        """Those that it decides on."""
        codes = self.rows[2:, 0]
        return np.flatnonzero(np.bincount(codes[codes >= 0] >> 1))


def evaluate(
    rows: Ints, trues: Floats, falses: Floats, differentiate: bool = False
) -> tuple[Floats, Floats]:
    """`vectors.evaluate`, in the build that suits this processor."""
    found: tuple[Floats, Floats] = _vectors().evaluate(rows.ravel(), trues, falses, differentiate)
    return found


def odds_of(rows: Ints, odds: Floats) -> Floats:
    """Rows (probability, complement), for `odds` of shape (vectors, variables, 2).

    They are long doubles if `odds` are.
    """
    if odds.dtype == np.float64:
        return evaluate(rows, odds[..., 0], odds[..., 1])[0]
    return np.array([_vectors().evaluate_long(rows.ravel(), each.ravel()) for each in odds])


def gradient_of(rows: Ints, odds: Floats) -> Floats:
    """For one vector, with a row (P(true), P(false)) for each variable."""
    gradient: Floats = evaluate(rows, odds[None, :, 0], odds[None, :, 1], True)[1][0]
    return gradient


def _vectors() -> ModuleType:
    return fastest_build("dnfcount.solving.vectors")
