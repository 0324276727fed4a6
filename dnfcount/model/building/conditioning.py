"""Evidence on mutually exclusive events, which amounts to giving their group other values.

An alternative that is given has probability 1, and its rivals 0. One that is ruled out has 0, and
its rivals are scaled up. Initiators are not scaled, so the others' frequency is what is left.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import TypeVar

from dnfcount.errors import InputError
from dnfcount.model.arrays import Floats
from dnfcount.model.building.reweighing import reweighed
from dnfcount.model.control import Control
from dnfcount.model.formula import Formula
from dnfcount.model.groups import Group
from dnfcount.model.weights import ratio_text

Value = TypeVar("Value", Fraction, Floats)


def conditioned(
    formula: Formula, evidence: Mapping[int, bool], control: Control
) -> tuple[Formula, dict[int, bool]]:
    """The formula under the evidence on its alternatives, and all the alternatives that decides."""
    assert formula.groups
    values, texts = formula.groups.values, {}
    decided: dict[int, bool] = {}
    for group in formula.groups.groups:
        if known := _decided(group, evidence, formula):
            decided |= known
            for variable, value in values_given(group, values, known).items():
                texts[variable] = ratio_text(value)
    return reweighed(formula, texts, control), decided


def values_given(
    group: Group, values: Mapping[int, Value], decided: Mapping[int, bool]
) -> dict[int, Value]:
    """The group's new values: exact ones, or an array of them for each alternative."""
    own = {each.variable: values[each.variable] for each in group.alternatives}
    new = {variable: own[variable] * 0 + decided[variable] for variable in own.keys() & decided}
    if group.initiators:
        return own | new
    left = 1 - sum(own[variable] for variable in new)
    return {
        variable: new[variable] if variable in new else value / left
        for variable, value in own.items()
    }


def _decided(group: Group, evidence: Mapping[int, bool], formula: Formula) -> dict[int, bool]:
    known = [each for each in group.alternatives if each.variable in evidence]
    given = [each for each in known if evidence[each.variable]]
    if len(given) > 1:
        fault = f"{given[1].name!r} is impossible: it excludes {given[0].name!r}"
    elif given and not given[0].probability:
        fault = f"{given[0].name!r} is impossible: its weight is 0"
    elif not (given or group.initiators) and sum(each.probability for each in known) == 1:
        fault = f"{'-' + known[-1].name!r} is impossible: it leaves its group no other outcome"
    else:
        return {each.variable: each in given for each in (group.alternatives if given else known)}
    raise InputError(formula.about(f"given {fault}"))
