"""What does not depend on the probabilities: the clauses, and circuits over them."""

from dnfcount.engine.exact_count import ExactCount
from dnfcount.model import costs
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.options import Options
from dnfcount.preparing.weighing import weigh

UNDERFLOW = 1e-300  # more than all that a pass in doubles can lose to underflow
TINY = 1e-270  # a probability under this is not left to doubles
ZERO_LOG = -1100.0  # stands in for the log2 of a weight of 0, so that its clauses come last
_CELLS_AT_ONCE = 1 << 17
_LANES = 8


def symbolic_count(distribution: Distribution, options: Options, control: Control) -> ExactCount:
    """Its circuit holds for any weights, even where a weight is now 0 or 1."""
    return ExactCount(weigh(distribution, control, ZERO_LOG), options, control, symbolic=True)


def batch_size(work: float, variables: int) -> int:
    """How many vectors, of so much work each, make a call that is short and needs little memory."""
    size = min(costs.SWEEP_BATCH / work, _CELLS_AT_ONCE / (variables + 1))
    return max(1, int(size) // _LANES) * _LANES
