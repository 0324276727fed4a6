"""Each command-line option, declared once. `Options` checks the values."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from dnfcount.model.options import Options, Rule

Command = TypeVar("Command", bound=Callable[..., Any])
Flag = Callable[[Any], Any]

_PATH = click.Path(readable=False, allow_dash=True)  # a bad file is bad input, not bad usage


def together(*flags: Flag) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return apply


def _switch(*names: str, help: str) -> Flag:
    return click.option(*names, is_flag=True, help=help)


def method(*choices: str) -> Flag:
    return click.option(
        "--method", type=click.Choice(list(map(str, choices))), default="auto", help="How to count."
    )


def style(*extra: str) -> Flag:
    return click.option(
        "--format",
        "style",
        type=click.Choice(["report", "plain", "json", "csv", *extra]),
        help="Output format.  [default: report on a terminal, else plain]",
    )


paths = click.argument("paths", nargs=-1, type=_PATH, metavar="[PATH]...")
path = click.argument("path", required=False, type=_PATH)
accuracy = together(
    click.option("-e", "--eps", "--epsilon", "eps", default=Options.eps, help="Relative error."),
    click.option(
        "-d", "--delta", default=Options.delta, help="Chance of a larger error, per file."
    ),
)
absolute = _switch("--absolute", help="Make eps the absolute error of the probability.")
rule = click.option(
    "--rule", type=click.Choice(list(map(str, Rule))), default="adaptive", help="Sample budget."
)
seed = click.option("-s", "--seed", type=int, help="Same seed, same answer.  [default: fresh]")
memory = click.option(
    "--memory", default=Options.memory, metavar="MB", help="Limit for exact work."
)
timeout = click.option("--timeout", type=float, metavar="SECONDS", help="Limit for each file.")
complement = _switch("--complement", help="Count the assignments that satisfy no clause.")
above = click.option("--above", metavar="P", help="Only decide whether the probability exceeds P.")
plot = click.option("--plot", type=_PATH, metavar="FILE", help="Draw the run to a PNG or SVG file.")
exact = _switch("--exact", help="Never sample.")
top = click.option(
    "--top",
    type=click.IntRange(1, 2**62),
    metavar="N",
    help="Show the first N variables.  [default: 20 in a report, else all]",
)
number = click.option(
    "-n", "--number", type=click.IntRange(0), default=1, metavar="K", help="How many solutions."
)
common = together(
    click.option(
        "--given",
        multiple=True,
        metavar="LITERALS",
        callback=lambda _, __, lists: ",".join(lists),
        help="Condition on literals or names, like 3,-7,pump_a.",
    ),
    click.option("-j", "--jobs", type=int, help="Cores to use.  [default: all]"),
    _switch("-q", "--quiet", help="No progress display or notes."),
)
batch = together(
    style("competition"),
    _switch("-H", "--with-filename", help="In plain output, name the file even if it is alone."),
    click.option(
        "-o",
        "--output",
        type=_PATH,
        metavar="FILE",
        help="Write results to a new file: CSV if it is named *.csv, else JSON lines.",
    ),
    _switch("--resume", help="Skip the files that are finished in the output file."),
    click.option("--cluster", metavar="ADDRESS", help="Send the work to a Dask scheduler."),
)
