"""What the exact techniques have in common, so that they can take turns."""

from collections.abc import Generator
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from dnfcount.model.control import Control
from dnfcount.solving.arithmetic import Arithmetic

if TYPE_CHECKING:
    from dnfcount.model.nodes import NodeTable

CELL_BYTES = 64  # all copies of a literal or clause
NODE_BYTES = 48  # in a table that has just grown, with its index


class Technique(StrEnum):
    SEARCH = "decomposition"
    ELIMINATION = "elimination"
    BDD = "decision-diagram"


class Step(NamedTuple):
    """Work that is about to be done. A `final` step is sure to finish the component."""

    work: float
    final: bool = False


# Yields its steps, and returns the component's node, or None if it gives up.
Attempt: TypeAlias = Generator[Step, None, int | None]


class Setting(NamedTuple):
    arithmetic: Arithmetic
    nodes: "NodeTable"  # the circuit being built
    memory: int  # bytes
    node_work: float  # to evaluate a node of the circuit later
    budgeted: bool  # whether the caller has something else to fall back on
    control: Control

    @property
    def free(self) -> int:
        return self.memory - NODE_BYTES * int(self.nodes.size)
