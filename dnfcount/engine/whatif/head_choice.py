"""Chooses a sweep's head: it grows for as long as that saves work over all the scenarios."""

import numpy as np

from dnfcount.engine.heads import Heads
from dnfcount.engine.layouts import best_order, quicker_scan
from dnfcount.engine.tail_bound import KeyTables
from dnfcount.engine.whatif.head_and_tail import HeadAndTail, Sweep
from dnfcount.engine.whatif.structure import ZERO_LOG
from dnfcount.model import costs
from dnfcount.model.arrays import Floats
from dnfcount.model.control import Progress
from dnfcount.preparing.zdd import ZddBuilder
from dnfcount.sampling.layout import Zdd

_MOST_FAILURES = 3  # heads that did not compile, or did not help
_USEFUL = 0.98  # of the work with the best head so far
_GROWTH = 2  # the next circuit is at least so many times as large, and every scenario pays for it
_GAIN_PER_WEIGHT = 8  # the most sampling that a share of the tail's weight is taken to save


def best_split(sweep: Sweep, trial: Floats, scenarios: int, megabytes: int) -> HeadAndTail:
    """The head that needs least work on the `trial` vectors, which stand for all `scenarios`."""
    core, control = sweep.core, sweep.control
    builder = ZddBuilder(*core.clauses)
    order, whole = best_order(builder, core, control)
    # The ZDD drops a clause that repeats another, so a scan of the list would count it unfairly.
    complete = len(whole.paths) == core.clauses.size
    layout = quicker_scan(sweep.layout, whole) if complete else sweep.layout._replace(zdd=whole)
    sweep = sweep._replace(layout=layout)
    best = latest = HeadAndTail(sweep, None, whole)
    spent, failures = latest.forecast(trial), 0

    mean = trial[:, : len(core.variables)].mean(axis=0, dtype=float)
    logs = np.log2(mean, np.full_like(mean, ZERO_LOG), where=mean > 0)
    weights = np.exp2(core.clauses.sums(logs.ravel()))
    tail = np.sort(whole.paths)
    tail = tail[np.argsort(-weights[tail], kind="stable")]  # the most useful first
    heads = Heads(core.clauses, core.variables, mean, megabytes // 3, control)
    while failures < _MOST_FAILURES and len(tail) > 1:
        added, left = np.split(tail, [min(heads.step, len(tail) // 2)])
        light = 0 < (weight := weights[tail].sum()) <= 1
        gain = min(1, _GAIN_PER_WEIGHT * weights[added].sum() / weight) if light else 1
        saved = scenarios * (gain * latest.sampling_work - _GROWTH * latest.head_work)
        budget = min(costs.SWEEP_HEAD_SHARE * saved, costs.SWEEP_HEADS) - spent - heads.work
        if budget <= heads.last_work:
            break
        control.report(Progress("compiling"))
        heads.propose(added)
        if not (heads.compile(budget, min(budget, costs.SWEEP_PATIENCE)) and heads.head):
            failures += 1
            continue
        if not latest.head:
            builder.build(order)
        latest = HeadAndTail(sweep, heads.head, Zdd(builder.without(added), builder.paths()))
        tail, spent = left, spent + latest.forecast(trial) + costs.ZDD_LITERAL * len(core.literals)
        failures += latest.work > _USEFUL * best.work
        best = min(best, latest, key=lambda split: split.work)
        if weights[tail].sum() > 1:  # much overlap makes weight a poor guide
            tables = KeyTables(core.clauses, logs, sweep.margin, control)
            bound = tables.bound(heads.head, tail, costs.BOUNDS_PATIENCE)
            tail, spent = bound.ranked, spent + bound.work
    return best
