"""Variable elimination as a technique: find a good order, announce its cost, and run it."""

import math
from collections.abc import Callable, Generator
from typing import Any

from dnfcount.model import costs
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Progress
from dnfcount.solving.buckets import Buckets
from dnfcount.solving.min_fill import MinFill
from dnfcount.solving.tables import Tables
from dnfcount.solving.technique import Attempt, Setting, Step

_TRIES_IN_VAIN = 4
_MOST_TRIES = 300
_ALWAYS_ALLOWED = 100 * costs.TURN  # for one try, however little was announced
_PATIENCE_GROWTH = 4


def eliminate(
    packed: Ints, size: int, variables: int, setting: Setting, node_of: Callable[[Any], int]
) -> Attempt:
    """`packed` has `size` clauses. `node_of` turns the result of `Tables` into a node."""
    plan = Buckets(size, setting.arithmetic)
    order = yield from _best_order(packed, variables, plan, setting)
    if order is None:
        return None
    plan.follow(packed, order)
    yield Step(plan.work, final=True)
    tables, control, done = Tables(plan, setting.arithmetic, setting.nodes), setting.control, 0.0
    while tables.done < len(order):
        control.report(Progress("eliminating", 100 * done / plan.work, 100))
        if setting.free < plan.peak_bytes:
            return None
        work, table_work, blocks = tables.advance(costs.THREAD_TASK / 8)
        done += work + table_work
        if blocks and not _fill_table(tables, blocks, table_work, setting):
            return None
    return node_of(tables.result())


def _best_order(
    packed: Ints, variables: int, plan: Buckets, setting: Setting
) -> Generator[Step, None, Ints | None]:
    """Tries orders for as long as that costs little beside carrying out the best so far."""
    graph, best, least, cells = MinFill(variables, setting.control.check), None, math.inf, math.inf
    last_work = costs.PLANNED_CELL * min(len(packed), 8 * variables)
    seed = 0
    while seed < _MOST_TRIES:
        if graph.work > costs.ORDERING_SHARE * least or (best is None and seed == _TRIES_IN_VAIN):
            break
        yield Step(last_work)
        before, allowed = graph.work, max(2 * last_work, _ALWAYS_ALLOWED)
        order = graph.order(packed, seed, seed % 3 == 1, 2 * cells, before + allowed)
        last_work = graph.work - before
        if order is None and last_work > allowed:  # it is tried again, once that is affordable
            last_work *= _PATIENCE_GROWTH
            continue
        seed += 1
        if order is None or not plan.follow(packed, order):
            continue
        if plan.work < least and plan.peak_bytes < 0.6 * setting.free:
            best, least, cells = order, plan.work, plan.cells
    return best


def _fill_table(tables: Tables, blocks: int, work: float, setting: Setting) -> bool:
    """On all cores, unless the cells are nodes of one circuit. False if those run out of room."""
    control, alone = setting.control, setting.arithmetic.symbolic or setting.control.jobs == 1
    tasks = min(blocks, max(2 * control.jobs, math.ceil(work / costs.THREAD_TASK)))

    def fill(task: int, blocks: int) -> None:
        tables.compute_blocks(blocks * task // tasks, blocks * (task + 1) // tasks)

    if any(setting.free < 0 for _ in control.map(fill, range(tasks), lambda: alone, blocks)):
        return False
    tables.close_table()
    return True
