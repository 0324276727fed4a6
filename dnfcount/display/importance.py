"""The forms of `dnfcount importance`."""

import json
from collections.abc import Iterator
from decimal import ROUND_CEILING, Decimal
from itertools import islice
from typing import TYPE_CHECKING

from dnfcount.batch.records import csv_lines
from dnfcount.display.formats import csv_cells, csv_line, fields
from dnfcount.display.text import brief, number, readable, visible
from dnfcount.engine.importance.ranking import COLUMNS, Estimate, Importance, Ranking

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

REPORT_ROWS = 20
_ROWS_AT_ONCE = 256
_BAR_WIDTH = 6
_UNCERTAIN = "~"


def formatted_ranking(ranking: Ranking, style: str, top: int | None) -> Iterator[str]:
    """In pieces, since a formula may have millions of variables."""
    rows = (_fields(row) for row in islice(ranking, top))
    if style == "report":
        yield _report(ranking, REPORT_ROWS if top is None else top)
    elif style == "json":
        clauses = [
            {"literals": literals, "probability": number(probability), "share": number(share)}
            for literals, probability, share in ranking.heaviest_clauses()
        ]
        head = fields(ranking.result)
        head.update(exact=ranking.exact, solutions=ranking.solutions, heaviest_clauses=clauses)
        yield json.dumps(head)[:-1] + ', "importance": ['
        yield from (", " * bool(index) + json.dumps(row) for index, row in enumerate(rows))
        yield "]}\n"
    elif style == "csv":
        yield csv_line(_columns(ranking, bounds=True))
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            yield from csv_lines(csv_cells(row).values() for row in some)
    else:
        shown = _columns(ranking, bounds=not (ranking.exact and _shapley_is_exact(ranking)))
        yield "\t".join(shown) + "\n"
        yield from ("\t".join(_plain(row[name]) for name in shown) + "\n" for row in rows)


def _columns(ranking: Ranking, bounds: bool) -> list[str]:
    hidden = () if bounds else ("_lower", "_upper", "rank_certain")
    columns = [name for name in COLUMNS if not name.endswith(hidden)]
    return [name for name in columns if ranking.shapley is not None or "shapley" not in name]


def _shapley_is_exact(ranking: Ranking) -> bool:
    return all(each.lower == each.upper for each in (ranking.shapley or {}).values())


def _fields(row: Importance) -> dict[str, object]:
    cells = row.columns.items()
    return {name: number(cell) if isinstance(cell, Decimal) else cell for name, cell in cells}


def _plain(cell: object) -> str:
    return str(cell).lower() if isinstance(cell, bool) else visible(str(cell or ""))


def _report(ranking: Ranking, top: int) -> str:
    from rich.padding import Padding

    from dnfcount.display.report import labelled, rendered, title

    result, rows = ranking.result, list(islice(ranking, top))
    tables = _measure_table(ranking, rows), _clause_table(ranking)
    padded = (Padding(table, (1, 0, 0, 1), expand=False) for table in tables)
    return rendered(title(result), labelled(_facts(ranking, rows)), *padded)


def _facts(ranking: Ranking, rows: list[Importance]) -> "dict[str, Text | str]":
    from dnfcount.display.report import chance, percent, summary

    result = ranking.result
    shown = "set", "given", "frequency", "probability"
    facts = {name: fact for name, fact in summary(result).items() if name in shown}
    facts["measures"] = "exact"
    if not ranking.exact and result.delta and result.eps:
        within = percent(Decimal(repr(result.eps)))
        promise = f"each Birnbaum measure is within {within} of its size or of P / 200"
        if result.error:
            promise = "partial, since ε was not reached. The ± bounds hold"
        source = (
            f"{ranking.solutions:,} samples" if ranking.solutions else "bounds, with no samples"
        )
        facts["measures"] = (
            f"from {source} (seed {result.seed}); {promise}, "
            f"all at once with probability at least {chance(result.delta)}"
        )
    facts["criticality"] = "is the Fussell-Vesely measure"
    if not all(row.rank_certain for row in rows):
        facts[_UNCERTAIN] = "marks a rank that the bounds do not separate from another"
    if not _shapley_is_exact(ranking):
        facts["Shapley"] = f"sampled, each within ±{result.eps:g}"
    if len(rows) < len(ranking):
        facts["shown"] = f"{len(rows):,} of {len(ranking):,} variables (see --top)"
    return facts


def _measure_table(ranking: Ranking, rows: list[Importance]) -> "Table":
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, header_style="dim", padding=(0, 1), collapse_padding=True)
    labels = ["Birnbaum" if ranking.result.weighted else "Banzhaf", "RAW", "RRW", "criticality"]
    labels = ["P(v|F)"] * ranking.exact + ["Shapley"] * (ranking.shapley is not None) + labels
    table.add_column("variable", overflow="fold")
    for label in labels + ["±"] * (not ranking.exact):
        table.add_column(label, justify="right", no_wrap=True)
    table.add_column("", no_wrap=True, width=_BAR_WIDTH)
    largest = max((row.criticality.value.copy_abs() for row in rows), default=0) or Decimal(1)
    for row in rows:
        measures = [row.posterior] * ranking.exact + ([row.shapley] if row.shapley else [])
        cells = [
            readable(each.value, 3)
            for each in (*measures, row.birnbaum, row.raw, row.rrw, row.criticality)
        ]
        cells += [] if ranking.exact else [_error(row.criticality)]
        eighths = round(8 * _BAR_WIDTH * row.criticality.value.copy_abs() / largest)
        bar = "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
        mark = "" if ranking.exact else "  " if row.rank_certain else f"{_UNCERTAIN} "
        name = Text.assemble((mark, "yellow"), visible(row.name or str(row.variable)))
        table.add_row(name, *cells, Text(bar, "red" if row.criticality.value < 0 else "cyan"))
    return table


def _error(estimate: Estimate) -> str:
    return readable(
        max(estimate.upper - estimate.value, estimate.value - estimate.lower), 1, ROUND_CEILING
    )


def _clause_table(ranking: Ranking) -> "Table":
    from rich.table import Table
    from rich.text import Text

    clauses = Table(box=None, header_style="dim", padding=(0, 1))
    clauses.add_column("heaviest clauses", overflow="fold")
    clauses.add_column("probability", justify="right")
    clauses.add_column("share", justify="right")
    for literals, probability, share in ranking.heaviest_clauses():
        words = [
            "-" * (literal < 0) + ranking.names.get(abs(literal), str(abs(literal)))
            for literal in literals[:12]
        ]
        text = visible(" ".join(words) or "(empty)") + (" ..." if len(literals) > 12 else "")
        clauses.add_row(Text(text), readable(probability, 3), f"{brief(100 * share, 3)}%")
    return clauses
