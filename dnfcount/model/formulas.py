"""The formulas of one file."""

from collections.abc import Callable, Iterator, Sequence
from typing import overload

from dnfcount.model.formula import Formula


class Formulas(Sequence[Formula]):
    """Makes each formula when it is asked for. A slice is a list, and so is a pickled copy."""

    def __init__(self, count: int, make: Callable[[int], Formula]) -> None:
        self._indices, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Formula: ...
    @overload
    def __getitem__(self, index: slice) -> list[Formula]: ...
    def __getitem__(self, index: int | slice) -> Formula | list[Formula]:
        if isinstance(index, slice):
            return list(map(self._make, self._indices[index]))
        return self._make(self._indices[index])

    def __iter__(self) -> Iterator[Formula]:
        return map(self._make, self._indices)

    def __reduce__(self) -> tuple[object, ...]:
        return list, (self[:],)

    def __repr__(self) -> str:
        return f"<{len(self)} formulas>"
