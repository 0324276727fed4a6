"""What is asked of every formula of a run, and how a failure becomes a result."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import NamedTuple

from dnfcount import api
from dnfcount.engine.results import unanswered
from dnfcount.errors import DnfError, UnfinishedError, about
from dnfcount.model.control import Control
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import rounded
from dnfcount.model.number import LongFraction, LongInt, Number
from dnfcount.model.options import Options
from dnfcount.model.read_options import ReadKeywords
from dnfcount.model.result import Result, Status

_LONG = (LongInt, LongFraction)
_LEADING_DIGITS = 20
_BYTES_TO_PRINT_A_BIT = 1.25  # the text has 0.3, and is copied on its way out


class Job(NamedTuple):
    options: Options  # with a seed, if it samples, so that every worker uses the same one
    reading: ReadKeywords
    single: bool = False  # whether a file must come down to one formula
    in_full: bool = False  # whether every digit of a long number will be printed
    stored: bool = False  # whether rows go to a store, which needs the digest of each input

    def results(self, formulas: list[Formula], control: Control) -> Iterator[Result]:
        """A result for each formula. Whatever goes wrong with one comes back as its result."""
        done = 0
        while done < len(formulas):
            try:
                for result in api.count_each(formulas[done:], self.options, control):
                    done += 1
                    long = type(result.count) in _LONG or type(result.fraction) in _LONG
                    if long and self.in_full:
                        result = _spelled(result, self.options.memory, control)
                    yield result
            except (DnfError, MemoryError) as problem:
                yield self.failure(formulas[done].file or "", formulas[done].key, problem)
                done, control = done + 1, control.restarted()

    def failure(self, file: str, key: str | None, problem: Exception, seconds: float = 0) -> Result:
        message = "out of memory" if isinstance(problem, MemoryError) else str(problem)
        if not message.startswith(f"{file}:"):
            message = about(file, key, message)
        status: Status = "partial" if isinstance(problem, UnfinishedError) else "error"
        return unanswered(file, self.options, status, message, seconds).updated(key=key)


def spell(result: Result, megabytes: int, control: Control) -> None:
    """Work out the digits of long numbers now, while the limits and Ctrl-C can still stop it."""
    for value in (result.count, result.fraction):
        if isinstance(value, _LONG):
            bits = sum(part.bit_length() for part in value.as_integer_ratio())
            if bits * _BYTES_TO_PRINT_A_BIT > megabytes << 20:
                raise UnfinishedError(f"past {megabytes} MB of memory")
            value.spell(control)


def _spelled(result: Result, megabytes: int, control: Control) -> Result:
    """At a limit, the count is known, but only its leading digits can be shown."""
    assert result.count is not None and result.lower is not None and result.upper is not None
    try:
        spell(result, megabytes, control.restarted(result.seconds))
    except (UnfinishedError, MemoryError) as stop:
        cause = stop if isinstance(stop, UnfinishedError) else "out of memory"
        return replace(
            result,
            status="partial",
            error=about(result.file, result.key, f"{cause}, while writing out the digits"),
            exact=False,
            count=Number(rounded(result.count, _LEADING_DIGITS)),
            lower=Number(rounded(result.lower, _LEADING_DIGITS, ROUND_FLOOR)),
            upper=Number(rounded(result.upper, _LEADING_DIGITS, ROUND_CEILING)),
            fraction=None,
        )
    return result
