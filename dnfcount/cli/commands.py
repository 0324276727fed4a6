"""The commands and their help. Each imports its machinery only when it runs."""

from collections.abc import Sequence

import click

from dnfcount import api
from dnfcount.cli import flags, output
from dnfcount.cli.destination import Target
from dnfcount.cli.group import dnfcount
from dnfcount.cli.paths import check_outputs, formula_paths, table_path
from dnfcount.display.formats import OutputFormat
from dnfcount.model.declaration import checked
from dnfcount.model.options import (
    EXACT_METHODS,
    IMPORTANCE_METHODS,
    EstimateKeywords,
    ExactKeywords,
    ImportanceKeywords,
    InfoKeywords,
    Options,
    SampleKeywords,
    SetKeywords,
    SweepKeywords,
    exact_options,
)
from dnfcount.model.read_options import ReadKeywords

_ROWS_AFTER_A_STOP = 2000  # so that printing ends within a second


@dnfcount.command()
@flags.together(flags.paths, flags.options(EstimateKeywords), flags.destination, flags.batch)
@click.option("--plot", type=flags.PATH, metavar="FILE", help="Draw the run to a PNG or SVG file.")
def estimate(
    paths: tuple[str, ...],
    keywords: EstimateKeywords,
    reading: ReadKeywords,
    quiet: bool,
    style: str | None,
    with_filename: bool,
    file: str | None,
    resume: bool,
    cluster: str | None,
    plot: str | None,
) -> int:
    """Count within (eps, delta); exactly, if that is cheap.

    PATH is a file, a directory, or - for standard input.

    \b
    Examples:
      dnfcount estimate formula.dnf -e 0.01 -d 1e-6
      xzcat formula.dnf.xz | dnfcount estimate --format json
      dnfcount estimate formulas/ -o results.csv --resume
      dnfcount estimate rows.csv --by answer --columns r,s -p tuples.csv
      dnfcount estimate tree.dnf --given pump_a,-valve --above 1e-4
    """
    from dnfcount.cli.counts import Counting

    options = checked(Options, keywords, EstimateKeywords)
    sources, target = formula_paths(paths, reading), Target.of(style, file, with_filename)
    return Counting(sources, options, reading, target, resume, cluster, quiet, plot).run()


@dnfcount.command()
@flags.together(flags.paths, flags.options(ExactKeywords, method=EXACT_METHODS))
@flags.together(flags.destination, flags.batch)
def exact(
    paths: tuple[str, ...],
    keywords: ExactKeywords,
    reading: ReadKeywords,
    quiet: bool,
    style: str | None,
    with_filename: bool,
    file: str | None,
    resume: bool,
    cluster: str | None,
) -> int:
    """Count exactly, or exit 3 with bounds.

    \b
    Examples:
      dnfcount exact cut_sets.csv -p events.csv
      dnfcount exact formulas/ --timeout 60 --format csv
    """
    from dnfcount.cli.counts import Counting

    sources, target = formula_paths(paths, reading), Target.of(style, file, with_filename)
    return Counting(sources, exact_options(keywords), reading, target, resume, cluster, quiet).run()


@dnfcount.command()
@flags.together(flags.path, flags.options(InfoKeywords), flags.table_style)
def info(
    path: str | None, keywords: InfoKeywords, reading: ReadKeywords, quiet: bool, style: str | None
) -> None:
    """Show size, instant bounds and sample budgets.

    \b
    Example:
      dnfcount info formula.dnf --eps 0.01
    """
    from dnfcount.cli.questions import request
    from dnfcount.display.info import formatted_info

    with request(path, keywords, reading, quiet) as (formula, control, _):
        facts = api.info(formula, control=control, **keywords)
    output.emit(formatted_info(facts, output.default_style(style)))


@dnfcount.command()
@flags.path
@click.option(
    "-n", "--number", type=click.IntRange(0), default=1, metavar="K", help="How many solutions."
)
@flags.options(SampleKeywords)
@click.option(
    "--format",
    "style",
    type=click.Choice(["plain", "json", "csv"]),
    default="plain",
    help="DIMACS lines, JSON arrays of literals, or a 0/1 column a variable.",
)
@click.option("--names", is_flag=True, help="Print variables by their names.")
def sample(
    path: str | None,
    number: int,
    keywords: SampleKeywords,
    reading: ReadKeywords,
    quiet: bool,
    style: str,
    names: bool,
) -> None:
    """Draw solutions, each as likely as its weight.

    \b
    Examples:
      dnfcount sample formula.dnf -n 1000 --seed 1
      dnfcount sample tree.dnf --given pump_a --names
    """
    from dnfcount.cli.questions import request
    from dnfcount.display.solutions import SolutionWriter

    # On a terminal the solutions themselves show the progress.
    with request(path, keywords, reading, quiet or output.on_terminal()) as (formula, control, _):
        solutions = api.sample_batches(formula, number, control=control, **keywords)
        by_name = names or not formula.numbered
        writer = SolutionWriter(solutions.variables, solutions.names, style, by_name)
        output.emit_bytes([writer.header])
        output.emit_bytes(map(writer.text, solutions))


