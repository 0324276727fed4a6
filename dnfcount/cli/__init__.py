"""The command line: the only user of click, and the only code that exits."""

import atexit
import gc
import os
import sys


def main() -> None:
    # Start-up is most of a small run. BLAS is never called, and imports make no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    _fill_closed_descriptors()
    status = None

    @atexit.register  # the first handler runs last
    def skip_teardown() -> None:
        if status == 0 and sys.stdout is not None:
            sys.stdout.flush()
            os._exit(0)

    try:
        # At the end of a long chain of imports it loads 15 ms slower, through page faults.
        import numpy  # noqa: F401

        from dnfcount.cli.commands import run

        status = run()
    except KeyboardInterrupt:
        status = 130
    except ImportError as problem:
        sys.exit(str(problem))
    if status:
        # All output is flushed as it is written. An orderly exit would wait for abandoned threads,
        # and would try a failed or blocked write again.
        os._exit(status)


def _fill_closed_descriptors() -> None:
    """Or a results file could be opened as standard error, and be sent a library's warnings."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
