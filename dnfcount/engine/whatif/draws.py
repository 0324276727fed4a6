"""Propagates the uncertainty of the events' values to the count, by Monte Carlo.

Each draw that needs sampling has an equal part of delta, so all the bounds hold at once.
"""

import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dnfcount.engine.whatif.lognormal import Lognormal
from dnfcount.engine.whatif.plan import Plan, Whole, plan_for
from dnfcount.engine.whatif.structure import TINY, batch_size
from dnfcount.engine.whatif.uncertainty import Uncertainty, statistics
from dnfcount.errors import UnfinishedError
from dnfcount.model.arrays import Flags, Floats, Ints
from dnfcount.model.building.reweighing import Scenarios, reweighed
from dnfcount.model.control import Control, Progress
from dnfcount.model.declaration import checked_value, whole_number
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import wide_arithmetic
from dnfcount.model.options import Options
from dnfcount.preparing.weighing import weigh

MAX_DRAWS = 10**7


class _Batch(NamedTuple):
    scenarios: Scenarios
    probabilities: Floats  # three rows: each draw's, then its bounds
    sampled: Flags


def sweep_draws(formula: Formula, draws: int, options: Options, control: Control) -> Uncertainty:
    """At a limit, the statistics are those of the draws so far."""
    draws = checked_value("draws", draws, whole_number(1, MAX_DRAWS))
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
        sampled_draws=int(sweep.sampled[: sweep.done].sum()),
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
        self._options = options.sharing_delta(draws)
        self.counts = np.empty((3, draws))  # each draw's, then its bounds
        self.sampled, self.done = np.zeros(draws, bool), 0
        self.compiled = self.frequency = False
        self._impossible: set[bytes] = set()

    def run(self) -> None:
        formula, options, control = self._formula, self._options, self._control
        base = self._base = Distribution.of(formula, options.given, control)
        lognormal = Lognormal(formula, base, control)
        self.frequency = base.frequency is not None

        def normals(count: int, step: int) -> Iterator[tuple[int, Floats]]:
            """The same stream, however it is cut. Each part comes with its first draw's number."""
            generator = np.random.default_rng(options.seed_used)
            for start in range(0, count, step):
                shape = min(step, count - start), lognormal.uncertain
                yield start, generator.standard_normal(shape)

        def trial(variables: Ints, count: int) -> Floats:
            lognormal.use(variables)
            parts = normals(count, batch_size(1, formula.variables))
            return np.concatenate([lognormal.scenarios(some).chances for _, some in parts])

        plan = plan_for(base, self._draws, trial, options, control)
        lognormal.use(plan.variables)
        self.compiled = isinstance(plan, Whole)
        step, ended = batch_size(plan.work, formula.variables), threading.Event()
        # Many batches go to a thread each. With few, the samples of each are shared out instead.
        apart = control.jobs > 1 and self._draws > 2 * control.jobs * step
        inner = Control(cancel=ended) if apart else control

        def counted(part: tuple[int, Floats], plan: Plan) -> _Batch:
            return _count(plan, lognormal.scenarios(part[1]), part[0], inner)

        try:
            for batch in control.map(counted, normals(self._draws, step), lambda: not apart, plan):
                self._add(batch, plan)
        finally:
            ended.set()

    def _add(self, batch: _Batch, plan: Plan) -> None:
        """`done` passes no draw that is unfinished, lest a stopped run keep only the easy ones."""
        (odds, frequencies), probabilities, sampled = batch
        first, scales = self.done, np.ones(len(odds)) if frequencies is None else frequencies
        counts = self.counts[:, first : first + len(odds)]
        counts[:], self.sampled[first : first + len(odds)] = scales * probabilities, sampled
        for at in np.flatnonzero(probabilities[2] * np.minimum(1, scales) < TINY):
            self.done = first + int(at)
            self._control.check()
            if scales[at]:
                self._require_impossible(odds[at], plan.variables)
            counts[:, at] = 0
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


def _count(plan: Plan, scenarios: Scenarios, first: int, control: Control) -> _Batch:
    """`first` is the first draw's number. Each has its own samples, so errors average out."""
    odds = scenarios.chances
    if isinstance(plan, Whole):
        lowers, uppers = plan.bounds(odds)
        rows = (lowers + uppers) / 2, lowers, uppers
        return _Batch(scenarios, np.stack(rows), np.zeros(len(odds), bool))
    rule = plan.bounded(odds, first + np.arange(len(odds)))
    plan.finish(rule, control)
    return _Batch(
        scenarios, np.stack([rule.estimates(), rule.lowers, rule.uppers]), rule.samples > 0
    )
