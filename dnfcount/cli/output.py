"""Standard output, standard error and exit statuses."""

import sys

import click

from dnfcount.display.text import visible

DONE, BAD_INPUT, UNFINISHED, INTERRUPTED, CLOSED_PIPE = 0, 1, 3, 130, 141


def say(message: str) -> None:
    click.echo(visible(message), err=True)


def emit(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


def default_style(style: str | None) -> str:
    return style or ("report" if sys.stdout.isatty() else "plain")


def wants_progress(quiet: bool) -> bool:
    return not quiet and sys.stderr is not None and sys.stderr.isatty()


def paths_or_stdin(*paths: str) -> tuple[str, ...]:
    if not paths and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("name a formula file, or pipe one in")
    return paths or ("-",)
