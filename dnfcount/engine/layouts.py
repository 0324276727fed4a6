"""Decides whether to scan the clauses' ZDD in place of their list."""

import numpy as np

from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.preparing.core import Core
from dnfcount.preparing.zdd import ZddBuilder
from dnfcount.sampling.layout import Layout, Zdd
from dnfcount.sampling.sampler import Sampler

_LARGE = 100_000  # literals
_SPARSE = 200  # literals for each variable
_UNSHARED = 0.8  # trie nodes for each literal


def zdd_is_worth_building(core: Core, sampling_work: float) -> bool:
    """Whether the ZDD costs little beside so much sampling, for how likely it is to help."""
    size = len(core.literals)
    work = costs.ZDD_START + (costs.INDEXED_LITERAL + 2 * costs.ZDD_LITERAL) * size
    if not costs.ZDD_SHARE * sampling_work < work < costs.ZDD_SHARE_IF_UNEVEN * sampling_work:
        return work <= costs.ZDD_SHARE * sampling_work
    return bool(core.logs[len(core.logs) // 8] < core.logs[0] - 4)


def small_zdd(core: Core, control: Control) -> Zdd | None:
    """None if the clauses share too little for it to be small."""
    builder = ZddBuilder(*core.clauses)
    return None if _shares_little(builder, core) else best_order(builder, core, control)[1]


def best_order(builder: ZddBuilder, core: Core, control: Control) -> tuple[Ints, Zdd]:
    """The file's order or that of first use, whichever gives the smaller ZDD, and that ZDD."""
    best = None
    for order in (np.argsort(core.variables), np.arange(len(core.variables))):
        control.check()
        rows = builder.build(order.astype(np.int32))
        if best is None or len(rows) < len(best[1].rows):
            best = order.astype(np.int32), Zdd(rows, builder.paths())
    assert best
    return best


def _shares_little(builder: ZddBuilder, core: Core) -> bool:
    """Whether a large, sparse formula has hardly two clauses that begin alike."""
    size, variables = len(core.literals), len(core.variables)
    if not _LARGE < size < _SPARSE * variables:
        return False
    return bool(builder.trie_nodes(np.arange(variables, dtype=np.int32)) > _UNSHARED * size)


def layout_for(
    core: Core, distribution: Distribution, earlier: Sampler | None, control: Control
) -> Layout:
    """For work that scans to the end of the list: the ZDD, if that is the smaller."""
    layout = Layout.of(core, distribution)
    if earlier and earlier.layout.zdd and earlier.layout.clauses.equals(core.clauses):
        return layout._replace(zdd=earlier.layout.zdd)
    return quicker_scan(layout, small_zdd(core, control))


def quicker_scan(layout: Layout, zdd: Zdd | None) -> Layout:
    shared = layout._replace(zdd=zdd)
    return shared if shared.most_work < layout.most_work else layout
