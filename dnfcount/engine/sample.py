"""Whole solutions: the core's variables from a sampler, the others from their own weights."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dnfcount.errors import InputError, UnfinishedError
from dnfcount.model.arrays import Ints
from dnfcount.model.control import Control, Progress
from dnfcount.model.declaration import checked_value, whole_number
from dnfcount.model.distribution import Distribution
from dnfcount.model.groups import Groups
from dnfcount.model.magnitudes import wide_arithmetic
from dnfcount.preparing.core import extract_core
from dnfcount.preparing.problem import simplify
from dnfcount.preparing.weighing import weigh
from dnfcount.sampling.layout import Kernels, thresholds
from dnfcount.sampling.solutions import packed_solutions, rejection_sampler

MAX_VARIABLES = 10**7
_CELLS_AT_ONCE = 1 << 18


class _Paths(NamedTuple):
    """Turns the coins of a solution into the alternatives that they stand for."""

    columns: Ints  # of the alternatives
    coins: Ints  # a row for each: the columns on its path
    misses: Ints  # the values that leave the path, or 2 past its end

    @classmethod
    def of(cls, groups: Groups, variables: Ints) -> "_Paths":
        paths = groups.paths()
        misses = np.where(paths == 0, 2, paths < 0).astype(np.uint8)
        columns = variables.searchsorted(list(groups.alternatives))
        return cls(columns, variables.searchsorted(np.abs(paths)), misses)

    def apply(self, values: Ints) -> None:
        values[:, self.columns] = (values[:, self.coins] != self.misses).all(axis=2)


@dataclass(frozen=True, eq=False)
class Solutions:
    """Iterates over arrays of 0 and 1, a solution a row. Column j is variable `variables[j]`.

    A seed gives the same first rows whatever the count.
    """

    variables: Ints
    names: Mapping[int, str]
    count: int
    _seed: int
    _control: Control
    _kernels: Kernels | None  # draws the core's variables, if it has any
    _drawn: int  # how many those are
    _thresholds: Ints  # of the variables that are free
    _fixed_values: Ints
    _sources: Ints  # each column's place among the drawn, the free and the fixed
    _paths: _Paths | None

    def __iter__(self) -> Iterator[Ints]:
        step = max(1, _CELLS_AT_ONCE // (len(self.variables) + 1))
        coins = np.random.PCG64(self._seed)
        done = 0
        with closing(self._cores(step)) as cores:
            while done < self.count:
                packed = next(cores)[: self.count - done]
                for start in range(0, len(packed), step):
                    self._control.report(Progress("drawing solutions", done + start, self.count))
                    yield self._complete(packed[start : start + step], coins)
                done += len(packed)

    def literals(self) -> Ints:
        """All of them, as rows of signed literals."""
        rows, done = np.empty((self.count, len(self.variables)), np.int32), 0
        for values in self:
            rows[done : done + len(values)] = np.where(values, self.variables, -self.variables)
            done += len(values)
        return rows

    def _cores(self, step: int) -> Generator[Ints, None, None]:
        if self._kernels:
            yield from packed_solutions(self._kernels, self._seed, self._control)
        while True:
            yield np.empty((step, 0), np.uint8)

    def _complete(self, packed: Ints, coins: "np.random.PCG64") -> Ints:
        rows = len(packed)
        parts = [
            np.unpackbits(packed, axis=1, count=self._drawn, bitorder="little"),
            coins.random_raw((rows, len(self._thresholds))) < self._thresholds,
            np.broadcast_to(self._fixed_values, (rows, len(self._fixed_values))),
        ]
        values: Ints = np.concatenate(parts, axis=1, dtype=np.uint8)
        values = values.take(self._sources, axis=1, mode="clip")
        if self._paths:
            self._paths.apply(values)
        return values


def draw_solutions(
    distribution: Distribution, count: int, seed: int, control: Control
) -> Solutions:
    count = checked_value("count", count, whole_number(0, 2**62))
    if distribution.size > MAX_VARIABLES:
        raise UnfinishedError(f"past the limit of {MAX_VARIABLES:,} variables in a sample")
    with wide_arithmetic():
        weighed = weigh(distribution, control)
        core = extract_core(weighed, control)
        if core.constant is False:
            raise InputError(distribution.formula.about("there is no solution to sample"))
        kernels = None if core.constant else rejection_sampler(simplify(weighed, core))
    variables, common = distribution.variables(), weighed.common
    logs = distribution.logs(variables)
    logs[variables.searchsorted(np.abs(common)), (common > 0).astype(int)] = -np.inf
    drawn = variables.searchsorted(core.variables[: 0 if core.constant else None])
    outside = np.ones(len(variables), bool)
    outside[drawn] = False
    certain = np.minimum(*logs.T) == -np.inf
    free, fixed = np.flatnonzero(outside & ~certain), np.flatnonzero(certain)
    fixed_values = (logs[fixed, 1] == -np.inf).view(np.uint8)
    sources = np.argsort(np.concatenate([drawn, free, fixed]))
    limits, groups = thresholds(logs[free]), distribution.formula.groups
    paths = _Paths.of(groups, variables) if groups else None
    return Solutions(
        variables,
        distribution.formula.event_names,
        count,
        seed,
        control,
        kernels,
        len(drawn),
        limits,
        fixed_values,
        sources,
        paths,
    )
