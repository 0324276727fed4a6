"""The forms that `given` takes, and what it means."""

import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import dnfcount
from dnfcount import Formula
from tests.shell import SAMPLES, call

WEIGHTS = [Fraction(1, 10), Fraction(1, 5), Fraction(1, 4)]
CLAUSES = [[1, 2], [-1, 3]]


def test_with_probabilities_a_count_is_conditional():
    assert call("exact", SAMPLES / "cooling.dnf", "--given", "power").stdout == "1\n"
    formula = Formula.from_clauses([[1, 2], [1, 3]], weights=WEIGHTS)
    assert dnfcount.exact(formula, given=[1]).fraction == Fraction(2, 5)
    sampled = dnfcount.estimate(formula, given=[1], method="naive", seed=1)
    assert sampled.lower < Fraction(2, 5) < sampled.upper < 0.5


@pytest.mark.parametrize(
    "given", [{1: False}, {-1: True}, {"pump": False}, {1: np.False_}, pd.Series({"pump": False})]
)
def test_a_mapping_gives_each_variable_its_value(given):
    formula = Formula.from_clauses(CLAUSES, weights=WEIGHTS, names={1: "pump"})
    assert dnfcount.exact(formula, given=given).fraction == WEIGHTS[2]


@pytest.mark.parametrize(
    ("name", "given", "truth"),
    [
        ("3", "3", WEIGHTS[1]),
        ("3", "-3", WEIGHTS[2]),
        ("3", [3], 1 - WEIGHTS[0] * (1 - WEIGHTS[1])),
        ("edge(a,b)", "edge(a,b)", WEIGHTS[1]),
        ("edge(a,b)", "-edge(a,b),3", 1),
    ],
)
def test_a_name_may_be_a_number_or_hold_a_comma(name, given, truth):
    formula = Formula.from_clauses(CLAUSES, weights=WEIGHTS, names={1: name})
    assert dnfcount.exact(formula, given=given).fraction == truth


def test_the_work_grows_in_proportion_to_the_evidence(monkeypatch):
    """Work is the lines run, and the cells that NumPy is given to search."""
    steps, isin = [], np.isin

    def searching(items, among, **options):
        steps.append(np.size(items) + np.size(among))
        return isin(items, among, **options)

    def work(size):
        names = {variable: f"x{variable}" for variable in range(1, size + 2)}
        formula = Formula.from_clauses([list(names)], size + 2, names=names, shown=list(names))
        steps.clear()
        sys.settrace(lambda *_: steps.append(1) or sys.gettrace())
        try:
            result = dnfcount.exact(formula, given=",".join(list(names.values())[1:]))
        finally:
            sys.settrace(None)
        assert result.count == 1
        return sum(steps)

    monkeypatch.setattr(np, "isin", searching)
    assert work(4000) < 11 * work(400)
