"""Sweeps over scenarios and draws, on a whole circuit and on a head with a tail."""

import csv
import io
import json
import random
import threading
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import dnfcount
from dnfcount import Formula, InputError
from dnfcount.model import costs
from dnfcount.model.control import Control
from tests.inputs import read
from tests.shell import SAMPLES, call
from tests.steering import set_costs
from tests.truth import (
    Case,
    allowed_misses,
    brackets,
    close,
    tabulated,
    tangled_case,
    uniform_clauses,
)
from tests.worlds import Plant, random_plant, random_values

COOLING = [SAMPLES / "cooling.csv", "-p", SAMPLES / "events.csv"]
OUTAGES = ["--scenarios", SAMPLES / "outages.csv"]


@pytest.fixture
def uncompiled(monkeypatch):
    """Only an exact sweep gets the budget to compile the whole formula."""
    set_costs(monkeypatch, SWEEP_COMPILING=0, SWEEP_COMPILING_PER_ROOT=0, EXACT_SHARE=0)


def swept_plants(seeds, **options):
    """Each scenario's result and true count, which is None if the evidence is impossible."""
    for seed in range(seeds):
        plant = random_plant(seed)
        given = plant.evidence(seed) if seed % 2 else []
        if plant.total(given) or not given:
            changes = {str(step): random_values(seed + step, plant.values) for step in range(4)}
            results = dnfcount.sweep(plant.formula(), changes, given=given, **options)
            assert [result.key for result in results] == list(changes)
            for result, other in zip(results, map(plant.changed, changes.values()), strict=True):
                if other.total():
                    yield result, other.count(given) if other.total(given) else None


def test_scenarios_of_a_compiled_formula_are_exact_to_twelve_digits():
    for result, truth in swept_plants(60):
        if truth is None:
            assert result.status == "error" and result.count is None
        else:
            assert result.exact and brackets(result, truth) and close(result.count, truth, 1e-11)


def test_scenarios_that_are_sampled_are_within_eps(uncompiled):
    pairs = [pair for pair in swept_plants(30, seed=1, delta=1e-6) if pair[1] is not None]
    assert all(brackets(found, truth) and close(found.count, truth, 0.05) for found, truth in pairs)
    assert {"bounds", "karp-luby"} <= {result.method for result, _ in pairs}


@pytest.mark.parametrize("seed", range(24))
def test_scenarios_with_repeated_clauses_and_extreme_weights(seed, uncompiled, monkeypatch):
    monkeypatch.setattr("dnfcount.engine.heads._FIRST_SIZE", 2)
    set_costs(monkeypatch, SWEEP_HEAD_SHARE=seed % 2 * 3, SCANNED_NODE=seed % 3 * 100)
    case, changes = tangled_case(seed), {"plain": {}, "moved": {1: "0", 2: "1", 3: "1/3"}}
    case.shown = None
    results = dnfcount.sweep(case.formula(), changes, eps=0.002, delta=1e-6, seed=seed)
    for found, values in zip(results, changes.values(), strict=True):
        weights = case.weights | {variable: Fraction(text) for variable, text in values.items()}
        truth = tabulated(Case(case.variables, case.clauses, weights))
        assert brackets(found, truth) and close(found.count, truth, 0.002)


def test_sampled_scenarios_miss_no_more_often_than_delta(uncompiled, monkeypatch):
    """The lone clause is seldom drawn, but holds half of the answer."""
    set_costs(monkeypatch, SWEEP_HEAD_SHARE=0)
    pile = [[1, 2, 3, 4, extra] for extra in range(9, 39)]
    formula = Formula.from_clauses([*pile, [5, 6, 7, 8]])
    truth = 1 - (1 - (1 - Fraction(1, 2**30)) / 16) * Fraction(15, 16)
    runs = (dnfcount.sweep(formula, {"x": {}}, eps=0.03, delta=0.1, seed=n) for n in range(200))
    misses = sum(not (brackets(each, truth) and close(each.count, truth, 0.03)) for [each] in runs)
    assert misses <= allowed_misses(200, 0.1)


def test_a_sampled_scenario_does_not_depend_on_its_row_or_on_the_cores(uncompiled, monkeypatch):
    set_costs(monkeypatch, SWEEP_HEAD_SHARE=0, THREAD_TASK=50_000)
    formula, changes = cut_sets(1, [1, 1, -1]), {"a": "e1=0.5", "b": "e2=0.5", "c": "e1=0.5"}
    one, two = (dnfcount.sweep(formula, changes, eps=0.003, seed=1, jobs=n) for n in (1, 2))
    assert one[0].samples > 512 and one[0].count == one[2].count != one[1].count
    assert [each.count for each in one] == [each.count for each in two]


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 60, reason="long doubles are doubles here")
def test_a_large_formula_has_twelve_digits_without_a_pass_in_decimals(monkeypatch):
    monkeypatch.delattr("dnfcount.engine.whatif.plan.Whole.precise")
    formula = Formula.from_clauses([[v] for v in range(1, 3001)], weights=["0.0001"] * 3000)
    [found] = dnfcount.sweep(formula, {"x": "1=0.3"})
    truth = 1 - Fraction(7, 10) * Fraction(9999, 10000) ** 2999
    assert found.exact and brackets(found, truth) and close(found.count, truth, 1e-12)


