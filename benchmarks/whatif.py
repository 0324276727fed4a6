"""Random draws beside SCRAM, gradients beside PySDD, and draws on lists that do not compile."""

import itertools
import operator
import shutil
import timeit
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

import dnfcount
from benchmarks.formulas import TRUNCATED, grid_paths
from benchmarks.measure import DNFCOUNT, Setup, figure, median, table, timed

DRAWS = 10_000
BATCH = 256
LIMIT = 60  # seconds
ERROR_FACTOR = 3
TRAINS, NEEDED, PARTS = 6, 4, 4


def plant(rng):
    """Gates as (inputs needed, inputs), and each event's probability.

    Enough trains must fail. Each fails through one of its parts, through both of a pair of pumps,
    or through a support that it shares with a neighbour.
    """
    gates = {"top": (NEEDED, [f"train{at}" for at in range(TRAINS)])}
    for at in range(TRAINS):
        parts = [f"part{at}x{part}" for part in range(PARTS)]
        gates[f"train{at}"] = 1, [*parts, f"pumps{at}", f"support{at}"]
        gates[f"pumps{at}"] = 2, [f"pump{at}a", f"pump{at}b"]
        gates[f"support{at}"] = 2, [f"bus{at}", f"bus{(at + 1) % TRAINS}", f"diesel{at}"]
    events = sorted({name for _, inputs in gates.values() for name in inputs} - gates.keys())
    return gates, {event: round(rng.uniform(0.001, 0.02), 4) for event in events}


def cut_sets(gates, name):
    if name not in gates:
        return [frozenset([name])]
    needed, inputs = gates[name]
    choices = itertools.combinations([cut_sets(gates, each) for each in inputs], needed)
    products = (sets for chosen in choices for sets in itertools.product(*chosen))
    return list(dict.fromkeys(frozenset().union(*sets) for sets in products))


def open_psa(gates, events) -> str:
    lines = ['<opsa-mef><define-fault-tree name="plant">']
    for name, (needed, inputs) in gates.items():
        kind = "or" if needed == 1 else "and" if needed == len(inputs) else "atleast"
        least = f' min="{needed}"' * (kind == "atleast")
        below = "".join(f'<event name="{each}"/>' for each in inputs)
        lines.append(f'<define-gate name="{name}"><{kind}{least}>{below}</{kind}></define-gate>')
    for name, mean in events.items():
        numbers = "".join(f'<float value="{value}"/>' for value in (mean, ERROR_FACTOR, 0.95))
        deviate = f"<lognormal-deviate>{numbers}</lognormal-deviate>"
        lines.append(f'<define-basic-event name="{name}">{deviate}</define-basic-event>')
    return "\n".join([*lines, "</define-fault-tree></opsa-mef>\n"])


def written_plant(setup: Setup) -> tuple[Path, Path, Path]:
    """Its cut sets, its probabilities, and the tree for SCRAM."""
    gates, events = plant(np.random.default_rng(setup.seed))
    sets, values, tree = (setup.folder / f"plant.{ending}" for ending in ("sets", "csv", "xml"))
    sets.write_text("".join(" ".join(sorted(each)) + "\n" for each in cut_sets(gates, "top")))
    rows = (f"{name},{mean},{ERROR_FACTOR}\n" for name, mean in events.items())
    values.write_text("name,probability,error factor\n" + "".join(rows))
    tree.write_text(open_psa(gates, events))
    return sets, values, tree


