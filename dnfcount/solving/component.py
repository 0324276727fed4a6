"""One connected part of a core, over its own variables."""

from typing import NamedTuple

import numpy as np

from dnfcount.model.arrays import Ints
from dnfcount.solving.split import unpack


class Component(NamedTuple):
    literals: Ints
    offsets: Ints
    variables: Ints  # each one's index in the core

    @classmethod
    def of(cls, packed: bytes) -> "Component":
        literals, offsets = unpack(packed)
        used = np.zeros(literals.max() // 2 + 1, bool)
        used[literals >> 1] = True
        variables = np.flatnonzero(used)
        if len(variables) < len(used):
            ranks = (used.cumsum() - 1).astype(np.int32)
            literals = 2 * ranks[literals >> 1] | literals & 1
        return cls(literals, offsets, variables)
