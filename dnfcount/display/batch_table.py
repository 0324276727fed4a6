"""The terminal table of many results, printed a row at a time so that they show as they come."""

from collections import Counter
from decimal import ROUND_CEILING, ROUND_FLOOR
from functools import cache

from rich.text import Text

from dnfcount.display.report import label, labelled, rendered
from dnfcount.display.text import brief, readable, visible
from dnfcount.model.magnitudes import rounded
from dnfcount.model.result import Result

_STATUS_STYLES = {"ok": "green", "partial": "yellow", "error": "red"}


class BatchTable:
    def __init__(self, many_files: bool) -> None:
        self._many_files = many_files
        self._statuses: Counter[str] = Counter()
        self._exact = 0
        self._keyed = False

    def row(self, result: Result) -> str:
        heading, alone = "", not self._many_files and result.key is not None
        if not self._statuses:
            cells = _cells("count", "probability", "time", "key" if alone else "file")
            heading = rendered(Text(f"{'status':<9}{cells}", "dim"))
        self._statuses[result.status] += 1
        self._exact += result.exact
        self._keyed |= result.key is not None
        count = probability = ""
        if result.count is not None and result.probability is not None:
            whole = isinstance(result.count, int) and result.count < 10**14
            count = str(result.count) if whole else readable(rounded(result.count, 6))
            probability = readable(result.probability, 6)
        elif result.lower is not None and result.upper is not None:
            count = f">= {brief(result.lower, 3, ROUND_FLOOR)}"
            probability = f"count <= {brief(result.upper, 2, ROUND_CEILING)}"
        status = _status(
            result.verdict or ("exact" if result.exact else result.status), result.status
        )
        name = visible(result.key or "") if alone else label(result)
        cells = _cells(count, probability, f"{result.seconds:.2f} s", name)
        return f"{heading}{status}{cells}\n"

    def summary(self, seconds: float) -> str:
        statuses = self._statuses
        rows: dict[str, Text | str] = {
            "results" if self._keyed else "files": f"{statuses.total():,} in {seconds:.2f} s",
            "exact": f"{self._exact:,}",
            "estimated": f"{statuses['ok'] - self._exact:,}",
            "partial": f"{statuses['partial']:,}",
            "failed": f"{statuses['error']:,}",
        }
        return rendered("", labelled(rows))


@cache
def _status(word: str, status: str) -> str:
    """Rich takes longer over a row than a small formula's count does, so it styles only this."""
    return rendered(Text(word, _STATUS_STYLES[status])).rstrip("\n") + " " * (9 - len(word))


def _cells(count: str, probability: str, time: str, file: str) -> str:
    return f"{count:>15} {probability:>13} {time:>8}  {file}"
