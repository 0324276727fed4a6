"""The terminal report of a count."""

import sys
from collections import Counter
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from dnfcount.display.text import brief, number, visible
from dnfcount.model.result import Result

_LONGEST_BITS = 1000  # a count past this is abridged in a report
_STATUS_STYLES = {"ok": "green", "partial": "yellow", "error": "red"}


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
    for label, value in rows.items():
        table.add_row(Text(label), value if isinstance(value, Text) else Text(value))
    return table


def title(file: str | None, variables: int | None, clauses: int | None) -> Text:
    size = "" if variables is None else f"  {variables:,} variables, {clauses:,} clauses"
    return Text.assemble((visible(file or "formula"), "bold"), (size, "dim"))


def report(result: Result) -> str:
    if result.lower is None:
        return ""
    return rendered(title(result.file, result.variables, result.clauses), labelled(summary(result)))


def summary(result: Result) -> dict[str, Text | str]:
    rows: dict[str, Text | str] = {}
    if result.given:
        rows["given"] = visible(result.given)
    if result.complement:
        rows["counting"] = "the assignments that satisfy no clause"
    if result.verdict:
        answer = result.verdict.replace("close", f"close to call at ε = {result.eps:g}")
        rows[f"above {number(result.above or 0)}?"] = Text(answer, "bold")
    if result.count is not None:
        kind = "exact" if result.exact else "estimated" if result.status == "ok" else "partial"
        label = "weighted count" if result.weighted else "count"
        rows[label] = Text.assemble((_count(result.count), "bold"), (f"  {kind}", "dim"))
    if result.probability is not None:
        rows["probability"] = number(result.probability)
    if result.opposite is not None:
        rows["1 - probability"] = number(result.opposite)
    if not result.exact and result.lower is not None and result.upper is not None:
        rows["count bounds"] = f"{number(result.lower)} to {number(result.upper)}"
    rows["guarantee"] = Text(_guarantee(result), "yellow" if result.error else "")
    rule = f", {result.rule} rule" if result.samples else ""
    rows["method"] = f"{result.method}{rule} ({result.reason})"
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
    if isinstance(count, Decimal) or count.bit_length() <= _LONGEST_BITS:
        return number(count)
    return f"{brief(count, 20)} (--format plain has more digits)"


class BatchTable:
    """A table printed a row at a time, so that results show as they come."""

    def __init__(self) -> None:
        self._statuses: Counter[str] = Counter()
        self._exact = 0

    def row(self, result: Result) -> str:
        heading = (
            [] if self._statuses else [_line("status", "count", "probability", "time", "file")]
        )
        self._statuses[result.status] += 1
        self._exact += result.exact
        count = probability = ""
        if result.count is not None and result.probability is not None:
            whole = isinstance(result.count, int) and result.count < 10**14
            count = str(result.count) if whole else brief(result.count, 6)
            probability = brief(result.probability, 6)
        elif result.lower is not None and result.upper is not None:
            count = f">= {brief(result.lower, 3, ROUND_FLOOR)}"
            probability = f"count <= {brief(result.upper, 2, ROUND_CEILING)}"
        status = result.verdict or ("exact" if result.exact else result.status)
        cells = status, count, probability, f"{result.seconds:.2f} s", visible(result.file or "")
        return rendered(*heading, _line(*cells, style=_STATUS_STYLES[result.status]))

    def summary(self, seconds: float) -> str:
        statuses = self._statuses
        rows: dict[str, Text | str] = {
            "files": f"{statuses.total():,} in {seconds:.2f} s",
            "exact": f"{self._exact:,}",
            "estimated": f"{statuses['ok'] - self._exact:,}",
            "partial": f"{statuses['partial']:,}",
            "failed": f"{statuses['error']:,}",
        }
        return rendered("", labelled(rows))


def _line(
    status: str, count: str, probability: str, time: str, file: str, style: str = "dim"
) -> Text:
    rest = f"{count:>15} {probability:>13} {time:>8}  {file}"
    return Text.assemble((f"{status:<9}", style), (rest, "dim" if style == "dim" else ""))
