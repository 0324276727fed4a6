import bz2
import gzip
import io
import json
import lzma
import random
import re
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

import dnfcount
from dnfcount.model.control import Control
from dnfcount.model.read_options import ReadOptions
from dnfcount.reading import dimacs
from tests import fuzzing
from tests.inputs import exact_count, read, refusal
from tests.shell import SAMPLES
from tests.truth import close, random_case, uniform_clauses

CASES = json.loads((Path(__file__).parent / "cases.json").read_text())
TEXTBOOK = b"p dnf 4 3\n1 -2 3 4 0\n2 3 0\n1 -4 0\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_format_case(case):
    if "message" in case:
        assert refusal(case["text"], case.get("file", "FILE")) == case["message"]
        return
    formula, truth = read(case["text"]), Fraction(case["count"])
    assert exact_count(formula) == truth
    assert dnfcount.estimate(formula).exact
    assert close(dnfcount.estimate(formula, method="karp-luby", seed=1).count, truth, 0.05)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.dnf")), ids=lambda path: path.name)
def test_sample_has_the_count_that_it_states(path):
    truth = Fraction(re.search(r"True count: (\S+)", path.read_text())[1])
    result = dnfcount.estimate(dnfcount.read(path), eps=1e-3, seed=1)
    assert close(result.count, truth, 1e-18 if result.exact else 1e-3)


def layout(case, rng):
    """The case as some program or person might have written it."""

    def blank():
        return rng.choice([" ", " ", " ", "\t", "  ", " \t "])

    def line(*words):
        words = [rng.choice([str.lower, str.upper])(str(word)) for word in words]
        return rng.choice(["", "", blank()]) + "".join(word + blank() for word in words)

    directives = [line("c", "\xe9t\xe9 0 1"), line("#", 5, 0), line("comment"), ""]
    for literal, weight in case.weights.items():
        forms = [weight, f"{3 * weight.numerator}/{3 * weight.denominator}"]
        if 100 % weight.denominator == 0:
            forms += [float(weight), f"{float(weight):.2e}", f"{float(weight):.2f}" + "0" * 30]
        start = ["w"] if case.probabilities else ["c", "p", "weight"]
        directives.append(line(*start, literal, rng.choice(forms), *rng.choice([[], [0]])))
    for variable in case.shown or ():
        directives.append(line(*rng.choice([["c", "ind"], ["c", "p", "show"]]), variable, 0))
    lines = [line("p", "dnf", case.variables, len(case.clauses)), ""]
    for literal in (literal for clause in case.clauses for literal in [*clause, 0]):
        lines[-1] += format(literal, rng.choice(["d", "d", "d", "+d"])) + blank()
        if rng.random() < 0.3:
            lines[-1] = lines[-1].rstrip() + rng.choice(["", "", " c note 3 0", "# note"])
            lines.append("")
    for directive in directives:
        lines.insert(rng.randint(0, len(lines)), directive)
    text = rng.choice(["\n", "\r\n", "\r"]).join(lines + rng.choice([[], [""], ["%", "0"]]))
    return rng.choice([b"", b"\xef\xbb\xbf"]) + text.encode("latin-1")


def in_pieces(text, size):
    return dimacs.parse(
        "FILE", dimacs.pieces(io.BytesIO(text), size), len(text), ReadOptions(), Control()
    )


@pytest.mark.parametrize("seed", range(40))
def test_any_layout_cut_anywhere_reads_the_same(seed):
    case = random_case(seed)
    text = layout(case, random.Random(seed))
    flat = [literal for clause in case.clauses for literal in clause]
    whole = read(text)
    assert exact_count(whole) == case.count()
    for size in range(1, len(text) + 1, 1 if seed < 5 else 23):
        formula = in_pieces(text, size)
        assert formula.literals.tolist() == flat
        assert formula.offsets.tolist() == whole.offsets.tolist()
        assert not case.weights or formula.weights.text == whole.weights.text


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_an_error_names_its_line_wherever_the_text_is_cut(ending):
    text = ending.join([b"p dnf 9 4", b"", b"1 2 0", b"c note", b"3 0 4 0", b"5 10 0"])
    for size in range(1, len(text)):
        with pytest.raises(dnfcount.InputError, match="FILE:6: variable 10 is past the 9"):
            in_pieces(text, size)


def test_literals_of_every_length():
    literals = [sign * int("987654321"[:length]) for length in range(1, 10) for sign in (1, -1)]
    assert read(" ".join(map(str, literals)) + " 0").literals.tolist() == literals


