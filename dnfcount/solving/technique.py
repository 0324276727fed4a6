"""What the exact techniques have in common, so that they can take turns."""

from collections.abc import Generator
from typing import NamedTuple, TypeAlias

from dnfcount.model.control import Control
from dnfcount.solving.circuit import Circuit

# Yields the work that its next step will take, in counted steps of about a nanosecond, and returns
# the compiled formula, or None if it gives up.
Attempt: TypeAlias = Generator[int, None, Circuit | None]


NODE_WORK = 1000  # to evaluate a node whose numbers are short


class Setting(NamedTuple):
    variable_bits: int  # what the average variable adds to the length of an exact number
    memory: int  # bytes free
    budgeted: bool  # whether the outcome must follow from counted work alone
    control: Control

    @property
    def share(self) -> int:
        """The bytes for one technique while all three run. An evaluation then has them all."""
        return self.memory // 3
