"""The formats other than DIMACS, and the way back to it."""

import gzip
import io
import itertools
import json
import pickle
import random
import subprocess
import sys
from fractions import Fraction

import pytest

import dnfcount
from dnfcount.display.dimacs import dimacs_text
from dnfcount.errors import UnfinishedError
from dnfcount.model.control import Control
from dnfcount.model.read_options import Format
from dnfcount.reading import source
from dnfcount.reading.formulas import endings
from tests import fuzzing
from tests.inputs import exact_count, read, read_all, refusal, stream
from tests.shell import SAMPLES
from tests.truth import random_case

COOLING = Fraction("0.001719228051001")
NAMES = ["0", "NA", "pump-a", "Pump-A", "1.50", "größe", "a/b"]


def spellings(clauses):
    """The same clauses of (name, truth value) in each format."""

    def joined(sign, between, around="{}"):
        words = ([sign * (not true) + name for name, true in clause] for clause in clauses)
        return [around.format(between.join(clause)) for clause in words]

    def product(clause):
        forms = ['<not><basic-event name="{}"/></not>', '<basic-event name="{}"/>']
        return (
            "<product>" + "".join(forms[true].format(name) for name, true in clause) + "</product>"
        )

    used = sorted({name for clause in clauses for name, _ in clause})
    cubes = ("".join("01-"[dict(clause).get(name, 2)] for name in used) for clause in clauses)
    return {
        "f.sets": "\n".join(joined("-", " ")),
        "f.csv": "\n".join(["n,Cut Set", *joined("/", ",", "7,{}")]),
        "f.tsv": "\r\n".join(["MCS", *joined("!", "\t")]),
        "f.json": json.dumps([row.split() for row in joined("~", " ")]),
        "f.expr": " or\n".join(joined("not ", " & ", "({})")),
        "f.pla": f".i {len(used)}\n.o 1\n.ilb {' '.join(used)}\n" + " 1\n".join([*cubes, ""]),
        "f.xml": "<report><results><sum-of-products name='top'>"
        + "".join(map(product, clauses))
        + "</sum-of-products></results></report>",
    }


@pytest.mark.parametrize("seed", range(15))
def test_a_formula_has_one_answer_in_every_format(seed):
    rng = random.Random(seed)
    clauses = [
        [(name, rng.random() < 0.7) for name in rng.sample(NAMES, rng.randint(2, 4))]
        for _ in range(rng.randint(1, 6))
    ]
    used = sorted({name for clause in clauses for name, _ in clause})
    chances = {name: Fraction(rng.randint(1, 99), 100) for name in NAMES}
    table = "".join(f"{name},{float(chance)}\n" for name, chance in chances.items())
    count = probability = 0
    for values in itertools.product([False, True], repeat=len(used)):
        if any(set(clause) <= set(zip(used, values, strict=True)) for clause in clauses):
            weight = 1
            for name, true in zip(used, values, strict=True):
                weight *= chances[name] if true else 1 - chances[name]
            count, probability = count + 1, probability + weight
    for name, text in spellings(clauses).items():
        formula = read(gzip.compress(text.encode()), name.upper() + ".gz", table)
        assert (exact_count(formula), formula.key) == (probability, None), name
        assert sorted(formula.names.values()) == used
        assert name == "f.xml" or exact_count(read(text, name)) == count
        assert exact_count(read(b"".join(dimacs_text(formula)), table=table)) == probability


@pytest.mark.parametrize("ending", ["csv", "sets", "expr", "dnf"])
def test_the_cooling_samples_agree(ending):
    formula = dnfcount.read(SAMPLES / f"cooling.{ending}", probabilities=SAMPLES / "events.csv")
    factors = {formula.names[variable]: each for variable, each in formula.error_factors.items()}
    assert exact_count(formula) == COOLING
    assert (len(factors), factors["power"], factors["operator"]) == (7, 10, 2)


