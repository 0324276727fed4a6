"""`sweep`: from a formula and its scenarios or draws, to results and a picture."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from dnfcount import api
from dnfcount.batch.files import write_new, writing
from dnfcount.cli import output
from dnfcount.cli.destination import Target, opened
from dnfcount.cli.interruption import GRACE_SECONDS, PLOT_GRACE_SECONDS, cancel_on_interrupt
from dnfcount.cli.paths import check_outputs, table_path
from dnfcount.cli.questions import Request, request
from dnfcount.display.formats import OutputFormat
from dnfcount.display.plot import check_plot
from dnfcount.display.uncertainty import formatted_uncertainty
from dnfcount.display.writers import Layout
from dnfcount.errors import OptionError
from dnfcount.model.options import SweepKeywords
from dnfcount.model.read_options import ReadKeywords
from dnfcount.model.result import Result
from dnfcount.reading.source import STDIN

_WRITE_SECONDS = 0.1


class Sweeping(NamedTuple):
    """What the command line has asked for."""

    path: str | None
    scenarios: str | None
    draws: int | None
    keywords: SweepKeywords
    reading: ReadKeywords
    target: Target
    plot: str | None
    quiet: bool

    def run(self) -> int:
        self._check()
        with cancel_on_interrupt(PLOT_GRACE_SECONDS if self.plot else GRACE_SECONDS) as cancel:
            prints = self.target.path is None
            with request(
                self.path, self.keywords, self.reading, self.quiet, prints, cancel
            ) as asked:
                if self.scenarios is not None:
                    status = self._scenarios(asked, self.scenarios)
                else:
                    status = self._draws(asked, self.draws or 0)
        return output.INTERRUPTED if cancel.is_set() else status

    def _check(self) -> None:
        if (self.scenarios is None) == (self.draws is None):
            raise OptionError("give either --scenarios FILE or --draws N")
        if self.draws and self.target.format is OutputFormat.COMPETITION:
            raise OptionError("the competition format has no place for percentiles")
        inputs = [self.path or STDIN, table_path(self.reading)]
        if self.scenarios == STDIN and STDIN in inputs:
            raise OptionError("standard input cannot hold both the scenarios and another input")
        check_outputs({"-o": self.target.path, "--plot": self.plot}, [*inputs, self.scenarios])
        if self.target.path and os.path.isfile(self.target.path):
            raise OptionError(f"{self.target.path} exists: name another file")
        if self.plot:
            check_plot(self.plot)

    def _scenarios(self, asked: Request, table: str) -> int:
        formula, control, display = asked
        results = api.sweep_each(formula, table, control=control, **self.keywords)
        drawn: list[Result] = []
        with opened(self.target, Layout()) as destination:
            for some in _in_spells(results):
                with display.cleared():
                    destination.write(some)
                drawn += some if self.plot else ()
            display.close()
        if self.plot:
            from dnfcount.display.sweep_plot import plot_scenarios

            with writing(self.plot):
                plot_scenarios(self.plot, drawn, formula)
        return destination.exit_status

    def _draws(self, asked: Request, draws: int) -> int:
        (formula, control, display), (style, file, _) = asked, self.target
        with closing(display):
            summary = api.sweep(formula, draws=draws, control=control, **self.keywords)
        text = formatted_uncertainty(summary, formula, style)
        if file is None:
            output.emit(text)
        else:
            write_new(file, [text.encode(errors="backslashreplace")])
            if output.on_terminal():
                output.emit(formatted_uncertainty(summary, formula, OutputFormat.REPORT))
        if summary.error:
            output.say(output.with_remedy(summary.error, summary.file, summary.key))
        if self.plot and summary.draws:
            from dnfcount.display.sweep_plot import plot_draws

            with writing(self.plot):
                plot_draws(self.plot, summary)
        return output.UNFINISHED if summary.error else output.DONE


def _in_spells(results: Iterator[Result]) -> Iterator[list[Result]]:
    """Quick results are written together, and slow ones as they come."""
    some, written = [], time.monotonic()
    for result in results:
        some.append(result)
        if time.monotonic() - written > _WRITE_SECONDS:
            yield some
            some, written = [], time.monotonic()
    yield some
