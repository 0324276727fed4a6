"""The command-line flags. Those that the API shares are made from its declarations."""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, TypeAlias

import click

from dnfcount.display.formats import OutputFormat
from dnfcount.model.declaration import Declaration, declared
from dnfcount.model.options import Options
from dnfcount.model.read_options import ReadKeywords, ReadOptions

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Command: TypeAlias = Callable[..., int | None]
Flags: TypeAlias = Callable[[Command], Command]

PATH = click.Path(readable=False, allow_dash=True)  # a bad file is bad input, not bad usage


def together(*flags: Flags) -> Flags:
    def apply(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return apply


def gathered(
    argument: str,
    options: "type[DataclassInstance]",
    accepted: type,
    choices: Mapping[str, Iterable[str]] | None = None,
) -> Flags:
    """A flag for each option that `accepted` lists. The command gets them as one dictionary.

    `choices` narrows what an option may be on this command.
    """

    def gather(context: click.Context, flag: click.Parameter, value: object) -> None:
        keywords = context.params.setdefault(argument, {})
        if isinstance(value, tuple):
            value = tuple(filter(None, value)) or None
        if value is not None:
            keywords[flag.name] = value

    return together(
        *(
            click.option(
                *declaration.flags,
                name,
                type=_type(declaration, (choices or {}).get(name)),
                default=_default(field.default),
                is_flag=declaration.kind is bool or None,
                multiple=declaration.kind is list,
                metavar=declaration.metavar,
                help=declaration.help,
                callback=gather,
                expose_value=False,
            )
            for name, (field, declaration) in declared(options).items()
            if name in accepted.__annotations__
        )
    )


def _default(value: object) -> object:
    if isinstance(value, StrEnum):
        return str(value)  # click would take a member's name
    return None if value == () else value


def _type(
    declaration: Declaration, choices: Iterable[str] | None
) -> "click.Choice[str] | click.Path | type":
    kind = declaration.kind
    if issubclass(kind, StrEnum):
        return click.Choice([str(choice) for choice in choices or kind])
    if declaration.metavar == "FILE":
        return PATH
    return str if kind is list else kind


def options(accepted: type, **choices: Iterable[str]) -> Flags:
    """Gives a command the arguments `keywords`, `reading` and `quiet`."""
    return together(gathered("keywords", Options, accepted, choices), reading)


def style(*styles: OutputFormat) -> Flags:
    return click.option(
        "--format",
        "style",
        type=click.Choice([str(style) for style in styles]),
        help="Output format.  [default: report on a terminal, else plain]",
    )


def output_file(help: str) -> Flags:
    """The command's `file` is None for standard output."""
    return click.option(
        "-o",
        "--output",
        "file",
        type=PATH,
        metavar="FILE",
        callback=lambda _, __, path: None if path in ("-", "") else path,
        help=help,
    )


paths = click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
path = click.argument("path", required=False, type=PATH)
reading = together(
    gathered("reading", ReadOptions, ReadKeywords),
    click.option("-q", "--quiet", is_flag=True, help="No progress display or notes."),
)
table_style = style(*(each for each in OutputFormat if each is not OutputFormat.COMPETITION))
destination = together(
    style(*OutputFormat),
    click.option(
        "-H",
        "--with-filename",
        is_flag=True,
        help="In plain output, name the file even if it is alone.",
    ),
    output_file("Write results to a new file: CSV if it is named *.csv, else JSON lines."),
)
batch = together(
    click.option("--resume", is_flag=True, help="Skip the formulas that the output file has."),
    click.option("--cluster", metavar="ADDRESS", help="Send the work to a Dask scheduler."),
)
