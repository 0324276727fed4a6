"""How a count ends. Values are probabilities, which `results` turns into counts."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from dnfcount.errors import UnfinishedError
from dnfcount.model.magnitudes import Interval


@dataclass(frozen=True)
class Exact:
    method: str
    reason: str  # why this method ran
    probability: Fraction


@dataclass(frozen=True)
class Estimated:
    """`estimate` is None if there is none yet, or if a verdict came before it was within eps."""

    method: str
    reason: str
    bounds: Interval
    estimate: Decimal | None = None
    samples: int = 0


@dataclass(frozen=True)
class Stopped:
    cause: UnfinishedError
    known: Estimated  # what had been found by then


Outcome: TypeAlias = Exact | Estimated | Stopped
