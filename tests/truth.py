"""Random small formulas, and their truth by brute force. Shares no code with the counters."""

import itertools
import math
import random
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, reduce
from operator import and_, or_

from gmpy2 import mpq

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

    def chance(self, variable):
        return self.weight(variable) / (self.weight(variable) + self.weight(-variable))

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


def tabulated(case, given=()):
    """`case.probability` from a truth table held as one integer, which reaches 20 variables."""
    counted, known = case.counted(), {abs(literal): literal > 0 for literal in given}
    order = counted + [v for v in range(1, case.variables + 1) if v not in counted]
    everything, columns = (1 << 2 ** len(order)) - 1, {}
    for place, variable in enumerate(order):
        column = ((1 << 2**place) - 1) << 2**place
        for doubled in range(place + 1, len(order)):
            column |= column << 2**doubled
        columns[variable], columns[-variable] = column, everything ^ column
    chances = {v: mpq(case.chance(v)) for v in counted if v not in known} | known

    @cache
    def chance(table, size):
        if not table or not size:
            return mpq(table)
        high, low = table >> 2 ** (size - 1), table & (1 << 2 ** (size - 1)) - 1
        if high == low or size > len(counted):
            return chance(high | low, size - 1)
        p = chances[order[size - 1]]
        return p * chance(high, size - 1) + (1 - p) * chance(low, size - 1)

    rows = (reduce(and_, map(columns.get, clause), everything) for clause in case.clauses)
    return Fraction(*map(int, chance(reduce(or_, rows, 0), len(order)).as_integer_ratio()))


EXTREMES = [Fraction(1, 10**power) for power in (3, 9, 30, 400)]


def tangled_case(seed, variables=(9, 14), clauses=(12, 50), extremes=EXTREMES):
    """Larger than `random_case`, with duplicate and subsumed clauses and weights near 0 and 1."""
    rng = random.Random(seed)
    count, signs = rng.randint(*variables), rng.choice([[1], [1], [1, -1], [1, 1, 1, -1]])
    least = rng.randint(2, 5)
    drawn = uniform_clauses(seed, count, rng.randint(*clauses), least + 2, signs)
    drawn = [clause[: rng.randint(least, least + 2)] for clause in drawn]
    drawn += [
        [*rng.choice(drawn), *rng.sample(range(1, count + 1), rng.randint(0, 1))]
        for _ in range(rng.choice([0, 2, len(drawn)]))
    ]
    common = [(count + 1 + at) * rng.choice(signs) for at in range(rng.choice([0, 0, 0, 1, 2]))]
    case = Case(count + len(common), [clause + common for clause in drawn])
    odd_share, scale = rng.choice([0, 0.15, 0.6]), rng.choice([1, 1, 10, 1000])
    for variable in range(1, case.variables + 1) if seed % 5 else ():
        whole = rng.choice([2, 7, 10, 10**17])
        weight = Fraction(rng.randint(1, whole - 1), whole * rng.choice([1, scale]))
        if rng.random() < odd_share:
            weight = rng.choice([*extremes, Fraction(0)])
            weight = rng.choice([weight, 1 - weight])
        case.weights[variable] = weight
    if rng.random() < 0.1:
        case.shown = rng.sample(range(1, case.variables + 1), case.variables - 1)
    return case


def scale(case, given=()):
    """What turns the probability of a `tangled_case` into its count."""
    return 1 if case.weights else 2 ** (len(case.counted()) - len(given))


def allowed_misses(runs, delta):
    """A counter that misses with probability delta exceeds this once in a thousand tries."""
    tail, count = 1.0, -1
    while tail >= 1e-3:
        count += 1
        tail -= math.comb(runs, count) * delta**count * (1 - delta) ** (runs - count)
    return count
