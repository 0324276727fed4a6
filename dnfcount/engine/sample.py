"""Whole solutions: the core's variables from the sampler, the others from their own weights."""

from collections.abc import Generator
from contextlib import closing

import numpy as np

from dnfcount.errors import InputError, UnfinishedError
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula
from dnfcount.model.magnitudes import wide_arithmetic
from dnfcount.model.options import Options
from dnfcount.preparing.bounds import pose
from dnfcount.preparing.survey import Survey
from dnfcount.sampling.sampler import thresholds
from dnfcount.sampling.solutions import packed_solutions, rejection_sampler

MAX_VARIABLES = 10**7
_CELLS_AT_ONCE = 1 << 18


class Solutions:
    """Independent solutions, each as likely as its weight. Column j is variable `variables[j]`."""

    def __init__(self, formula: Formula, options: Options, control: Control) -> None:
        self._seed, self._control = options.seed, control
        distribution = Distribution(formula, options.given)
        if distribution.size > MAX_VARIABLES:
            raise UnfinishedError(f"past the limit of {MAX_VARIABLES:,} variables in a sample")
        with wide_arithmetic():
            survey = Survey(distribution, control)
            core = survey.core()
            if core.constant is False:
                raise InputError(formula.about("there is no solution to sample"))
            self._blocks = (
                None if core.constant else rejection_sampler(distribution, pose(survey, core))
            )
        self.variables = distribution.variables()
        logs = distribution.logs(self.variables)
        common = survey.common
        logs[self.variables.searchsorted(np.abs(common)), (common > 0).astype(int)] = -np.inf
        drawn = self.variables.searchsorted(core.variables[: 0 if core.constant else None])
        outside = np.ones(len(self.variables), bool)
        outside[drawn] = False
        certain = np.minimum(*logs.T) == -np.inf
        free, fixed = np.flatnonzero(outside & ~certain), np.flatnonzero(certain)
        self._drawn_count = len(drawn)
        self._thresholds = thresholds(logs[free])
        self._fixed_values = (logs[fixed, 1] == -np.inf).view(np.uint8)
        self._sources = np.argsort(np.concatenate([drawn, free, fixed]))

    def batches(self, count: int) -> Generator[Ints, None, None]:
        """`count` rows of 0 and 1 in all. A seed gives the same first rows whatever the count."""
        step = max(1, _CELLS_AT_ONCE // (len(self.variables) + 1))
        coins = np.random.PCG64(self._seed)
        done = 0
        with closing(self._cores(step)) as cores:
            while done < count:
                packed = next(cores)[: count - done]
                for start in range(0, len(packed), step):
                    self._control.report(Progress("drawing solutions", done + start, count))
                    yield self._complete(packed[start : start + step], coins)
                done += len(packed)

    def _cores(self, step: int) -> Generator[Ints, None, None]:
        if self._blocks:
            yield from packed_solutions(self._blocks, self._seed, self._control)
        while True:
            yield np.empty((step, 0), np.uint8)

    def _complete(self, packed: Ints, coins: "np.random.PCG64") -> Ints:
        rows = len(packed)
        parts = [
            np.unpackbits(packed, axis=1, count=self._drawn_count, bitorder="little"),
            coins.random_raw((rows, len(self._thresholds))) < self._thresholds,
            np.broadcast_to(self._fixed_values, (rows, len(self._fixed_values))),
        ]
        values: Ints = np.concatenate(parts, axis=1, dtype=np.uint8)
        return values.take(self._sources, axis=1, mode="clip")
