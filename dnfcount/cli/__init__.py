"""The command line: the only user of click, and the only code that exits."""

import gc
import os
import sys


def main() -> None:
    # Start-up is most of a small run. BLAS is never called, and imports make no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        from dnfcount.cli.commands import run

        status = run()
    except KeyboardInterrupt:
        status = 130
    except ImportError as problem:
        sys.exit(str(problem))
    gc.freeze()
    sys.exit(status)
