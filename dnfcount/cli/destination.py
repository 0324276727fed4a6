"""Where results go: standard output or a results file, in the format asked for."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from dnfcount.cli.output import default_style, emit, say
from dnfcount.display.formats import formatted, header
from dnfcount.errors import OptionError
from dnfcount.model.options import Options
from dnfcount.model.result import Result

if TYPE_CHECKING:
    from dnfcount.batch.store import Resumed


class Destination:
    """With a results file, a terminal still gets the report."""

    def __init__(
        self, path: str | None, style: str | None, resume: bool, many: bool, with_name: bool
    ) -> None:
        self._path = None if path == "-" else path
        self._with_name, self._start = many or with_name, time.monotonic()
        self._file: TextIO | None = None
        self._resumed: Resumed | None = None
        self._skipped: set[str] = set()
        if self._path:
            self._style = style or ("csv" if self._path.lower().endswith(".csv") else "json")
            self._reports = sys.stdout.isatty()
            if self._style == "report":
                raise OptionError("the report is for a terminal: give -o another --format")
        else:
            self._style = default_style(style)
            self._reports = self._style == "report"
        if resume and not (self._path and self._style in ("json", "csv")):
            raise OptionError("--resume needs -o FILE, in the json or csv format")
        if self._path and os.path.isfile(self._path):
            if not resume:
                raise OptionError(f"{self._path} exists: add --resume, or name another file")
            from dnfcount.batch import store

            self._resumed = store.Resumed(self._path, self._style)
        self._table = None
        if self._reports and many:
            from dnfcount.display.report import BatchTable

            self._table = BatchTable()

    def earlier_seed(self) -> int | None:
        return self._resumed.seed if self._resumed else None

    @contextmanager
    def opened(self, options: Options) -> Iterator[None]:
        if not self._path:
            emit(header(self._style))
            yield
            return
        if self._resumed:
            self._resumed.begin(options)
        with open(self._path, "a", buffering=1, encoding="utf-8", newline="") as self._file:
            if not os.path.getsize(self._path):
                self._file.write(header(self._style))
            yield

    def has(self, path: str) -> bool:
        finished = bool(self._resumed and self._resumed.is_finished(path))
        if finished:
            self._skipped.add(path)
        return finished

    def write(self, result: Result) -> None:
        if self._file:
            self._file.write(formatted(result, self._style, self._with_name))
        elif not self._reports:
            emit(formatted(result, self._style, self._with_name))
        if self._table:
            emit(self._table.row(result))
        elif self._reports:
            from dnfcount.display.report import report

            emit(report(result))

    def finish(self, names: Iterable[str], quiet: bool) -> None:
        if self._resumed:
            self._resumed.tidy(names)
        if self._table:
            emit(self._table.summary(time.monotonic() - self._start))
        if self._skipped and not quiet:
            say(f"{self._path}: skipped {len(self._skipped):,} already finished")
