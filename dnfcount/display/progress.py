"""A live progress display on standard error, for work that lasts long enough to need one."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any

from dnfcount.display.text import readable
from dnfcount.model.control import Progress

_DELAY_SECONDS = 0.2
_REFRESH_SECONDS = 0.1


class ProgressDisplay:
    """Pass `watch` to a Control. A thread draws, and imports rich only once it has to."""

    def __init__(self, enabled: bool) -> None:
        self._latest = Progress("reading")
        self._since = {"reading": time.monotonic()}  # by phase
        self._live: Any = None
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True) if enabled else None

    def start(self, import_now: bool = False) -> None:
        """`import_now` is for callers that fork, which is unsafe while another thread imports."""
        if self._thread:
            if import_now:
                self._picture()
            self._thread.start()

    def watch(self, progress: Progress) -> None:
        self._since.setdefault(progress.phase, time.monotonic())
        self._latest = progress

    @contextmanager
    def cleared(self) -> Iterator[None]:
        """Keeps the display off the screen while something else is printed."""
        with self._lock:
            if self._live:
                self._live.stop()
                self._live = None
            yield

    def close(self) -> None:
        with self.cleared():
            self._ended.set()
        if self._thread and self._thread.ident:
            self._thread.join()

    def _draw(self) -> None:
        if self._ended.wait(_DELAY_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live

        console = Console(file=sys.stderr, highlight=False, markup=False)
        while True:
            with self._lock:
                if self._ended.is_set():
                    return
                if not self._live:
                    self._live = Live(
                        console=console,
                        auto_refresh=False,
                        transient=True,
                        redirect_stdout=False,
                        redirect_stderr=False,
                    )
                    self._live.start()
                self._live.update(self._picture(), refresh=True)
            self._ended.wait(_REFRESH_SECONDS)

    def _picture(self) -> Any:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        phase, done, total, estimate, bounds = self._latest
        elapsed = time.monotonic() - self._since[phase]
        amount = f"{done / 1e6:,.0f} MB" if phase == "reading" else f"{done:,.0f}" if done else ""
        if phase == "sampling":
            amount += " samples"
        elif phase != "reading" and total:
            amount = f"{done:,.0f} of {total:,.0f}"
        clock = _clock(elapsed)
        if total and done:
            clock = f"{_clock(elapsed * max(0, total - done) / done)} left"
        line = Table.grid(padding=(0, 2))
        share = min(1, done / total) if total else 0
        line.add_row(phase, ProgressBar(1 if total else None, share, width=24), amount, clock)
        if bounds is None:
            return line
        lower = readable(bounds.lower, 6, ROUND_FLOOR)
        upper = readable(bounds.upper, 6, ROUND_CEILING)
        if estimate is None:
            hint = "`dnfcount estimate` would be quicker, and is within ε of this count"
            return Group(line, f"the probability is certainly from {lower} to {upper}", hint)
        return Group(line, f"probability {readable(estimate, 6)}, from {lower} to {upper}")


def _clock(seconds: float) -> str:
    if seconds > 99 * 3600:
        return "over 99 h"
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
