"""New probabilities, evidence on groups, and compiled formulas, against brute force."""

import io
import math
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import dnfcount
from dnfcount import Formula, InputError, UnfinishedError
from tests.inputs import read
from tests.shell import SAMPLES, call
from tests.truth import close, uniform_clauses
from tests.worlds import random_plant, random_values

COOLING = [SAMPLES / "cooling.csv", "-p", SAMPLES / "events.csv"]


def possible(seeds):
    """Plants with evidence under which they may fail."""
    cases = ((random_plant(seed), seed) for seed in range(seeds))
    pairs = ((plant, plant.evidence(seed)) for plant, seed in cases)
    return [(plant, given) for plant, given in pairs if plant.count(given)]


def test_set_gives_the_count_under_the_new_values():
    for seed in range(45):
        plant = random_plant(seed)
        values = random_values(seed + 1000, plant.values)
        text = ", ".join(f"{name} = {value}" for name, value in values.items())
        result = dnfcount.exact(plant.formula(), set=values if seed % 2 else text)
        assert result.fraction == plant.changed(values).count()


def test_events_that_only_the_table_has_may_be_set_and_given():
    """Evidence on one changes its rivals. Each formula here lacks some of the table's events."""
    tried = 0
    for seed in range(150):
        plant = random_plant(seed, spare=True)
        plant = plant._replace(clauses=plant.clauses[:2])
        formula, given = plant.formula(), plant.evidence(seed)
        if plant.total(given) and plant.count():
            tried += not {name.lstrip("-") for name in given} <= {*formula.event_names.values()}
            assert dnfcount.exact(formula, given=given).fraction == plant.count(given)
            values = random_values(seed + 1000, plant.values)
            truth, table = plant.changed(values).count(), pd.DataFrame([values], dtype=object)
            assert dnfcount.exact(formula, set=values).fraction == truth
            for scenarios in ({"x": values}, table, io.BytesIO(table.to_csv().encode())):
                assert close(dnfcount.sweep(formula, scenarios)[0].count, truth, 1e-11)
    assert tried > 40


@pytest.mark.parametrize(
    ("text", "name"), [("2", "f.sets"), ("2 0", "f.dnf"), ("p dnf 9 1\n2 0", "f.dnf")]
)
def test_a_rival_that_is_in_no_clause_still_counts(text, name):
    formula = read(text, name, "name,p,group,frequency\n2,0.2,sky,\n7,0.7,sky,\nI,,,5\n")
    assert dnfcount.exact(formula, given="-7").fraction == Fraction(2, 3)
    with pytest.raises(InputError, match=r"the group 'sky' to 1\.6"):
        dnfcount.exact(formula, set="2=0.9")
    assert dnfcount.exact(formula, set="I=3").fraction == Fraction(1, 5)


def test_an_event_from_the_table_does_not_answer_to_the_number_that_it_gets():
    formula = read("1 2 0", table="name,p,group\n1,0.2,g\n2,0.5,\n3,0.5,\n7,0.6,g\n")
    [found] = dnfcount.sweep(formula, {"x": "7=0.2"}, given="-3")
    assert found.count == Decimal("0.1")
    with pytest.raises(InputError, match="'3' is none of the 2 variables"):
        dnfcount.exact(formula, given=["7", 3])


def test_an_initiator_that_only_the_table_has_changes_nothing():
    formula = read("I c", "f.sets", "name,p,frequency\nI,,2\nJ,,3\nc,0.5,\n")
    [swept] = dnfcount.sweep(formula, io.BytesIO(b"case,J\nx,7\n"))
    for result in (
        swept,
        *(dnfcount.exact(formula, **how) for how in ({"set": "J=7"}, {"given": "-J"})),
    ):
        assert (result.count, result.probability) == (1, 0.5)
    assert [dnfcount.exact(formula, given=each).count for each in ("J", "-I")] == [0, 0]


def test_an_unused_dimacs_variable_takes_its_row():
    formula = read("p dnf 4 1\n1 2 0", table="name,p,group\n1,0.9,g\n2,0.5,\n3,0.1,g\n")
    assert (dnfcount.sample(formula, 50, seed=1)[:, 2] == -3).all()
    table = "name,p,frequency\n1,,2\n2,0.5,\n3,0.1,\n"
    assert dnfcount.exact(read("p dnf 4 1\n1 2 0", table=table), set="3=1").count == 1
    with pytest.raises(InputError, match="found 0 initiators"):
        read("p dnf 3 1\nc var 1 1\n2 3 0", table=table)


