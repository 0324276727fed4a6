"""`exact` on one core, beside CNF counters that count the formula's negation."""

import re
import shlex
import statistics
import sys
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path

from benchmarks.formulas import EXACT
from benchmarks.measure import DNFCOUNT, Setup, figure, median, table, timed

LIMIT = 20
SLOW_FROM = 0.5
WRITER = """
import sys, dnfcount
from decimal import Decimal
formula, lines = dnfcount.read(sys.argv[1]), []
weights, negated, ends = formula.weights, (-formula.literals).tolist(), formula.offsets.tolist()
print(f"c t {'wmc' if weights else 'mc'}\\np cnf {formula.variables} {formula.clauses}")
with open(sys.argv[2], "w") as pairs:
    ratios = weights.ratios(list(range(1, formula.variables + 1))) if weights else []
    for variable, (true, whole) in enumerate(ratios, 1):
        for literal, part in ((variable, true), (-variable, whole - true)):
            text = f"{Decimal(part) / whole:f}"
            print(f"c p weight {literal} {text} 0")
            print(literal, text, file=pairs)
for start, end in zip(ends, ends[1:]):
    print(*negated[start:end], 0)
"""


def against_exact_peers(setup: Setup) -> str:
    """A command's `{weights}` is a file of literals and weights, and `{weighted}` is 0 or 1."""
    peers = dict(setup.exact_peers)
    if find_spec("pyganak"):
        script = Path(__file__).with_name("ganak_cnf.py")
        peers["Ganak"] = shlex.join([sys.executable, str(script), "{cnf}"])
    ratios = []

    def rows():
        for path in setup.files(EXACT) + setup.corpus:
            command = DNFCOUNT, "exact", path, "--format", "json", "-j", 1, "--timeout", LIMIT
            ours = timed(*command)
            if ours.seconds < 2:
                ours = median([ours, timed(*command), timed(*command)])
            best, name = _best_peer(path, ours.output and ours.row, peers, setup.folder)
            mark = "" if name else ">"
            if not ours.output:
                yield path.stem, name, mark + figure(best), "no answer", "", ""
                continue
            ratios.append((best, best / ours.seconds))
            ratio = mark + figure(best / ours.seconds)
            yield (
                path.stem,
                name,
                mark + figure(best),
                figure(ours.seconds),
                ratio,
                ours.row["method"],
            )

    columns = ["formula", "best peer", "its time", "dnfcount", "ratio", "method"]
    text = table("Exact counts on one core, in seconds", columns, rows())
    summary = [
        [label, len(found), figure(min(found)), figure(statistics.geometric_mean(found))]
        for label, least in (("all", 0), (f"the best peer needs {SLOW_FROM} s", SLOW_FROM))
        if peers and (found := [ratio for best, ratio in ratios if best >= least])
    ]
    return text + table("Ratios", ["formulas", "files", "worst", "geometric mean"], summary)


def _best_peer(path: Path, ours: dict | None, peers: dict, folder: Path) -> tuple[float, str]:
    """The time and name of the quickest, or the limit and no name if none finishes."""
    cnf, pairs = folder / "negation.cnf", folder / "negation.weights"
    cnf.write_text(timed(sys.executable, "-c", WRITER, path, pairs).output)
    weighted, best, winner = pairs.stat().st_size > 0, LIMIT, ""
    for name, command in peers.items():
        words = shlex.split(command.format(cnf=cnf, weights=pairs, weighted=int(weighted)))
        run = timed(*words, limit=best)
        found = re.findall(r"(?m)^(?:c s exact .*|s) (\d[\d.e+/-]*)$", run.output or "")
        if found and ours:
            top, _, bottom = found[-1].partition("/")
            unsatisfied = Decimal(top) / Decimal(bottom or 1)
            unsatisfied /= 1 if weighted else Decimal(2) ** ours["variables"]
            if abs(1 - unsatisfied - Decimal(ours["probability"])) > Decimal("1e-6"):
                raise SystemExit(f"{path}: dnfcount and {name} disagree")
        if found:
            best, winner = run.seconds, name
    return best, winner
