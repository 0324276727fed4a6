"""Random small formulas, and their truth by brute force. Shares no code with the counters."""

import itertools
import math
import random
from dataclasses import dataclass, field
from fractions import Fraction

from dnfcount import Formula

HALF = Fraction(1, 2)


@dataclass
class Case:
    variables: int
    clauses: list
    weights: dict = field(default_factory=dict)  # by literal
    probabilities: bool = True
    shown: list | None = None

    def formula(self):
        return Formula.from_clauses(
            self.clauses,
            self.variables,
            self.weights,
            probabilities=self.probabilities,
            shown=self.shown,
        )

    def weight(self, literal):
        if literal in self.weights:
            return self.weights[literal]
        if -literal in self.weights:
            return 1 - self.weights[-literal]
        return HALF if self.weights and self.probabilities else Fraction(1)

    def counted(self):
        return list(range(1, self.variables + 1)) if self.shown is None else sorted(self.shown)

    def assignments(self, variables):
        return itertools.product(*([-variable, variable] for variable in variables))

    def holds(self, assignment):
        """Whether some values of the other variables make a clause true."""
        true = set(assignment)
        hidden = [v for v in range(1, self.variables + 1) if v not in true and -v not in true]
        return any(
            true.union(rest).issuperset(clause)
            for rest in self.assignments(hidden)
            for clause in self.clauses
        )

    def solutions(self, given=(), complement=False):
        """The weight of each solution, without that of the given literals."""
        known = {abs(literal) for literal in given}
        free = [variable for variable in self.counted() if variable not in known]
        return {
            tuple(sorted([*rest, *given], key=abs)): math.prod(map(self.weight, rest))
            for rest in self.assignments(free)
            if self.holds([*rest, *given]) != complement
        }

    def count(self, given=(), complement=False):
        total = sum(self.solutions(given, complement).values(), Fraction(0))
        conditional = self.weights and self.probabilities
        return total if conditional else total * math.prod(map(self.weight, given))

    def probability(self, given=(), complement=False):
        wanted, others = (sum(self.solutions(given, side).values()) for side in (False, True))
        return Fraction(others if complement else wanted) / (wanted + others)

    def possible_evidence(self, seed):
        rng = random.Random(seed)
        variables = rng.sample(self.counted(), min(len(self.counted()), rng.randint(0, 2)))
        literals = [variable * rng.choice([-1, 1]) for variable in variables]
        return [literal if self.weight(literal) else -literal for literal in literals]


def random_case(seed, most_variables=8, most_clauses=9):
    """Repeated and opposed literals, weights 0 and 1, both conventions and projection all occur."""
    rng = random.Random(seed)
    count = rng.randint(4, most_variables)
    signs = rng.choice([[1], [1, -1], [1, 1, -1]])
    common = [rng.randint(1, count)] * (rng.random() < 0.2)
    clauses = [
        common
        + [
            rng.randint(1, count) * rng.choice(signs)
            for _ in range(rng.choice([1, 2, 2, 3, 3, 3, 4]))
        ]
        for _ in range(rng.randint(3, most_clauses))
    ]
    case = Case(count, clauses, probabilities=seed % 3 != 2)
    for variable in rng.sample(range(1, count + 1), count - 1) if seed % 3 else ():
        literal = variable * rng.choice([1, 1, -1])
        denominator = rng.choice([2, 3, 7, 10, 20])
        case.weights[literal] = Fraction(rng.randint(1, denominator - 1), denominator)
        if rng.random() < 0.12:
            case.weights[literal] = Fraction(rng.randint(0, 1))
        if not case.probabilities and rng.random() < 0.5:
            case.weights[-literal] = Fraction(rng.randint(1, 30), 10)
    if rng.random() < 0.15:
        case.shown = rng.sample(range(1, count + 1), count - 2)
    return case


def uniform_clauses(seed, variables, clauses, width, signs=(1, -1)):
    rng = random.Random(seed)
    return [
        [variable * rng.choice(signs) for variable in rng.sample(range(1, variables + 1), width)]
        for _ in range(clauses)
    ]


def close(found, truth, tolerance=Fraction(1, 10**18)):
    return abs(Fraction(found) - truth) <= abs(truth) * Fraction(tolerance)


def brackets(result, count):
    return Fraction(result.lower) <= count <= Fraction(result.upper)