@pytest.mark.parametrize(
    ("file", "options", "counts"),
    [
        ("adder.pla", {}, {"sum": "4", "carry_out": "4"}),
        ("pumps.xml", {}, {None: "0.0025987501"}),
        (
            "cooling.json",
            {"probabilities": SAMPLES / "events.csv"},
            {"no cooling": COOLING, "only train B runs": "0.024277562001"},
        ),
        (
            "deliveries.csv",
            {"probabilities": SAMPLES / "facts.csv", "by": "customer", "columns": "stock,road"},
            {"Aldous": "0.75", "Brisk": "0.881", "Corvo": "0.4"},
        ),
    ],
)
def test_each_formula_of_a_sample(file, options, counts):
    found = [(each.key, exact_count(each)) for each in dnfcount.read_all(SAMPLES / file, **options)]
    assert found == [(key, Fraction(count)) for key, count in counts.items()]


def test_formulas_index_slice_and_pickle():
    rows = "k,events\nb,x,y\na,z\nb,-z\n007,y\n"
    formulas = read_all(rows, "f.csv", "x,0.1\ny,0.2\nz,0.3\n", by="k")
    assert [formula.key for formula in formulas] == ["b", "a", "007"]
    assert (len(formulas), formulas[-1].names) == (3, {1: "y"})
    for copy in map(pickle.loads, map(pickle.dumps, [formulas, formulas[:]])):
        assert list(map(exact_count, copy)) == [Fraction(n, 1000) for n in (706, 300, 200)]


def test_a_key_chooses_one_formula_whatever_the_others_lack():
    rows = "k,events\nb,x,y\na,z\n"
    formula = read(rows, "f.csv", "z,0.3\n", by="k", key="a")
    assert (formula.key, exact_count(formula)) == ("a", Fraction(3, 10))
    assert "choose from 'b', 'a'" in refusal(rows, "f.csv", by="k", key="c")
    with pytest.raises(dnfcount.InputError, match=r"holds 2 formulas, .* --key: 'b', 'a'"):
        dnfcount.read(stream(rows, "f.csv"), by="k")


