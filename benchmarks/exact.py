"""`exact` beside Ganak, if `pyganak` is installed."""

import sys
from importlib.util import find_spec
from pathlib import Path

from benchmarks.formulas import EXACT
from benchmarks.measure import DNFCOUNT, Setup, figure, table, timed

LIMIT = 20


def against_ganak(setup: Setup) -> str:
    has_ganak = find_spec("pyganak") is not None

    def rows():
        for path in setup.files(EXACT) + setup.corpus:
            ours = timed(DNFCOUNT, "exact", path, "--format", "json", "--timeout", LIMIT)
            ours_cell = figure(ours.seconds) if ours.output else "no answer"
            method = ours.row["method"] if ours.output else ""
            if not has_ganak:
                yield path.stem, "", ours_cell, "", method
                continue
            theirs = timed(sys.executable, Path(__file__).with_name("ganak.py"), path, limit=LIMIT)
            both = ours.output and theirs.output
            if (
                both
                and abs(float(theirs.output.split()[-1]) - float(ours.row["probability"])) > 1e-9
            ):
                raise SystemExit(f"{path}: dnfcount and Ganak disagree")
            mark = "" if theirs.output else ">"
            if max(theirs.seconds, ours.seconds) > 1 or path not in setup.corpus:
                ratio = mark + figure(theirs.seconds / ours.seconds) if ours.output else ""
                yield path.stem, mark + figure(theirs.seconds), ours_cell, ratio, method

    columns = ["formula", "Ganak", "dnfcount", "ratio", "method"]
    return table("Exact counts, in seconds", columns, rows())
