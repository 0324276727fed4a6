"""The progress display of a count: of one formula at first, and of a batch once there are more."""

from contextlib import AbstractContextManager

from dnfcount.batch.tasks import Rows
from dnfcount.display.progress import ProgressDisplay
from dnfcount.model.control import Progress


class Watcher:
    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._display = self._formula = ProgressDisplay(enabled)
        self._files: int | None = None
        self._done, self._last_file = 0, ""

    def start_formula(self) -> None:
        self._display.start()

    def start_batch(self, files: int | None = None) -> None:
        """Shows how many of so many files are done, or else how many formulas.

        Workers may be forked after this, since the display has then imported all it needs.
        """
        if self._display is self._formula:
            self._display.close()
            self._display, self._files = ProgressDisplay(self._enabled), files
            self._show()
            self._display.start(import_now=True)

    def watch(self, progress: Progress) -> None:
        self._formula.watch(progress)

    def advance(self, rows: Rows) -> None:
        if self._files is None:
            self._done += len(rows.entries)
        else:
            self._done += rows.origin.file != self._last_file
            self._last_file = rows.origin.file
        self._show()

    def cleared(self) -> AbstractContextManager[None]:
        return self._display.cleared()

    def close(self) -> None:
        self._display.close()

    def _show(self) -> None:
        phase = "counting formulas" if self._files is None else "counting files"
        self._display.watch(Progress(phase, self._done, self._files))
