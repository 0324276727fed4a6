"""The `dnfcount` command, which turns every expected failure into one line and an exit status."""

import gc

import click

from dnfcount import __version__
from dnfcount.cli import output
from dnfcount.display.text import visible
from dnfcount.errors import DnfError, InterruptError, OptionError, UnfinishedError


class _Command(click.Command):
    def invoke(self, ctx: click.Context) -> int:
        gc.freeze()
        gc.enable()
        try:
            return super().invoke(ctx) or output.DONE
        except OptionError as problem:
            raise click.UsageError(visible(str(problem)), ctx) from None
        except UnfinishedError as problem:
            output.say(str(problem))
            return output.INTERRUPTED if isinstance(problem, InterruptError) else output.UNFINISHED
        except (DnfError, OSError) as problem:
            if isinstance(problem, BrokenPipeError):
                return output.CLOSED_PIPE
            output.say(str(problem))
        except MemoryError:
            output.say("out of memory")
        except KeyboardInterrupt:
            return output.INTERRUPTED
        return output.BAD_INPUT


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="dnfcount", message="%(prog)s %(version)s")
def dnfcount() -> None:
    """Count the solutions of a DNF formula, exactly or within (eps, delta).

    \b
    Examples:
      dnfcount estimate formula.dnf --eps 0.01 --delta 0.001
      dnfcount exact cut_sets.csv -p events.csv
      dnfcount exact formulas/ -o results.csv
      dnfcount importance tree.dnf --given pump_a

    \b
    Exit status: 0 done, 1 bad input, 2 bad usage, 3 not finished,
    130 interrupted, 141 closed pipe.
    """


dnfcount.command_class = _Command
