"""Runs whole processes and times them."""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.formulas import written

DNFCOUNT = Path(sys.executable).with_name("dnfcount")
DELTA = 0.05


class Setup(NamedTuple):
    folder: Path
    seed: int
    corpus: list[Path]
    peers: list[tuple[str, str]]
    peer_files: str
    longest: float
    exact_peers: list[tuple[str, str]]
    lists: list[Path]
    earlier: str | None

    def files(self, names) -> list[Path]:
        """Made in another process, since a child's peak memory starts at its parent's."""
        with ProcessPoolExecutor(2) as pool:
            jobs = [pool.submit(written, name, self.folder, self.seed) for name in names]
        return [job.result() for job in jobs]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str | None  # None if it failed, or was stopped at the limit

    @property
    def row(self) -> dict:
        return json.loads(self.output)


def timed(*command, limit: float = 3600, statuses=(0,)) -> Run:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        words = list(map(str, command))
        child = subprocess.Popen(words, stdout=output, stderr=subprocess.DEVNULL)
        alarm = threading.Timer(limit, os.kill, (child.pid, signal.SIGKILL))
        alarm.start()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        alarm.cancel()
        output.seek(0)
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        status = os.waitstatus_to_exitcode(child.returncode)
        return Run(seconds, megabytes, output.read() if status in statuses else None)


def median(runs) -> Run:
    runs = list(runs)
    seconds = statistics.median(run.seconds for run in runs)
    return Run(seconds, max(run.megabytes for run in runs), runs[0].output)


def estimates(path: Path, eps: float, *options, delta: float = DELTA, runs: int = 3) -> list[Run]:
    command = DNFCOUNT, "estimate", path, "-e", eps, "-d", delta, "--format", "json", *options
    return [timed(*command, "-s", seed) for seed in range(1, runs + 1)]


def bare_start() -> float:
    return median(timed(sys.executable, "-c", "import click, numpy") for _ in range(15)).seconds


def table(heading: str, columns: list[str], rows) -> str:
    """Markdown. Each row is printed as it comes, since the whole may take an hour."""
    lines = []
    for cells in [columns, ["---"] + ["---:"] * (len(columns) - 1)]:
        lines.append("| " + " | ".join(cells) + " |")
    print(heading, *lines, sep="\n", flush=True)
    for cells in rows:
        lines.append("| " + " | ".join(map(str, cells)) + " |")
        print(lines[-1], flush=True)
    return "\n".join([f"### {heading}", "", *lines, "", ""])


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"
