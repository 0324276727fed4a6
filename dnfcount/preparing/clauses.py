"""A plain list of clauses, which is all that the exact techniques and the ZDD need."""

from typing import NamedTuple

import numpy as np

from dnfcount.model.arrays import Floats, Ints, offsets_of


class Clauses(NamedTuple):
    """Clause i is the codes `literals[offsets[i]:offsets[i + 1]]`, over `variables` variables.

    There is at least one clause, and none is empty or has a variable twice.
    """

    literals: Ints
    offsets: Ints
    variables: int

    @property
    def size(self) -> int:
        """How many clauses there are."""
        return len(self.offsets) - 1

    def equals(self, other: "Clauses") -> bool:
        same_widths = np.array_equal(self.offsets, other.offsets)
        return same_widths and np.array_equal(self.literals, other.literals)

    def sums(self, by_code: Floats) -> Floats:
        """For each clause, the sum of its literals' entries."""
        sums: Floats = np.add.reduceat(by_code.take(self.literals), self.offsets[:-1])
        return sums

    def take(self, chosen: Ints) -> "Clauses":
        starts = self.offsets[chosen]
        widths = self.offsets[chosen + 1] - starts
        offsets = offsets_of(widths)
        places = (starts - offsets[:-1]).repeat(widths) + np.arange(offsets[-1], dtype=np.int32)
        return Clauses(self.literals[places], offsets, self.variables)

    def compacted(self) -> tuple["Clauses", Ints]:
        """The clauses over just the variables that they use, and each one's index here."""
        used = np.zeros(2 * self.variables, bool)
        used[self.literals] = True
        used = used[::2] | used[1::2]
        origins = np.flatnonzero(used).astype(np.int32)
        if len(origins) == self.variables:
            return self, origins
        codes = (2 * used.cumsum(dtype=np.int32) - 2).repeat(2)
        codes[1::2] += 1
        return Clauses(codes[self.literals], self.offsets, len(origins)), origins
