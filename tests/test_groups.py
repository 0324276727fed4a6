"""Alternatives and initiators, against a sum over the worlds of the user's own events."""

import itertools
import re
from fractions import Fraction

import numpy as np
import pytest

import dnfcount
from dnfcount.display.dimacs import dimacs_text
from dnfcount.display.report import report
from dnfcount.model.building.reweighing import event_values, reweighed, scenarios
from dnfcount.model.control import Control
from dnfcount.model.options import Method
from tests.inputs import exact_count, read, refusal
from tests.truth import close
from tests.worlds import Plant, random_plant, random_values


@pytest.mark.parametrize("seed", range(60))
def test_every_method_equals_brute_force(seed):
    plant = random_plant(seed, spare=True)
    formula, truth = plant.formula(), plant.count()
    assert exact_count(formula) == truth
    assert exact_count(read(b"".join(dimacs_text(formula)))) == truth
    for method in Method:
        if method != Method.INCLUSION_EXCLUSION or formula.clauses < 16:
            result = dnfcount.estimate(formula, method=method, eps=0.05, delta=1e-6, seed=1)
            assert close(result.count, truth, 0.05), method


def probability(formula, chances):
    worlds = np.array(list(itertools.product([0, 1], repeat=formula.variables)))
    true = np.zeros(len(worlds), bool)
    for clause in np.split(formula.literals, formula.offsets[1:-1])[: formula.clauses]:
        true |= (worlds[:, np.abs(clause) - 1] == (clause < 0)).all(axis=1)
    return chances[np.arange(formula.variables), worlds[true]].prod(axis=1).sum()


@pytest.mark.parametrize("seed", range(30))
def test_other_probabilities_equal_brute_force(seed):
    plant = random_plant(seed, spare=True)
    formula = plant.formula()
    names = formula.event_names
    plants = [plant.changed(random_values(seed + step, plant.values)) for step in (1, 2, 3)]
    plants.append(plant._replace(values=dict.fromkeys(plant.values, 0)))
    assert event_values(formula) == pytest.approx([plant.values[name] for name in names.values()])
    values = np.array([[each.values[name] for name in names.values()] for each in plants], float)
    chances, frequency = scenarios(formula, values)
    for row, changed in enumerate(plants):
        changes = {variable: changed.values[name] for variable, name in names.items()}
        assert exact_count(reweighed(formula, changes, Control())) == changed.count()
        scale = 1 if frequency is None else frequency[row]
        assert probability(formula, chances[row]) * scale == pytest.approx(changed.count())


@pytest.mark.parametrize(
    ("weights", "count"),
    [
        ("", "1/20"),
        ("w -1 0.3\nw -2 0.2\n", "2/25"),
        ("c p weight 1 2 0\nc p weight -1 3 0\n", "1/2"),
    ],
)
def test_one_changed_probability_leaves_the_other_weights(weights, count):
    formula = reweighed(read(weights + "1 2 0\n"), {1: 0.1}, Control())
    assert exact_count(formula) == Fraction(count)


@pytest.mark.parametrize(("variable", "count"), [(1, "9/2"), (2, "2/5")])
def test_a_changed_pair_of_weights_keeps_its_sum(variable, count):
    clause = "-1 2" if variable == 1 else "1 2"
    formula = read(f"c p weight 1 2 0\nc p weight -1 3 0\n{clause} 0\n")
    assert exact_count(reweighed(formula, {variable: 0.1}, Control())) == Fraction(count)


def test_a_changed_group_may_not_pass_one():
    formula = Plant([["a0"], ["a1"]], {"a0": 0.5, "a1": 0.4}).formula()
    with pytest.raises(dnfcount.InputError, match="group 'a'"):
        reweighed(formula, {1: 0.7}, Control())
    with pytest.raises(dnfcount.InputError, match="group 'a'"):
        scenarios(formula, np.array([0.7, 0.4]))


def test_an_alternative_costs_the_logarithm_of_its_group():
    values = {f"a{number}": Fraction(1, 2000) for number in range(1000)}
    formula = Plant([[name] for name in values], values).formula()
    assert np.diff(formula.offsets).max() == 10
    assert exact_count(formula) == Fraction(1, 2)


@pytest.mark.parametrize("method", ["auto", "naive"])
def test_a_threshold_is_compared_with_the_frequency(method):
    table = "name,p,frequency\nTRIP,,2.7\nLOOP,,0.3\na,0.1,\nb,0.2,\n"
    formula = read("TRIP a\nLOOP b\n", "f.sets", table)

    def verdict(above, given=()):
        return dnfcount.estimate(formula, above=above, given=given, method=method, seed=1).verdict

    assert (verdict(0.2), verdict(0.5)) == ("yes", "no")  # the frequency is 0.33, its share 0.11
    assert (verdict(0.1, "LOOP"), verdict(0.3, "LOOP")) == ("yes", "no")
    text = report(dnfcount.exact(formula, set="a=0.2"))
    assert re.search(r"set +a=0\.2\n +frequency +0\.6 ", text)


def test_unused_dimacs_variables_do_not_scale_a_frequency():
    table = "name,p,frequency\nTRIP,,27\n2,0.1,\n"
    assert exact_count(read("p dnf 9 1\nc var 1 TRIP\n1 2 0\n", table=table)) == Fraction("2.7")


@pytest.mark.parametrize(
    ("clause", "words"),
    [("x", "found 0 initiators"), ("I J x", "found 2 initiators"), ("-I x", "an initiator has")],
)
def test_each_clause_has_one_initiator(clause, words):
    table = "name,p,frequency\nI,,2\nJ,,3\nx,0.1,\n"
    assert f"f.sets:2: {words}" in refusal(f"I x\n{clause}\n", "f.sets", table)


def test_negating_many_groups_at_once_meets_a_limit():
    names = [f"{group}.{member}" for group in range(30) for member in range(4)]
    table = "n,p,group\n" + "".join(f"{name},0.1,{name[:-2]}\n" for name in names)
    text = " ".join("-" + name for name in names[::4]) + "\n" + "\n".join(names)
    assert "limit of 10,000,000 literals" in refusal(text, "f.sets", table)
