"""The two syntaxes of a results file, JSON lines and CSV: a record a line."""

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol, TypeAlias

from dnfcount.model.result import COLUMNS

Record: TypeAlias = dict[str, object]

STORED_COLUMNS = (*COLUMNS, "digest", "table_digest", "options", "checksum")
_FIRST_COLUMNS = COLUMNS[: COLUMNS.index("key")]  # those of version 1, which every file has
_BYTE_ORDER_MARK = "\ufeff"


class ForeignLineError(ValueError):
    """Its arguments are the line's number and what is wrong with it."""


class Line(NamedTuple):
    text: str  # in today's columns, with its line break
    record: Record


class Syntax(Protocol):
    def header(self) -> str: ...

    def line(self, record: Record) -> str: ...

    def parse(self, text: str) -> Iterator[Line]:
        """Leaves out a last row that was only half written. Raises ForeignLineError."""


def json_line(record: Mapping[str, object]) -> str:
    import json

    return json.dumps(record) + "\n"


def csv_line(cells: Iterable[object]) -> str:
    import csv

    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue()


class JsonLines:
    def header(self) -> str:
        return ""

    def line(self, record: Record) -> str:
        return json_line(record)

    def parse(self, text: str) -> Iterator[Line]:
        import json

        for number, line, ended in _lines(text):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                start = '{"file": "'
                ours = line.startswith(start) and '", "status": "' in line
                if not ended and (ours or (number > 1 and start.startswith(line[: len(start)]))):
                    return
                record = None
            if not isinstance(record, dict) or not all(name in record for name in _FIRST_COLUMNS):
                raise ForeignLineError(number, "it is not a row of json results")
            yield Line(line + "\n", record)


class Csv:
    """Also reads what a spreadsheet saves: other line ends and quoting, and a byte-order mark."""

    def header(self) -> str:
        return csv_line(STORED_COLUMNS)

    def line(self, record: Record) -> str:
        return csv_line(record.values())

    def parse(self, text: str) -> Iterator[Line]:
        import csv

        csv.field_size_limit(2**31 - 1)
        width = 0
        for number, line, ended in _lines(text):
            cells = next(csv.reader([line]))
            if not any(cells):
                continue
            if not width:
                width = _width(number, cells)
            elif ended or len(cells) >= width:
                if any(cells[width:]) or cells[1:2] not in (["ok"], ["partial"], ["error"]):
                    raise ForeignLineError(number, "it is not a row of csv results")
                padded = [cell or None for cell in cells[:width]] + [None] * len(STORED_COLUMNS)
                record: Record = dict(zip(STORED_COLUMNS, padded, strict=False))
                whole = len(cells) == len(STORED_COLUMNS)
                yield Line(line + "\n" if whole else self.line(record), record)
        if text.strip() and not width:
            raise ForeignLineError(1, "it is not the header of csv results")


def _lines(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each line that is not blank: its number, its text, and whether a line break ends it."""
    if "\0" in text[:8]:
        raise ForeignLineError(1, "it is not UTF-8 text")
    for number, line in enumerate(io.StringIO(text.removeprefix(_BYTE_ORDER_MARK), None), 1):
        if line.strip():
            yield number, line.removesuffix("\n"), line.endswith("\n")


def _width(number: int, header: list[str]) -> int:
    """New columns only ever go at the end, so an older file's header is a start of today's."""
    while not header[-1]:
        header.pop()
    if len(header) >= len(_FIRST_COLUMNS) and tuple(header) == STORED_COLUMNS[: len(header)]:
        return len(header)
    if header[0].replace('"', "").startswith(("file;status;", "file\tstatus\t")):
        raise ForeignLineError(number, "it was saved with semicolons or tabs in place of commas")
    if {"file", "status", "count"} <= set(header):
        raise ForeignLineError(number, "columns were added, removed or moved")
    raise ForeignLineError(number, "it is not the header of csv results")