@dnfcount.command()
@flags.path
@click.option(
    "--top",
    type=click.IntRange(1, 2**62),
    metavar="N",
    help="Show the first N variables.  [default: 20 in a report, else all]",
)
@flags.together(flags.options(ImportanceKeywords, method=IMPORTANCE_METHODS), flags.table_style)
def importance(
    path: str | None,
    top: int | None,
    keywords: ImportanceKeywords,
    reading: ReadKeywords,
    quiet: bool,
    style: str | None,
) -> None:
    """Rank the variables by how much they matter.

    \b
    Examples:
      dnfcount importance tree.dnf --top 10
      dnfcount importance tree.dnf --exact --format csv
    """
    from dnfcount.batch.job import spell
    from dnfcount.cli.interruption import winding_up
    from dnfcount.cli.questions import request
    from dnfcount.display.importance import formatted_ranking
    from dnfcount.engine.importance.ranking import UnfinishedRankingError

    style = output.default_style(style)
    with (
        winding_up() as cancel,
        request(path, keywords, reading, quiet, cancel=cancel) as (formula, control, display),
    ):
        try:
            ranking = api.importance(formula, control=control, **keywords)
        except UnfinishedRankingError as stop:
            display.close()
            if stop.ranking is not None:
                if style != OutputFormat.REPORT:
                    top = min(top or _ROWS_AFTER_A_STOP, _ROWS_AFTER_A_STOP)
                output.emit_all(formatted_ranking(stop.ranking, style, top))
            raise
        if style == OutputFormat.JSON and keywords.get("exact"):  # it has the count in full
            spell(ranking.result, keywords.get("memory", Options.memory), control)
        display.close()
        pieces = formatted_ranking(ranking, style, top)
        output.emit_all(control.heeding(pieces))  # a million rows may outlast the timeout


@dnfcount.command()
@flags.path
@click.option("--scenarios", type=flags.PATH, metavar="FILE", help="A table with a scenario a row.")
@click.option(
    "--draws", type=click.IntRange(1), metavar="N", help="Draw scenarios from the error factors."
)
@flags.together(flags.options(SweepKeywords), flags.destination)
@click.option(
    "--plot", type=flags.PATH, metavar="FILE", help="Draw the sweep to a PNG or SVG file."
)
def sweep(
    path: str | None,
    scenarios: str | None,
    draws: int | None,
    keywords: SweepKeywords,
    reading: ReadKeywords,
    quiet: bool,
    style: str | None,
    with_filename: bool,
    file: str | None,
    plot: str | None,
) -> int:
    """Count under many sets of probabilities.

    \b
    Examples:
      dnfcount sweep cut_sets.csv -p events.csv --scenarios outages.csv
      dnfcount sweep cut_sets.csv -p events.csv --draws 10000 --plot spread.png
    """
    from dnfcount.cli.sweep import Sweeping

    target = Target.of(style, file, with_filename)
    return Sweeping(path, scenarios, draws, keywords, reading, target, plot, quiet).run()


@dnfcount.command()
@flags.together(flags.path, flags.options(SetKeywords), flags.output_file("Write to a new file."))
def convert(
    path: str | None, keywords: SetKeywords, reading: ReadKeywords, quiet: bool, file: str | None
) -> None:
    """Write a formula as DIMACS, with its names and weights.

    \b
    Examples:
      dnfcount convert cut_sets.csv -p events.csv -o tree.dnf
      dnfcount convert report.xml --key TOP
    """
    from dnfcount.batch.files import write_new
    from dnfcount.cli.questions import request
    from dnfcount.display.dimacs import dimacs_text
    from dnfcount.model.building.changing import changed

    check_outputs({"-o": file}, [path or "-", table_path(reading)])
    with request(path, keywords, reading, quiet, prints=file is None) as asked:
        formula, control, display = asked
        formula = changed(formula, checked(Options, keywords, SetKeywords), control)
        display.close()
        if file is None:
            output.emit_bytes(dimacs_text(formula, control))
        else:
            write_new(file, dimacs_text(formula, control))


def run(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    try:
        return int(dnfcount.main(arguments, "dnfcount", standalone_mode=False) or output.DONE)
    except click.ClickException as problem:
        problem.show()
        return problem.exit_code
    except click.Abort:
        return output.INTERRUPTED
    except OSError as problem:  # while printing the help
        output.say(f"standard output: cannot be written ({problem.strerror})")
        return output.BAD_INPUT
