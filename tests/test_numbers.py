"""The numbers in a result: arithmetic, printing, pickling and pandas."""

import math
import pickle
import random
import threading
from dataclasses import asdict
from decimal import Decimal
from fractions import Fraction

import gmpy2
import numpy as np
import pandas as pd
import pytest

import dnfcount
from dnfcount import Formula
from dnfcount.model.control import Control
from dnfcount.model.number import LongInt, Number


def chain(weights):
    """The result of one clause on all the variables."""
    formula = Formula.from_clauses([range(1, len(weights) + 1)], weights=weights)
    return dnfcount.exact(formula, fraction=True)


def many_float_weights():
    generator = random.Random(1)
    return chain([generator.random() for _ in range(300)])


def test_derived_numbers_go_on_mixing():
    p = chain([0.25]).probability
    assert (1 - p) * 0.5 == 0.375 and type((1 - p) * 0.5) is float
    for derived in (p * p, -p, abs(p), p**2, 1 / p, p.sqrt(), round(p, 1), sum([p, p]), p.ln()):
        assert derived * 2.0 == pytest.approx(2 * float(derived))
        assert derived + Fraction(1, 3) == Fraction(derived) + Fraction(1, 3)
    assert (p**0.5, 16.0**p, p * np.int64(8), np.float32(2) * p) == (0.5, 2.0, 2, 0.5)
    assert p * math.inf == math.inf and math.isnan(p + math.nan)
    with pytest.raises(TypeError):
        p + "1"


@pytest.mark.parametrize(
    ("value", "factor", "product"),
    [
        ("8.7e-603", 0.5, "4.35e-603"),
        ("1e-200", 1e-200, "1e-400"),
        ("1e-310", 0.123456789, "1.23456789e-311"),
        ("4e400", 0.5, "2e400"),
        ("1e300", 1e300, "1e600"),
        ("3e30000000", 2, "6e30000000"),
        ("3e-30000000", Decimal(2), "6e-30000000"),
    ],
)
def test_no_product_is_lost_to_the_range_of_a_float(value, factor, product):
    assert Number(value) * factor == factor * Number(value) == Decimal(product)


def test_a_result_back_in_range_is_a_float():
    assert Number("1e-400") * 1e300 == 1e-100 and Number("1e-400") + 1.0 == 1.0


def test_results_make_a_frame_with_float_columns():
    unweighted = dnfcount.exact(Formula.from_clauses([[1], [2]]))
    frame = pd.DataFrame([chain([0.25]), unweighted, many_float_weights()])
    assert all(frame[name].dtype == float for name in ("count", "probability", "lower", "upper"))
    assert frame["count"].tolist()[:2] == [0.25, 3.0] and frame.columns[-1] == "key"
    assert "1/4" in frame.to_string()


def test_a_frame_keeps_what_no_float_can_hold():
    huge = dnfcount.exact(Formula.from_clauses([[1]], 20_001))
    frame = pd.DataFrame([chain(["1e-5000"]), huge])
    assert frame["count"].tolist() == [Decimal("1e-5000"), Decimal("3.9802768403379665924e6020")]
    assert "E-5000" in frame.to_string()


def test_long_numbers_print_and_pickle():
    weighted, huge = many_float_weights(), dnfcount.exact(Formula.from_clauses([[1]], 20_001))
    assert "/" in pd.DataFrame([asdict(weighted)]).to_string()
    assert str(weighted.fraction) == str(gmpy2.mpq(*weighted.fraction.as_integer_ratio()))
    assert f"{huge.count}" == repr(huge.upper) == gmpy2.mpz(2**20_000).digits()
    for result in (weighted, huge):
        assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize(
    ("base", "power", "offset"), [(10, 2**19, 0), (10, 2**19, -1), (7, 10**6, 0)]
)
def test_a_huge_number_is_spelled_right(base, power, offset):
    value = gmpy2.mpz(base) ** power + offset
    assert str(LongInt(value)) == value.digits()


def test_spelling_a_huge_number_can_be_interrupted():
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(dnfcount.UnfinishedError, match="interrupted"):
        LongInt(1 << 10**8).spell(Control(cancel=cancel))


def test_a_result_shows_its_count():
    assert "count 3, probability 0.75" in repr(dnfcount.exact(Formula.from_clauses([[1], [2]])))
    huge = dnfcount.exact(Formula.from_clauses([[1]], 20_001))
    assert "count 3.9802768403379665924E+6020" in repr(huge)
