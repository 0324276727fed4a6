"""Counts a CNF file with Ganak, whose package has no command."""

import sys

import pyganak

clauses, weights = [], {}
with open(sys.argv[1]) as lines:
    for words in map(str.split, lines):
        if words[0] == "p":
            variables = int(words[2])
        elif words[:3] == ["c", "p", "weight"]:
            weights[int(words[3])] = float(words[4])
        elif words[0] != "c":
            clauses.append([int(word) for word in words[:-1]])

counter = pyganak.WeightedCounter() if weights else pyganak.Counter()
counter.new_vars(variables)
counter.add_clauses(clauses)
for literal, weight in weights.items():
    counter.set_lit_weight(literal, weight)
sys.set_int_max_str_digits(0)
print("s", counter.count())
