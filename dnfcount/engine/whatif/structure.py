"""What does not depend on the probabilities: the clauses, and circuits over them."""

from decimal import Decimal
from typing import NamedTuple, TypeVar

import numpy as np

from dnfcount.engine.exact_count import ExactCount
from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.builds import fastest_build
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.options import Options
from dnfcount.preparing.weighing import weigh

Value = TypeVar("Value", Decimal, Floats)

UNDERFLOW = 1e-300  # more than all that a pass in doubles can lose to underflow
TINY = 1e-270  # a probability under this is not left to doubles
ZERO_LOG = -1100.0  # stands in for the log2 of a weight of 0, so that its clauses come last
_CELLS_AT_ONCE = 1 << 17
_LANES = 8


class Bounded(NamedTuple):
    """Certain bounds on the probability under each of some vectors."""

    lowers: Floats
    uppers: Floats


def symbolic_count(distribution: Distribution, options: Options, control: Control) -> ExactCount:
    """Its circuit holds for any weights, even where a weight is now 0 or 1."""
    return ExactCount(weigh(distribution, control, ZERO_LOG), options, control, symbolic=True)


def odds_of(rows: Ints, odds: Floats) -> Floats:
    """A circuit's rows (probability, complement), for `odds` of shape (vectors, variables, 2)."""
    trues, falses = np.ascontiguousarray(odds.transpose(2, 0, 1))
    found: Floats = fastest_build("dnfcount.solving.vectors").evaluate(rows.ravel(), trues, falses)[
        0
    ]
    return found


def batch_size(nodes: int, variables: int) -> int:
    """How many vectors to take at once, so that a call is short and needs little memory."""
    size = min(costs.SWEEP_BATCH / (costs.SWEPT_NODE * nodes), _CELLS_AT_ONCE / (variables + 1))
    return max(1, int(size) // _LANES) * _LANES


def middle(lower: Value, upper: Value) -> Value:
    """The harmonic mean, whose relative error is the same at both ends. `upper` is not 0."""
    return 2 * lower * (upper / (lower + upper))