def test_a_heavy_tail_is_sampled_naively(uncompiled):
    formula = Formula.from_clauses(uniform_clauses(1, 14, 150, 6))
    [found] = dnfcount.sweep(formula, {"x": "1=0,2=1,3=0.9"}, seed=1)
    truth = dnfcount.exact(formula, set="1=0,2=1,3=0.9").fraction
    assert found.method == "naive" and brackets(found, truth) and close(found.count, truth, 0.05)


def test_a_scenario_may_make_the_evidence_possible():
    formula = Formula.from_clauses([[1, 2], [3]], weights=[0, "1/4", 0])
    found = dnfcount.sweep(formula, {"no": {}, "all": "1=0.5,3=1", "some": "1=0.5"}, given=[1])
    assert [result.count for result in found] == [None, 1, Decimal("0.25")]


def test_a_scenario_too_small_for_doubles_keeps_its_digits():
    formula = Formula.from_clauses([[1, 2], [-3, 4]], weights=[0, "1e-400", 1, "1e-400"])
    changes = {"tiny": {1: "3e-100"}, "near one": {3: "0." + "9" * 30}, "none": {}}
    counts = [result.count for result in dnfcount.sweep(formula, changes)]
    assert counts == [Decimal("3e-500"), Decimal("1e-430"), 0]


def cut_sets(seed, signs):
    """More clauses than a first head holds, with very uneven weights."""
    rng = random.Random(seed)
    clauses = [
        [f"{'-' * (v < 0)}e{abs(v)}" for v in row]
        for row in uniform_clauses(seed, 18, 200, 5, signs)
    ]
    rows = [f"e{v},{10 ** rng.uniform(-3, -0.3):.4f},5\n" for v in range(1, 19)]
    text = "".join(f"top {' '.join(clause)}\n" for clause in clauses)
    return read(text, "f.sets", "name,p,error factor\ntop,0.1,3\n" + "".join(rows))


@pytest.mark.parametrize("signs", [[1], [1, 1, 1, 1, -1]], ids=["unate", "negations"])
def test_a_head_and_a_tail_agree_with_the_whole_circuit(signs, uncompiled, monkeypatch):
    set_costs(monkeypatch, SWEEP_HEAD_SHARE=3, SWEEP_BATCH=1e5)
    formula, options = cut_sets(1, signs), {"draws": 150, "seed": 1, "eps": 0.003}
    whole = dnfcount.sweep(formula, exact=True, **options)
    split, again = (dnfcount.sweep(formula, jobs=jobs, **options) for jobs in (1, 2))
    assert whole.compiled and not split.compiled and 0 < split.sampled_draws < 150
    assert np.array_equal(split.counts, again.counts)
    assert split.counts == pytest.approx(whole.counts, rel=0.003, abs=0)
    for name in ("mean", "p5", "p50", "p95"):
        assert split[f"{name}_lower"] <= whole[name] <= split[f"{name}_upper"]


def test_a_draw_is_lognormal_with_the_tables_mean_and_capped():
    found = dnfcount.sweep(read("a", "f.sets", "name,p,ef\na,1e-4,3\n"), draws=100_000, seed=1)
    assert found.mean == pytest.approx(1e-4, rel=0.01)
    assert [found.p95 / found.p50, found.p50 / found.p5] == pytest.approx([3, 3], rel=0.02)
    assert [found.p5, found.p95] == pytest.approx(np.quantile(found.counts, [0.05, 0.95]))
    assert dnfcount.sweep(read("a", "f.sets", "name,p,ef\na,0.9,5\n"), draws=99, seed=1).p95 == 1


def test_an_event_that_is_set_to_1_is_certain_in_every_draw():
    formula = read("a b", "f.sets", "name,p,ef\na,0.01,10\nb,0.001,3\n")
    out, given = (
        dnfcount.sweep(formula, draws=99, seed=1, **how) for how in ({"set": "a=1"}, {"given": "a"})
    )
    assert out.counts == pytest.approx(given.counts, rel=1e-12)


def test_draws_with_no_spread_give_the_count_under_groups_and_evidence():
    for plant, seed in ((random_plant(seed), seed) for seed in range(45)):
        if plant.total(given := plant.evidence(seed)):
            found = dnfcount.sweep(plant.formula(1), draws=2, given=given)
            assert found.mean == pytest.approx(plant.count(given), rel=1e-9, abs=1e-14)


def test_drawn_alternatives_share_at_most_1_and_frequencies_have_no_cap():
    values = {"I0": Fraction(50), "a0": Fraction(1, 2), "a1": Fraction(1, 2)}
    formula = Plant([["I0", "a0"], ["I0", "a1"]], values).formula(5)
    assert dnfcount.sweep(formula, draws=999, seed=1).p50 > 10
    assert dnfcount.sweep(formula, draws=999, seed=1, given="I0").p95 == 1


