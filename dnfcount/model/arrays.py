"""Names for the NumPy array types in use, and the layout of lists in one flat array."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    Ints: TypeAlias = np.ndarray[Any, np.dtype[Any]]
    Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
    Flags: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
else:
    Ints = Floats = Flags = np.ndarray


def offsets_of(widths: Ints) -> Ints:
    """Where each list begins, and then where the last one ends."""
    offsets = np.zeros(len(widths) + 1, np.int32)
    np.cumsum(widths, out=offsets[1:])
    return offsets