def test_a_sample_names_an_event_that_only_the_table_has(tmp_path):
    (tmp_path / "f.sets").write_text("power\n")
    done = call("sample", tmp_path / "f.sets", "-p", COOLING[2], "--set", "sensor=1")
    assert done.stdout == "power sensor 0\n"


def test_alternatives_that_add_up_to_1_leave_nothing_in_doubles():
    formula = read("-a -b -c", "f.sets", "name,p,group\na,0.7,g\nb,0.2,g\nc,0.1,g\n")
    assert dnfcount.compile(formula).probability() == 0


def test_one_change_serves_all_the_answers_of_a_query_on_workers_too(monkeypatch):
    query = SAMPLES / "deliveries.csv", "--by", "customer", "--columns", "stock,road"
    arguments = "exact", *query, "-p", SAMPLES / "facts.csv", "--set", "ferry=0.1", "-j", 2
    done = call(*arguments)
    assert done.returncode == 0 and done.stdout.endswith("0.4\tCorvo\n")
    monkeypatch.setattr("dnfcount.batch.tasks.SLICE_SECONDS", 0)
    assert call(*arguments).stdout == done.stdout


def test_a_name_comes_before_a_number_and_may_hold_commas_and_equals_signs():
    names = {1: "2", 2: "f(x,y)", 3: "a=1,b"}
    formula = Formula.from_clauses([[1, 2, 3, 4]], weights=[0, 0, 0, 0], names=names)
    result = dnfcount.exact(formula, set="f(x,y)=1/3,2=1/2,a=1,b=1/5,4=1/7")
    assert result.fraction == Fraction(1, 210)
    assert dnfcount.compile(formula, set={2: 0.5}).values.tolist() == [0.5, 0, 0, 0]


@pytest.mark.parametrize(
    ("value", "status", "message"),
    [
        ("pump=0.1", 1, "'pump' is none of the 7 variables"),
        ("Power=0.1", 1, "did you mean 'power'?"),
        ("pump_a=1.5", 1, "is above 1"),
        ("pump_a=nan", 1, "is not a number"),
        ("pump_a=", 1, "is not of the form"),
        ("-pump_a=0.1", 1, "is a negation"),
        ("pump_a=0.1,pump_a=0.2", 1, "has two values"),
        ("pump_a", 2, "set must be like"),
    ],
)
def test_a_bad_change_is_refused(value, status, message):
    done = call("exact", *COOLING, f"--set={value}")
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr


@pytest.mark.parametrize(
    "command", ["estimate", "exact", "info -s 1", "sample -n 9 -s 1", "importance", "convert"]
)
def test_every_command_takes_set_as_it_would_another_table(command, tmp_path):
    table = tmp_path / "events.csv"
    table.write_text((SAMPLES / "events.csv").read_text().replace("power,0.0001", "power,0.5"))
    changed = call(*command.split(), *COOLING, "--set", "power=0.5").stdout
    assert changed == call(*command.split(), COOLING[0], "-p", table).stdout
    assert changed != call(*command.split(), *COOLING).stdout


def test_a_stored_row_serves_only_the_same_changes(tmp_path):
    def skipped(value):
        done = call("exact", *COOLING, "--set", value, "-o", tmp_path / "out.csv", "--resume")
        return "skipped 1" in done.stderr

    assert [skipped(f"power={value}") for value in (0.5, 0.5, 0.25)] == [False, True, False]


def test_evidence_on_groups_is_conditional_or_refused():
    refused = 0
    for seed in range(150):
        plant = random_plant(seed)
        given = plant.evidence(seed)
        if plant.total(given):
            result = dnfcount.exact(plant.formula(), given=given)
            assert result.fraction == plant.count(given)
            assert close(result.probability, plant.count(given) / plant.total(given))
        elif plant.total([name for name in given if name[:2] != "-I"]):  # no initiator is left
            assert dnfcount.exact(plant.formula(), given=given).count == 0
        elif plant.total():
            refused += 1
            with pytest.raises(InputError, match="is impossible"):
                dnfcount.exact(plant.formula(), given=given)
    assert refused > 10


def test_samples_are_of_the_users_events():
    for plant, given in possible(24):
        formula, weights = plant.formula(), plant.solutions(given)
        rows = dnfcount.sample(formula, 2000, given=given, seed=1).tolist()
        seen = Counter(frozenset(formula.event_names[v] for v in row if v > 0) for row in rows)
        assert seen.keys() <= weights.keys()
        for world, weight in weights.items():
            expected = 2000 * weight / sum(weights.values())
            assert abs(seen[world] - expected) <= 5 * math.sqrt(expected) + 3


