"""What a sweep over random draws finds."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Literal

import numpy as np

from dnfcount.model.arrays import Floats

STATISTICS = ("mean", "p5", "p50", "p95")
_DIGITS = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Uncertainty(Mapping[str, object]):
    """The count's mean and percentiles over the draws. As a mapping it has the JSON fields.

    The bounds are on the statistics of these very draws. `standard_error` says how far the mean of
    so many draws is apt to be from that of all. Numbers are None if no draw was finished.
    """

    file: str | None
    status: Literal["ok", "partial"]
    error: str | None
    mean: float | None = None
    p5: float | None = None
    p50: float | None = None
    p95: float | None = None
    standard_error: float | None = None
    mean_lower: float | None = None
    mean_upper: float | None = None
    p5_lower: float | None = None
    p5_upper: float | None = None
    p50_lower: float | None = None
    p50_upper: float | None = None
    p95_lower: float | None = None
    p95_upper: float | None = None
    draws: int  # that were finished
    seed: int
    compiled: bool  # whether the whole formula was, so that a draw's only error is rounding
    sampled_draws: int
    eps: float
    delta: float
    variables: int
    clauses: int
    seconds: float
    given: str | None
    key: str | None

    counts: Floats = field(metadata={"column": False})  # of each draw
    frequency: bool = field(metadata={"column": False})  # whether those are frequencies

    def __getitem__(self, name: str) -> object:
        if name not in _COLUMNS:
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return iter(_COLUMNS)

    def __len__(self) -> int:
        return len(_COLUMNS)

    def __repr__(self) -> str:
        facts = "".join(f", {name} {self[name]:.4g}" for name in STATISTICS if self.draws)
        return f"<Uncertainty: {self.status}, {self.draws:,} draws{facts}>"


_COLUMNS = tuple(item.name for item in fields(Uncertainty) if item.metadata.get("column", True))


def statistics(counts: Floats, lowers: Floats, uppers: Floats) -> dict[str, float]:
    """Each statistic rises with every count, so that of the bounds is a bound."""
    found: dict[str, float] = {}
    if not len(counts):
        return found
    room = 10.0 ** (1 - _DIGITS)
    for end, values, outward in (("", counts, 0), ("_lower", lowers, -1), ("_upper", uppers, 1)):
        numbers = [values.mean(), *_percentiles(values, [0.05, 0.5, 0.95])]
        for name, value in zip(STATISTICS, numbers, strict=True):
            found[name + end] = float(f"{value * (1 + outward * room):.{_DIGITS}g}")
    if len(counts) > 1:
        scale = counts.max() or 1  # squares of tiny counts would underflow
        error = scale * (counts / scale).std(ddof=1) / math.sqrt(len(counts))
        found["standard_error"] = float(f"{error:.3g}")
    return found


def _percentiles(values: Floats, shares: list[float]) -> Floats:
    """As `np.quantile`, whose first call takes longer to import than a sweep does to run."""
    places = np.array(shares) * (len(values) - 1)
    below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
    ordered = np.sort(values)
    found: Floats = ordered[below] + (places - below) * (ordered[above] - ordered[below])
    return found
