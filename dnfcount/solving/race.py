"""Compiles a core, component by component. It can pause at any amount of work, and go on later."""

import math
from collections.abc import Generator
from fractions import Fraction
from functools import partial

from dnfcount.errors import UnfinishedError
from dnfcount.model.control import Control, Progress
from dnfcount.model.magnitudes import fraction, product
from dnfcount.preparing.core import Core, extract_core
from dnfcount.preparing.weighing import Weighed
from dnfcount.solving.circuit import Circuit
from dnfcount.solving.decomposition import decompose
from dnfcount.solving.split import Splitter, pack
from dnfcount.solving.table import Table
from dnfcount.solving.technique import Setting
from dnfcount.solving.turns import SEARCH, take_turns

_LITERAL_WORK = 150  # to copy out the core, find its components and take a first step
_PROCESS_BYTES = 40_000_000
_CELL_BYTES = 64  # all copies of a literal or clause


class Race:
    """Once `run` has returned True, `parts` holds a circuit for each component.

    Their variables index `variables` and `chances`. With `budgeted`, the outcome depends on counted
    work alone. With `slopes`, the circuits can answer per-variable questions too.
    """

    def __init__(
        self, survey: Weighed, memory: int, control: Control, budgeted: bool, slopes: bool = False
    ) -> None:
        self.parts: list[Circuit] = []
        self.core: Core | None = None
        self._winners: set[str] = set()
        self._gave_up = False
        self._survey, self._memory, self._control = survey, memory, control
        self._budgeted, self._slopes = budgeted, slopes
        self._steps = self._compile()
        self._work = next(self._steps)

    def run(self, budget: float = math.inf) -> bool:
        """Go on while the work in all stays within `budget`. Returns whether the race is won."""
        while self._work <= budget and not self._gave_up:
            try:
                self._work += next(self._steps)
            except StopIteration as end:
                self._gave_up = not end.value
                return not self._gave_up
        return False

    def finish(self) -> None:
        """Run without a budget."""
        if not self.run():
            raise UnfinishedError(f"no exact answer fits in {self._memory} MB of memory")

    def close(self) -> None:
        self._steps.close()

    @property
    def method(self) -> str:
        return "+".join(sorted(self._winners)) or SEARCH

    def probability(self) -> Fraction:
        """Of the core, whose parts are independent."""
        if self.core and self.core.constant is not None:
            return Fraction(self.core.constant)
        pairs = (part.probability(self.chances, self._control) for part in self.parts)
        return 1 - product(fraction(bottom - top, bottom) for top, bottom in pairs)

    def _free_bytes(self, cells: int) -> int:
        return self._memory * 10**6 - _PROCESS_BYTES - _CELL_BYTES * cells

    def _compile(self) -> Generator[int, None, bool]:
        distribution = self._survey.distribution
        size = len(distribution.formula.literals)
        yield _LITERAL_WORK * size + distribution.exact_work(size)
        if self._budgeted and self._free_bytes(size + distribution.formula.clauses) <= 0:
            return False
        core = self.core = extract_core(self._survey, self._control)
        if core.constant is not None:
            return True
        if (memory := self._free_bytes(len(core.literals) + len(core.logs))) <= 0:
            return False
        self.variables, self.chances = core.variables, distribution.chances(core.variables)
        bits = sum(chance.denominator.bit_length() for chance in self.chances)
        memory //= 4 if self._slopes else 1  # the backward pass keeps every value
        setting = Setting(bits // len(self.chances), memory, self._budgeted, self._control)
        splitter = Splitter(len(core.variables), len(core.logs), len(core.literals))
        fair = bytes(chance.denominator == 2 for chance in self.chances)
        table = Table(fair) if any(fair) and not self._slopes else None
        components = splitter.components(pack(core.literals, core.offsets))
        for done, packed in enumerate(components):
            self._control.report(Progress("compiling", done, len(components) if done else None))
            search = partial(decompose, packed, splitter, table, setting)
            if not (won := (yield from take_turns(packed, core.variables, search, setting))):
                return False
            self._winners.add(won[0])
            self.parts.append(won[1])
            setting = setting._replace(memory=setting.memory - 12 * len(won[1]))
        return True
