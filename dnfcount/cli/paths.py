"""Checks on the files that a command is to read and write."""

import sys
from collections.abc import Iterable, Mapping

import click

from dnfcount.batch.files import same_file
from dnfcount.errors import OptionError
from dnfcount.model.read_options import ReadKeywords
from dnfcount.reading.source import STDIN


def table_path(reading: ReadKeywords) -> str | None:
    table = reading.get("probabilities")
    return table if isinstance(table, str) else None


def formula_paths(paths: Iterable[str | None], reading: ReadKeywords) -> list[str]:
    """Those that were named, or else standard input."""
    named = [path for path in paths if path is not None]
    if not named and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("name a formula file, or pipe one in")
    named = named or [STDIN]
    if table_path(reading) == STDIN and STDIN in named:
        raise OptionError("standard input cannot hold both the formula and the probabilities")
    return named


def check_outputs(outputs: Mapping[str, str | None], inputs: Iterable[str | None]) -> None:
    """No output, given by its flag, may be an input or another output, under any of its names."""
    taken = [("an input", "/dev/stdin" if path == STDIN else path) for path in inputs if path]
    for flag, path in outputs.items():
        if path:
            for role, other in taken:
                if same_file(path, other):
                    raise OptionError(f"{flag} {path} is also {role}: name another file")
            taken.append((f"the file of {flag}", path))
