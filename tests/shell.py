"""Runs the command: in this process where that will do, and otherwise as a user would."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir
from pathlib import Path
from unittest.mock import patch

from tests.truth import uniform_clauses

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
COMMAND = [sys.executable, "-m", "dnfcount"]
BY_ANSWER = ["--by", "answer"]
SAMPLED = ["-s", 1, "--method", "karp-luby"]
SLOW = ["-e", 0.003, *SAMPLED]  # about a tenth of a second for each of `slow_formulas`
ENDLESS = ["-e", 3e-5, *SAMPLED]


def call(*arguments, input="", cwd="."):
    """Like `run`, but spares the start-up."""
    from dnfcount.cli import commands

    with ExitStack() as stack:
        stack.enter_context(chdir(cwd))
        streams = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(3)]
        streams[0].write(input)
        streams[0].seek(0)
        with patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]):
            status = commands.run(list(map(str, arguments)))
        for stream in streams:
            stream.seek(0)
        return subprocess.CompletedProcess(arguments, status, streams[1].read(), streams[2].read())


def run(*arguments, **settings):
    if "input" not in settings:
        settings.setdefault("stdin", subprocess.DEVNULL)
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=100, **settings)


class _Process(subprocess.Popen):
    def __exit__(self, failure, *rest):
        """A test that fails does not wait for an endless count."""
        if failure:
            self.kill()
        super().__exit__(failure, *rest)


def start(*arguments, **settings):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return _Process([*COMMAND, *map(str, arguments)], text=True, **pipes | settings)


def rows(text):
    """JSON results, less their times."""
    return [{**json.loads(line), "seconds": None} for line in text.splitlines()]


def write(path, clauses):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(" ".join(map(str, [*clause, 0])) + "\n" for clause in clauses))
    return path


def slow_formulas(folder, count):
    """Beyond exact counting, and minutes of sampling at eps 1e-5."""
    for index in range(count):
        write(folder / f"{index}.dnf", uniform_clauses(index, 300, 1000, 10))
    return folder


def slow_table(path, count):
    """As many such formulas in one file, to be read with BY_ANSWER."""
    lines = [
        ",".join([f"k{index}", *("-" * (literal < 0) + f"x{abs(literal)}" for literal in clause)])
        for index in range(count)
        for clause in uniform_clauses(index, 300, 1000, 10)
    ]
    path.write_text("\n".join(["answer,events" + "," * 9, *lines, ""]))
    return path


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


class Terminal:
    """The command on an 80-column pseudo-terminal."""

    def __init__(self, *arguments, **environment):
        self._master, slave = os.openpty()
        base = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        env = {**base, "TERM": "xterm-256color", "COLUMNS": "80", **environment}
        self.process = start(*arguments, stdin=slave, stdout=slave, stderr=slave, env=env)
        os.close(slave)
        self._seen = b""

    def read_until(self, text=None):
        """Everything shown up to `text`, or to the end."""
        while text is None or text.encode() not in self._seen:
            try:
                more = os.read(self._master, 65536)
            except OSError:
                more = b""
            if not more:
                os.close(self._master)
                self.process.wait()
                break
            self._seen += more
        return self._seen.decode(errors="replace")
