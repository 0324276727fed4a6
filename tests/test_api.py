import dataclasses
import decimal
import io
import math
from concurrent.futures import ThreadPoolExecutor
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction

import numpy as np
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.model.magnitudes import rounded
from tests.truth import uniform_clauses

TEXTBOOK = Formula.from_clauses([[1, -2, 3, 4], [2, 3], [1, -4]])


def test_a_result_is_frozen_and_holds_numbers(capfd):
    result = dnfcount.estimate(TEXTBOOK)
    assert (type(result.count), result.count, result.probability) == (int, 8, 0.5)
    assert result.log10 == pytest.approx(math.log10(8)) and 0 <= result.seed < 2**53
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.count = 9
    assert capfd.readouterr() == ("", "")


def test_numbers_mix_with_floats_and_fractions():
    probability = dnfcount.estimate(TEXTBOOK, method="naive", seed=1).probability
    assert probability == pytest.approx(0.5, rel=0.05)
    assert 1.0 - probability * 2.0 == 1 - 2 * float(probability)
    assert Fraction(1, 3) / probability == 1 / (3 * Fraction(probability))


def test_arrays_are_copied_and_floats_mean_their_decimals():
    clauses = np.array([[1, 2], [2, 3]], np.int32)
    formula = Formula.from_clauses(clauses, weights=np.array([0.1, 0.2, 0.3]))
    clauses[0, 0] = 10**9
    assert dnfcount.exact(formula).fraction == Fraction(74, 1000)


@pytest.mark.parametrize(
    "arguments",
    [
        {"clauses": [[1, 0]]},
        {"clauses": [[1.5]]},
        {"clauses": [["a", 1.5]]},
        {"clauses": [[True]]},
        {"clauses": [[2**31]]},
        {"clauses": [[2**70]]},
        {"clauses": [[[1], [1, 2]]]},
        {"clauses": [1, 2]},
        {"clauses": np.array([[-(2**63)]])},
        {"clauses": [[3]], "variables": 2},
        {"clauses": [[1]], "variables": 1.5},
        {"clauses": [[1]], "variables": 10**10},
        {"clauses": [[1]], "variables": 1, "weights": {2: 0.5}},
        {"clauses": [[1]], "weights": {1: 1.5}},
        {"clauses": [[1]], "weights": {1: math.nan}},
        {"clauses": [[1]], "weights": {1: "0.5\n0.5"}},
        {"clauses": [[1]], "weights": {0: 0.5}},
        {"clauses": [[1]], "weights": 0.5},
        {"clauses": [[1]], "shown": [-1]},
        {"clauses": [[1]], "names": {1: 2}},
    ],
    ids=str,
)
def test_a_bad_formula_is_refused(arguments):
    with pytest.raises(dnfcount.InputError):
        Formula.from_clauses(**arguments)


def test_hand_made_arrays_are_checked_too():
    with pytest.raises(dnfcount.InputError, match="offsets"):
        Formula(np.array([1], np.int32), np.array([0, 5, 1], np.int32), 1)


@pytest.mark.parametrize(
    "options",
    [
        *({name: bad} for name in ("eps", "delta") for bad in (0, 1, -1, math.nan, "0.1")),
        {"method": "guess"},
        {"rule": "guess"},
        {"seed": -1},
        {"seed": 2**64},
        {"jobs": 0},
        {"timeout": math.nan},
        {"given": [0]},
        {"given": 3},
        {"above": 2},
        {"above": "nan"},
        {"above": 0.5, "rule": "chernoff"},
        {"complement": True, "method": "karp-luby"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(dnfcount.OptionError):
        dnfcount.estimate(TEXTBOOK, **options)


def test_the_wrong_kind_of_thing_is_refused(tmp_path):
    with pytest.raises(dnfcount.InputError, match="expected a Formula"):
        dnfcount.estimate([[1]])
    for source in (io.StringIO("1 0"), tmp_path, tmp_path / "missing.dnf"):
        with pytest.raises(dnfcount.InputError):
            dnfcount.read(source)


def test_threads_do_not_disturb_each_other():
    formula = Formula.from_clauses(uniform_clauses(1, 500, 1000, 10), weights=[0.4] * 100)

    def answer(seed):
        return dnfcount.estimate(formula, eps=0.02, seed=seed).count

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(answer, range(16))) == list(map(answer, range(16)))


def test_the_callers_decimal_context_neither_matters_nor_changes():
    usual = dnfcount.estimate(TEXTBOOK, method="naive", seed=1).count
    with decimal.localcontext(prec=2, traps=[decimal.Inexact, decimal.FloatOperation]):
        assert dnfcount.estimate(TEXTBOOK, method="naive", seed=1).count == usual
        assert decimal.getcontext().prec == 2


@pytest.mark.parametrize("value", [Fraction(10**900), Fraction(10**900 - 1), Fraction(2, 3**999)])
def test_outward_rounding_of_long_numbers(value):
    lower, upper = (Fraction(rounded(value, 20, way)) for way in (ROUND_FLOOR, ROUND_CEILING))
    assert lower <= value <= upper <= lower * (1 + Fraction(1, 10**18))
