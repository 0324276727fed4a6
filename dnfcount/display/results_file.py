"""A results file that a killed batch can resume: JSON lines or CSV, one flushed line a row."""

import csv
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

from dnfcount.api.counting import asked
from dnfcount.display.formats import csv_cells, header, text_cell
from dnfcount.display.text import number
from dnfcount.errors import OptionError
from dnfcount.options import Options
from dnfcount.result import COLUMNS

Row = dict[str, str]  # as CSV cells, whichever the format


class Resumed:
    """The rows that an earlier run left in `path`."""

    def __init__(self, path: str, style: str) -> None:
        self._path, self._style = path, style
        self._written = os.stat(path).st_mtime_ns
        self._whole_bytes = 0
        self._finished: set[str] = set()
        csv.field_size_limit(2**31 - 1)
        for _ in self._rows():  # refuses a foreign file before anything is changed
            pass

    def seed(self) -> int | None:
        """The last row's, so that a run that chose its own seed goes on with it."""
        seeds = [int(row["seed"]) for _, row in self._rows() if row["seed"].isdigit()]
        return seeds[-1] if seeds else None

    def begin(self, options: Options) -> None:
        """Note what is finished with these options, and cut off a half-written last row."""
        wanted = asked(options)
        self._wanted = csv_cells({**wanted, "above": options.above and number(options.above)})
        for _, row in self._rows():
            if self._matches(row) and row["status"] == "ok":
                self._finished.add(row["file"])
        if self._whole_bytes < os.path.getsize(self._path):
            os.truncate(self._path, self._whole_bytes)

    def is_finished(self, path: str) -> bool:
        """A formula changed since the last row was written is counted again."""
        return (
            text_cell(path) in self._finished
            and os.path.isfile(path)
            and os.stat(path).st_mtime_ns <= self._written
        )

    def tidy(self, names: Iterable[str]) -> None:
        """Keep each file's latest row, in the order of an unbroken run, after any other rows."""
        latest = {text_cell(name): b"" for name in names}
        lines = [header(self._style).encode()]
        for line, row in self._rows():
            if self._matches(row) and row["file"] in latest:
                latest[row["file"]] = line
            else:
                lines.append(line)
        path = os.path.realpath(self._path)
        with tempfile.NamedTemporaryFile(dir=os.path.dirname(path), delete=False) as copy:
            copy.writelines([*lines, *latest.values()])
            copy.flush()
            os.fsync(copy.fileno())
        shutil.copymode(path, copy.name)
        os.replace(copy.name, path)

    def _matches(self, row: Row) -> bool:
        """A row records the method that ran, and `auto` may have run any."""
        wanted = self._wanted
        same_method = wanted["method"] in ("auto", row["method"])
        return same_method and all(row[name] == wanted[name] for name in wanted if name != "method")

    def _rows(self) -> Iterator[tuple[bytes, Row]]:
        start = header(self._style).encode() or b'{"file": '
        self._whole_bytes = 0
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
                self._whole_bytes += len(line)

    def _parse(self, line: str) -> Row:
        if self._style == "csv":
            return dict(zip(COLUMNS, next(csv.reader([line])), strict=True))
        row: dict[str, Any] = json.loads(line)
        return csv_cells({name: row[name] for name in COLUMNS})
