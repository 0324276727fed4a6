"""Propagates the uncertainty of the events' values to the count, by Monte Carlo.

Each draw that needs sampling has an equal part of delta, so all the bounds hold at once.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from dnfcount.engine.whatif.head_and_tail import HeadAndTail
from dnfcount.engine.whatif.lognormal import Lognormal
from dnfcount.engine.whatif.plan import Plan, Whole, plan_for
from dnfcount.engine.whatif.structure import TINY, Bounded, batch_size, middle
from dnfcount.engine.whatif.uncertainty import Uncertainty, statistics
from dnfcount.errors import OptionError, UnfinishedError
from dnfcount.model import costs
from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.building.reweighing import Scenarios, reweighed
from dnfcount.model.control import Control, Progress
from dnfcount.model.declaration import whole_number
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import Interval, wide_arithmetic
from dnfcount.model.options import Options
from dnfcount.preparing.weighing import weigh

MAX_DRAWS = 10**7
_SEED_STEP = 0x9E3779B97F4A7C15


class _Batch(NamedTuple):
    scenarios: Scenarios
    bounds: Bounded


def sweep_draws(formula: Formula, draws: int, options: Options, control: Control) -> Uncertainty:
    """At a limit, the statistics are those of the draws so far."""
    try:
        draws = whole_number(1, MAX_DRAWS)(draws)
    except ValueError as wanted:
        raise OptionError(f"draws must be {wanted}, not {draws!r}") from None
    sweep, error = _DrawSweep(formula, draws, options, control), None
    try:
        with wide_arithmetic():
            sweep.run()
    except UnfinishedError as stop:
        error = formula.about(f"{stop}, with {sweep.done:,} of {draws:,} drawn")
    counts, lowers, uppers = sweep.counts[:, : sweep.done]
    summary = Uncertainty(
        file=formula.file,
        status="partial" if error else "ok",
        error=error,
        draws=sweep.done,
        seed=options.seed_used,
        compiled=sweep.compiled,
        sampled_draws=sweep.sampled,
        eps=options.eps,
        delta=options.delta,
        variables=formula.variables,
        clauses=formula.clauses,
        seconds=control.seconds,
        given=options.given_text,
        key=formula.key,
        counts=counts.copy(),
        frequency=sweep.frequency,
    )
    return replace(summary, **statistics(counts, lowers, uppers))  # type: ignore[arg-type]


class _DrawSweep:
    def __init__(self, formula: Formula, draws: int, options: Options, control: Control) -> None:
        self._formula, self._draws, self._control = formula, draws, control
        delta = max(options.delta / draws, 5e-324)
        self._options = replace(options, seed=options.seed_used, delta=delta)
        self.counts = np.empty((3, draws))  # each draw's, then its bounds
        self.done = self.sampled = 0
        self.compiled = self.frequency = False
        self._impossible: set[bytes] = set()

    def run(self) -> None:
        formula, options, control = self._formula, self._options, self._control
        base = self._base = Distribution.of(formula, options.given, control)
        lognormal = Lognormal(formula, base, control)
        initiators = formula.groups.initiators if formula.groups else []
        self.frequency = bool(initiators) and not any(map(base.decided.get, initiators))

        def normals(count: int, nodes: int) -> Iterator[Floats]:
            """The same stream, however it is cut."""
            generator = np.random.default_rng(options.seed_used)
            step = batch_size(nodes, formula.variables)
            for start in range(0, count, step):
                yield generator.standard_normal((min(step, count - start), lognormal.uncertain))

        def trial(variables: Ints, count: int) -> Floats:
            lognormal.use(variables)
            return np.concatenate([lognormal.scenarios(some).chances for some in normals(count, 1)])

        def bounded(some: Floats, plan: Plan) -> _Batch:
            scenarios = lognormal.scenarios(some)
            return _Batch(scenarios, plan.bounds(scenarios.chances))

        plan = plan_for(base, self._draws, trial, options, control)
        lognormal.use(plan.variables)
        self.compiled = isinstance(plan, Whole)
        light = control.jobs == 1 or self._draws * plan.nodes * costs.SWEPT_NODE < costs.THREAD_TASK
        batches = control.map(bounded, normals(self._draws, plan.nodes), lambda: light, plan)
        with closing(batches):
            for batch in batches:
                self._add(batch, plan)

    def _add(self, batch: _Batch, plan: Plan) -> None:
        """`done` passes no draw that is unfinished, lest a stopped run keep only the easy ones."""
        (odds, frequencies), bounds = batch
        first, scales = self.done, np.ones(len(odds)) if frequencies is None else frequencies
        counts = self.counts[:, first : first + len(odds)]
        counts[:] = scales * np.stack([middle(*bounds), *bounds])
        tiny = bounds.uppers * np.minimum(1, scales) < TINY
        for at in np.flatnonzero(tiny if isinstance(plan, Whole) else tiny | plan.wide(bounds)):
            self.done = first + int(at)
            self._control.report(Progress("sweeping", self.done, self._draws))
            if tiny[at]:
                if scales[at]:
                    self._require_impossible(odds[at], plan.variables)
                counts[:, at] = 0
            elif isinstance(plan, HeadAndTail):
                ends = Interval(Decimal(bounds.lowers[at]), Decimal(bounds.uppers[at]))
                seed = (self._options.seed_used + _SEED_STEP * (self.done + 1)) % 2**64
                *_, state = plan.sampled(plan.sampler(odds[at], ends), seed)
                counts[:, at] = scales[at] * np.array([state.estimate, *state.bounds], float)
                self.sampled += 1
        self.done = first + len(odds)
        self._control.show(Progress("sweeping", self.done, self._draws))

    def _require_impossible(self, odds: Floats, variables: Ints) -> None:
        """A probability that doubles cannot tell from 0 must be 0 for want of a possible clause."""
        if (pattern := np.packbits(odds == 0).tobytes()) in self._impossible:
            return
        texts = np.where(odds[:, 0] == 0, "0", np.where(odds[:, 1] == 0, "1", "1/2")).tolist()
        coins = replace(self._base.formula, weights=None, groups=None)
        coins = reweighed(coins, dict(zip(variables.tolist(), texts, strict=True)), self._control)
        if len(weigh(Distribution(coins, self._base.evidence), self._control).logs):
            raise UnfinishedError(f"a draw's count is under the limit of {TINY:g}")
        self._impossible.add(pattern)
