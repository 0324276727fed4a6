"""Rewrites mutually exclusive events as independent variables, so that no counter need know.

A group's k alternatives, and the case that none happens, are the leaves of a balanced tree. Each
fork is a coin, weighted by the chance of its left branch once the fork is reached. An alternative
is the path to its leaf: about log k literals. Its negation is the branches off that path: about
log k clauses. Two paths disagree at a fork, so a clause with two alternatives is a contradiction.

The tree has k forks, and they take over the alternatives' variable numbers. One initiator always
happens, so their tree has a fork less. The spare variable weighs the total frequency if true and
0 if false, which scales the count to a frequency.

Sampled importance needs another tree. An alternative's measure is a sum over the forks on its path,
and at a fork between rare events the terms are huge and cancel. In a *chain*, each fork parts one
leaf from the rest and the likeliest leaf comes last, so there is no such fork.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Ints, offsets_of
from dnfcount.model.building.named import Clause, Collector, Expansion
from dnfcount.model.building.probabilities import INDEPENDENT, ProbabilityTable
from dnfcount.model.control import Control
from dnfcount.model.formula import MAX_SIZE, Formula
from dnfcount.model.groups import Alternative, Group, Groups, padded
from dnfcount.model.weights import exact_value, make_weights, ratio_text, weight_lines

_LONGEST_CHAIN = 250  # alternatives
_MOST_CHAINED = 10**8  # literals that chains may add, at worst


def lower(formula: Formula, table: ProbabilityTable, rows: Ints, control: Control) -> Formula:
    """`rows` holds the table's row for each variable of `formula.weights`."""
    assert formula.weights
    variables = formula.weights.variables.tolist()
    written = dict(zip(variables, map(table.values.__getitem__, rows.tolist()), strict=True))
    members: dict[str, list[int]] = {}
    for variable, number in zip(variables, table.groups[rows].tolist(), strict=True):
        if number != INDEPENDENT:
            members.setdefault(table.group_names[number], []).append(variable)
    members = {name: events for name, events in members.items() if len(events) > 1 or not name}
    return _lowered(formula, written, members, 0, control)


