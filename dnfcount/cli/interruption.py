"""Ctrl-C during a count."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dnfcount.errors import UnfinishedError

GRACE_SECONDS = 0.8
PLOT_GRACE_SECONDS = 30  # an interrupted run still draws its picture


@contextmanager
def cancel_on_interrupt(grace: float = GRACE_SECONDS) -> Iterator[threading.Event]:
    """The first Ctrl-C sets the flag, so that a count can end with its bounds so far.

    A second one raises KeyboardInterrupt. So does the end of `grace` seconds, for the case that the
    run cannot wind up, as when nobody reads its output.
    """
    cancel = threading.Event()

    def interrupt(*_: object) -> None:
        if cancel.is_set():
            raise KeyboardInterrupt
        cancel.set()
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, grace)

    earlier = signal.signal(signal.SIGINT, interrupt)
    try:
        yield cancel
    finally:
        if cancel.is_set():
            signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGINT, earlier)


@contextmanager
def winding_up() -> Iterator[threading.Event]:
    """As `cancel_on_interrupt`, for work that prints what it has and then raises its stop."""
    with cancel_on_interrupt() as cancel:
        try:
            yield cancel
        except UnfinishedError:
            if cancel.is_set():
                raise KeyboardInterrupt from None
            raise
