"""Standard output, standard error and exit statuses."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import click

from dnfcount.batch.files import write_whole, writing
from dnfcount.display.text import visible
from dnfcount.errors import DnfError, UnfinishedError, without_subject

DONE, BAD_INPUT, UNFINISHED, INTERRUPTED, CLOSED_PIPE = 0, 1, 3, 130, 141
_PIECES_AT_ONCE = 256


def say(message: str) -> None:
    with suppress(OSError):  # a message that nobody can read is no reason to lose results
        click.echo(visible(message), err=True)


def with_remedy(message: str, *names: str | None) -> str:
    """The library speaks of an option by its name. This adds the command's flag for each one.

    `names` are those of the file and the formula, which are not searched.
    """
    cause = without_subject(message, *names)
    words = set(re.findall(r"\w+", cause.replace("not finished in", "timeout")))
    flags = [
        flag
        for parameter in click.get_current_context().command.params
        for flag in parameter.opts
        if flag.startswith("--") and flag[2:] in words
    ]
    return f"{message} (see {', '.join(flags)})" if flags else message


@contextmanager
def limits_named(file: str) -> Iterator[None]:
    """Work that meets a limit says which file it was on, and which flag lifts the limit."""
    try:
        yield
    except UnfinishedError as stop:
        raise type(stop)(f"{file}: {with_remedy(str(stop))}") from None


def require_stdout() -> None:
    if sys.stdout is None:
        raise DnfError("standard output is closed, so there is nowhere to print the answer")


def emit(text: str) -> None:
    emit_bytes([text.encode(sys.stdout.encoding, "backslashreplace")])


def emit_all(pieces: Iterator[str]) -> None:
    while some := list(islice(pieces, _PIECES_AT_ONCE)):
        emit("".join(some))


def emit_bytes(pieces: Iterable[bytes | memoryview]) -> None:
    for piece in pieces:
        with writing("standard output"):
            write_whole(sys.stdout.fileno(), piece)


def on_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty()


def default_style(style: str | None) -> str:
    return style or ("report" if on_terminal() else "plain")


def wants_progress(quiet: bool) -> bool:
    return not quiet and sys.stderr is not None and sys.stderr.isatty()
