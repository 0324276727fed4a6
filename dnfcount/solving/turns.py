"""Lets the exact techniques take turns on one component.

None wins everywhere and none can tell in advance, so they get equal counted work, but for a few
handicaps, until one finishes.
"""

from collections.abc import Callable, Generator
from contextlib import ExitStack
from functools import cache

import numpy as np

from dnfcount.model.arrays import Ints
from dnfcount.solving.circuit import Circuit
from dnfcount.solving.component import Component
from dnfcount.solving.split import Ranks
from dnfcount.solving.technique import Attempt, Setting

SEARCH, _SEPARATORS, _DIAGRAM = "decomposition", "separators", "decision-diagram"
_HEAD_START = 20_000_000  # for the search, which settles most components at once
_HANDICAP = 8
_LARGE_BYTES, _ENUMERABLE_VARIABLES, _DENSE_OCCURRENCES = 100_000, 31, 100


def take_turns(
    packed: bytes, numbers: Ints, search: Callable[..., Attempt], setting: Setting
) -> Generator[int, None, tuple[str, Circuit] | None]:
    """Yields work like an Attempt, and returns the winner's name and circuit.

    `numbers` holds the file's number for each variable of the core.
    """
    component = cache(lambda: Component.of(packed))

    def diagram() -> Attempt:
        from dnfcount.solving.diagrams import build_diagram

        return (yield from build_diagram(component(), numbers[component().variables], setting))

    def separated() -> Attempt:
        from dnfcount.solving.separators import elimination_order

        if (order := (yield from elimination_order(component()))) is None:
            return None
        ranks = np.zeros(len(numbers), np.int32)
        ranks[component().variables[order]] = np.arange(len(order))
        return (yield from search(Ranks(ranks)))

    attempts = {SEARCH: search(), _SEPARATORS: separated(), _DIAGRAM: diagram()}
    # Each technique's work so far, its next step included. The least goes next.
    clocks = {SEARCH: 0, _SEPARATORS: _HEAD_START, _DIAGRAM: _HEAD_START}
    asked, paces = dict.fromkeys(clocks, 0), dict.fromkeys(clocks, 1)
    if len(packed) <= _LARGE_BYTES:
        paces[_SEPARATORS] = _HANDICAP
    elif len(component().variables) <= _ENUMERABLE_VARIABLES:
        paces[_DIAGRAM] = _HANDICAP
    elif len(component().literals) > _DENSE_OCCURRENCES * len(component().variables):
        paces[SEARCH] = _HANDICAP  # it seldom cracks a long list over few variables
        if setting.budgeted:
            del clocks[SEARCH]
    with ExitStack() as stack:
        for attempt in attempts.values():
            stack.callback(attempt.close)
        while clocks:
            name = min(clocks, key=clocks.__getitem__)
            yield asked[name]
            setting.control.check()
            try:
                asked[name] = next(attempts[name])
            except StopIteration as end:
                if end.value is not None:
                    return name, end.value
                del clocks[name]
            else:
                clocks[name] += asked[name] * paces[name]
    return None
