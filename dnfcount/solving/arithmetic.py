"""What the cells of an elimination's tables hold. `tables` describes the three kinds."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dnfcount.model.arrays import Ints

# The most that one bucket's rounding takes from a fixed-point result, in units of the last place:
# one each for standing in for 1, for two weights, for two products, and for joining its parent.
ROUNDINGS_PER_VARIABLE = 6


class Arithmetic(NamedTuple):
    bits: Ints  # what each variable adds to the length of an exact number; 1 for a fair coin
    fixed_limbs: int  # the length of every cell, or 0 for exact integers
    weights_of: Callable[[int], tuple[int, int]] | None  # a variable's, for true and for false

    @classmethod
    def of_nodes(cls, variables: int) -> "Arithmetic":
        """Nothing is counted on the way, so the circuit holds for any weights."""
        return cls(np.zeros(variables, np.int32), 1, None)

    @classmethod
    def of_integers(cls, chances: Sequence[Fraction]) -> "Arithmetic":
        def weights_of(variable: int) -> tuple[int, int]:
            true, whole = chances[variable].as_integer_ratio()
            return true, whole - true

        bits = [(chance.denominator - 1).bit_length() for chance in chances]
        return cls(np.array(bits, np.int32), 0, weights_of)

    @classmethod
    def of_fixed_point(
        cls, variables: int, chances: Callable[[], Sequence[tuple[int, int]]], limbs: int
    ) -> "Arithmetic":
        """No chance may be 0 or 1. They are asked for only if a table is made."""

        def weights_of(variable: int) -> tuple[int, int]:
            true, whole = chances()[variable]
            return (true << 64 * limbs) // whole, (whole - true << 64 * limbs) // whole

        return cls(np.zeros(variables, np.int32), limbs, weights_of)

    @property
    def symbolic(self) -> bool:
        return self.weights_of is None

    @property
    def error(self) -> Fraction:
        """The most by which rounding in tables can move a circuit's probability."""
        if self.symbolic or not self.fixed_limbs:
            return Fraction(0)
        return Fraction(ROUNDINGS_PER_VARIABLE * len(self.bits), 1 << 64 * self.fixed_limbs)