def test_one_long_line_is_read_in_bounded_pieces_on_threads(monkeypatch):
    clauses = uniform_clauses(1, 5000, 20_000, 5)
    text = " ".join(str(literal) for clause in clauses for literal in [*clause, 0]).encode()
    parts = list(dimacs.pieces(io.BytesIO(text), 4096))
    assert max(map(len, parts)) < 4200
    monkeypatch.setattr(dimacs, "THREADS_FROM_BYTES", 0)
    formula = dimacs.parse("FILE", parts, 0, ReadOptions(), Control(jobs=2))
    assert formula.literals.reshape(-1, 5).tolist() == clauses


@pytest.mark.parametrize(
    "weight",
    [
        "0.99999999999999999999",
        "0.999999999999999999",
        "9.99999999999999999999999999e-1",
        "1e-5000",
        "1.2345678901234567e-05",
        "0." + "9" * 400,
        "123456789012345678901234567890/123456789012345678901234567891",
        "+.5",
        "5E-1",
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_weight_and_its_complement_keep_their_digits(weight, sign):
    value = Fraction(weight)
    value = value if sign > 0 else 1 - value
    formula = read(f"w 1 {weight}\nw 2 {weight}\n{sign} 3 0\n{2 * sign} 4 0\n")
    truth = value - value**2 / 4
    assert dnfcount.exact(formula, fraction=True).fraction == truth
    sampled = dnfcount.estimate(formula, method="karp-luby", eps=0.01, seed=1)
    assert close(sampled.count, truth, 0.01)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("w 1 0.5\nw 1 1/2\n1 0\n", "1/2"),
        ("w 1 0.3\nw -1 0.7 # both\n1 0\n", "3/10"),
        ("p dnf 2 1\nc p show 0\n1 0\n", 1),
        ("p dnf 2 1\nc ind is short for independent\nc var 500 clauses 3\n1 0\n", 2),
        ("p dnf 2 1\n1 0\n%\n2 0\n", 2),
        ("p dnf 2 1\nc p show 1 0\nc p weight 2 7 0\nc p weight -2 7 0\n1 2 0\n", 1),
        ("c \0\xff binary remark\n1 0\n", 1),
    ],
)
def test_unusual_but_clear(text, count):
    assert exact_count(read(text)) == Fraction(count)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *(
            (TEXTBOOK.decode().encode(code), "UTF-16")
            for code in ("utf-16", "utf-16-le", "utf-16-be")
        ),
        (("c note\n" + TEXTBOOK.decode()).encode("utf-16-le"), "UTF-16"),
        (b"\x1b[32m1 0\n", "colour code"),
        (b"PK\x03\x04rest", "zip"),
        (b"\x7fELF\x02\x01", "binary"),
        ("1 \N{MINUS SIGN}2 0\n", r"FILE:1: found '\u22122'"),
        ("1 0\n% a remark\n2 0\n", "FILE:2: found `%`"),
        ("p dnf 1 1\n1 0\n%\nw 1 0.1\n", "FILE:3: found `%`"),
        ("1 0\np dnf 1 1\n", "FILE:2: found a header after the start"),
        ("1 -0 2 0\n", "'-0'"),
        ("w 1 0.3\nw -1 0.3\n1 0\n", "FILE:2: weight '0.3' and the opposite"),
        ("w 1 0,3\n1 0\n", "FILE:1: weight '0,3' is not a number"),
        ("w 1 0.3 2 0.4\n1 0\n", "FILE:1: found the weight"),
        ("w 1 1.00000000000000000001\n1 0\n", "above 1"),
        ("w 1 0." + "1" * 5000 + "\n1 0\n", "limit of 4000 characters"),
        ("c p weight 1 2 0\n1 0\n", "list the opposite literal's"),
        ("c p weight 1 0 0\nc p weight -1 0 0\n1 0\n", "FILE:2: weight '0' leaves both"),
        ("p dnf 1 1\nw 2 0.5\n1 0\n", "FILE:2: variable 2 is past the 1"),
        ("p dnf 1 1\nc p show 2 0\n1 0\n", "FILE:2: variable 2 is past the 1"),
        ("c p show 1 x 0\n1 0\n", "FILE:1: found 'x' in a projection"),
        ("1000000001 0\n", "past the limit of 1,000,000,000"),
        ("c only a remark\n", "empty"),
    ],
)
def test_refused_with_the_cause(text, words):
    assert words in refusal(text)


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(dimacs, "MAX_LINE", 1000)
    with pytest.raises(dnfcount.InputError, match="FILE:2: a line is past 1,000 bytes"):
        in_pieces(b"1 0\nc " + b"x" * 9000 + b"\n2 0\n", 100)


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_a_damaged_archive_is_never_a_smaller_formula(library):
    first, second = library.compress(b"1 2 0\n"), library.compress(b"3 0\n")
    archive = first + second
    assert exact_count(read(archive)) == 5
    damaged = [archive[:end] for end in range(1, len(archive)) if end != len(first)]
    damaged += [
        archive[:at] + bytes([archive[at] ^ 0x55]) + archive[at + 1 :] for at in range(len(archive))
    ]
    for text in damaged:
        try:
            formula = read(text)
        except dnfcount.InputError:
            continue
        assert exact_count(formula) == 5  # the damage hit a time stamp, or padding


