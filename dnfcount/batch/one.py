"""Reads and counts one file."""

from dnfcount.api import read
from dnfcount.engine.count import count
from dnfcount.engine.results import result_of, unanswered
from dnfcount.errors import InputError, UnfinishedError
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import wide_arithmetic
from dnfcount.model.options import Options
from dnfcount.model.result import Result
from dnfcount.reading.source import Source, name_of


def count_source(source: Source, options: Options, control: Control) -> Result:
    """Whatever goes wrong with this one file comes back as its result."""
    name = name_of(source)
    try:
        distribution = Distribution.of(read(source, control=control), options.given)
        with wide_arithmetic():
            return result_of(distribution, options, count(distribution, options, control), control)
    except UnfinishedError as stop:
        return unanswered(name, options, "partial", f"{name}: {stop}", control.seconds)
    except InputError as problem:
        return unanswered(name, options, "error", str(problem), control.seconds)
    except MemoryError:
        return unanswered(name, options, "error", f"{name}: out of memory", control.seconds)
