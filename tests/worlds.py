"""Seeded formulas with groups and negations, and their truth by a sum over the user's events."""

import itertools
import math
import random
from fractions import Fraction
from typing import NamedTuple

from tests.inputs import read

INITIATORS = "I"


class Plant(NamedTuple):
    """An event's name is its group's letter and a digit. Evidence is a list of signed names."""

    clauses: list[list[str]]
    values: dict[str, Fraction]

    def formula(self, error_factor=""):
        rows = [
            f"{name},,{value}," if name[0] == INITIATORS else f"{name},{value},,{name[0]}"
            for name, value in self.values.items()
        ]
        table = "name,probability,frequency,group,error factor\n"
        table += "".join(f"{row},{error_factor}\n" for row in rows)
        return read("\n".join(map(" ".join, self.clauses)), "f.sets", table)

    def changed(self, values):
        return self._replace(values=self.values | values)

    def worlds(self, given=()):
        """The weight of each set of events that may happen together, under the evidence."""
        choices = []
        for letter, members in itertools.groupby(self.values.items(), lambda item: item[0][0]):
            outcomes = list(members)
            if letter != INITIATORS:
                outcomes.append(("", 1 - sum(value for _, value in outcomes)))
            own = [name for name in given if name.lstrip("-")[0] == letter]
            outcomes = [(name, value) for name, value in outcomes if holds(own, {name})]
            total = sum(value for _, value in outcomes)
            if letter != INITIATORS or any(name[0] != "-" for name in own):
                outcomes = [(name, Fraction(value) / total) for name, value in outcomes if total]
            choices.append(outcomes)
        return {
            frozenset(name for name, _ in world if name): math.prod(value for _, value in world)
            for world in itertools.product(*choices)
        }

    def solutions(self, given=()):
        return {
            world: weight
            for world, weight in self.worlds(given).items()
            if weight and any(holds(clause, world) for clause in self.clauses)
        }

    def count(self, given=()):
        return sum(self.solutions(given).values(), Fraction(0))

    def total(self, given=()):
        return sum(self.worlds(given).values())

    def evidence(self, seed):
        """It may be impossible."""
        rng = random.Random(seed)
        names = rng.sample(list(self.values), rng.randint(1, 2))
        return [rng.choice(["", "-", "-"]) + name for name in names]


def holds(clause, happened):
    return all((name.lstrip("-") in happened) != name.startswith("-") for name in clause)


def random_values(seed, names):
    """0 and 1 occur, and so do groups that add up to 1."""
    rng, values = random.Random(seed), {}
    for letter, members in itertools.groupby(names, lambda name: name[0]):
        shares = {name: rng.choice([0, 1, 2, 5, 9]) for name in members}
        total = 2 if letter == INITIATORS else sum(shares.values()) + rng.choice([0, 1, 7])
        values |= {name: Fraction(share, total or 1) for name, share in shares.items()}
    return values


def random_plant(seed, spare=False):
    """A third have no group, and a third have initiators. `spare` events are in no clause."""
    rng = random.Random(seed)
    sizes = {"a": rng.randint(2, 5), "b": 2} if seed % 3 else dict.fromkeys("abef", 1)
    sizes |= {"c": 1, "d": 1}
    events = [f"{letter}{number}" for letter, size in sizes.items() for number in range(size)]
    initiators = [f"{INITIATORS}{number}" for number in range(rng.randint(1, 3) * (seed % 3 == 2))]
    clauses = [
        [
            rng.choice(["", "", "-"]) + name
            for name in rng.choices(events, k=rng.randint(2 - spare, 3))
        ]
        + rng.sample(initiators, min(1, len(initiators)))
        for _ in range(rng.randint(4, 8))
    ]
    names = sorted({name.lstrip("-") for clause in clauses for name in clause})
    return Plant(clauses, random_values(seed, events + initiators if spare else names))
