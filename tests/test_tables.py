"""Tables of clauses and of probabilities, as spreadsheets and databases save them."""

import csv
import io
import random
from fractions import Fraction

import pytest

from dnfcount.reading import rows
from tests.inputs import exact_count, read, read_all, refusal

CUTS = "ID,Probability,Cut Set\n1,1e-4,BUS\n2,6e-4,PUMP A,/p\n"
EVENTS = "event,probability\nBUS,0.1\nPUMP A,0.02\np,0.25\n"
TRUTH = 1 - Fraction("0.9") * (1 - Fraction("0.02") * Fraction("0.75"))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffÜbung;;\r\n;;;\r\nID;P;CUT SETS;\r\n1;1,0E-04;BUS;\r\n;;;\r\n2;0,1;PUMP A;/p\r\n",
        "Minimal cut sets\n\nNo.\tMCS\n1\tBUS\n2\tPUMP A\t\t/p",
        "Cut sets,of plant A\nn,events\n1,BUS\n2,PUMP A,/p",
        "cut_set\rBUS\r  PUMP A , - p \r",
        '"","Cut Set","Event 2"\n"1","BUS",""\n"2"," PUMP A ","/p"\n',
        "sep=;\n;clause\n;BUS\n;PUMP A;/p\n",
        ", CS#, Prob., Total %, Cut Sets\nT, 0.1, 100%, Displaying 2 of 2 cut sets\n"
        "1, 0.1, 87%, BUS\n2, 0.01, 13%, PUMP A,  /p\n, , , ,\n",
        ", CS#, Prob., Total %, Cut Sets\n1, 0.1, 87%, BUS\n2, 0.01, 13%, PUMP A,  /p\n",
        "#,Prob,Total %,Cut Set\nTotal,0.1,100,Displaying 2 Cut Sets.\n1,,,BUS\n2,,,PUMP A,/p\n",
    ],
)
def test_cut_sets_as_they_are_saved(text):
    assert exact_count(read(text, "f.csv", EVENTS)) == TRUTH


@pytest.mark.parametrize(
    "table",
    [
        "\ufeffData;\r\n;\r\nevent;Calc. Prob.\r\nBUS;0,1\r\n;\r\nPUMP A;2,0E-02\r\np;0,25\r\n",
        "p,0.25\nBUS,0.1\nPUMP A,1/50",
        "Failure data\nBUS;0,1\nPUMP A;0,02\np;0,25\n",
        'name,P\n BUS , 10% \n"PUMP A","0,02"\np,25 %\nunused,\n',
        ",event,prob\n0,BUS,.1\n1,PUMP A,.02\n2,p,.25\n",
        "description\tp\tname\tfrequency\nx\t0.1\tBUS\tNA\ny\t0.02\tPUMP A\nz\t0.25\tp\t\t\n",
        'BUS 0.1\n"PUMP A"   0.02\np 0.25\n',
    ],
)
def test_probabilities_as_they_are_saved(table):
    assert exact_count(read(CUTS, "f.csv", table)) == TRUTH


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (CUTS + "3,1e-9,\n", {}, "f.csv:4: the row has no event"),
        (CUTS + CUTS, {}, "f.csv:4: found the header again"),
        (CUTS + '3,0,"a\n4,0,b\n', {}, "f.csv:4: found a quote that does not close"),
        ("a,b\nx,y\n", {}, "--columns"),
        ("MCS,Probability\nx,0.1\n", {}, "f.csv:1: the events run to the row's end"),
        ('n,MCS\n1,a\n2,"b, c"\n', {}, "f.csv:3: 'b, c' looks like several events"),
        ("a,b\nx,y\n", {"columns": "a,c"}, "all of --columns a,c"),
        ("a,b\nx,y,z\n", {"columns": "a,b"}, "f.csv:2: the row has more cells than the header"),
        ("a,b\nx,y\n", {"columns": "a", "by": "k"}, "f.csv:1: no column is headed 'k'"),
        ("a,b\nx,\n", {"columns": "a", "by": "b"}, "f.csv:2: the row is blank in the --by"),
        ("MCS\n", {}, "empty"),
        ("1 0\n", {"format": "dnf", "by": "k"}, "need a table"),
    ],
)
def test_a_table_is_refused_with_the_cause(text, options, words):
    assert words in refusal(text, "f.csv", **options)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (EVENTS.replace("BUS", "Bus"), "f.csv:2: 'BUS' has no probability in p.csv"),
        (EVENTS.replace("PUMP A", "PUMP_A"), "did you mean 'PUMP_A'?"),
        (EVENTS + "\nBUS,0.1\n", "p.csv:6: 'BUS' is listed twice"),
        (EVENTS + "/BUS,0.9\n", "is the negation of 'BUS'"),
        (EVENTS + "x,1.5\n", "p.csv:5: 'x': weight '1.5' is above 1"),
        (EVENTS + "x,0,5\n", "p.csv:5: the row has more cells than the header"),
        ("event,rate\nBUS,0.1\n", "add or correct the header"),
        ("n,p,prob\nBUS,0.1,0.2\n", "compete"),
        ('n,frequency\nBUS,"1,200"\n', "decimals or thousands"),
        ("n,p,frequency\nBUS,0.1,3\n", "has a probability and a frequency"),
        ("n,p,group\nBUS,0.1,NA\n", "may mean no group"),
        ("n,p,group\na,0.1,sky\nb,0.1,Sky\n", "p.csv:3: 'b' is in the group 'Sky', which looks"),
        ("n,p,group\na,0.2,sky\nb,0.9,sky\n", "the group 'sky' to 1.1"),
        *(
            (f"n,p,EF\nBUS,0.1,{factor}\n", "p.csv:2: 'BUS' has the error factor")
            for factor in ("0.9", "nan", "1e999", "high")
        ),
    ],
)
def test_probabilities_are_refused_with_the_cause(table, words):
    assert words in refusal(CUTS, "f.csv", table)


def test_error_factors_go_by_variable_and_may_be_blank():
    table = "n;p;Error Factor\nx;0,1;\ny;0,2;2,5\nz;0,3;1\n"
    formulas = read_all("k,events\na,x,y\nb,z,y\n", "f.csv", table, by="k")
    assert [formula.error_factors for formula in formulas] == [{2: 2.5}, {1: 1, 2: 2.5}]
    assert read(CUTS, "f.csv", EVENTS).error_factors == {}


@pytest.mark.parametrize("seed", range(30))
def test_cells_are_those_of_the_csv_module_wherever_reading_pauses(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(rows, "PIECE_BYTES", rng.choice([1, 2, 7, 1000]))
    symbols = 'ab\xe9 ,;"\n\t#'
    words = ["x" + "".join(rng.choices(symbols, k=rng.randrange(20))) + "y" for _ in range(90)]
    table = [[rng.choice(words[:4]), *rng.choices(words, k=rng.randint(2, 5))] for _ in range(60)]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([["k", "events"], *table])
    formulas = read_all(text.getvalue(), "f.csv", by="k")
    for formula, key in zip(formulas, dict.fromkeys(row[0] for row in table), strict=True):
        own = [row[1:] for row in table if row[0] == key]
        assert [formula.names[literal] for literal in formula.literals] == sum(own, [])  # noqa: RUF017
        assert (formula.key, formula.clauses) == (key, len(own))
    last = text.getvalue().count("\n") + 1
    assert f"f.csv:{last}: the row has no event" in refusal(text.getvalue() + "k", "f.csv", by="k")
