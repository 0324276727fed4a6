"""The documented functions. They never print or exit, and are safe to call from many threads."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from dnfcount.engine.counting import count
from dnfcount.errors import InputError
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.formula import Formula as Formula
from dnfcount.model.options import (
    DEFAULT_DELTA,
    DEFAULT_EPS,
    DEFAULT_MEMORY,
    Options,
    available_cores,
    whole_number,
)
from dnfcount.model.result import Result as Result
from dnfcount.reading.source import Source, read_source

if TYPE_CHECKING:
    from dnfcount.engine.ranking import Ranking

Evidence: TypeAlias = str | Iterable[int | str]


def read(source: Source) -> Formula:
    """Read a path or a binary stream, plain or compressed. Raises InputError with the line."""
    return read_source(source, Control(available_cores()))


def estimate(
    formula: Formula,
    *,
    eps: float = DEFAULT_EPS,
    delta: float = DEFAULT_DELTA,
    method: str = "auto",
    rule: str = "adaptive",
    absolute: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    given: Evidence = (),
    complement: bool = False,
    above: float | Decimal | str | None = None,
    watch: Callable[[Progress], None] | None = None,
) -> Result:
    """The count, within a factor 1 ± eps with probability 1 - delta; exact where that is cheap.

    A run that meets a limit returns its bounds so far, with the status "partial". `watch` is
    called as the work goes on; while sampling, with the estimate and its bounds after each batch.
    """
    return count(*_request(**locals()))


def exact(
    formula: Formula,
    *,
    method: str = "auto",
    jobs: int | None = None,
    timeout: float | None = None,
    memory: int = DEFAULT_MEMORY,
    given: Evidence = (),
    complement: bool = False,
) -> Result:
    """The exact count or, past `timeout` seconds or `memory` megabytes, certain bounds."""
    return count(*_request(exact=True, **locals()))


def importance(
    formula: Formula,
    *,
    exact: bool = False,
    eps: float = DEFAULT_EPS,
    delta: float = DEFAULT_DELTA,
    method: str = "auto",
    seed: int | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    memory: int = DEFAULT_MEMORY,
    given: Evidence = (),
) -> "Ranking":
    """Importance measures for every variable. Iterate the ranking, most critical first.

    Raises UnfinishedError at a limit, and InputError if the formula has probability 0.
    """
    request = _request(**locals())
    from dnfcount.engine.importance import rank

    return rank(*request)


def sample(
    formula: Formula,
    count: int,
    *,
    seed: int | None = None,
    jobs: int | None = None,
    given: Evidence = (),
) -> Ints:
    """`count` independent solutions, each as likely as its weight, as rows of signed literals."""
    from dnfcount.engine.sample import Solutions

    count = whole_number("count", count, 0, 2**62)
    solutions = Solutions(*_request(formula, seed=seed, jobs=jobs, given=given))
    variables = solutions.variables
    rows, done = np.empty((count, len(variables)), np.int32), 0
    for values in solutions.batches(count):
        rows[done : done + len(values)] = np.where(values, variables, -variables)
        done += len(values)
    return rows


def _request(
    formula: Formula, watch: Callable[[Progress], None] | None = None, **settings: Any
) -> tuple[Formula, Options, Control]:
    if not isinstance(formula, Formula):
        raise InputError(
            f"expected a Formula, not {type(formula).__name__}: "
            "make one with dnfcount.read or Formula.from_clauses"
        )
    options = Options(**settings)
    return formula, options, Control(options.jobs, options.timeout, watch=watch)
