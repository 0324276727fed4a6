"""Clauses that speak of events by name. Every reader but that of DIMACS yields these."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Ints, offsets_of
from dnfcount.model.control import Control
from dnfcount.model.evidence import NEGATIONS

if TYPE_CHECKING:
    from dnfcount.model.building.probabilities import ProbabilityTable

MAX_EXPANSION = 10**7  # literals that multiplying out may write, for one formula

Clause = tuple[int, ...]


class NamedClauses(NamedTuple):
    """The clauses of one formula, or of several that share their names."""

    file: str | None
    names: list[str]  # literal i speaks of names[i - 1]
    literals: Ints
    offsets: Ints
    lines: Ints  # of each clause; its place in the list, if there is no file
    keys: Sequence[str | None] = (None,)  # one for each formula
    owners: Ints | None = None  # each clause's formula, if there are several
    over_all_names: bool = False  # if not, a formula has only the names in its clauses
    table: "ProbabilityTable | None" = None  # the file's own probabilities
    name_lines: Sequence[int] = ()  # where each name is first used, if clauses have no line

    def place(self, clause: int) -> str:
        line = self.lines[clause]
        return f"{self.file}:{line}" if self.file else f"clause {line}"

    def place_of_name(self, index: int) -> str:
        """Where `names[index]` is first used."""
        if self.name_lines:
            return f"{self.file}:{self.name_lines[index]}"
        for at in np.flatnonzero(np.abs(self.literals) == index + 1)[:1]:
            return self.place(int(self.offsets.searchsorted(at, "right")) - 1)
        return str(self.file)

    def only(self, formula: int) -> "NamedClauses":
        if self.owners is None:
            return self
        kept, widths = self.owners == formula, np.diff(self.offsets)
        return self._replace(
            literals=self.literals[np.repeat(kept, widths)],
            offsets=offsets_of(widths[kept]),
            lines=self.lines[kept],
            keys=[self.keys[formula]],
            owners=None,
        )

    def with_signs(self, control: Control) -> "NamedClauses":
        """Takes each name as a cell of text, which may be padded and may start with a sign."""
        if _are_plain(self.names, control):
            return self
        numbers: dict[str, int] = {}
        literal_of = array("i", [0])
        for part in control.stretches(len(self.names)):
            for cell in self.names[part]:
                name, sign = cell.strip(), 1
                if name.startswith(NEGATIONS):
                    name, sign = name[1:].lstrip(), -1
                if not name or (sign < 0 and name.startswith(NEGATIONS)):
                    raise InputError(
                        f"{self.place_of_name(len(literal_of) - 1)}: found {cell[:40]!r} "
                        "where a name belongs, write a name with at most one sign before it"
                    )
                literal_of.append(sign * numbers.setdefault(name, len(numbers) + 1))
        literals = np.asarray(literal_of).take(self.literals)
        return self._replace(names=list(numbers), literals=literals)


def any_negated(names: Sequence[str]) -> bool:
    """A quick test, which a line break inside a name may also set off."""
    lines = "\n" + "\n".join(names)
    return any("\n" + sign in lines for sign in NEGATIONS)


def _are_plain(names: list[str], control: Control) -> bool:
    distinct: set[str] = set()
    for part in control.stretches(len(names)):
        some = names[part]
        if any_negated(some) or list(map(str.strip, some)) != some:
            return False
        distinct.update(some)
    return len(distinct) == len(names) and "" not in distinct


class Collector:
    """Gathers clauses one at a time, and numbers the names in order of first appearance."""

    def __init__(self, file: str | None) -> None:
        self._file = file
        self._numbers: dict[str, int] = {}
        self._literals, self._offsets, self._lines = array("i"), array("i", [0]), array("i")

    def number(self, name: str) -> int:
        return self._numbers.setdefault(name, len(self._numbers) + 1)

    def add(self, literals: Iterable[int], line: int) -> None:
        self._literals.extend(literals)
        self._offsets.append(len(self._literals))
        self._lines.append(line)

    def finish(self, key: str | None = None) -> NamedClauses:
        literals, offsets, lines = map(np.array, (self._literals, self._offsets, self._lines))
        return NamedClauses(self._file, list(self._numbers), literals, offsets, lines, (key,))


class Expansion:
    """Multiplies out conjunctions of DNFs, within MAX_EXPANSION literals in all."""

    def __init__(self, control: Control) -> None:
        self._control, self._written = control, 0

    def multiply(self, factors: Sequence[Sequence[Clause]]) -> list[Clause]:
        """Raises OverflowError, before doing the work, if the result would pass the limit."""
        count = 1
        for each in factors:
            count = min(count * len(each), MAX_EXPANSION + 1)
        if count > 1:
            self._written += sum(count // len(each) * sum(map(len, each)) for each in factors)
            if self._written > MAX_EXPANSION:
                raise OverflowError(f"past the limit of {MAX_EXPANSION:,} literals")
        clauses = []
        for choice in product(*factors):
            self._control.check()
            clauses.append(tuple(dict.fromkeys(chain.from_iterable(choice))))
        return clauses
