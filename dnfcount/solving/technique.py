"""What the exact techniques have in common, so that they can take turns."""

from collections.abc import Generator, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol, TypeAlias

from dnfcount.control import Control
from dnfcount.solving.circuit import Pair


class Compiled(Protocol):
    def probability(self, chances: Sequence[Fraction], control: Control) -> Pair: ...


# Yields the work that its next step will take, in counted steps of about a nanosecond, and returns
# the compiled formula, or None if it gives up.
Attempt: TypeAlias = Generator[int, None, Compiled | None]


class Setting(NamedTuple):
    chances: Sequence[Fraction]
    number_bits: int  # the most that a node's numerator can have
    memory: int  # bytes for one technique
    budgeted: bool  # whether the outcome must follow from counted work alone
    control: Control

    @property
    def node_work(self) -> int:
        """To evaluate one node of a circuit."""
        return 1000 + self.number_bits // 8