def chained(formula: Formula, control: Control) -> Formula:
    """The same formula with its groups as chains, but for those that would be too long."""
    assert formula.groups
    uses = np.isin(np.abs(formula.groups.literals), list(formula.alternatives)).sum()
    longest = min(_LONGEST_CHAIN, _MOST_CHAINED // max(1, int(uses)))
    try:
        return relowered(formula, {}, formula.groups.groups, control, longest)
    except InputError:  # its negations multiply out to too much
        return formula


def relowered(
    formula: Formula,
    changes: dict[int, str],
    touched: Sequence[Group],
    control: Control,
    longest_chain: int = 0,
) -> Formula:
    """A formula that has groups, with valid `changes`. Only the `touched` groups get new coins."""
    assert formula.groups and formula.weights
    written, members = formula.weights.by_literal(), {}
    for group in touched:
        values = group.values(formula.groups.frequency)
        members[group.name] = list(values)
        for event, value in values.items():
            written[event] = ratio_text(value)
            written.pop(-event, None)
    return _lowered(formula, written | changes, members, longest_chain, control)


def _lowered(
    formula: Formula,
    written: dict[int, str],
    members: dict[str, list[int]],
    longest_chain: int,
    control: Control,
) -> Formula:
    """Lowers the groups whose events `members` lists, and keeps any others that the formula has.

    `written` has those events' values, and the weights of all the other literals.
    """
    names, source = formula.event_names, formula.groups or formula
    earlier = {group.name: group for group in formula.groups.groups} if formula.groups else {}
    groups, frequency = dict(earlier), formula.groups.frequency if formula.groups else None
    for name, events in members.items():
        masses = [exact_value(written[event]) for event in events]
        total = sum(masses, Fraction(0))
        if not name:
            frequency = total
        if not name and total:
            written[events[-1]], written[-events[-1]] = ratio_text(total), "0"
        else:
            masses.append(max(Fraction(0), 1 - total))
        paths = _paths(events, masses, written, len(events) <= longest_chain, control)
        whole = sum(masses)
        alternatives = tuple(
            Alternative(event, names.get(event, str(event)), mass / whole, path)
            for event, mass, path in zip(events, masses, paths, strict=False)
        )
        groups[name] = Group(name, alternatives, paths[-1] if len(paths) > len(events) else None)
    described = Groups(tuple(groups.values()), frequency, source.literals, source.offsets, names)
    helpers, weighed = described.alternatives, list(written)
    weights = make_weights(
        np.array(weighed, np.int32),
        weight_lines(written.values()),
        not frequency,
        lambda at: formula.about(f"the group of {helpers[abs(weighed[at])].name!r}"),
        control.check,
    )
    literals, offsets = formula.literals, formula.offsets
    try:
        if not earlier or any(groups[name].paths != earlier[name].paths for name in members):
            literals, offsets = _rewritten(described, control)
    except OverflowError as problem:
        message = f"writing out the alternatives goes {problem}, negate fewer in a clause"
        raise InputError(formula.about(message)) from None
    names = {variable: name for variable, name in names.items() if variable not in helpers}
    if frequency and len(weights.variables) < formula.variables:
        # Beside such weights, each variable that has none would double the count.
        formula = replace(formula, shown=weights.variables)
    return replace(
        formula, literals=literals, offsets=offsets, weights=weights, names=names, groups=described
    )


def _paths(
    coins: list[int], masses: list[Fraction], written: dict[int, str], chain: bool, control: Control
) -> list[Clause]:
    """The path to each leaf of a balanced tree, or of a chain. Enters the coins' weights."""
    leaves = list(range(len(masses)))
    if chain:
        leaves.append(leaves.pop(masses.index(max(masses))))
    sums = list(accumulate(map(masses.__getitem__, leaves), initial=Fraction(0)))

    def below(start: int, stop: int, path: Clause) -> Iterator[Clause]:
        if stop - start == 1:
            yield path
            return
        control.check()
        middle, mass = start + 1 if chain else (start + stop) // 2, sums[stop] - sums[start]
        coin = coins[middle - 1]  # each gap between two leaves belongs to one fork
        written[coin] = ratio_text((sums[middle] - sums[start]) / mass) if mass else "1/2"
        yield from below(start, middle, (*path, coin))
        yield from below(middle, stop, (*path, -coin))

    return [path for _, path in sorted(zip(leaves, below(0, len(leaves), ()), strict=True))]


def _none_of(paths: Sequence[Clause]) -> list[Clause]:
    """The largest branches that hold none of these leaves."""
    taken = dict.fromkeys(path[:length] for path in paths for length in range(1, len(path) + 1))
    siblings = ((*branch[:-1], -branch[-1]) for branch in taken)
    return [branch for branch in siblings if branch not in taken]


def _rewritten(groups: Groups, control: Control) -> tuple[Ints, Ints]:
    """Clauses that negate an alternative are multiplied out, and come last."""
    literals, widths, helpers = groups.literals, np.diff(groups.offsets), groups.alternatives
    negations = np.flatnonzero(np.isin(-literals, list(helpers)))
    negating = np.unique(groups.offsets.searchsorted(negations, "right") - 1)
    plain = np.ones(len(widths), bool)
    plain[negating] = False
    literals, offsets = literals[np.repeat(plain, widths)], offsets_of(widths[plain])
    literals, offsets = _substituted(literals, offsets, helpers, control)

    group_of = {each.variable: group.name for group in groups.groups for each in group.alternatives}
    expansion, collector = Expansion(control), Collector(None)
    for clause in negating:
        kept: list[int] = []
        excluded: dict[str, list[Clause]] = {}
        for literal in groups.literals[slice(*groups.offsets[clause : clause + 2])].tolist():
            if -literal in helpers:
                excluded.setdefault(group_of[-literal], []).append(helpers[-literal].path)
            else:
                kept += helpers[literal].path if literal in helpers else [literal]
        for product in expansion.multiply([[tuple(kept)], *map(_none_of, excluded.values())]):
            collector.add(product, 0)
    rest = collector.finish()
    return np.append(literals, rest.literals), np.append(offsets, rest.offsets[1:] + offsets[-1])


def _substituted(
    literals: Ints, offsets: Ints, helpers: dict[int, Alternative], control: Control
) -> tuple[Ints, Ints]:
    """With each alternative, none of them negated, replaced by its path."""
    numbers = np.array(sorted(helpers))
    table = padded([helpers[number].path for number in numbers.tolist()])
    parts, places = [literals[:0]], np.zeros(len(literals) + 1, np.int64)
    for part in control.stretches(len(literals)):
        own = literals[part]
        rows = np.minimum(numbers.searchsorted(own), len(numbers) - 1)
        cells, independent = table[rows], numbers[rows] != own
        cells[independent] = 0
        cells[independent, 0] = own[independent]
        parts.append(cells[cells != 0])
        places[1:][part] = places[part.start] + np.count_nonzero(cells, axis=1).cumsum()
        if places[part.stop] > MAX_SIZE:
            raise OverflowError(f"past the limit of {MAX_SIZE:,} literals")
    return np.concatenate(parts), places[offsets].astype(np.int32)
