"""The machine-readable forms of a count."""

from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any

from dnfcount.display.text import is_long, number, visible
from dnfcount.model.magnitudes import all_digits
from dnfcount.model.result import COLUMNS, Result


def fields(result: Result) -> dict[str, Any]:
    """The JSON object. Only `exact`, which has no eps, prints more than 100,000 digits."""
    in_full = result.eps is None
    row = {name: getattr(result, name) for name in COLUMNS}
    for name in ("count", "probability", "above"):
        row[name] = None if row[name] is None else number(row[name], in_full)
    for name, rounding in (("lower", ROUND_FLOOR), ("upper", ROUND_CEILING)):
        if in_full and isinstance(row[name], int):
            row[name] = row["count"]
        elif row[name] is not None:
            row[name] = number(row[name], rounding=rounding)
    if result.fraction is not None:
        parts = result.fraction.as_integer_ratio()
        printable = in_full or not any(map(is_long, parts))
        row["fraction"] = "/".join(map(all_digits, parts)) if printable else None
    row["seconds"] = round(result.seconds, 4)
    return row


def json_line(row: dict[str, Any]) -> str:
    import json

    return json.dumps(row) + "\n"


def text_cell(text: str) -> str:
    """A leading quote keeps a spreadsheet from running the text as a formula."""
    text = visible(text)
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@", "'") else text


def csv_cells(row: dict[str, Any]) -> dict[str, str]:
    def cell(name: str, value: object) -> str:
        if value is None or isinstance(value, bool):
            return "" if value is None else str(value).lower()
        return text_cell(str(value)) if name in ("file", "error", "given", "name") else str(value)

    return {name: cell(name, value) for name, value in row.items()}


def csv_line(cells: Iterable[str]) -> str:
    import csv
    import io

    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue()


def header(style: str) -> str:
    return csv_line(COLUMNS) if style == "csv" else ""


def formatted(result: Result, style: str, with_name: bool) -> str:
    if style == "json":
        return json_line(fields(result))
    if style == "csv":
        return csv_line(csv_cells(fields(result)).values())
    if style == "competition":
        return _competition(result)
    if result.status != "ok":
        return ""
    answer = result.verdict or number(result.count or 0, in_full=result.eps is None)
    return f"{answer}\t{visible(result.file or '')}\n" if with_name else f"{answer}\n"


def _competition(result: Result) -> str:
    """The Model Counting Competition's output."""
    row = fields(result)
    lines = [f"c o file {visible(result.file or '')}"]
    if result.verdict:
        lines.append(f"c o above {row['above']}: {result.verdict}")
    if result.error:
        lines.append(f"c o {visible(result.error)}")
    if result.lower is not None and not result.exact:
        lines.append(f"c o bounds {row['lower']} {row['upper']}")
    if result.status != "ok" or result.count is None:
        return "\n".join([*lines, "s UNKNOWN", ""])
    kind = ("p" if result.projected else "") + ("wmc" if result.weighted else "mc")
    if row["fraction"]:
        value = f"exact arb frac {row['fraction']}"
    elif result.exact and not result.weighted:
        value = f"exact arb int {all_digits(int(result.count))}"
    else:
        value = f"approx double prec-sci {result.count:e}"
    lines += [
        "s SATISFIABLE" if result.count else "s UNSATISFIABLE" if result.exact else "s UNKNOWN",
        f"c s type {kind}",
        f"c s log10-estimate {'-inf' if result.log10 is None else result.log10}",
        f"c s {value}",
    ]
    return "\n".join([*lines, ""])
