"""Runs the installed command."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
COMMAND = [sys.executable, "-m", "dnfcount"]


def run(*arguments, **settings):
    if "input" not in settings:
        settings.setdefault("stdin", subprocess.DEVNULL)
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=100, **settings)


def start(*arguments, **settings):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, **pipes | settings)


def rows(text):
    """JSON results, less their times."""
    return [{**json.loads(line), "seconds": None} for line in text.splitlines()]


def write(path, clauses):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(" ".join(map(str, [*clause, 0])) + "\n" for clause in clauses))
    return path


def wait_for(condition, seconds=60):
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
