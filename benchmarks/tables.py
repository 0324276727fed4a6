"""Formulas by name: a long cut-set table, and a query with many small answers."""

import sys

import numpy as np

from benchmarks.measure import DNFCOUNT, Setup, figure, median, table, timed

CUT_SETS, EVENTS = 10**6, 2000
ANSWERS, FACTS = 10**5, 5 * 10**5
READER = """
import sys, time, dnfcount
read, keywords = dnfcount.read, {"probabilities": sys.argv[2]} if sys.argv[2:] else {}
start = time.perf_counter()
read(sys.argv[1], **keywords)
print(time.perf_counter() - start)
"""


def named_tables(setup: Setup) -> str:
    folder = setup.folder / f"tables_{setup.seed}"
    if not (folder / "answers.csv").exists():
        timed(sys.executable, "-m", "benchmarks.tables", folder, setup.seed)

    def reading(*paths):
        return sorted(float(timed(sys.executable, "-c", READER, *paths).output) for _ in range(3))[
            1
        ]

    def rows():
        named, plain = (
            reading(folder / "cut_sets.csv", folder / "events.csv"),
            reading(folder / "cut_sets.dnf"),
        )
        yield (
            "reading 10^6 named cut sets",
            f"{named:.2f} s, {figure(named / plain)} times the same in DIMACS",
        )
        for style in ("plain", "json"):
            command = "estimate", folder / "answers.csv", "--by", "answer", "--columns", "r,s", "-p"
            run = median(
                timed(DNFCOUNT, *command, folder / "facts.csv", "--format", style) for _ in range(3)
            )
            assert run.output.count("\n") == ANSWERS
            yield (
                f"10^5 answers that share 5 x 10^5 probabilities, as {style}",
                f"{run.seconds / ANSWERS * 1e6:.0f} µs each",
            )

    return table("Formulas by name", ["job", "time"], rows())


def _write(folder, seed: int) -> None:
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)

    def lines(name, heading, rows):
        (folder / name).write_text("".join(f"{row}\n" for row in [heading, *rows]))

    names = [f"SYS{event % 37:02}-PUMP-FS-{event:04}" for event in range(EVENTS)]
    rows, widths = rng.integers(EVENTS, size=(CUT_SETS, 7)).tolist(), rng.integers(2, 8, CUT_SETS)
    cut_sets = [row[:width] for row, width in zip(rows, widths, strict=True)]
    lines(
        "events.csv",
        "event,probability",
        (f"{name},{rng.uniform(1e-4, 1e-2):.3g}" for name in names),
    )
    lines("cut_sets.csv", "cut set", (",".join(names[event] for event in row) for row in cut_sets))
    timed(
        DNFCOUNT,
        "convert",
        folder / "cut_sets.csv",
        "-p",
        folder / "events.csv",
        "-o",
        folder / "cut_sets.dnf",
    )

    chances = enumerate(rng.uniform(0.05, 0.95, FACTS))
    lines("facts.csv", "fact,probability", (f"t{fact},{chance:.3f}" for fact, chance in chances))
    joined = (
        f"a{answer},t{facts[rng.integers(2)]},t{facts[2 + row]}"
        for answer, facts in enumerate(rng.integers(FACTS, size=(ANSWERS, 7)).tolist())
        for row in range(1 + answer % 5)
    )
    lines("answers.csv", "answer,r,s", joined)


if __name__ == "__main__":
    from pathlib import Path

    _write(Path(sys.argv[1]), int(sys.argv[2]))
