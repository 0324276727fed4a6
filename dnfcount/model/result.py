"""The answer to a count."""

from dataclasses import dataclass, field, fields
from decimal import Decimal
from fractions import Fraction
from typing import Literal

_REPORT_ONLY = {"column": False}


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """One formula's answer. The attributes are the JSON fields, as numbers.

    `count`, `lower` and `upper` are ints when exact and unweighted. Other counts and probabilities
    are Decimals, so that 1e-5000 survives, of a kind that mixes with floats in arithmetic.
    Whatever is unknown or does not apply is None.
    """

    file: str | None = None
    status: Literal["ok", "partial", "error"]
    error: str | None = None
    count: int | Decimal | None = None
    probability: Decimal | None = None
    lower: int | Decimal | None = None
    upper: int | Decimal | None = None
    log10: float | None = None
    exact: bool = False
    weighted: bool | None = None
    method: str
    rule: str | None
    absolute: bool
    eps: float | None
    delta: float | None
    seed: int | None
    samples: int = 0
    variables: int | None = None
    clauses: int | None = None
    seconds: float = 0.0
    fraction: Fraction | None = None
    given: str | None
    complement: bool
    above: Decimal | None
    verdict: Literal["yes", "no", "too close"] | None = None

    reason: str | None = field(default=None, metadata=_REPORT_ONLY)  # why this method ran
    opposite: Decimal | None = field(default=None, metadata=_REPORT_ONLY)  # exact 1 - probability
    projected: bool = field(default=False, metadata=_REPORT_ONLY)
    satisfiable: bool | None = field(default=None, metadata=_REPORT_ONLY)  # whatever the weights
    defaulted: int = field(default=0, metadata=_REPORT_ONLY)  # variables with the default weight
    head_clauses: int = field(default=0, metadata=_REPORT_ONLY)  # counted exactly, while sampling
    head_share: Decimal | None = field(default=None, metadata=_REPORT_ONLY)  # of the probability
    rare_event: Decimal | None = field(default=None, metadata=_REPORT_ONLY)
    min_cut_bound: Decimal | None = field(default=None, metadata=_REPORT_ONLY)

    def __repr__(self) -> str:
        """Without the count, which may have more digits than Python will print."""
        return f"<Result: {self.status}, probability {self.probability}, by {self.method}>"


COLUMNS = tuple(item.name for item in fields(Result) if item.metadata.get("column", True))
