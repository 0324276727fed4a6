"""The frame of every picture, and that of an estimate and its bounds against samples."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from importlib.util import find_spec
from typing import TYPE_CHECKING

from dnfcount.display.text import number, visible
from dnfcount.errors import OptionError
from dnfcount.model.control import Progress
from dnfcount.model.magnitudes import rounded, wide_arithmetic
from dnfcount.model.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def check_plot(path: str) -> None:
    if not path.lower().endswith((".png", ".svg")):
        raise OptionError(f"--plot takes a .png or .svg file, not {path}")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise OptionError(f"--plot {path}: there is no such directory")
    if not find_spec("matplotlib"):
        raise OptionError('--plot needs matplotlib: run pip install ".[plot]"')


@contextmanager
def drawing(path: str, file: str | None, height: float = 4.2) -> Iterator["Axes"]:
    """Axes under the name of the formula's file, which are saved at the end."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, height), layout="constrained")
    axes = figure.subplots()
    axes.set_title(visible(os.path.basename(file or "formula")), parse_math=False)
    with warnings.catch_warnings(action="ignore"):  # of an empty legend, or a missing glyph
        yield axes
        figure.savefig(path, dpi=130)


class Plot:
    """Pass `watch` to a Control, then `save`. Made first, so that a bad request costs no count."""

    def __init__(self, path: str) -> None:
        check_plot(path)
        self._path = path
        self._samples: list[float] = []
        self._points: list[tuple[Decimal, Decimal, Decimal]] = []

    def watch(self, progress: Progress) -> None:
        if progress.estimate is not None and progress.bounds:
            self._samples.append(progress.done)
            self._points.append((progress.estimate, *progress.bounds))

    def save(self, result: Result) -> None:
        with drawing(self._path, result.file) as axes:
            self._draw(axes, result)

    def _draw(self, axes: "Axes", result: Result) -> None:
        exact = result.probability if result.exact else None
        reference = exact or (self._points[-1][0] or self._points[-1][2] if self._points else None)
        power = reference.adjusted() if reference and reference.adjusted() < -3 else 0

        def scaled(value: Decimal) -> float:
            with wide_arithmetic():
                return min(1e100, float(value.scaleb(-power)))

        axes.set(xlabel="samples", ylabel=f"probability / 1e{power}" if power else "probability")
        if self._points:
            estimates, lowers, uppers = (
                [*map(scaled, part)] for part in zip(*self._points, strict=True)
            )
            held = f"bounds, δ = {result.delta:g}"
            axes.fill_between(self._samples, lowers, uppers, step="post", alpha=0.25, label=held)
            axes.vlines(self._samples[-1], lowers[-1], uppers[-1])
            axes.plot(
                self._samples, estimates, ".-", markersize=3, label=f"{result.method} estimate"
            )
            axes.set_xscale("log")
            # The first bounds may be orders of magnitude wide, and would flatten all the rest.
            reach = 12 * (uppers[-1] - lowers[-1])
            bottom, top = axes.get_ylim()
            if reach:
                axes.set_ylim(max(bottom, estimates[-1] - reach), min(top, estimates[-1] + reach))
        else:
            axes.set_xticks([])
            note = "No samples were needed. Use --method karp-luby to watch a sampler."
            axes.set_xlabel(note if result.exact else "The run stopped before any sample.")
        if exact is not None:
            axes.axhline(scaled(exact), color="black", label=f"exact: {number(exact)}")
        if result.above is not None:
            with wide_arithmetic():
                threshold = result.above / rounded(result.total_frequency or 1, 17)
            axes.axhline(scaled(threshold), color="red", linestyle="--", label="threshold")
        axes.legend()
