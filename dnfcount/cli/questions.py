"""What the commands that take a single formula have in common."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple

from dnfcount import api
from dnfcount.cli import output
from dnfcount.cli.paths import formula_paths
from dnfcount.display.progress import ProgressDisplay
from dnfcount.model.control import Control, Flag
from dnfcount.model.declaration import checked
from dnfcount.model.formula import Formula
from dnfcount.model.options import Options
from dnfcount.model.read_options import ReadKeywords
from dnfcount.reading.source import name_of


class Request(NamedTuple):
    formula: Formula
    control: Control
    display: ProgressDisplay  # close it before printing to a terminal


@contextmanager
def request(
    path: str | None,
    keywords: Mapping[str, object],
    reading: ReadKeywords,
    quiet: bool,
    prints: bool = True,
    cancel: Flag | None = None,
) -> Iterator[Request]:
    """Checks the options and reads the formula. Work that meets a limit inside names the file."""
    options = checked(Options, keywords, Options)
    if prints:
        output.require_stdout()
    [source] = formula_paths([path], reading)
    with closing(ProgressDisplay(output.wants_progress(quiet))) as display:
        display.start()
        control = Control(options.cores, options.timeout, cancel, display.watch)
        with output.limits_named(name_of(source)):
            yield Request(api.read(source, control=control, **reading), control, display)
