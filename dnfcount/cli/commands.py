"""The commands and their help. Each imports its machinery only when it runs."""

import gc
import os
import sys
from typing import Any

import click

from dnfcount import __version__
from dnfcount.cli import flags, output
from dnfcount.display.text import visible
from dnfcount.errors import DnfError, OptionError, UnfinishedError
from dnfcount.model.options import EXACT_METHODS, Method


class _Command(click.Command):
    """Turns every expected failure into one line and its exit status."""

    def invoke(self, ctx: click.Context) -> int:
        try:
            import dnfcount.api  # noqa: F401 (loads all that every command needs)
        except ImportError as problem:
            output.say(str(problem))
            return output.BAD_INPUT
        gc.freeze()
        gc.enable()
        try:
            return super().invoke(ctx) or output.DONE
        except OptionError as problem:
            raise click.UsageError(visible(str(problem)), ctx) from None
        except DnfError as problem:
            output.say(str(problem))
            return output.UNFINISHED if isinstance(problem, UnfinishedError) else output.BAD_INPUT
        except MemoryError:
            output.say("out of memory")
            return output.BAD_INPUT
        except KeyboardInterrupt:
            return output.INTERRUPTED
        except OSError as problem:
            # Or Python would try the failed write again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(problem, BrokenPipeError):
                return output.CLOSED_PIPE
            output.say(f"{problem.filename or 'output'}: cannot be written ({problem.strerror})")
            return output.BAD_INPUT


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="dnfcount", message="%(prog)s %(version)s")
def dnfcount() -> None:
    """Count the solutions of a DNF formula, exactly or within (eps, delta).

    \b
    Examples:
      dnfcount estimate formula.dnf --eps 0.01 --delta 0.001
      dnfcount exact formulas/ -o results.csv
      dnfcount importance tree.dnf --given pump_a

    \b
    Exit status: 0 done, 1 bad input, 2 bad usage, 3 not finished,
    130 interrupted, 141 closed pipe.
    """


dnfcount.command_class = _Command


@dnfcount.command()
@flags.together(flags.paths, flags.accuracy, flags.absolute, flags.method(*Method), flags.rule)
@flags.together(flags.seed, flags.timeout, flags.complement, flags.above, flags.plot)
@flags.together(flags.common, flags.batch)
def estimate(**settings: Any) -> int:
    """Count within (eps, delta); exactly, if that is cheap.

    PATH is a file, a directory of *.dnf files, or - for standard input.

    \b
    Examples:
      dnfcount estimate formula.dnf -e 0.01 -d 1e-6
      xzcat formula.dnf.xz | dnfcount estimate --format json
      dnfcount estimate formulas/ -o results.csv --resume
      dnfcount estimate tree.dnf --given pump_a,-valve --above 1e-4
    """
    from dnfcount.cli.counts import run_counts

    return run_counts(**settings)


@dnfcount.command()
@flags.together(flags.paths, flags.method(*EXACT_METHODS), flags.timeout, flags.memory)
@flags.together(flags.complement, flags.common, flags.batch)
def exact(**settings: Any) -> int:
    """Count exactly, or exit 3 with bounds.

    \b
    Examples:
      dnfcount exact tree.dnf
      dnfcount exact formulas/ --timeout 60 --format csv
    """
    from dnfcount.cli.counts import run_counts

    return run_counts(exact=True, **settings)


@dnfcount.command()
@flags.together(flags.path, flags.accuracy, flags.absolute, flags.seed, flags.common, flags.style())
def info(**settings: Any) -> None:
    """Show size, instant bounds and sample budgets.

    \b
    Example:
      dnfcount info formula.dnf --eps 0.01
    """
    from dnfcount.cli.questions import run_info

    run_info(**settings)


@dnfcount.command()
@flags.together(flags.path, flags.number, flags.seed, flags.timeout, flags.common)
@click.option(
    "--format",
    "style",
    type=click.Choice(["plain", "json", "csv"]),
    default="plain",
    help="DIMACS lines, JSON arrays of literals, or a 0/1 column a variable.",
)
@click.option("--names", is_flag=True, help="Print variables by their names.")
def sample(**settings: Any) -> None:
    """Draw solutions, each as likely as its weight.

    \b
    Examples:
      dnfcount sample formula.dnf -n 1000 --seed 1
      dnfcount sample tree.dnf --given pump_a --names
    """
    from dnfcount.cli.questions import run_sample

    run_sample(**settings)


@dnfcount.command()
@flags.together(flags.path, flags.top, flags.exact, flags.accuracy)
@flags.together(flags.method("auto", "naive", "karp-luby"), flags.seed, flags.timeout, flags.memory)
@flags.together(flags.common, flags.style())
def importance(**settings: Any) -> None:
    """Rank the variables by how much they matter.

    \b
    Examples:
      dnfcount importance tree.dnf --top 10
      dnfcount importance tree.dnf --exact --format csv
    """
    from dnfcount.cli.questions import run_importance

    run_importance(**settings)


def run() -> int:
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    try:
        return int(dnfcount.main(prog_name="dnfcount", standalone_mode=False) or output.DONE)
    except click.ClickException as problem:
        problem.show()
        return problem.exit_code
    except click.Abort:
        return output.INTERRUPTED
