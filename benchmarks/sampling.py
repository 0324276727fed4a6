"""`estimate` beside the baseline and any other peers."""

import fnmatch
import re
import shlex
import statistics
import subprocess
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.formulas import SHAPES, STANDARD
from benchmarks.measure import (
    DELTA,
    Run,
    Setup,
    estimates,
    figure,
    median,
    table,
    timed,
)

LARGE_FROM_SECONDS = {0.1: 3, 0.01: 15}
CURVE_FILE, CURVE_EPS = "random_100k_k18", (0.4, 0.2, 0.1, 0.05, 0.02, 0.01)


class Timing(NamedTuple):
    seconds: float
    mark: str  # "~" if extrapolated, ">" if stopped at the limit
    answer: Decimal | None


class Baseline:
    def __init__(self, setup: Setup) -> None:
        self._longest, self._binary = setup.longest, setup.folder / "lazy_kl"
        source = Path(__file__).with_name("lazy_kl.c")
        subprocess.run(
            ["cc", "-O3", "-march=native", source, "-o", self._binary, "-lm"], check=True
        )
        self.time = cache(self._time)

    def _time(self, path: Path, eps: float) -> Timing:
        """A run that would pass the limit is extrapolated: all but start-up grows as 1 / eps^2."""
        if eps < 0.1:
            known = self.time(path, 0.1)
            start = timed(self._binary, path, 0.9, 0.9, limit=self._longest).seconds
            guess = start + max(0, known.seconds - start) * (0.1 / eps) ** 2
            if guess > self._longest:
                return Timing(guess, known.mark or "~", None)
        run = timed(self._binary, path, eps, DELTA, limit=2 * self._longest)
        return Timing(run.seconds, "" if run.output else ">", run.output and Decimal(run.output))


def check_agreement(path: Path, runs: list[Run], answer: Decimal | None, eps: float) -> None:
    """`answer` is a probability or a count."""
    for run in runs if answer is not None else ():
        ours = [Decimal(run.row[name]) for name in ("probability", "count")]
        if not any(abs(value - answer) <= answer * Decimal(3 * eps) for value in ours):
            raise SystemExit(f"{path}: dnfcount gives {ours[0]}, but the peer gives {answer}")


def against_baseline(setup: Setup) -> str:
    baseline = Baseline(setup)
    # The baseline's doubles underflow at width 5,000.
    files = setup.files(name for name in STANDARD | SHAPES if name != "width_5000") + setup.corpus
    ratios = {(eps, jobs): [] for eps in LARGE_FROM_SECONDS for jobs in (1, 2)}

    def rows():
        for path in files:
            cells, shown = [path.stem], path not in setup.corpus
            for eps, least in LARGE_FROM_SECONDS.items():
                theirs = baseline.time(path, eps)
                cells.append(theirs.mark + figure(theirs.seconds))
                shown |= theirs.seconds >= least
                for jobs in (1, 2):
                    runs = estimates(path, eps, "-j", jobs)
                    check_agreement(path, runs, theirs.answer, eps)
                    cells.append(figure(median(runs).seconds))
                    if theirs.seconds >= least:
                        ratios[eps, jobs].append(theirs.seconds / median(runs).seconds)
            if shown:
                yield cells

    columns = ["formula"]
    for eps in LARGE_FROM_SECONDS:
        columns += [f"baseline, ε = {eps}", "one core", "two cores"]
    text = table("Beside the baseline, in seconds", columns, rows())
    summary = [
        [
            f"ε = {eps}, baseline {LARGE_FROM_SECONDS[eps]} s or more",
            jobs,
            len(found),
            figure(min(found)),
            figure(statistics.geometric_mean(found)),
        ]
        for (eps, jobs), found in ratios.items()
    ]
    text += table(
        "Ratios on large formulas",
        ["set", "our cores", "files", "worst", "geometric mean"],
        summary,
    )
    _plot(baseline, setup)
    return text


def against_peers(setup: Setup) -> str:
    """Commands under one name are modes of one peer, and the quickest counts."""

    def rows():
        for path in setup.files(fnmatch.filter(STANDARD, setup.peer_files)):
            runs = estimates(path, 0.1, "-j", 1)
            for peer in dict(setup.peers):
                best, mark = setup.longest, ">"
                for command in (command for name, command in setup.peers if name == peer):
                    words = [
                        word.format(file=path, eps=0.1, delta=DELTA)
                        for word in shlex.split(command)
                    ]
                    run = timed(*words, limit=best)
                    if run.output is None and run.seconds < best:
                        raise SystemExit(f"{shlex.join(words)} failed")
                    if run.output is not None:
                        check_agreement(path, runs, _answer(run.output), 0.1)
                        best, mark = run.seconds, ""
                ours = median(runs).seconds
                yield path.stem, peer, mark + figure(best), figure(ours), mark + figure(best / ours)

    columns = ["formula", "peer", "its time", "dnfcount", "ratio"]
    return (
        table("Beside other peers at ε = 0.1, in seconds", columns, rows()) if setup.peers else ""
    )


def _answer(output: str) -> Decimal:
    """Pepin's count, or else the last number printed."""
    number = r"\d[\d.]*(?:[eE][+-]?\d+)?"
    return Decimal(
        (re.findall(rf"num points: ({number})", output) or re.findall(number, output))[-1]
    )


def _plot(baseline: Baseline, setup: Setup) -> None:
    [path] = setup.files([CURVE_FILE])
    ours = [median(estimates(path, eps, "-j", 1)).seconds for eps in CURVE_EPS]
    theirs = [baseline.time(path, eps) for eps in CURVE_EPS]

    from matplotlib.figure import Figure

    picture = Figure(figsize=(6.5, 3.8), layout="constrained")
    axes = picture.subplots()
    seconds = [timing.seconds for timing in theirs]
    axes.loglog(CURVE_EPS, seconds, "o-", color="gray", label="baseline (C, one core)")
    for eps, timing in zip(CURVE_EPS, theirs, strict=True):
        if timing.mark:
            axes.annotate("extrapolated ", (eps, timing.seconds), ha="right", fontsize=8)
    axes.loglog(CURVE_EPS, ours, "o-", label="dnfcount (one core)")
    axes.set(xlabel="ε", ylabel="seconds, whole process", title=f"{CURVE_FILE}, δ = {DELTA}")
    axes.set_xticks(CURVE_EPS, map(str, CURVE_EPS))
    axes.set_xticks([], minor=True)
    axes.invert_xaxis()
    axes.grid(alpha=0.3)
    axes.legend()
    picture.savefig(setup.folder / "speed.png", dpi=110)
