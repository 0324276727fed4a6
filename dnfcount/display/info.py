"""The forms of `dnfcount info`."""

from typing import Any

from dnfcount.display.formats import csv_cells, csv_line, json_line
from dnfcount.display.text import number, readable, sample_count, visible
from dnfcount.engine.info import Info
from dnfcount.model.options import Rule


def formatted_info(info: Info, style: str) -> str:
    if style == "report":
        return _report(info)
    row = _fields(info)
    if style == "json":
        return json_line(row)
    if style == "csv":
        return csv_line(row) + csv_line(csv_cells(row).values())
    return "".join(f"{name}\t{visible(str(value))}\n" for name, value in row.items())


def _fields(info: Info) -> dict[str, Any]:
    formula, (least, mean, most) = info.formula, info.widths
    return {
        "file": formula.file,
        "variables": formula.variables,
        "clauses": formula.clauses,
        "possible_clauses": info.possible_clauses,
        "literals": len(formula.literals),
        "weighted": formula.weights is not None,
        "projected": formula.shown is not None,
        "min_width": least,
        "mean_width": round(mean, 3),
        "max_width": most,
        "lower": number(info.count_bounds.lower),
        "upper": number(info.count_bounds.upper),
        "probability_lower": number(info.probability_bounds.lower),
        "probability_upper": number(info.probability_bounds.upper),
        "eps": info.options.eps,
        "delta": info.options.delta,
        "absolute": info.options.absolute,
        **{
            f"samples_{method}_{rule}".replace("-", "_"): number(samples)
            for method, by_rule in info.samples.items()
            for rule, samples in by_rule.items()
        },
        "rare_event": number(info.rare_event),
        "min_cut_bound": number(info.min_cut_bound),
        "key": formula.key,
    }


def _report(info: Info) -> str:
    from rich.padding import Padding
    from rich.table import Table

    from dnfcount.display.report import approximations, labelled, rendered, title

    formula, options, (least, mean, most) = info.formula, info.options, info.widths
    shown, weights = formula.shown, formula.weights
    facts = labelled(
        {
            "literals": f"{len(formula.literals):,}",
            "clause widths": f"{least:,} to {most:,}, mean {mean:,.1f}",
            "can hold": f"{info.possible_clauses:,} clauses",
            "weights": "none" if weights is None else f"on {len(weights.variables):,} variables",
            **({"default weight": f"on {formula.defaulted:,}"} if formula.defaulted else {}),
            **({} if shown is None else {"projected on": f"{len(shown):,} variables"}),
            "count bounds": " to ".join(map(readable, info.count_bounds)),
            "probability": " to ".join(map(readable, info.probability_bounds)),
            **approximations(info.rare_event, info.min_cut_bound, info.probability_bounds),
        }
    )
    error = "absolute ε" if options.absolute else "ε"
    table = Table(box=None, header_style="dim", padding=(0, 1))
    table.add_column(f"samples at {error} = {options.eps:g}, δ = {options.delta:g}")
    for method in info.samples:
        table.add_column(method, justify="right")
    for rule in Rule:
        label = f"{rule} (forecast)" if rule is Rule.ADAPTIVE else rule
        table.add_row(label, *(sample_count(by_rule[rule]) for by_rule in info.samples.values()))
    heading = title(formula)
    return rendered(heading, facts, Padding(table, (1, 0, 0, 1), expand=False))
