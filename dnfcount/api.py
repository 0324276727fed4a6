"""The public functions. They never print or exit, and are safe to call from many threads.

Each takes its options as keywords. `watch` is called with the progress as the work goes on. A
caller that has its own deadline, cancel flag or cluster passes a `control`, which then stands in
for `watch`, `jobs` and `timeout`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack, overload

from dnfcount.engine.answer import answer, unfinished
from dnfcount.engine.small import SmallCounter
from dnfcount.errors import InputError, OptionError, UnfinishedError
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Watch
from dnfcount.model.declaration import checked
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.options import (
    IMPORTANCE_METHODS,
    CompileKeywords,
    EstimateKeywords,
    ExactKeywords,
    ImportanceKeywords,
    InfoKeywords,
    Options,
    SampleKeywords,
    SweepKeywords,
    available_cores,
    exact_options,
)
from dnfcount.model.read_options import Keyed, ReadKeywords, ReadOptions
from dnfcount.model.result import Result
from dnfcount.reading.formulas import read_formula, read_formulas
from dnfcount.reading.source import Source

if TYPE_CHECKING:
    from dnfcount.engine.importance.ranking import Ranking
    from dnfcount.engine.info import Info
    from dnfcount.engine.sample import Solutions
    from dnfcount.engine.whatif.compiled import Compiled
    from dnfcount.engine.whatif.uncertainty import Uncertainty


def read(
    source: Source | Keyed, *, control: Control | None = None, **keywords: Unpack[ReadKeywords]
) -> Formula:
    """The formula in a path or binary stream, plain or compressed, or in a DataFrame of rows.

    If there are several, `key` chooses. Raises InputError with the line.
    """
    options = checked(ReadOptions, keywords, ReadKeywords)
    return read_formula(source, options, control or Control(available_cores()))


def read_all(
    source: Source | Keyed, *, control: Control | None = None, **keywords: Unpack[ReadKeywords]
) -> Sequence[Formula]:
    """As `read`, but all the formulas, in order. Each has its `key`, if there are several."""
    options = checked(ReadOptions, keywords, ReadKeywords)
    return read_formulas(source, options, control or Control(available_cores()))


def estimate(
    formula: Formula,
    *,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[EstimateKeywords],
) -> Result:
    """The count, within a factor 1 ± `eps` with probability 1 - `delta`; exact if that is cheap.

    A run that meets a limit returns its bounds so far, with the status "partial".
    """
    options = checked(Options, keywords, EstimateKeywords)
    return _answer(formula, options, control or _control(options, watch))


def exact(
    formula: Formula,
    *,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[ExactKeywords],
) -> Result:
    """The exact count or, past `timeout` seconds or `memory` megabytes, certain bounds."""
    options = exact_options(keywords)
    return _answer(formula, options, control or _control(options, watch))


def count_each(formulas: Sequence[Formula], options: Options, control: Control) -> Iterator[Result]:
    """Count a run of formulas under checked options, lazily and in order.

    The first is on `control`'s clock, and each later one has the whole timeout to itself. An error
    is raised in its formula's turn, after the results before it.
    """
    small = SmallCounter()
    for formula in formulas:
        yield _answer(formula, options, control, small)
        control = control.restarted()


def info(
    formula: Formula,
    *,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[InfoKeywords],
) -> "Info":
    """The formula's size, its instant bounds, and the samples that each method would need."""
    from dnfcount.engine.info import describe

    options = checked(Options, keywords, InfoKeywords)
    control = control or _control(options, watch)
    return describe(_distribution(formula, options, control), options, control)


def importance(
    formula: Formula,
    *,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[ImportanceKeywords],
) -> "Ranking":
    """Importance measures for every variable. Iterate the ranking, most critical first.

    Raises InputError if the formula has probability 0, and UnfinishedError at a limit. If
    sampling had begun, that error's `ranking` has the measures so far.
    """
    from dnfcount.engine.importance.rank import rank

    options = checked(Options, keywords, ImportanceKeywords)
    if options.method not in IMPORTANCE_METHODS:
        raise OptionError(f"importance takes the methods {', '.join(IMPORTANCE_METHODS)}")
    control = control or _control(options, watch)
    return rank(_distribution(formula, options, control), options, control)