def birnbaum(plant, given, name):
    sides = [[*given, sign + name] for sign in ("", "-")]
    if all(map(plant.total, sides)):
        return plant.count(sides[0]) / plant.total(sides[0]) - (
            plant.count(sides[1]) / plant.total(sides[1])
        )
    return None


@pytest.mark.parametrize("method", ["auto", "karp-luby"])
def test_importance_is_of_the_users_events(method):
    for plant, given in possible(45 if method == "auto" else 15):
        ranking = dnfcount.importance(plant.formula(), given=given, method=method, seed=1, eps=0.2)
        happened = {name[0] for name in given}
        left = [name for name in plant.values if name[0] not in happened]
        assert sorted(row.name for row in ranking) == [n for n in left if f"-{n}" not in given]
        solutions = plant.solutions(given)
        for row in ranking:
            posterior = sum(solutions[world] for world in solutions if row.name in world)
            truths = posterior / plant.count(given), birnbaum(plant, given, row.name)
            for found, truth in zip((row.posterior, row.birnbaum), truths, strict=True):
                assert truth is None or found.lower - 1e-15 <= truth <= found.upper + 1e-15


def test_shapley_values_under_a_given_alternative():
    table = "name,p,group\na1,.2,a\na2,.3,a\nb,.5,\nc,.5,\nd,.5,\n"
    formula = read("a1 b c\na2 d\na1 -a2 d\n", "f.sets", table)
    ranking = dnfcount.importance(formula, given="a1", shapley=True)
    found = {row.name: float(row.shapley.value) for row in ranking}
    assert found == pytest.approx({"b": 1 / 6, "c": 1 / 6, "d": 2 / 3})


def slope(plant, name):
    """The count is linear in each value, so any step gives the derivative."""
    return plant.changed({name: plant.values[name] + 1}).count() - plant.count()


def test_a_compiled_formula_gives_the_count_and_its_derivatives_for_any_vector():
    for seed in range(36):
        plant = random_plant(seed)
        compiled = dnfcount.compile(plant.formula())
        others = [plant.changed(random_values(seed + step, plant.values)) for step in (0, 50, 99)]
        vectors = [[float(other.values[name]) for name in compiled.names] for other in others]
        assert compiled.values.tolist() == vectors[0]
        counts, gradients = compiled.probability_and_gradient(vectors)
        for other, vector, count, gradient in zip(others, vectors, counts, gradients, strict=True):
            assert compiled.probability(vector) == pytest.approx(count, abs=1e-14)
            assert compiled.gradient(vector) == pytest.approx(gradient, abs=1e-14)
            assert count == pytest.approx(other.count(), abs=1e-13)
            assert gradient == pytest.approx([slope(other, n) for n in compiled.names], abs=1e-13)


def test_a_compiled_formula_takes_names_pickles_and_serves_threads():
    compiled = dnfcount.compile(dnfcount.read(COOLING[0], probabilities=COOLING[2]))
    vectors = np.tile(compiled.values, (2, 1))
    vectors[:, compiled.names.index("power")] = 0.5, 0.25
    wanted = compiled.probability(vectors).tolist()
    assert compiled.probability(pd.DataFrame({"power": [0.5, 0.25]})).tolist() == wanted
    assert compiled.probability(pd.Series({"power": 0.5})) == wanted[0]
    assert pickle.loads(pickle.dumps(compiled)).probability({"power": 0.25}) == wanted[1]
    batches = np.random.default_rng(1).random((16, 500, 7))
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(
            [*pool.map(compiled.gradient, batches)], [*map(compiled.gradient, batches)]
        )


@pytest.mark.parametrize(
    "vector",
    [
        [0.5],
        [0.5, 1.1],
        [-0.1, 0],
        [math.nan, 0],
        [[[0, 0]]],
        "ab",
        [1j, 0],
        {3: 1},
        {1: 0, "1": 1},
    ],
    ids=str,
)
def test_a_compiled_formula_refuses_a_bad_vector(vector):
    with pytest.raises(InputError):
        dnfcount.compile(Formula.from_clauses([[1, -2]])).probability(vector)


@pytest.mark.parametrize(("clauses", "value"), [([], 0), ([[]], 1), ([[1, -1]], 0)])
def test_a_constant_compiles(clauses, value):
    found, gradient = dnfcount.compile(Formula.from_clauses(clauses, 1)).probability_and_gradient()
    assert (found, gradient.tolist()) == (value, [0])


def test_compiling_ends_at_the_timeout():
    with pytest.raises(UnfinishedError, match="not finished"):
        dnfcount.compile(Formula.from_clauses(uniform_clauses(1, 200, 900, 5)), timeout=0.05)
