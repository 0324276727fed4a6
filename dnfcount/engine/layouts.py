"""Decides whether to scan the clauses' ZDD in place of their list."""

import numpy as np

from dnfcount.model import costs
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.preparing.core import Core
from dnfcount.preparing.zdd import ZddBuilder
from dnfcount.sampling.layout import Layout, Zdd
from dnfcount.sampling.sampler import Sampler


def zdd_is_worth_building(core: Core, sampling_work: float) -> bool:
    """Whether the ZDD costs little beside so much sampling, for how likely it is to help."""
    size = len(core.literals)
    work = costs.ZDD_START + (costs.INDEXED_LITERAL + 2 * costs.ZDD_LITERAL) * size
    if not costs.ZDD_SHARE * sampling_work < work < costs.ZDD_SHARE_IF_UNEVEN * sampling_work:
        return work <= costs.ZDD_SHARE * sampling_work
    return bool(core.logs[len(core.logs) // 8] < core.logs[0] - 4)


def small_zdd(core: Core, control: Control) -> Zdd:
    """The smaller of the ZDDs in the file's order and in order of first use, heaviest first."""
    builder, best = ZddBuilder(*core.clauses), None
    for order in (np.argsort(core.variables), np.arange(len(core.variables))):
        control.check()
        rows = builder.build(order.astype(np.int32))
        if best is None or len(rows) < len(best.rows):
            best = Zdd(rows, builder.paths())
    assert best
    return best


def layout_for(
    core: Core, distribution: Distribution, earlier: Sampler | None, control: Control
) -> Layout:
    """For work that scans to the end of the list: the ZDD, if that is the smaller."""
    layout = Layout.of(core, distribution)
    same = earlier and np.array_equal(earlier.layout.clauses.literals, core.literals)
    if (
        earlier
        and same
        and earlier.layout.zdd
        and np.array_equal(earlier.layout.clauses.offsets, core.offsets)
    ):
        return layout._replace(zdd=earlier.layout.zdd)
    shared = layout._replace(zdd=small_zdd(core, control))
    return shared if shared.most_work < layout.most_work else layout
