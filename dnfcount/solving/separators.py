"""Finds the variables that cut a chain-like or tree-like formula in pieces.

Variables are eliminated in rounds, fewest neighbours first, and an eliminated variable's neighbours
become each other's. Branching in the reverse order then meets few distinct subformulas. No two
neighbours go in one round, so a chain halves each time and the search stays shallow.
"""

from collections.abc import Generator
from itertools import pairwise

from dnfcount.solving.component import Component

MOST_NEIGHBOURS = 14
_VARIABLE_WORK = 1500


def elimination_order(component: Component) -> Generator[int, None, list[int] | None]:
    """Yields its work. Returns the component's variables, separators last; None if too tangled."""
    count = len(component.variables)
    if len(component.literals) > 4 * MOST_NEIGHBOURS * count:
        return None
    yield 300 * len(component.literals)
    variables = (component.literals >> 1).tolist()
    neighbours: list[set[int]] = [set() for _ in range(count)]
    for start, end in pairwise(component.offsets.tolist()):
        if end - start > MOST_NEIGHBOURS:
            return None
        clause = variables[start:end]
        for variable in clause:
            neighbours[variable].update(clause)
    order: list[int] = []
    left = list(range(count))
    while left:
        yield _VARIABLE_WORK * len(left) // 4
        # Each set holds its own variable too.
        limit = max(3, 1 + min(len(neighbours[variable]) for variable in left))
        if limit > MOST_NEIGHBOURS + 2:
            return None
        touched: set[int] = set()
        waiting = []
        for variable in left:
            around = neighbours[variable]
            if len(around) > limit or variable in touched:
                waiting.append(variable)
                continue
            order.append(variable)
            around.discard(variable)
            touched |= around
            for other in around:
                neighbours[other] |= around
                neighbours[other].discard(variable)
        left = waiting
    return order
