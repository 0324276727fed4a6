"""Start-up, reading, batches, the API, importance and samples, each beside a yardstick."""

import random
import shlex
import sys
from pathlib import Path

from benchmarks.measure import DNFCOUNT, Setup, bare_start, figure, median, table, timed

TEXTBOOK = Path(__file__).parent.parent / "samples" / "textbook.dnf"
API_TIMER = """
import sys, time, dnfcount
function, paths = sys.argv[1], sys.argv[2:]
items = paths if function == "read" else [dnfcount.read(path) for path in paths]
call = getattr(dnfcount, function)
start = time.perf_counter()
for item in items:
    call(item)
print((time.perf_counter() - start) / len(items))
"""


def _seconds(*command, runs=5) -> float:
    run = median(timed(*command) for _ in range(runs))
    if run.output is None:
        raise SystemExit(f"{command} failed")
    return run.seconds


def _api_seconds(function, *paths) -> float:
    runs = (timed(sys.executable, "-c", API_TIMER, function, *paths) for _ in range(3))
    return sorted(float(run.output) for run in runs)[1]


def _small_formulas(folder: Path, seed: int) -> list[Path]:
    """1,000 formulas of 10 clauses on 20 variables, half of them weighted."""
    rng = random.Random(seed)
    folder.mkdir(exist_ok=True)
    for index in range(1000):
        lines = [f"w {variable} 0.{rng.randint(1, 99)}" for variable in range(1, 21) if index % 2]
        for _ in range(10):
            literals = [
                v * rng.choice([-1, 1]) for v in rng.sample(range(1, 21), rng.randint(2, 5))
            ]
            lines.append(" ".join(map(str, [*literals, 0])))
        (folder / f"{index}.dnf").write_text("\n".join(lines))
    return sorted(folder.iterdir())


def everyday(setup: Setup) -> str:
    large, short, weighted, plant, hundred = setup.files(
        [
            "random_1m_k20",
            "1m_on_30_variables",
            "weighted_1m",
            "plant_4_of_8",
            "random_100_1000_k12",
        ]
    )

    def beside(job, ours, yardstick, theirs):
        return job, f"{ours:.3f}", yardstick, f"{theirs:.3f}", figure(ours / theirs)

    def comparisons():
        startup = _seconds(DNFCOUNT, "estimate", TEXTBOOK, runs=15)
        yield beside("the textbook sample", startup, "importing click and NumPy", bare_start())
        for path in (large, short, weighted):
            seconds = _api_seconds("read", path)
            job = f"reading {path.stem} ({path.stat().st_size / seconds / 1e6:.0f} MB/s)"
            yield beside(job, seconds, "`wc -w`", _seconds("wc", "-w", path, runs=3))
        for path in [plant, *sorted(setup.corpus, key=lambda path: -path.stat().st_size)[:3]]:
            command = DNFCOUNT, "importance", path, "--format", "json"
            count = "exact" if timed(*command).row["exact"] else "estimate"
            theirs = _seconds(DNFCOUNT, count, path)
            yield beside(f"`importance` on {path.stem}", _seconds(*command), f"`{count}`", theirs)
        [chain] = setup.files(["weighted_chain_1500"])
        ours = _seconds(DNFCOUNT, "importance", chain, "--format", "json")
        yield beside(
            f"`importance` on {chain.stem}", ours, "`exact`", _seconds(DNFCOUNT, "exact", chain)
        )
        drawn = shlex.quote(str(setup.folder / "samples.txt"))
        draw = shlex.join([str(DNFCOUNT), "sample", str(hundred), "-n", "1000000"])
        _seconds("sh", "-c", f"{draw} > {drawn}", runs=1)
        ours = _seconds("sh", "-c", f"{draw} | cat > /dev/null", runs=3)
        theirs = _seconds("sh", "-c", f"cat {drawn} | wc -w", runs=3)
        yield beside(f"10^6 samples of {hundred.stem}", ours, "`cat` into `wc -w`", theirs)

    def small():
        paths = _small_formulas(setup.folder / "small", setup.seed)
        batch = _seconds(DNFCOUNT, "estimate", paths[0].parent) - _seconds(
            DNFCOUNT, "estimate", TEXTBOOK
        )
        yield "1,000 files in one call, beyond start-up", figure(batch)
        for function in ("read", "estimate", "exact"):
            yield f"`dnfcount.{function}`", figure(1000 * _api_seconds(function, *paths))

    columns = ["job", "dnfcount", "yardstick", "its time", "ratio"]
    return table("Everyday jobs, in seconds", columns, comparisons()) + table(
        "Formulas of 10 clauses on 20 variables", ["job", "ms a formula"], small()
    )
