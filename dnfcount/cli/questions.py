"""`info`, `sample` and `importance`: the commands that take a single formula."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from dnfcount.cli import output
from dnfcount.display.progress import ProgressDisplay
from dnfcount.errors import UnfinishedError
from dnfcount.model.control import Control
from dnfcount.model.formula import Formula
from dnfcount.model.options import Options
from dnfcount.reading.source import name_of, read_source


@contextmanager
def _request(
    path: str | None, quiet: bool, **settings: Any
) -> Iterator[tuple[Formula, Options, Control]]:
    options = Options(**settings)
    [source] = output.paths_or_stdin(*([] if path is None else [path]))
    with closing(ProgressDisplay(output.wants_progress(quiet))) as display:
        display.start()
        control = Control(options.jobs, options.timeout, watch=display.watch)
        try:
            yield read_source(source, control), options, control
        except UnfinishedError as stop:
            raise UnfinishedError(f"{name_of(source)}: {stop}") from None


def run_info(style: str | None, **settings: Any) -> None:
    from dnfcount.display.info import formatted_info
    from dnfcount.engine.info import info

    with _request(**settings) as request:
        facts = info(*request)
    output.emit(formatted_info(facts, output.default_style(style)))


def run_importance(style: str | None, top: int | None, **settings: Any) -> None:
    from dnfcount.display.importance import formatted_ranking
    from dnfcount.engine.importance import rank

    with _request(**settings) as request:
        ranking = rank(*request)
    sys.stdout.writelines(formatted_ranking(ranking, output.default_style(style), top))
    sys.stdout.flush()


def run_sample(number: int, style: str, names: bool, quiet: bool, **settings: Any) -> None:
    from dnfcount.display.solutions import SolutionWriter
    from dnfcount.engine.sample import Solutions

    # On a terminal the solutions themselves show the progress.
    with _request(quiet=quiet or sys.stdout.isatty(), **settings) as (formula, options, control):
        solutions = Solutions(formula, options, control)
        writer = SolutionWriter(solutions.variables, formula.names, style, names)
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.write(writer.header)
            for values in solutions.batches(number):
                stream.write(writer.text(values))
                stream.flush()
