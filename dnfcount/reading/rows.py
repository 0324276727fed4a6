"""What the readers of delimited text share: the first rows, and all the rows as clauses."""

import csv
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.building.named import NamedClauses
from dnfcount.model.control import Control
from dnfcount.reading.cells import KEY, Cells
from dnfcount.reading.source import PIECE_BYTES

TOP_LINES = 100  # in which a header is looked for
_TOP_BYTES = 1 << 20


class Row(NamedTuple):
    line: int  # on which it ends
    end: int  # the place in the text after it
    delimiter: str
    cells: list[str]  # stripped, and without the blank ones at the end

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def top_rows(text: bytes, delimiters: str = "\t;,|") -> list[Row]:
    """The first rows that are not blank, each as every delimiter splits it, commonest first."""
    lines = text[:_TOP_BYTES].splitlines(keepends=True)[:TOP_LINES]
    ends = np.cumsum([0, *map(len, lines)]).tolist()
    decoded = [line.decode(errors="surrogateescape") for line in lines]

    def split(delimiter: str) -> Iterator[Row]:
        reader = csv.reader(decoded, delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield Row(reader.line_num, ends[reader.line_num], delimiter, cells)
        except csv.Error:
            return  # a cell is too long for this delimiter to be the right one

    ranked = sorted(delimiters, key="".join(decoded).count, reverse=True)
    return sorted((row for each in ranked for row in split(each)), key=lambda row: row.line)


def clauses_of(cells: Cells, size: int, roles: bytes, file: str, control: Control) -> NamedClauses:
    """A clause of each row up to byte `size`. The names still carry their signs."""
    parts = []
    names: list[str] = []
    keys: list[str] = []
    while cells.at <= size:
        control.check()
        parts.append(cells.read(PIECE_BYTES))
        if cells.fault:
            raise InputError(f"{file}:{cells.line}: {cells.fault}")
        names += cells.events.words(len(names))
        keys += cells.keys.words(len(keys))
    literals = np.concatenate([events for events, _ in parts])
    lines, owners, ends = (np.concatenate([rows[:, at] for _, rows in parts]) for at in range(3))
    clauses = NamedClauses(file, names, literals, np.insert(ends, 0, 0), lines)
    if not len(lines):
        raise InputError(f"{file}: the formula is empty, give a row for each clause")
    for row in np.flatnonzero(np.diff(clauses.offsets) == 0)[:1]:
        raise InputError(f"{clauses.place(row)}: the row has no event, fill it in or remove it")
    if KEY not in roles:
        return clauses
    for row in np.flatnonzero(owners == 0)[:1]:
        raise InputError(f"{clauses.place(row)}: the row is blank in the --by column, fill it in")
    numbers: dict[str, int] = {}  # quotes may hide padding, so two cells may be one key
    merged = np.array([0, *(numbers.setdefault(key.strip(), len(numbers)) for key in keys)])
    return clauses._replace(keys=list(numbers), owners=merged[owners])
