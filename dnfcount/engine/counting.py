"""Turns an answer into a Result: probabilities into counts, rounded so that the bounds hold."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from typing import Any

from dnfcount.engine.answer import Answer
from dnfcount.errors import InputError, UnfinishedError
from dnfcount.model.control import INTERRUPTED, Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import (
    ONE,
    Interval,
    Number,
    logarithm,
    outward,
    product,
    rounded,
    wide_arithmetic,
)
from dnfcount.model.options import Options
from dnfcount.model.result import Result
from dnfcount.reading.source import Source, name_of, read_source
from dnfcount.sampling.goal import printed_digits

EXACT_DIGITS = 20


def count(formula: Formula, options: Options, control: Control) -> Result:
    with wide_arithmetic():
        distribution = Distribution(formula, options.given)
        return result_of(distribution, options, Answer(distribution, options, control), control)


def count_source(source: Source, options: Options, control: Control) -> Result:
    """Read and count. Whatever goes wrong with this one file comes back as its result."""
    name = name_of(source)
    try:
        return count(read_source(source, control), options, control)
    except UnfinishedError as stop:
        return unanswered(name, options, "partial", f"{name}: {stop}", control.seconds)
    except InputError as problem:
        return unanswered(name, options, "error", str(problem), control.seconds)
    except MemoryError:
        return unanswered(name, options, "error", f"{name}: out of memory", control.seconds)


def unanswered(file: str, options: Options, status: Any, error: str, seconds: float = 0) -> Result:
    return Result(file=file, status=status, error=error, seconds=seconds, **asked(options))


def asked(options: Options) -> dict[str, Any]:
    """The fields of a result that echo the options."""
    sampling = {name: getattr(options, name) for name in ("rule", "eps", "delta", "seed")}
    return {
        **(dict.fromkeys(sampling) if options.exact else sampling),
        "method": options.method,
        "absolute": options.absolute,
        "given": ",".join(options.given) or None,
        "complement": options.complement,
        "above": options.above,
    }


def result_of(
    distribution: Distribution, options: Options, answer: Answer, control: Control
) -> Result:
    error = answer.error and distribution.formula.about(answer.error)
    if error and options.exact and answer.error != INTERRUPTED:
        error += "; `dnfcount estimate` gives an answer within eps"
    if answer.exact is None:
        fields = _estimated(
            distribution, answer.estimate, answer.bounds, printed_digits(options.eps)
        )
    else:
        fields = exact_numbers(distribution, answer.exact)
    fields.update(error=error, samples=answer.samples)
    fields["verdict"] = None if error else _verdict(answer, options.above)
    return describe(distribution, options, control, answer.method, answer.reason, **fields)


def describe(
    distribution: Distribution,
    options: Options,
    control: Control,
    method: str,
    reason: str,
    **fields: Any,
) -> Result:
    """A result with these fields, and those that describe the formula and the request."""
    formula = distribution.formula
    fields = {name: Number(v) if isinstance(v, Decimal) else v for name, v in fields.items()}
    return Result(
        file=formula.file,
        status="partial" if fields.get("error") else "ok",
        weighted=formula.weights is not None,
        projected=formula.shown is not None,
        variables=formula.variables,
        clauses=formula.clauses,
        reason=reason,
        seconds=control.seconds,
        **{**asked(options), "method": method, **fields},
    )


def exact_numbers(distribution: Distribution, probability: Fraction) -> dict[str, Any]:
    total = distribution.exact_total() if probability else Fraction(1)
    numbers: dict[str, Any] = {
        "exact": True,
        "probability": rounded(probability, EXACT_DIGITS),
        "opposite": rounded(1 - probability, EXACT_DIGITS),
    }
    if distribution.formula.weights is None:  # both denominator and total are powers of two
        shift = total.numerator.bit_length() - probability.denominator.bit_length()
        count = probability.numerator << shift
        log10 = logarithm(rounded(count, EXACT_DIGITS)) if count else None
        return {**numbers, "count": count, "lower": count, "upper": count, "log10": log10}
    weight = probability if total == 1 else product([probability, total])
    near = rounded(weight, EXACT_DIGITS)
    return {
        **numbers,
        "count": near,
        "lower": rounded(weight, EXACT_DIGITS, ROUND_FLOOR),
        "upper": rounded(weight, EXACT_DIGITS, ROUND_CEILING),
        "log10": logarithm(near) if near else None,
        "fraction": weight,
    }


def count_bounds(distribution: Distribution, bounds: Interval, digits: int) -> Interval:
    """Bounds on the count from bounds on the probability, rounded outward."""
    total, error = distribution.total(), Decimal(distribution.total_error())
    lower, upper = bounds.lower * total * (1 - error), bounds.upper * total * (1 + error)
    return outward(Interval(lower, upper), digits)


def _estimated(
    distribution: Distribution, estimate: Decimal | None, bounds: Interval, digits: int
) -> dict[str, Any]:
    lower, upper = count_bounds(distribution, bounds, digits)
    if estimate is None:
        return {"lower": lower, "upper": upper}
    total = distribution.total()
    count = min(rounded(estimate * total, digits), rounded(total, digits, ROUND_FLOOR))
    return {
        "count": count,
        "probability": min(ONE, rounded(estimate, digits)),
        "lower": lower,
        "upper": upper,
        "log10": logarithm(count) if count else None,
    }


def _verdict(answer: Answer, threshold: Decimal | None) -> Any:
    if threshold is None:
        return None
    if answer.exact is not None:
        return "yes" if answer.exact > Fraction(threshold) else "no"
    if answer.bounds.lower > threshold:
        return "yes"
    return "no" if answer.bounds.upper <= threshold else "too close"
