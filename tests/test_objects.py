"""Formulas from Python's, NumPy's and pandas' containers."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import dnfcount
from dnfcount import Formula
from tests.inputs import exact_count
from tests.shell import SAMPLES

CHANCES = {"unused": 0.9, "b": 0.2, "7": 0.3, "a": 0.1}
TRUTH = 1 - (1 - Fraction("0.1") * Fraction("0.8")) * Fraction("0.7")


@pytest.mark.parametrize(
    "clauses", [[["a", "~b"], [7]], pd.DataFrame({"x": ["a", "7"], "y": ["-b", None]})], ids=type
)
@pytest.mark.parametrize(
    "chances",
    [CHANCES, pd.Series(CHANCES), pd.DataFrame(CHANCES.items(), columns=["name", "p"])],
    ids=type,
)
def test_names_with_probabilities(clauses, chances):
    assert exact_count(Formula.from_clauses(clauses, probabilities=chances)) == TRUTH
    assert exact_count(Formula.from_clauses(clauses, weights=chances)) == TRUTH
    assert exact_count(Formula.from_clauses(clauses)) == 5


def test_a_name_without_a_probability_is_an_error():
    with pytest.raises(dnfcount.InputError, match="clause 2: 'c' has no probability"):
        Formula.from_clauses([["a"], ["c"]], probabilities=CHANCES)


@pytest.mark.parametrize(
    ("rows", "events", "options"),
    [
        ("cooling.csv", "events.csv", {}),
        ("deliveries.csv", "facts.csv", {"by": "customer", "columns": ["stock", "road"]}),
    ],
)
def test_a_data_frame_reads_as_its_file_does(rows, events, options):
    def summary(load):
        formulas = dnfcount.read_all(
            load(SAMPLES / rows), probabilities=load(SAMPLES / events), **options
        )
        return [
            (each.key, exact_count(each), sorted(each.error_factors.values())) for each in formulas
        ]

    assert summary(pd.read_csv) == summary(str)


def test_a_series_of_weights_goes_by_its_index():
    weights = pd.Series([0.1, 0.2], index=[2, 1])
    assert exact_count(Formula.from_clauses([[1, -2]], weights=weights)) == Fraction("0.18")
    with pytest.raises(dnfcount.InputError, match="the index of weights"):
        Formula.from_clauses([[1, -2]], weights=pd.Series([0.1, 0.2]))


def test_masked_literals_are_left_out_and_masked_weights_refused():
    clauses = np.ma.array([[1, 2], [3, 1]], mask=[[0, 0], [0, 1]])
    assert exact_count(Formula.from_clauses(clauses)) == 5
    with pytest.raises(dnfcount.InputError, match="masked"):
        Formula.from_clauses([[1, 2]], weights=np.ma.array([0.1, 0.2], mask=[0, 1]))


def test_the_constructor_refuses_literal_zero():
    with pytest.raises(dnfcount.InputError, match="never 0"):
        Formula(np.array([1, 0], np.int32), np.array([0, 2], np.int32), 1)


def test_pandas_is_never_imported():
    script = (
        "import sys, dnfcount; dnfcount.Formula.from_clauses([['a']], probabilities={'a': 0.5}); "
        "print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("source", [pd.Series([1, 2]), pd.DataFrame({"k": [], "events": []})])
def test_what_holds_no_formula_is_refused(source):
    with pytest.raises(dnfcount.InputError, match=r"not Series|holds no formula"):
        dnfcount.read(source, by="k")
