"""A compiled formula: a circuit whose probability takes one pass, and its gradient one more.

It is a decision-DNNF (Darwiche and Marquis, 2002) in the rows of `model.nodes`. A decision is
`high` if its literal holds and else `low`. EITHER and BOTH join children with no variable in
common. A constant stands for a part that was only counted, and hides its variables.

`evaluation` works it out in integers or Decimals, and `vectors` in doubles.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from dnfcount.model.arrays import Ints

Pair: TypeAlias = tuple[int, int]  # a numerator and a denominator, not reduced


class Circuit(NamedTuple):
    rows: Ints
    constants: list[Pair]

    def variables(self) -> Ints:
        """Those that it decides on."""
        codes = self.rows[2:, 0]
        return np.flatnonzero(np.bincount(codes[codes >= 0] >> 1))
