"""The terminal report of a count."""

import sys
from decimal import ROUND_FLOOR, Decimal

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from dnfcount.display.text import brief, number, readable, visible
from dnfcount.errors import about
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import Interval, rounded
from dnfcount.model.result import Result

_LONGEST_BITS = 1000  # a count past this is abridged in a report


def rendered(*parts: RenderableType) -> str:
    """Styled for standard output, but returned, so that all output takes one path."""
    console = Console(file=sys.stdout, highlight=False, markup=False, emoji=False)
    with console.capture() as capture:
        for part in parts:
            console.print(part, soft_wrap=isinstance(part, Text))
    return "".join(line.rstrip(" ") + "\n" for line in capture.get().splitlines())


def labelled(rows: dict[str, Text | str]) -> Table:
    table = Table.grid(padding=(0, 1, 0, 2), pad_edge=True)
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in rows.items():
        table.add_row(Text(name), value if isinstance(value, Text) else Text(value))
    return table


def label(subject: Result | Formula) -> str:
    return visible(about(subject.file or "formula", subject.key))


def title(subject: Result | Formula) -> Text:
    size = ""
    if subject.variables is not None:
        size = f"  {subject.variables:,} variables, {subject.clauses:,} clauses"
    return Text.assemble((label(subject), "bold"), (size, "dim"))


def approximations(rare_event: Decimal, min_cut: Decimal, truth: Interval) -> dict[str, Text | str]:
    """The two usual stand-ins for the probability, with how far off they are."""

    def line(value: Decimal) -> str:
        if not truth.lower:
            return readable(value, 4)
        least, most = (
            f"{float(min(value / end - 1, Decimal(10**9))):+z.1%}" for end in truth[::-1]
        )
        return f"{readable(value, 4)} ({most if least == most else f'{least} to {most}'} off)"

    return {"rare-event sum": line(rare_event), "min-cut upper bound": line(min_cut)}


def report(result: Result) -> str:
    if result.lower is None:
        return ""
    return rendered(title(result), labelled(summary(result)))


def summary(result: Result) -> dict[str, Text | str]:
    rows: dict[str, Text | str] = {}
    frequency = result.total_frequency
    if result.changes:
        rows["set"] = visible(result.changes)
    if result.given:
        rows["given"] = visible(result.given)
    if result.complement:
        rows["counting"] = "the assignments that satisfy no clause"
    if result.verdict:
        answer = result.verdict.replace("close", f"close to call at ε = {result.eps:g}")
        rows[f"above {number(result.above or 0)}?"] = Text(answer, "bold")
    if result.count is not None:
        kind = "exact" if result.exact else "estimated" if result.status == "ok" else "partial"
        heading = "weighted count" if result.weighted else "count"
        heading = heading if frequency is None else "frequency"
        rows[heading] = Text.assemble((_count(result.count), "bold"), (f"  {kind}", "dim"))
    if result.probability is not None:
        meaning = "" if frequency is None else ", once an initiator occurs"
        rows["probability"] = readable(result.probability) + meaning
    if result.opposite is not None:
        rows["1 - probability"] = readable(result.opposite)
    if not result.exact and result.lower is not None and result.upper is not None:
        rows["count bounds"] = f"{_count(result.lower)} to {_count(result.upper)}"
    if result.rare_event and result.min_cut_bound and result.probability:
        values = result.rare_event, result.min_cut_bound, result.probability
        rare_event, min_cut, truth = (value * rounded(frequency or 1, 20) for value in values)
        rows.update(approximations(rare_event, min_cut, Interval(truth, truth)))
    if result.defaulted:
        rows["default weight"] = f"on {result.defaulted:,} variable{'s' * (result.defaulted > 1)}"
    rows["guarantee"] = Text(_guarantee(result), "yellow" if result.error else "")
    rule = f", {result.rule} rule" if result.samples else ""
    rows["method"] = f"{result.method}{rule} ({result.reason})"
    if result.head_share is not None:
        share = brief(100 * result.head_share, 4, ROUND_FLOOR)
        rows["counted exactly"] = (
            f"{result.head_clauses:,} clauses, with {share}% of the probability"
        )
    if result.samples:
        rows["samples"] = f"{result.samples:,}"
        rows["seed"] = str(result.seed)
    rows["time"] = f"{result.seconds:.3f} s"
    return rows


def chance(delta: float) -> str:
    """1 - delta, never rounded up."""
    return percent(1 - Decimal(repr(delta))) if delta >= 1e-6 else f"1 - {delta:g}"


def percent(share: Decimal) -> str:
    return f"{(100 * share).normalize():f}%"


def _guarantee(result: Result) -> str:
    if result.exact:
        return "Nothing was sampled: the answer is exact."
    if result.eps is None or result.delta is None or not result.samples:
        ending = "Partial: the run did not finish" if result.error else "Nothing was sampled"
        return f"{ending}. The bounds are certain."
    sure = f"with probability at least {chance(result.delta)}."
    if result.error:
        return f"Partial: ε was not reached. The bounds hold {sure}"
    if result.count is None:
        return f"The answer and the bounds are right {sure}"
    if result.absolute:
        return f"The probability is within {result.eps:g} of the truth {sure}"
    return f"The count is within {percent(Decimal(repr(result.eps)))} of the truth {sure}"


def _count(count: int | Decimal) -> str:
    if isinstance(count, Decimal):
        return readable(count)
    if count.bit_length() <= _LONGEST_BITS:
        return number(count)
    return f"{brief(count, 20)} (--format plain has more digits)"
