"""`info`, `sample` and `importance`: the commands that take a single formula."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from dnfcount import api
from dnfcount.cli import output
from dnfcount.display.progress import ProgressDisplay
from dnfcount.errors import UnfinishedError
from dnfcount.model.control import Control
from dnfcount.model.declaration import checked
from dnfcount.model.formula import Formula
from dnfcount.model.options import Options
from dnfcount.reading.source import name_of


@contextmanager
def _request(path: str | None, quiet: bool, settings: Any) -> Iterator[tuple[Formula, Control]]:
    options = checked(Options, settings, Options)
    [source] = output.paths_or_stdin(*([] if path is None else [path]))
    with closing(ProgressDisplay(output.wants_progress(quiet))) as display:
        display.start()
        control = Control(options.cores, options.timeout, watch=display.watch)
        try:
            yield api.read(source, control=control), control
        except UnfinishedError as stop:
            raise UnfinishedError(f"{name_of(source)}: {stop}") from None


def run_info(path: str | None, quiet: bool, style: str | None, **settings: Any) -> None:
    from dnfcount.display.info import formatted_info

    with _request(path, quiet, settings) as (formula, control):
        facts = api.info(formula, control=control, **settings)
    output.emit(formatted_info(facts, output.default_style(style)))


def run_importance(
    path: str | None, quiet: bool, style: str | None, top: int | None, **settings: Any
) -> None:
    from dnfcount.display.importance import formatted_ranking

    with _request(path, quiet, settings) as (formula, control):
        ranking = api.importance(formula, control=control, **settings)
    sys.stdout.writelines(formatted_ranking(ranking, output.default_style(style), top))
    sys.stdout.flush()


def run_sample(
    path: str | None, number: int, style: str, names: bool, quiet: bool, **settings: Any
) -> None:
    from dnfcount.display.solutions import SolutionWriter

    # On a terminal the solutions themselves show the progress.
    with _request(path, quiet or sys.stdout.isatty(), settings) as (formula, control):
        solutions = api.sample_batches(formula, number, control=control, **settings)
        writer = SolutionWriter(solutions.variables, formula.names, style, names)
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.write(writer.header)
            for values in solutions:
                stream.write(writer.text(values))
                stream.flush()
