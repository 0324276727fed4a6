"""Gives a formula other probabilities for its events, whether or not they were lowered to coins.

An event's value is its probability or, for an initiator, its frequency. Events go by their
variable numbers: in an array, variable v has the column v - 1.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.arrays import Floats, offsets_of
from dnfcount.model.building.lowering import relowered
from dnfcount.model.building.probabilities import Events, make_table
from dnfcount.model.control import Control
from dnfcount.model.distribution import Distribution
from dnfcount.model.formula import Formula, Weight
from dnfcount.model.groups import Group, Groups
from dnfcount.model.number import nonzero_float
from dnfcount.model.weights import (
    SUM_TOLERANCE,
    exact_value,
    make_weights,
    ratio_text,
    weight_lines,
)

MOST_EVENTS = 10**7
_LARGEST_FREQUENCY = 1e200  # in a vector of doubles


class Scenarios(NamedTuple):
    """With initiators, a scenario's count is the formula's probability times `frequency`."""

    chances: Floats  # of shape (..., variables, 2): that each variable is true, and false
    frequency: Floats | None  # of shape (...)


def event_values(formula: Formula, control: Control | None = None) -> Floats:
    """The values that the formula has now, as doubles."""
    if formula.variables > MOST_EVENTS:
        raise InputError(formula.about(f"past the limit of {MOST_EVENTS:,} variables in a vector"))
    values = np.full(formula.variables, 0.5)
    if weights := formula.weights:
        odds = Distribution(formula).doubles(weights.variables, control or Control())
        values[weights.variables - 1] = odds[:, 0]
    for variable, value in formula.groups.values.items() if formula.groups else ():
        if value > _LARGEST_FREQUENCY:
            raise InputError(
                formula.about(f"a frequency is past the limit of {_LARGEST_FREQUENCY:g}")
            )
        values[variable - 1] = nonzero_float(value)
    return values


def largest_values(formula: Formula) -> Floats:
    """1 for a probability. A frequency need only leave room for sums."""
    limits = np.ones(formula.variables)
    if formula.groups:
        limits[np.array(formula.groups.initiators, int) - 1] = _LARGEST_FREQUENCY
    return limits


def scenarios(formula: Formula, values: Floats) -> Scenarios:
    """The variables' chances under `values`, of shape (..., variables). The clauses stay valid.

    Raises InputError if a group adds up to over 1. The caller checks the range of single values.
    """
    chances, frequency = np.stack([values, 1 - values], axis=-1), None
    for group in formula.groups.groups if formula.groups else ():
        columns = [each.variable - 1 for each in group.alternatives]
        total = values[..., columns].sum(axis=-1)
        if group.initiators:
            frequency, chances[..., columns[-1], :] = total, (1, 0)  # unless it is a coin
        elif (total > 1 + SUM_TOLERANCE).any():
            fault = f"the group {group.name!r} adds up to {total.max():.13g}, and may reach 1"
            raise InputError(formula.about(fault))
        # 0.7 and 0.3 leave nothing, whatever their rounding.
        leaves_some = (1 - total > len(columns) * 2.0**-53) & (not group.initiators)
        rest = np.where(leaves_some, 1 - total, 0)
        _weigh_coins(group, [*(values[..., column] for column in columns), rest], chances)
    return Scenarios(chances, frequency)


def _weigh_coins(group: Group, masses: list[Floats], chances: Floats) -> None:
    """Each branch is summed on its own, so a rare alternative keeps its digits."""
    branches: dict[int, Floats] = defaultdict(lambda: np.zeros(()))
    for path, mass in zip(group.paths, masses, strict=True):
        for literal in path:
            branches[literal] = branches[literal] + mass
    for coin in (literal for literal in branches if literal > 0):
        pair = np.stack([branches[coin], branches[-coin]], axis=-1)
        total = pair.sum(axis=-1, keepdims=True)
        chances[..., coin - 1, :] = np.divide(pair, total, np.full_like(pair, 0.5), where=total > 0)


def reweighed(formula: Formula, changes: Mapping[int, Weight], control: Control) -> Formula:
    """The formula with these exact values. A `c p weight` pair keeps its sum."""
    texts = {variable: str(value).strip() for variable, value in changes.items()}
    if not texts:
        return formula
    if formula.groups:
        return _regrouped(formula, formula.groups, texts, control)
    variables, weights = list(texts), formula.weights

    def place(at: int) -> str:
        return formula.about(repr(formula.names.get(variables[at], variables[at])))

    new = make_weights(np.array(variables, np.int32), weight_lines(texts.values()), True, place)
    if not weights:
        return replace(formula, weights=new, table=None)
    free = weights.log_sums is not None
    if free:
        for variable, row, listed in zip(
            variables, *weights.find(np.array(variables)), strict=True
        ):
            total, share = sum(weights.exact(row)) if listed else 2, exact_value(texts[variable])
            texts[variable] = ratio_text(total * share)
            texts[-variable] = ratio_text(total * (1 - share))
    replaced = set(variables)
    kept = weights.by_literal().items()
    texts |= {literal: text for literal, text in kept if abs(literal) not in replaced}
    literals, text = np.array(list(texts), np.int32), weight_lines(texts.values())
    name = formula.about("the new weights")
    merged = make_weights(literals, text, not free, lambda _: name, control.check)
    return replace(formula, weights=merged, table=None)


def ungrouped(formula: Formula) -> Formula:
    """The clauses as written, less those with two alternatives of a group, over free events."""
    groups = formula.groups
    assert groups
    chances = {number: ratio_text(each.probability) for number, each in groups.alternatives.items()}
    group_of = np.zeros(formula.variables + 1, np.int64)
    for index, group in enumerate(groups.groups, 1):
        group_of[[each.variable for each in group.alternatives]] = index
    widths, events = np.diff(groups.offsets), np.maximum(groups.literals, 0)
    rows = np.column_stack([np.arange(len(widths)).repeat(widths), group_of[events], events])
    rows = np.unique(rows[rows[:, 1] > 0], axis=0)
    kept = np.ones(len(widths), bool)
    kept[rows[1:, 0][(rows[1:, :2] == rows[:-1, :2]).all(axis=1)]] = False
    free = replace(
        formula,
        literals=groups.literals[kept.repeat(widths)],
        offsets=offsets_of(widths[kept]),
        names=groups.names,
        groups=None,
    )
    return reweighed(free, chances, Control())


def _regrouped(
    formula: Formula, groups: Groups, texts: dict[int, str], control: Control
) -> Formula:
    """The changes are checked as a table, with the rest of each group that they touch."""
    touched = [
        group
        for group in groups.groups
        if any(each.variable in texts for each in group.alternatives)
    ]
    rows = {variable: (text, "", "") for variable, text in texts.items()}
    for group in touched:
        for variable, value in group.values(groups.frequency).items():
            if not group.initiators:
                rows[variable] = texts.get(variable) or ratio_text(value), "", group.name
            elif variable in texts:
                rows[variable] = "", texts[variable], ""
    names = [groups.names.get(variable, str(variable)) for variable in rows]
    source = formula.about("the new probabilities")
    make_table(source, Events(names, *zip(*rows.values(), strict=True)), lambda _: source, control)
    return relowered(formula.without_table(), texts, touched, control)