def sample(
    formula: Formula,
    count: int,
    *,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[SampleKeywords],
) -> Ints:
    """`count` independent solutions, each as likely as its weight, as rows of signed literals."""
    return sample_batches(formula, count, watch=watch, control=control, **keywords).literals()


def sample_batches(
    formula: Formula,
    count: int,
    *,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[SampleKeywords],
) -> "Solutions":
    """The same solutions as a stream: iterate it for arrays of 0 and 1, a column a variable."""
    from dnfcount.engine.sample import draw_solutions

    options = checked(Options, keywords, SampleKeywords)
    control = control or _control(options, watch)
    return draw_solutions(
        _distribution(formula, options, control), count, options.seed_used, control
    )


def compile(
    formula: Formula,
    *,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[CompileKeywords],
) -> "Compiled":
    """The formula as a function of its probabilities, with a gradient.

    Raises UnfinishedError past `timeout` seconds or `memory` megabytes.
    """
    from dnfcount.engine.whatif.compiled import compiled

    options = replace(checked(Options, keywords, CompileKeywords), exact=True)
    control = control or _control(options, watch)
    return compiled(_changed(formula, options, control), options, control)


@overload
def sweep(
    formula: Formula,
    scenarios: Source | Keyed,
    *,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[SweepKeywords],
) -> list[Result]: ...


@overload
def sweep(
    formula: Formula,
    *,
    draws: int,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[SweepKeywords],
) -> "Uncertainty": ...


def sweep(
    formula: Formula,
    scenarios: Source | Keyed | None = None,
    *,
    draws: int | None = None,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[SweepKeywords],
) -> "list[Result] | Uncertainty":
    """A result for each scenario, or the count's mean and percentiles over random `draws`.

    `scenarios` is a table's path, a DataFrame, or a mapping from names to what `set` takes.
    The timeout is for the whole sweep, which then returns what it has, marked "partial".
    """
    if scenarios is not None and draws is None:
        return list(sweep_each(formula, scenarios, watch=watch, control=control, **keywords))
    if scenarios is not None or draws is None:
        raise OptionError("give either scenarios or draws")
    from dnfcount.engine.whatif.draws import sweep_draws

    options = checked(Options, keywords, SweepKeywords)
    control = control or _control(options, watch)
    return sweep_draws(_changed(formula, options, control), draws, options, control)


def sweep_each(
    formula: Formula,
    scenarios: Source | Keyed,
    *,
    watch: Watch | None = None,
    control: Control | None = None,
    **keywords: Unpack[SweepKeywords],
) -> Iterator[Result]:
    """The scenarios' results as they come. Faults in the table are raised by this call."""
    from dnfcount.engine.whatif.scenarios import ScenarioSweep
    from dnfcount.reading.scenarios import read_scenarios

    options = checked(Options, keywords, SweepKeywords)
    control = control or _control(options, watch)
    formula, table = read_scenarios(scenarios, _checked(formula), control)
    return iter(ScenarioSweep(_changed(formula, options, control), table, options, control))


def _answer(
    formula: Formula, options: Options, control: Control, small: SmallCounter | None = None
) -> Result:
    try:
        distribution = _distribution(formula, options, control)
    except UnfinishedError as stop:
        return unfinished(formula, options, stop, control)
    return answer(distribution, options, control, small)


def _distribution(formula: Formula, options: Options, control: Control) -> Distribution:
    return Distribution.of(_changed(formula, options, control), options.given, control)


def _checked(formula: Formula) -> Formula:
    if not isinstance(formula, Formula):
        raise InputError(
            f"expected a Formula, not {type(formula).__name__}: "
            "make one with dnfcount.read or Formula.from_clauses"
        )
    return formula


def _changed(formula: Formula, options: Options, control: Control) -> Formula:
    if not (options.set or options.given):
        return _checked(formula)
    from dnfcount.model.building.changing import changed

    return changed(_checked(formula), options, control)


def _control(options: Options, watch: Watch | None) -> Control:
    return Control(options.cores, options.timeout, watch=watch)
