"""Pictures of a sweep: a point for each scenario, or a histogram of the draws."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dnfcount.display.plot import drawing
from dnfcount.display.text import visible
from dnfcount.display.uncertainty import LABELS, short
from dnfcount.engine.whatif.uncertainty import Uncertainty
from dnfcount.model.arrays import Floats
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import logarithm, rounded
from dnfcount.model.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 40
_LONGEST_NAME = 36
_BINS = 60
_STYLES = {"mean": "-", "p5": ":", "p50": "--", "p95": ":"}


def plot_scenarios(path: str, results: Sequence[Result], formula: Formula) -> None:
    """In the table's order. A scenario with no count leaves a gap."""
    logs = np.array(
        [
            [np.nan if end is None else logarithm(rounded(end, 17)) for end in ends]
            for ends in ((result.count, result.lower, result.upper) for result in results)
        ]
    ).reshape(-1, 3)
    top = logs[np.isfinite(logs)].max(initial=-np.inf)
    power = int(top) if 250 < abs(top) < np.inf else 0  # doubles must hold what is drawn
    counts, lowers, uppers = (10.0 ** (logs - power)).T
    named, rows = len(results) <= _MOST_NAMED, np.arange(1, len(results) + 1)
    height = 1.3 + 0.27 * max(4, len(results)) if named else 5
    with drawing(path, formula.file, height) as axes:
        axes.hlines(rows, lowers, uppers, alpha=0.5)
        axes.plot(counts, rows, "o", markersize=6 if named else 2, clip_on=False)
        _scale(axes, counts)
        unit = f" / 1e{power}" if power else ""
        axes.set_xlabel(_quantity(formula, results[0]) + unit, parse_math=False)
        axes.set_ylim(len(results) + 0.6, 0.4)
        axes.grid(alpha=0.3)
        if named:
            names = [visible(result.key or "") for result in results]
            cut = [name[:_LONGEST_NAME] + "…" * (len(name) > _LONGEST_NAME) for name in names]
            axes.set_yticks(rows, cut, parse_math=False)
        else:
            axes.set_ylabel("scenario, by its row")


def plot_draws(path: str, summary: Uncertainty) -> None:
    counts = summary.counts
    with drawing(path, summary.file) as axes:
        least, most = counts.min(), counts.max()
        spaced = np.geomspace if _scale(axes, counts) and least else np.linspace
        if not least:
            axes.set_xscale("linear")
        if most - least <= 1e-9 * most:
            least, most = 0.9 * least, 1.1 * most or 1
        axes.hist(counts, spaced(least, most, _BINS + 1).tolist(), alpha=0.6)
        for name, label in LABELS.items():
            text = f"{label}: {short(summary[name], 3)}"
            axes.axvline(getattr(summary, name), color="black", linestyle=_STYLES[name], label=text)
        quantity = "frequency" if summary.frequency else "probability"
        axes.set(xlabel=quantity, ylabel=f"draws, of {summary.draws:,}")
        axes.legend()


def _scale(axes: "Axes", counts: Floats) -> bool:
    """Makes the axis logarithmic if the counts span decades, and says whether it did."""
    positive = counts[counts > 0]
    if not len(positive) or positive.max() < 20 * positive.min():
        axes.ticklabel_format(axis="x", scilimits=(-2, 4))
        return False
    if (counts == 0).any():
        axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(positive.min())))
        axes.set_xlim(0, 2 * positive.max())
    else:
        axes.set_xscale("log")
    return True


def _quantity(formula: Formula, result: Result) -> str:
    if result.total_frequency is not None:
        return "frequency"
    free = formula.weights and formula.weights.log_sums is not None and not formula.groups
    return "weighted count" if free else "probability"
