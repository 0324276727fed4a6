"""Prints a DNF file's probability as Ganak finds it, by counting the negation."""

import sys
from fractions import Fraction

import pyganak

clauses, weights = [], {}
with open(sys.argv[1]) as lines:
    for words in filter(None, map(str.split, lines)):
        if words[0] == "p":
            variables = int(words[2])
        elif words[0] == "w":
            weights[int(words[1])] = Fraction(words[2])
        elif words[0] != "c":
            clauses.append([-int(word) for word in words[:-1]])

counter = pyganak.WeightedCounter() if weights else pyganak.Counter()
counter.new_vars(variables)
counter.add_clauses(clauses)
for variable in range(1, variables + 1) if weights else ():
    weight = weights.get(variable, 1 - weights.get(-variable, Fraction(1, 2)))
    counter.set_lit_weight(variable, float(weight))
    counter.set_lit_weight(-variable, float(1 - weight))
print(float(1 - Fraction(counter.count()) / (1 if weights else 2**variables)))
