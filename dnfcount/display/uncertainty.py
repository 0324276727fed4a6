"""The forms of a sweep over random draws."""

from decimal import Decimal

from dnfcount.display.formats import csv_cells, csv_line, json_line
from dnfcount.display.text import readable, visible
from dnfcount.engine.whatif.uncertainty import STATISTICS, Uncertainty
from dnfcount.model.formula import Formula

LABELS = dict(zip(STATISTICS, ("mean", "5th percentile", "median", "95th percentile"), strict=True))


def formatted_uncertainty(summary: Uncertainty, formula: Formula, style: str) -> str:
    row = dict(summary) | {"seconds": round(summary.seconds, 4)}
    if style == "json":
        return json_line(row)
    if style == "csv":
        return csv_line(row) + csv_line(csv_cells(row).values())
    if not summary.draws:
        return ""
    if style == "report":
        return _report(summary, formula)
    # As with a count, plain output has no room to say that it is partial.
    return "" if summary.error else "".join(f"{name}\t{row[name]:.6g}\n" for name in STATISTICS)


def short(value: object, digits: int = 4) -> str:
    return readable(Decimal(str(value)), digits)


def _report(summary: Uncertainty, formula: Formula) -> str:
    from rich.text import Text

    from dnfcount.display.report import chance, labelled, percent, rendered, title

    rows: dict[str, Text | str] = {"given": visible(summary.given)} if summary.given else {}
    rows |= {label: Text(short(summary[name]), "bold") for name, label in LABELS.items()}
    if summary.standard_error is not None:
        error = f"  standard error {short(summary.standard_error, 2)}"
        rows["mean"] = Text.assemble(rows["mean"], (error, "dim"))
    rows["draws"] = f"{summary.draws:,}{' (partial)' * bool(summary.error)}"
    within = f"Each draw is within {percent(Decimal(repr(summary.eps)))} of its truth"
    if summary.compiled:
        rows["guarantee"] = "The formula compiled: each draw is exact but for rounding."
    elif summary.sampled_draws:
        rows["guarantee"] = f"{within}, all with probability at least {chance(summary.delta)}."
        rows["sampled draws"] = f"{summary.sampled_draws:,}"
    else:
        rows["guarantee"] = f"{within}, by certain bounds."
    rows |= {"seed": str(summary.seed), "time": f"{summary.seconds:.3f} s"}
    return rendered(title(formula), labelled(rows))
