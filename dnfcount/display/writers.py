"""A writer for each format of a count. A writer returns text, and its caller prints it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from dnfcount.batch.records import Csv, JsonLines, csv_lines, json_lines
from dnfcount.display.formats import (
    OutputFormat,
    count_text,
    csv_cells,
    csv_line,
    fields,
    fraction_text,
    text_cell,
)
from dnfcount.display.text import visible
from dnfcount.model.result import COLUMNS, Result

if TYPE_CHECKING:
    from dnfcount.batch.store import Notation
    from dnfcount.display.batch_table import BatchTable


class Layout(NamedTuple):
    """What is needed to tell the results of a run apart."""

    many_files: bool = False
    with_file: bool = False
    with_key: bool = True


class Writer(ABC):
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def header(self) -> str:
        return ""

    @abstractmethod
    def rows(self, results: Iterable[Result]) -> Iterable[str]: ...

    def footer(self) -> str:
        return ""


class ReportWriter(Writer):
    """A full report for a lone result, and otherwise a table."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._start = time.monotonic()
        self._table: BatchTable | None = None

    def rows(self, results: Iterable[Result]) -> Iterator[str]:
        from dnfcount.display.batch_table import BatchTable
        from dnfcount.display.report import report

        for result in results:
            if self._layout.many_files or (self._layout.with_key and result.key is not None):
                self._table = self._table or BatchTable(self._layout.many_files)
            yield self._table.row(result) if self._table else report(result)

    def footer(self) -> str:
        return self._table.summary(time.monotonic() - self._start) if self._table else ""


class PlainWriter(Writer):
    def rows(self, results: Iterable[Result]) -> Iterator[str]:
        many_files, with_file, with_key = self._layout
        for result in results:
            if result.status == "ok":
                line = result.verdict or count_text(result)
                if many_files or with_file:
                    line = f"{line}\t{visible(result.file or '')}"
                if with_key and result.key is not None:
                    line = f"{line}\t{visible(result.key)}"
                yield f"{line}\n"


class JsonWriter(Writer):
    def rows(self, results: Iterable[Result]) -> list[str]:
        return json_lines(map(fields, results))


class CsvWriter(Writer):
    def header(self) -> str:
        return csv_line(COLUMNS)

    def rows(self, results: Iterable[Result]) -> list[str]:
        return csv_lines(csv_cells(fields(result)).values() for result in results)


class CompetitionWriter(Writer):
    """The Model Counting Competition's output."""

    def rows(self, results: Iterable[Result]) -> Iterator[str]:
        for result in results:
            yield from (f"{line}\n" for line in [*_comments(result), *_solution(result)])


def _comments(result: Result) -> list[str]:
    row, lines = fields(result), [f"c o file {visible(result.file or '')}"]
    if result.key is not None:
        lines.append(f"c o key {visible(result.key)}")
    if result.verdict:
        lines.append(f"c o above {row['above']}: {result.verdict}")
    if result.error:
        lines.append(f"c o {visible(result.error)}")
    if result.lower is not None and not result.exact:
        lines.append(f"c o bounds {row['lower']} {row['upper']}")
    return lines


def _solution(result: Result) -> list[str]:
    if result.weighted is None:  # the formula was not read, so its type is unknown
        return ["s UNKNOWN"]
    kind = f"c s type {'p' * result.projected}{'w' * result.weighted}mc"
    if result.status != "ok" or result.count is None:
        return ["s UNKNOWN", kind]
    if fraction := fraction_text(result):
        value = f"exact arb frac {fraction}"
    elif isinstance(result.count, int):
        value = f"exact arb int {result.count}"
    else:
        value = f"approx double prec-sci {result.count:e}"
    return [
        {True: "s SATISFIABLE", False: "s UNSATISFIABLE", None: "s UNKNOWN"}[result.satisfiable],
        kind,
        f"c s log10-estimate {'-inf' if result.log10 is None else result.log10}",
        f"c s {value}",
    ]


WRITERS: dict[OutputFormat, type[Writer]] = {
    OutputFormat.REPORT: ReportWriter,
    OutputFormat.PLAIN: PlainWriter,
    OutputFormat.JSON: JsonWriter,
    OutputFormat.CSV: CsvWriter,
    OutputFormat.COMPETITION: CompetitionWriter,
}


def notation(format: OutputFormat) -> "Notation":
    """How a store spells its rows in CSV, or else in JSON."""
    from dnfcount.batch.store import Notation

    if format is OutputFormat.CSV:
        return Notation(Csv(), lambda result: csv_cells(fields(result)), text_cell)
    return Notation(JsonLines(), fields, str)
