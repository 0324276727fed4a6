"""How a count ends. Values are probabilities, which `results` turns into counts."""

from decimal import Decimal
from typing import NamedTuple, TypeAlias

from dnfcount.errors import UnfinishedError
from dnfcount.model.magnitudes import Interval
from dnfcount.model.precise import Precise

# Reasons why a method ran.
ASKED = "as asked"
CHEAP = "an exact count was cheap"
FIRST_TO_FINISH = "the first technique to finish"
COMPILED = "the formula compiled"


class Exact(NamedTuple):
    method: str
    reason: str  # why this method ran
    value: Precise


class Estimated(NamedTuple):
    """`estimate` is None if there is none yet, or if a verdict came before it was within eps."""

    method: str
    reason: str
    bounds: Interval
    estimate: Decimal | None = None
    samples: int = 0
    head_clauses: int = 0  # counted exactly, while the rest were sampled
    head_share: Decimal | None = None  # of the probability


class Stopped(NamedTuple):
    cause: UnfinishedError
    known: Estimated  # what had been found by then


Outcome: TypeAlias = Exact | Estimated | Stopped