@pytest.mark.parametrize("name", ["f.dnf.xz", "f.dnf.gz", "f.dnf.bz2", "f.dnf"])
@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_an_archive_is_known_by_its_content(library, name, tmp_path):
    (tmp_path / name).write_bytes(library.compress(TEXTBOOK))
    assert exact_count(dnfcount.read(tmp_path / name)) == 8


def test_xz_streams_may_be_padded():
    assert exact_count(read(bytes(4).join([*map(lzma.compress, [b"1 2 0\n", b"3 0\n"]), b""]))) == 5


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
@pytest.mark.parametrize("step", [1, 3])
def test_an_archive_may_trickle_through_a_pipe(library, step):
    content = io.BytesIO(library.compress(TEXTBOOK))

    class Pipe(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            return content.readinto(memoryview(buffer)[:step])

    assert exact_count(dnfcount.read(Pipe())) == 8


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("p dnf 9 1\n1 07 0\n", "FILE:2: found '07', and a literal has no leading zero"),
        ("p dnf 9 1\n1 -000000000007 0\n", "no leading zero"),
        ("c t mc\nw 1 0.5\n1 0\n", "FILE:1: found `c t mc` in a file with weights"),
        ("c t pmc\n1 0\n", "FILE:1: found `c t pmc` in a file with no projection"),
        ("p dnf 2 1\nc weights 0.1 0.9\n1 0\n", "FILE:2: found 2 weights for 2 variables"),
    ],
)
def test_what_would_change_the_count_is_never_skipped(text, words):
    assert words in refusal(text)


@pytest.mark.parametrize("text", ["p cnf 3 2\n1 2 0\n3 0\n", "1 2 0\n3 0\n"])
def test_a_dnf_that_looks_like_a_cnf_is_read_on_request(text):
    assert "--from dnf" in refusal(text, "f.cnf")
    assert exact_count(read(text, "f.cnf", format="dnf")) == 5


@pytest.mark.parametrize(
    ("directives", "defaulted"), [("", 0), ("w 2 0.1\n", 4), ("w 2 0.1\nc ind 1 2 0\n", 1)]
)
def test_variables_that_took_the_default_weight_are_counted(directives, defaulted):
    assert read(f"p dnf 5 1\n{directives}1 2 0\n").defaulted == defaulted


@pytest.mark.parametrize("exponent", [0, 250, 30000, -30000])
def test_a_pair_of_huge_weights_keeps_its_ratio(exponent):
    formula = read(f"c p weight 1 7e{exponent} 0\nc p weight -1 93e{exponent} 0\n1 0\n")
    assert (2 ** formula.weights.logs[0]).tolist() == pytest.approx([0.07, 0.93], rel=1e-14, abs=0)


def test_names():
    assert read("c varname 1 x_{1,2}\n1 0\n").names == {1: "x_{1,2}"}
    assert read("c var 1 pump a\nC VAR 2 Ventil_ä\n1 2 0\n").names == {1: "pump a", 2: "Ventil_ä"}


def test_counts_and_probabilities_of_any_size():
    wide = " ".join(map(str, range(3, 5003)))
    result = dnfcount.estimate(read(f"p dnf 1000000 2\n1 {wide} 0\n2 {wide} 0\n"))
    assert result.count == 3 << (1_000_000 - 5002)
    assert close(result.probability, Fraction(3, 2**5002))
    assert dnfcount.estimate(read("p dnf 100000000 1\n1 -99999999 0\n")).probability == Decimal(
        "0.25"
    )


def test_mutated_samples_are_read_or_refused():
    readable = sum(map(fuzzing.check, range(2500)))
    assert 100 < readable < 2300
