"""A results file that a killed batch can resume: JSON lines or CSV, one flushed line a row."""

import csv
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

from dnfcount.display.formats import csv_cells, csv_line, header, json_line, text_cell
from dnfcount.display.text import number
from dnfcount.engine.results import unanswered
from dnfcount.errors import OptionError
from dnfcount.model.options import Options
from dnfcount.model.result import COLUMNS

Row = dict[str, str]  # as CSV cells, whichever the format


class Resumed:
    """The rows that an earlier run left in `path`."""

    def __init__(self, path: str, style: str) -> None:
        self._path, self._style = path, style
        self._written = os.stat(path).st_mtime_ns
        self._finished: set[str] = set()
        self.seed: int | None = None  # the last row's, for a run that chose its own to go on with
        csv.field_size_limit(2**31 - 1)
        for _, row in self._rows():  # also refuses a foreign file before anything is changed
            if row["seed"].isdigit():
                self.seed = int(row["seed"])

    def begin(self, options: Options) -> None:
        """Note what is finished with these options, and drop a half-written last row.

        Rows of changed formulas are marked now: once this run has written, they would look current.
        """
        echo = unanswered(None, options, "ok", None)
        names = "rule eps delta seed method absolute given complement above"
        wanted = {name: getattr(echo, name) for name in names.split()}
        self._wanted = csv_cells({**wanted, "above": options.above and number(options.above)})
        lines = []
        for line, row in self._rows():
            if row["status"] == "ok" and self._has_changed(row["file"].removeprefix("'")):
                line = self._outdated(line, row)
            elif row["status"] == "ok" and self._matches(row):
                self._finished.add(row["file"])
            lines.append(line)
        self._replace(lines)

    def is_finished(self, path: str) -> bool:
        known = text_cell(path) in self._finished and os.path.isfile(path)
        return known and not self._has_changed(path)

    def tidy(self, names: Iterable[str]) -> None:
        """Keep each file's latest row, in the order of an unbroken run, after any other rows."""
        latest = {text_cell(name): b"" for name in names}
        lines = []
        for line, row in self._rows():
            if self._matches(row) and row["file"] in latest:
                latest[row["file"]] = line
            else:
                lines.append(line)
        self._replace([*lines, *latest.values()])

    def _replace(self, lines: list[bytes]) -> None:
        path = os.path.realpath(self._path)
        with tempfile.NamedTemporaryFile(dir=os.path.dirname(path), delete=False) as copy:
            copy.writelines([header(self._style).encode(), *lines])
            copy.flush()
            os.fsync(copy.fileno())
        shutil.copymode(path, copy.name)
        os.replace(copy.name, path)

    def _has_changed(self, path: str) -> bool:
        return os.path.isfile(path) and os.stat(path).st_mtime_ns > self._written

    def _outdated(self, line: bytes, row: Row) -> bytes:
        mark = {"status": "error", "error": "the formula has changed since this row was written"}
        if self._style == "csv":
            return csv_line((row | mark).values()).encode()
        return json_line(json.loads(line) | mark).encode()

    def _matches(self, row: Row) -> bool:
        """A row records the method that ran, and `auto` may have run any."""
        wanted = self._wanted
        same_method = wanted["method"] in ("auto", row["method"])
        return same_method and all(row[name] == wanted[name] for name in wanted if name != "method")

    def _rows(self) -> Iterator[tuple[bytes, Row]]:
        start = header(self._style).encode() or b'{"file": '
        with open(self._path, "rb") as lines:
            for index, line in enumerate(lines):
                try:
                    if index == 0 and not start.startswith(line[: len(start)].replace(b"\r", b"")):
                        raise ValueError
                    if not line.endswith(b"\n"):
                        return
                    if index or self._style == "json":
                        yield line, self._parse(line.decode())
                except (ValueError, KeyError, TypeError, csv.Error):
                    raise OptionError(
                        f"{self._path}:{index + 1}: not a row of {self._style} results, "
                        "so it cannot be resumed: check --format, or name another file"
                    ) from None

    def _parse(self, line: str) -> Row:
        if self._style == "csv":
            return dict(zip(COLUMNS, next(csv.reader([line])), strict=True))
        row: dict[str, Any] = json.loads(line)
        return csv_cells({name: row[name] for name in COLUMNS})
