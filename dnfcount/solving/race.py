"""Splits a core into components, and lets the exact techniques take turns on each.

No technique wins everywhere and none can tell in advance, so each gets equal counted work until
one finishes. The race itself can be paused at any amount of work and resumed.
"""

import math
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from fractions import Fraction
from functools import cache

from dnfcount.control import Control, Progress
from dnfcount.errors import UnfinishedError
from dnfcount.kernels.split import Splitter, pack
from dnfcount.magnitudes import fraction, product
from dnfcount.preparing.survey import Core, Survey
from dnfcount.solving.component import Component
from dnfcount.solving.decomposition import decompose
from dnfcount.solving.technique import Attempt, Compiled, Setting

_LITERAL_WORK = 60  # to copy out the core and find its components
_WEIGHT_WORK = 6000  # to turn a weight into a fraction
_HEAD_START = 1_000_000  # for the search, which settles most components at once
_DIAGRAM_DELAY = 20_000_000
_DENSE_BYTES, _DENSE_OCCURRENCES = 100_000, 100
_PROCESS_BYTES = 60_000_000


class Race:
    """`parts` is set, and `methods` says what made them, once `run` has returned True.

    With `budgeted`, whether it does depends on counted work alone. With `circuits`, every part is
    a Circuit, from which per-variable questions can be answered.
    """

    def __init__(
        self, survey: Survey, memory: int, control: Control, budgeted: bool, circuits: bool = False
    ) -> None:
        self.parts: list[Compiled] = []
        self.methods: set[str] = set()
        self.core: Core | None = None
        self._gave_up = False
        self._survey, self._memory, self._control = survey, memory, control
        self._budgeted, self._circuits = budgeted, circuits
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
            raise UnfinishedError(f"no exact answer fits in {self._memory} MB")

    def close(self) -> None:
        self._steps.close()

    @property
    def method(self) -> str:
        return "+".join(sorted(self.methods)) or "decomposition"

    def probability(self) -> Fraction:
        """Of the core, whose parts are independent."""
        if self.core and self.core.constant is not None:
            return Fraction(self.core.constant)
        pairs = (part.probability(self.chances, self._control) for part in self.parts)
        return 1 - product(fraction(bottom - top, bottom) for top, bottom in pairs)

    def _compile(self) -> Generator[int, None, bool]:
        formula = self._survey.space.formula
        weights = len(formula.weights.variables) if formula.weights else 0
        yield _LITERAL_WORK * len(formula.literals) + _WEIGHT_WORK * weights
        core = self.core = self._survey.core()
        if core.constant is not None:
            return True
        # What is left once the formula's copies are paid for goes to two techniques at a time.
        size = len(core.literals) + len(core.logs)
        memory = (self._memory * 10**6 - _PROCESS_BYTES - 64 * size) // 2
        if memory < 10**6:
            return False
        self.variables = core.variables
        self.chances = self._survey.space.chances(core.variables)
        bits = sum(chance.denominator.bit_length() for chance in self.chances)
        setting = Setting(self.chances, bits, memory, self._budgeted, self._control)
        splitter = Splitter(len(core.variables), len(core.logs), len(core.literals))
        components = splitter.components(pack(core.literals, core.offsets))
        for done, packed in enumerate(components):
            self._control.report(Progress("compiling", done, len(components) if done else None))
            if len(components) > 1:
                share = min(bits, len(packed) * bits // len(self.chances) // 4)
                setting = setting._replace(number_bits=share)
            part = yield from self._take_turns(packed, splitter, setting)
            if part is None:
                return False
            self.parts.append(part)
        return True

    def _take_turns(
        self, packed: bytes, splitter: Splitter, setting: Setting
    ) -> Generator[int, None, Compiled | None]:
        component = cache(lambda: Component.of(packed))

        def diagram() -> Attempt:
            from dnfcount.solving.diagrams import build_diagram

            numbers = self.variables[component().variables]
            return build_diagram(component(), numbers, setting)

        def table() -> Attempt:
            from dnfcount.solving.enumeration import enumerate_all

            return enumerate_all(component(), setting)

        starters: dict[str, Callable[[], Attempt]] = {
            "decomposition": lambda: decompose(packed, splitter, setting),
            "enumeration": table,
            "decision-diagram": diagram,
        }
        # Each technique's work so far, its next step included. The least goes next.
        clocks = {
            "decomposition": 0,
            "enumeration": _HEAD_START,
            "decision-diagram": _DIAGRAM_DELAY,
        }
        if self._circuits:
            del clocks["enumeration"]
        # The search seldom cracks a long list of clauses over few variables.
        dense = len(packed) > _DENSE_BYTES and component().occurrences > _DENSE_OCCURRENCES
        if dense and self._budgeted:
            del clocks["decomposition"]
        attempts: dict[str, Attempt] = {}
        asked = dict.fromkeys(clocks, 0)
        with ExitStack() as stack:
            while clocks:
                name = min(clocks, key=clocks.__getitem__)
                yield asked[name]
                self._control.check()
                if name not in attempts:
                    attempts[name] = stack.enter_context(closing(starters[name]()))
                try:
                    asked[name] = next(attempts[name])
                except StopIteration as end:
                    part: Compiled | None = end.value
                    if part is not None:
                        self.methods.add(name)
                        return part
                    del clocks[name]
                else:
                    clocks[name] += asked[name] * (8 if dense and name == "decomposition" else 1)
        return None