def random_expression(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(["", "not "]) + rng.choice("abcd")
    parts = [random_expression(rng, depth - 1) for _ in range(2)]
    return rng.choice(["{}", "({})", "not ({})"]).format(rng.choice([" and ", " or "]).join(parts))


@pytest.mark.parametrize("seed", range(30))
def test_an_expression_means_what_it_does_in_python(seed):
    text = random_expression(random.Random(seed), 4)
    used = sorted(set(text.replace("and", "")) & set("abcd"))
    worlds = itertools.product([0, 1], repeat=len(used))
    truth = sum(bool(eval(text, dict(zip(used, world, strict=True)))) for world in worlds)
    symbols = text.replace(" and ", "&").replace(" or ", "|").replace("not ", "~")
    assert exact_count(read(text, "f.expr")) == exact_count(read(symbols, "f.expr")) == truth


def report(body):
    return f"<report><results>\n{body}</results></report>"


@pytest.mark.parametrize(
    ("name", "text", "count"),
    [
        ("f.sets", '# note\n\n"pump a", f(x) # note\n,b,\n', 5),
        ("f.json", '{"title": "t", "tags": ["a"], "x": [[0, -2], [1]]}', 5),
        ("f.json", "[]", 0),
        ("f.expr", 'A * /B + "and" # note', 5),
        ("f.expr", "android AND notes", 1),
        ("f.pla", ".i 3\n.o 1\n.type fd\n1\n1- | 1 # wrapped\n000 -\n001 0\n", 2),
        ("f.xml", report("<sum-of-products name='t' products='0'/>"), 0),
    ],
)
def test_unusual_but_clear(name, text, count):
    assert exact_count(read(text, name)) == count


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("f.txt", "PUMP-A PUMP-B\n", "--from sets"),
        ("f.txt", "a & b | c\n", "--from expression"),
        ("f.sets", "a b\nc - d\n", "f.sets:2: found '-' where a name belongs"),
        ("f.sets", "a b\n{c, d}\n", "f.sets:2: found '{c'"),
        ("f.sets", "a & b\n", "--from expression"),
        ("f.sets", "#note\na\n", "put a space after the #"),
        ("f.sets", "a b\n".encode("utf-16"), "UTF-16"),
        ("f.json", '[["a"],\n["b"', "f.json:2: bad JSON"),
        ("f.json", '{"x": [["a"],\n"b"]}', "f.json:2: found 'b' as a clause"),
        ("f.json", '{"x": ["b", ["a"]]}', "'x' mixes clauses"),
        ("f.json", '[["a"]]\n[["b"]]', "f.json:2: bad JSON (more follows"),
        ("f.json", '[["a"],]', "expecting value"),
        ("f.json", "[[1.5]]", "found [1.5] as a clause"),
        ("f.json", '{"x": [["a"]], "x": [["b"]]}', "two formulas have the key 'x'"),
        ("f.json", "[" * 100_000, "nested too deeply"),
        ("f.expr", "a &\nb\nc", "f.expr:3: found 'c' where an operator"),
        ("f.expr", "a ^ b", "found '^'"),
        ("f.expr", "a | True", "found 'True'"),
        ("f.expr", "(a | b", "found the end where an operator or a closing bracket"),
        ("f.expr", "(" * 101 + "a" + ")" * 101, "limit of 100"),
        ("f.expr", "&".join(f"(a{n}|b{n})" for n in range(99)), "limit of 10,000,000 literals"),
        ("f.pla", ".i 2\n.o 1\n1 1\n11 1\n", "f.pla:3: found the cube '11'"),
        ("f.pla", ".i 2\n.o 1\n.p 2\n11 1\n", "f.pla:3: the file has 1 cubes, not 2"),
        ("f.pla", ".i 2\n.o 1\n.type r\n", "f.pla:3: found '.type r'"),
        ("f.pla", ".i 2\n.o 1\n.ilb a a\n", "f.pla:3: .ilb must list 2 different names"),
        ("f.pla", ".i 999999999\n", "limit of 100,000"),
        ("f.xml", '<!DOCTYPE r [<!ENTITY a "b">]><report/>', "f.xml:1: found a DOCTYPE"),
        ("f.xml", "<opsa-mef/>", "where <report> belongs"),
        ("f.xml", "<report>" * 200, "limit of 100"),
        ("f.xml", report("<sum-of-products>")[:-20], "f.xml:2: is not well-formed"),
        ("f.xml", report("<sum-of-products products='3'/>"), "lists 0 products, not 3"),
        ("f.xml", report("<sum-of-products><product><gate/>"), "f.xml:2: found <gate>"),
        ("f.xml", spellings([[("a", True)]])["f.xml"], "--importance"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refused_with_the_cause(name, text, words):
    assert words in refusal(text, name)


def test_a_file_that_is_read_whole_has_a_size_limit(monkeypatch):
    monkeypatch.setattr(source, "MAX_TEXT", 5)
    assert "past the limit of 5 bytes" in refusal(gzip.compress(b'[["a"]]'), "f.json")


def test_multiplying_out_keeps_to_a_timeout():
    text = "&".join(f"(a{n}|b{n})" for n in range(19))
    with pytest.raises(UnfinishedError):
        read(text, "f.expr", control=Control(timeout=0.02))


def test_a_directory_yields_the_files_of_the_format():
    assert {".csv", ".tsv.gz"} <= set(endings(Format.TABLE))
    assert set(endings(None)) == {".dnf", ".dnf.gz", ".dnf.bz2", ".dnf.xz"}


@pytest.mark.parametrize("seed", range(40))
def test_dimacs_is_written_as_it_was_read(seed):
    case = random_case(seed)
    again = dnfcount.read(io.BytesIO(b"".join(dimacs_text(case.formula()))))
    assert exact_count(again) == case.count()


def test_the_written_weights_suit_other_counters():
    def written(*arguments):
        return b"".join(dimacs_text(read(*arguments)))

    named = written(b'"caf\xe9 #1" -b', "f.sets", b"caf\xe9 #1,0.02\nb,1e-30\n")
    assert named == b"p dnf 2 1\nc var 1 caf\xe9 #1\nc var 2 b\nw 1 1/50\nw 2 1e-30\n1 -2 0\n"
    both = b"c t wmc\np dnf 1 1\nc p weight 1 3e-1 0\nc p weight -1 0.7 0\n1 0\n"
    assert written("c p weight 1 3e-1 0\n1 0\n") == both


def test_reading_dimacs_loads_no_other_reader():
    script = "import sys, dnfcount; dnfcount.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, SAMPLES / "cooling.dnf"]
    ).split()
    assert b"dnfcount.reading.dimacs" in loaded
    assert not {b"dnfcount.model.building", b"dnfcount.reading.rows", b"xopen"} & set(loaded)


def test_mutated_samples_are_read_or_refused():
    assert 50 < sum(map(fuzzing.check_named, range(800))) < 700