def against_scram(setup: Setup) -> str:
    sets, values, tree = written_plant(setup)
    report = setup.folder / "plant_report.xml"

    def runs(command):
        return [median(timed(*command, draws) for _ in range(7)) for draws in (2, DRAWS)]

    def row(name, few, many):
        return name, *(f"{s:.3f}" for s in (few.seconds, many.seconds, many.seconds - few.seconds))

    def rows():
        ours = runs([DNFCOUNT, "sweep", sets, "-p", values, "-j", 1, "--format", "json", "--draws"])
        yield row("dnfcount", *ours)
        if shutil.which("scram"):
            # With no products to list, SCRAM's time is that of its diagram and its trials.
            options = ["--uncertainty", "true", "--limit-order", 1, "-o", report, "--num-trials"]
            yield row("SCRAM", *runs(["scram", tree, *options]))
            mean = float(ElementTree.parse(report).find(".//mean").get("value"))
            if abs(mean - ours[1].row["mean"]) > 8 * ours[1].row["standard_error"]:
                raise SystemExit("dnfcount and SCRAM disagree")

    columns = ["program", "2 draws", f"{DRAWS:,} draws", "added"]
    return table("Lognormal draws on a fault tree, in seconds on one core", columns, rows())


def pysdd_gradient(variables, clauses):
    from pysdd.sdd import SddManager

    manager = SddManager(var_count=variables, auto_gc_and_minimize=True)
    terms = (reduce(operator.and_, map(manager.literal, clause)) for clause in clauses)
    root = reduce(operator.or_, terms)
    manager.auto_gc_and_minimize_off()
    counter = root.wmc(log_mode=False)

    def value_and_gradient(vector):
        counter.set_literal_weights_from_array(np.concatenate([1 - vector[::-1], vector]))
        value, slope = counter.propagate(), counter.literal_derivative
        return value, [slope(each) - slope(-each) for each in range(1, variables + 1)]

    return value_and_gradient


def microseconds(function, argument) -> float:
    return min(timeit.repeat(lambda: function(argument), number=200, repeat=7)) / 200 * 1e6


def against_pysdd(setup: Setup) -> str:
    rng = np.random.default_rng(setup.seed)
    variables, clauses, _ = grid_paths(rng, 4)
    vectors = rng.uniform(0.5, 0.99, (BATCH, variables))
    ours = dnfcount.compile(dnfcount.Formula.from_clauses(clauses)).probability_and_gradient

    def rows():
        yield "dnfcount, one vector", figure(microseconds(ours, vectors[0]))
        yield f"dnfcount, a batch of {BATCH}", figure(microseconds(ours, vectors) / BATCH)
        if find_spec("pysdd"):
            theirs = pysdd_gradient(variables, clauses)
            if not np.allclose(np.append(*ours(vectors[0])), np.append(*theirs(vectors[0]))):
                raise SystemExit("dnfcount and PySDD disagree")
            yield "PySDD", figure(microseconds(theirs, vectors[0]))

    heading = "A value and its gradient, on the paths of a 4 x 4 grid"
    return table(heading, ["program", "microseconds a vector"], rows())


def with_error_factors(path: Path, setup: Setup) -> Path:
    """A table of the file's own probabilities, with error factors from 3 to 10."""
    formula, rng = dnfcount.read(path), np.random.default_rng(setup.seed)
    lines, values = ["name,probability,error factor"], setup.folder / f"{path.stem}.csv"
    for row, variable in enumerate(formula.weights.variables.tolist()):
        name, (chance, _) = formula.names.get(variable, variable), formula.weights.exact(row)
        lines.append(f"{name},{float(chance)},{rng.integers(3, 11)}")
    values.write_text("\n".join(lines))
    return values


def on_lists(setup: Setup) -> str:
    def seconds(path, values, eps):
        words = "--draws", DRAWS, "-e", eps, "-s", 1, "--timeout", LIMIT
        run = timed(DNFCOUNT, "sweep", path, "-p", values, *words)
        return figure(run.seconds) if run.output else f">{LIMIT}"

    def rows():
        for path in setup.files(TRUNCATED) + setup.lists:
            values = with_error_factors(path, setup)
            yield path.stem, *(seconds(path, values, eps) for eps in (0.05, 0.01))

    heading = f"{DRAWS:,} draws on truncated lists, in seconds"
    return table(heading, ["list", "ε = 0.05", "ε = 0.01"], rows())


def whatif(setup: Setup) -> str:
    return against_scram(setup) + against_pysdd(setup) + on_lists(setup)