@pytest.mark.parametrize(
    "rows", ["a,1e-200,,3\nb,1e-200", "a,1e-400,,3\nb,1", "a,1,,3\nb,1e-400", "a,1,,3\nb,,1e-400"]
)
def test_draws_too_small_for_doubles_give_no_number(rows):
    found = dnfcount.sweep(read("a b", "f.sets", f"name,p,frequency,ef\n{rows}\n"), draws=9)
    assert (found.status, found.mean) == ("partial", None)


def test_a_stopped_sweep_keeps_the_draws_so_far():
    formula, cancel = cut_sets(1, [1]), threading.Event()
    control = Control(cancel=cancel, watch=lambda now: now.phase == "sweeping" and cancel.set())
    stopped = dnfcount.sweep(formula, draws=10**6, seed=1, control=control)
    assert stopped.status == "partial" and 0 < stopped.draws < 10**6
    assert stopped.mean == dnfcount.sweep(formula, draws=stopped.draws, seed=1).mean


def test_a_stopped_scenario_keeps_its_bounds(uncompiled, monkeypatch):
    monkeypatch.setattr(costs, "SWEEP_HEAD_SHARE", 0)
    formula = cut_sets(1, [1])
    first, _ = dnfcount.sweep(formula, {"a": {}, "b": {}}, eps=1e-5, timeout=0.3)
    assert first.status == "partial" and brackets(first, dnfcount.exact(formula).fraction)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffOutages; 2027\n\ncase;power;pump_a;notes\n x ;0,5;;big\n;;;\ny;;25%;\n",
        ",power,pump_a,\r\nx,0.5\r\ny,NA,1/4,\r\n",
        ",case,power,pump_a\n,x,0.5,\n,y,,0.25\n",
        "name\tpower\tpump_a\nx\t5e-1\t\ny\t\t.25\n",
    ],
)
def test_scenarios_are_read_as_spreadsheets_and_pandas_hold_them(text):
    formula = dnfcount.read(COOLING[0], probabilities=COOLING[2])
    frame = pd.DataFrame({"power": [0.5, None], "pump_a": [None, 0.25]}, index=["x", "y"])
    sources = io.BytesIO(text.encode()), frame, frame.reset_index()
    wanted = {"x": "power=0.5", "y": "pump_a=0.25"}
    wanted = {name: dnfcount.exact(formula, set=text).fraction for name, text in wanted.items()}
    for results in (dnfcount.sweep(formula, source) for source in sources):
        assert [result.key for result in results] == list(wanted)
        assert all(close(result.count, wanted[result.key], 1e-11) for result in results)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("case,pmup\nx,1\ny,1\n", ":1: the column 'pmup' is none of"),
        ("case,1,1\nx,1,1\n", ":1: '1' has two columns"),
        ("case,1\nx,1\ny,1.5\n", ":3: '1': weight '1.5' is above 1"),
        ("case,1\nx,1\nx,0\n", ":3: the scenario 'x' is listed twice"),
        ("1,2\n0.5,0.1\n", ":1: the first column is for the scenarios' names"),
        ("case,1\nx,#N/A\n", ":2: '1': weight '#N/A' is not a number"),
        ("case,1\n,1\n", ":2: the scenario has no name"),
        ("case,1\nx,0,5\n", ":2: the row has more cells"),
        ("case,1\n", "there is no scenario"),
        ("", "expected a header"),
    ],
)
def test_a_bad_table_of_scenarios_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        dnfcount.sweep(Formula.from_clauses([[1, 2]]), io.BytesIO(text.encode()))


def test_the_command_writes_files_and_pictures(tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "s.csv").write_text("case,power\n=$a_$,0.5\n")
    call("sweep", *COOLING, "--scenarios", "s.csv", "-o", "o.csv", "--plot", "s.svg", cwd=tmp_path)
    [row] = csv.DictReader(io.StringIO((tmp_path / "o.csv").read_text()))
    assert row["key"] == "'=$a_$" and "=$a_$" in (tmp_path / "s.svg").read_text()
    call("sweep", *COOLING, "--draws", 50, "-s", 7, "-o", "o.json", "--plot", "d.svg", cwd=tmp_path)
    row = json.loads((tmp_path / "o.json").read_text())
    assert (row["draws"], row["seed"]) == (50, 7) and row["p5"] < row["p50"] < row["p95"]
    assert "95th percentile" in (tmp_path / "d.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (COOLING, 2, "either --scenarios FILE or --draws N"),
        ([*COOLING, *OUTAGES, "-o", OUTAGES[1]], 2, "is also an input"),
        ([*COOLING, "--draws", 5, "--format", "competition"], 2, "no place for percentiles"),
        ([COOLING[0], "--draws", 5], 1, "no event has an error factor"),
    ],
)
def test_the_command_refuses(arguments, status, message):
    done = call("sweep", *arguments)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr
