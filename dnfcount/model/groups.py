"""What a formula's mutually exclusive events were, before `lowering` made coins of them."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dnfcount.model.arrays import Ints


class Alternative(NamedTuple):
    """An event that excludes the others of its group. It happens if all of `path` holds."""

    variable: int  # in the clauses as written; in the lowered formula this is a helper's number
    name: str
    probability: Fraction  # for an initiator, its share of the total frequency
    path: tuple[int, ...]


class Group(NamedTuple):
    """Its paths exclude each other, and with `otherwise` they cover every assignment."""

    name: str  # "" for the initiators
    alternatives: tuple[Alternative, ...]
    otherwise: tuple[int, ...] | None  # the path on which none of them happens, if there is one

    @property
    def initiators(self) -> bool:
        return not self.name

    @property
    def paths(self) -> list[tuple[int, ...]]:
        """The alternatives', and then `otherwise`, which is empty if there is none."""
        return [*(each.path for each in self.alternatives), self.otherwise or ()]

    def values(self, frequency: Fraction | None) -> dict[int, Fraction]:
        """Each alternative's probability or, for initiators of this total `frequency`, its own."""
        scale = frequency or 0 if self.initiators else 1
        return {each.variable: each.probability * scale for each in self.alternatives}


class Groups(NamedTuple):
    """A variable that is none of the alternatives is the same event before and after lowering."""

    groups: tuple[Group, ...]
    frequency: Fraction | None  # of all the formula's initiators, if it has any
    literals: Ints  # the clauses as written, over the events' numbers
    offsets: Ints
    names: Mapping[int, str]  # of all the events

    @property
    def alternatives(self) -> dict[int, Alternative]:
        """By number. These are exactly the lowered formula's helper variables."""
        return {each.variable: each for group in self.groups for each in group.alternatives}

    @property
    def initiators(self) -> list[int]:
        found = (group.alternatives for group in self.groups if group.initiators)
        return [each.variable for each in next(found, ())]

    def paths(self) -> Ints:
        """A row for each of `alternatives`, padded with 0."""
        return padded([each.path for each in self.alternatives.values()])

    @property
    def values(self) -> dict[int, Fraction]:
        """Each alternative's probability or, for an initiator, frequency."""
        return dict(pair for group in self.groups for pair in group.values(self.frequency).items())


def padded(paths: Sequence[tuple[int, ...]]) -> Ints:
    """A row for each path, filled up with 0."""
    table = np.zeros((len(paths), max(1, *map(len, paths))), np.int32)
    for row, path in enumerate(paths):
        table[row, : len(path)] = path
    return table
