"""The forms of `dnfcount importance`."""

import json
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from itertools import islice
from typing import Any

from dnfcount.display.formats import csv_cells, csv_line, fields
from dnfcount.display.text import brief, number, visible
from dnfcount.engine.ranking import MEASURES, Estimate, Importance, Ranking

REPORT_ROWS = 20
_BAR_WIDTH = 8
_ENDS = ("", "_lower", "_upper")
_COLUMNS = ("variable", "name", "prior", *(name + end for name in MEASURES for end in _ENDS))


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
        extras = {"exact": ranking.exact, "solutions": ranking.solutions}
        head = {**fields(ranking.result), **extras, "heaviest_clauses": clauses}
        yield json.dumps(head)[:-1] + ', "importance": ['
        yield from (", " * bool(index) + json.dumps(row) for index, row in enumerate(rows))
        yield "]}\n"
    elif style == "csv":
        yield csv_line(_COLUMNS)
        yield from (csv_line(csv_cells(row).values()) for row in rows)
    else:
        shown = ("variable", "name", "prior", *MEASURES) if ranking.exact else _COLUMNS
        yield "\t".join(shown) + "\n"
        yield from (
            "\t".join(visible(str(row[name] or "")) for name in shown) + "\n" for row in rows
        )


def _fields(row: Importance) -> dict[str, Any]:
    numbers = [row.prior, *(value for measure in MEASURES for value in getattr(row, measure))]
    return dict(zip(_COLUMNS, [row.variable, row.name, *map(number, numbers)], strict=True))


def _report(ranking: Ranking, top: int) -> str:
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    from dnfcount.display.report import chance, labelled, rendered, summary, title

    def cell(estimate: Estimate) -> Text:
        text = Text(brief(estimate.value, 3))
        if not ranking.exact:
            lower, upper = (
                brief(estimate.lower, 2, ROUND_FLOOR),
                brief(estimate.upper, 2, ROUND_CEILING),
            )
            text.append(f"\n≥{lower}\n≤{upper}", "dim")
        return text

    result, rows = ranking.result, list(islice(ranking, top))
    table = Table(box=None, header_style="dim", padding=(0, 1), collapse_padding=True)
    table.add_column("variable", overflow="fold", max_width=20)
    for label in (
        "P(v|F)",
        "Birnbaum" if result.weighted else "Banzhaf",
        "RAW",
        "RRW",
        "criticality",
    ):
        table.add_column(label, justify="right", overflow="fold")
    table.add_column("", no_wrap=True, width=_BAR_WIDTH)
    largest = max((row.criticality.value.copy_abs() for row in rows), default=0) or Decimal(1)
    for row in rows:
        measures = row.posterior, row.birnbaum, row.raw, row.rrw, row.criticality
        eighths = round(8 * _BAR_WIDTH * row.criticality.value.copy_abs() / largest)
        bar = "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
        name = Text(visible(row.name or str(row.variable)))
        table.add_row(
            name, *map(cell, measures), Text(bar, "red" if row.criticality.value < 0 else "cyan")
        )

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
        clauses.add_row(Text(text), brief(probability, 3), f"{brief(100 * share, 3)}%")

    facts = {
        name: value for name, value in summary(result).items() if name in ("given", "probability")
    }
    facts["measures"] = "exact"
    if not ranking.exact and result.delta:
        facts["measures"] = (
            f"from {ranking.solutions:,} sampled solutions (seed {result.seed}); all bounds "
            f"hold at once with probability at least {chance(result.delta)}"
        )
    if len(rows) < len(ranking):
        facts["shown"] = f"{len(rows):,} of {len(ranking):,} variables (see --top)"
    tables = (Padding(part, (1, 0, 0, 1), expand=False) for part in (table, clauses))
    return rendered(title(result.file, result.variables, result.clauses), labelled(facts), *tables)
