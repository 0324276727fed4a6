"""A results file that a run can resume: rows are appended as they come, and tidied at the end.

A row is reused only if its file, key, digests and options are those of the present run. No answer
is ever deleted. One that is found to be out of date keeps its numbers, and gets an error status.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from dnfcount.batch.locked import LockedFile
from dnfcount.batch.records import ForeignLineError, Line, Record, Syntax
from dnfcount.batch.stored import Row, checksum, contradicts, option_in, options_text
from dnfcount.batch.tasks import Finished, Origin, Rows, Skipped
from dnfcount.errors import OptionError
from dnfcount.model.options import Options
from dnfcount.model.read_options import ReadOptions
from dnfcount.model.result import Result

CHANGED = "the input has changed since this row was written"
ALTERED = "this row was altered after it was written"
CONTRADICTED = "a later count of this file disagrees with this row"


class Notation(NamedTuple):
    """How a results file spells things."""

    syntax: Syntax
    record: Callable[[Result], Record]
    text: Callable[[str], str]  # a file's name, or a key


class Store:
    """Refuses a file that holds anything but results, before changing it. Then call `begin`."""

    def __init__(self, file: LockedFile, notation: Notation) -> None:
        self._file, self._notation, self._syntax = file, notation, notation.syntax
        self._text = file.read()
        try:
            self._earlier = list(map(Row.of, self._syntax.parse(self._text)))
        except ForeignLineError as problem:
            line, cause = problem.args
            raise OptionError(
                f"{file.path}:{line}: cannot be resumed, because {cause}: "
                "undo that, check --format, or name another file"
            ) from None
        self._options = self._table_digest = ""
        self._finished: dict[str, dict[str, dict[str | None, Row]]] = {}  # by file, digest and key
        # What this run has met. It is noted only if there are earlier rows to tidy.
        self._origins: dict[str, Origin] = {}
        self._latest: dict[tuple[str, str | None], Row] = {}  # by file and key
        self._current: list[Row] = []

    def earlier_seed(self) -> int | None:
        """The last row's, so that a run that chose its own seed goes on with it."""
        # A spreadsheet rounds the column, but leaves the options alone.
        seeds = (option_in(row.options, "seed") or row.seed for row in reversed(self._earlier))
        return next(
            (
                int(seed)
                for seed in seeds
                if seed.isdecimal() and len(seed) <= 20 and int(seed) < 2**64
            ),
            None,
        )

    def begin(self, options: Options, reading: ReadOptions, table_digest: str | None) -> None:
        """Brings an older, re-saved or half-written file into today's form."""
        self._options, self._table_digest = options_text(options, reading), table_digest or ""
        for row in self._earlier:
            if row.status == "ok" and row.intact and self._asks_the_same(row):
                by_digest = self._finished.setdefault(row.file, defaultdict(dict))
                by_digest[row.digest][row.key] = row
        if not self._text:
            self._file.append(self._syntax.header())
        elif (text := self._whole(self._earlier)) != self._text:
            self._file.replace(text)
        self._text = ""

    def finished(self, name: str) -> Finished:
        by_digest = self._finished.get(self._notation.text(name), {})
        return Finished(
            {digest: set(rows) for digest, rows in by_digest.items()}, self._notation.text
        )

    def add(self, rows: Rows) -> None:
        origin, spelled, lines = rows.origin, self._notation.text, []
        file = spelled(origin.file)
        for entry in rows.entries:
            if isinstance(entry, Skipped):
                key = None if entry.key is None else spelled(entry.key)
                self._note(self._finished[file][origin.digest or ""][key], origin)
                continue
            record = self._notation.record(entry)
            record["digest"], record["table_digest"] = origin.digest, self._table_digest or None
            record["options"], record["checksum"] = self._options, checksum(record)
            lines.append(self._syntax.line(record))
            if self._earlier:
                self._note(Row.of(Line(lines[-1], record)), origin)
        self._file.append("".join(lines))

    def tidy(self) -> None:
        """Puts this run's rows in the order of an unbroken run, after all the others."""
        if self._earlier:
            current = {id(row): row for row in self._current}
            others = (row for row in self._earlier if id(row) not in current)
            kept = [self._reviewed(row) for row in others if not self._is_retried(row)]
            self._file.replace(self._whole([*kept, *current.values()]))

    def _note(self, row: Row, origin: Origin) -> None:
        self._origins[row.file], self._latest[row.file, row.key] = origin, row
        self._current.append(row)

    def _whole(self, rows: list[Row]) -> str:
        return self._syntax.header() + "".join([row.line for row in rows])

    def _asks_the_same(self, row: Row) -> bool:
        return row.options == self._options and row.table_digest == self._table_digest

    def _is_retried(self, row: Row) -> bool:
        """Whether the row is a failed, partial or altered attempt, whose place a new one takes."""
        origin, latest = self._origins.get(row.file), self._latest.get((row.file, row.key))
        if origin is None or row.options != self._options:
            return False
        same_input = row.digest == (origin.digest or "") and self._asks_the_same(row)
        if row.status == "ok":
            return same_input and not row.intact and latest is not None and latest.status == "ok"
        if row.lower:
            return same_input and latest is not None and bool(latest.lower)
        return (same_input or not origin.stream) and (latest is not None or row.key is None)

    def _reviewed(self, row: Row) -> Row:
        fault = self._fault(row) if row.lower and row.status != "error" else None
        if fault is None:
            return row
        record = self._record(row)
        record.update(status="error", error=fault)
        return row._replace(line=self._syntax.line(record))

    def _fault(self, row: Row) -> str | None:
        """Why the row's numbers are not to be trusted, if this run has found out."""
        origin, latest = self._origins.get(row.file), self._latest.get((row.file, row.key))
        if origin is None or origin.stream or origin.digest is None:
            return None
        if not row.digest:  # it is from version 1, or from standard output
            if latest is None or self._table_digest:
                return None
            return CONTRADICTED if contradicts(self._record(row), self._record(latest)) else None
        tables = {option_in(text, "probabilities") for text in (row.options, self._options)}
        if row.digest != origin.digest or (
            len(tables) == 1 and row.table_digest != self._table_digest
        ):
            return CHANGED
        return ALTERED if row.options == self._options and not row.intact else None

    def _record(self, row: Row) -> Record:
        return next(self._syntax.parse(self._syntax.header() + row.line)).record
