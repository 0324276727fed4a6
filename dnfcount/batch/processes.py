"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from dnfcount.model.control import Flag

cancel: Flag | None = None  # in a worker: set when the parent is interrupted


class Processes:
    """A `Workers` whose pool can be replaced after one of them dies."""

    shares_disk = True

    def __init__(self, width: int) -> None:
        self.width = width
        self._start()

    def share(self, value: Any) -> Any:
        return value

    def interrupt(self) -> bool:
        """Ask running files to stop. Returns whether their partial results will come."""
        self._cancel.value = True
        return True

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self.interrupt()
        self.executor.shutdown(cancel_futures=True)

    def _start(self) -> None:
        # Not an Event: a worker killed while holding its lock would block everyone else.
        self._cancel = multiprocessing.RawValue("b", False)
        self.executor = ProcessPoolExecutor(self.width, None, _prepare_worker, (self._cancel,))


class _SharedFlag:
    def __init__(self, cell: Any) -> None:
        self._cell = cell

    def is_set(self) -> bool:
        return bool(self._cell.value)


def _prepare_worker(cell: Any) -> None:
    global cancel
    cancel = _SharedFlag(cell)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
