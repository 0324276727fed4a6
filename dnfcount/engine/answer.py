"""From a distribution and options to a Result."""

from contextlib import closing

from dnfcount.engine.outcome import ASKED, Estimated, Stopped
from dnfcount.engine.results import result_of, unanswered
from dnfcount.engine.small import SmallCounter
from dnfcount.errors import UnfinishedError
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import ONE, ZERO, Interval, wide_arithmetic
from dnfcount.model.options import Options
from dnfcount.model.result import Result


def answer(
    distribution: Distribution,
    options: Options,
    control: Control,
    small: SmallCounter | None = None,
) -> Result:
    """Pass the same `small` for a run of formulas."""
    compared = options.approximations and distribution.formula.weights and not options.complement
    with wide_arithmetic():
        if not compared and (
            quick := (small or SmallCounter()).count(distribution, options, control)
        ):
            return result_of(distribution, options, quick, control)
        return _counted(distribution, options, control, bool(compared))


def _counted(
    distribution: Distribution, options: Options, control: Control, compared: bool
) -> Result:
    """Its imports take longer than a small formula does."""
    from dnfcount.engine.count import Count
    from dnfcount.preparing.union import approximations
    from dnfcount.preparing.weighing import weigh

    try:
        weighed = weigh(distribution, control)
    except UnfinishedError as stop:
        nothing = Estimated(options.method, ASKED, Interval(ZERO, ONE))
        return result_of(distribution, options, Stopped(stop, nothing), control)
    with closing(Count(weighed, options, control)) as count:
        result = result_of(distribution, options, count.outcome(), control)
    if not compared:
        return result
    rare_event, min_cut_bound = approximations(weighed)
    return result.updated(rare_event=rare_event, min_cut_bound=min_cut_bound)


def unfinished(
    formula: Formula, options: Options, stop: UnfinishedError, control: Control
) -> Result:
    """For a limit that came before the weights were known."""
    result = unanswered(formula.file, options, "partial", formula.about(str(stop)), control.seconds)
    return result.updated(key=formula.key)
