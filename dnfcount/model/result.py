"""The answer to a count."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from decimal import Decimal
from fractions import Fraction
from typing import Literal, Self, TypeAlias

from dnfcount.model.magnitudes import rounded
from dnfcount.model.number import LongInt, as_float, printable

Status: TypeAlias = Literal["ok", "partial", "error"]
Verdict: TypeAlias = Literal["yes", "no", "too close"]

_REPORT_ONLY = {"column": False}
_MAGNITUDES = ("count", "probability", "lower", "upper", "above")


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Mapping[str, object]):
    """One formula's answer. The attributes are the JSON fields, as numbers.

    `count`, `lower` and `upper` are ints when exact and unweighted. Other counts and probabilities
    are Decimals, so that 1e-5000 survives, of a kind that mixes with floats in arithmetic.
    Whatever is unknown or does not apply is None.

    As a mapping it is a row for a table such as pandas': the same fields, with floats for numbers.
    """

    file: str | None = None
    status: Status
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
    verdict: Verdict | None = None
    key: str | None = None  # which formula of its file this is, if there are several

    reason: str | None = field(default=None, metadata=_REPORT_ONLY)  # why this method ran
    opposite: Decimal | None = field(default=None, metadata=_REPORT_ONLY)  # exact 1 - probability
    total_frequency: Fraction | None = field(default=None, metadata=_REPORT_ONLY)  # of initiators
    changes: str = field(default="", metadata=_REPORT_ONLY)  # the option `set`
    projected: bool = field(default=False, metadata=_REPORT_ONLY)
    satisfiable: bool | None = field(default=None, metadata=_REPORT_ONLY)  # whatever the weights
    defaulted: int = field(default=0, metadata=_REPORT_ONLY)  # variables with the default weight
    head_clauses: int = field(default=0, metadata=_REPORT_ONLY)  # counted exactly, while sampling
    head_share: Decimal | None = field(default=None, metadata=_REPORT_ONLY)  # of the probability
    rare_event: Decimal | None = field(default=None, metadata=_REPORT_ONLY)
    min_cut_bound: Decimal | None = field(default=None, metadata=_REPORT_ONLY)

    def __post_init__(self) -> None:
        if not self.exact:
            return
        object.__setattr__(self, "fraction", printable(self.fraction))
        if isinstance(count := printable(self.count), LongInt):
            for name in ("count", "lower", "upper"):
                object.__setattr__(self, name, count)

    def updated(self, **changes: object) -> Self:
        """Like `dataclasses.replace`, which takes longer than the count of a small formula."""
        values = self.__dict__ | changes
        if len(values) != len(self.__dict__):
            raise TypeError(f"not all of these are fields of a Result: {', '.join(changes)}")
        other = object.__new__(type(self))
        object.__setattr__(other, "__dict__", values)
        if "count" in changes or "fraction" in changes:
            other.__post_init__()
        return other

    def __getitem__(self, name: str) -> object:
        if name not in COLUMNS:
            raise KeyError(name)
        value = getattr(self, name)
        return as_float(rounded(value, 20)) if name in _MAGNITUDES and value is not None else value

    def __iter__(self) -> Iterator[str]:
        return iter(COLUMNS)

    def __len__(self) -> int:
        return len(COLUMNS)

    def __repr__(self) -> str:
        """A long count is abridged, so that a notebook can show any result."""
        count = rounded(self.count, 20) if isinstance(self.count, LongInt) else self.count
        facts = [self.status if self.key is None else f"{self.key!r} {self.status}"]
        if self.verdict:
            facts.append(f"above {self.above}: {self.verdict}")
        if count is not None:
            facts += [f"count {count}", f"probability {self.probability}"]
        elif self.lower is not None:
            facts.append(f"count from {self.lower} to {self.upper}")
        return f"<Result: {', '.join(facts)}, {'exact ' * self.exact}by {self.method}>"


COLUMNS = tuple(item.name for item in fields(Result) if item.metadata.get("column", True))
