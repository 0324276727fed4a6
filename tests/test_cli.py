import csv
import io
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from fractions import Fraction

import pytest

from dnfcount.model.result import COLUMNS
from tests.shell import ROOT, SAMPLES, Terminal, run, start, write
from tests.truth import uniform_clauses

TEXTBOOK, COOLING, BINGO = (SAMPLES / f"{name}.dnf" for name in ("textbook", "cooling", "bingo"))


@pytest.fixture
def tangle(tmp_path):
    """Beyond exact counting, and minutes of sampling at eps 1e-4."""
    return write(tmp_path / "tangle.dnf", uniform_clauses(1, 300, 1000, 10))


def test_a_pipe_gets_the_count_alone():
    for done in (run("estimate", TEXTBOOK), run("exact", input=TEXTBOOK.read_text())):
        assert (done.returncode, done.stdout, done.stderr) == (0, "8\n", "")
    assert run("estimate", TEXTBOOK, "-H").stdout == f"8\t{TEXTBOOK}\n"


def test_json_and_csv_have_the_same_fields():
    row = json.loads(run("exact", SAMPLES / "bridge.dnf", "--format", "json").stdout)
    [cells] = csv.DictReader(
        io.StringIO(run("exact", SAMPLES / "bridge.dnf", "--format", "csv").stdout)
    )
    assert tuple(row) == tuple(cells) == COLUMNS
    assert (row["count"], row["fraction"], row["exact"]) == ("0.97848", "12231/12500", True)
    assert (cells["count"], cells["exact"], cells["error"]) == ("0.97848", "true", "")


@pytest.mark.parametrize(
    ("text", "options", "lines"),
    [
        (
            "1 2 0",
            [],
            ["s SATISFIABLE", "c s type mc", "c s log10-estimate 0.0", "c s exact arb int 1"],
        ),
        ("1 -1 0", [], ["s UNSATISFIABLE", "c s log10-estimate -inf", "c s exact arb int 0"]),
        ("w 1 .3\nc ind 1 0\n1 2 0", [], ["c s type pwmc", "c s exact arb frac 3/10"]),
        ("1 0 -1 0", ["--method", "naive"], ["c s approx double prec-sci 2e+0"]),
        ("1 x 0", [], ["s UNKNOWN"]),
    ],
)
def test_competition_format(text, options, lines):
    printed = run("estimate", "--format", "competition", *options, input=text).stdout.splitlines()
    assert set(lines) <= set(printed)
    assert all(line.startswith(("s ", "c s ", "c o ")) for line in printed)


def test_only_exact_prints_a_huge_count_in_full():
    text = "p dnf 1000001 1\n1 0\n"
    assert run("estimate", input=text).stdout == "9.9006562292958982507e+301029\n"
    digits = run("exact", input=text).stdout.strip()
    assert len(digits) == 301_030 and int(digits[-30:]) == pow(2, 10**6, 10**30)


@pytest.mark.parametrize("command", ["estimate", "exact", "info", "sample", "importance"])
def test_bad_input_gets_one_line_and_no_number(command, tmp_path):
    (tmp_path / "bad.dnf").write_text("1 2 0\n1 x 0\n")
    for arguments, words in (
        ([tmp_path / "bad.dnf"], "bad.dnf:2: found 'x'"),
        ([tmp_path / "missing.dnf"], "missing.dnf: cannot be read"),
        ([COOLING, "--given", "power,-power"], "impossible"),
    ):
        done = run(command, *arguments)
        assert (done.returncode, done.stdout) == (1, "")
        assert words in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "options", [["-e", "nan"], ["-d", "1"], ["--resume"], ["--plot", "x.pdf"], ["--nonsense"]]
)
def test_bad_usage(options):
    done = run("estimate", TEXTBOOK, *options)
    assert (done.returncode, done.stdout) == (2, "") and "Traceback" not in done.stderr


def test_it_does_not_wait_on_a_terminal_for_input():
    terminal = Terminal("estimate")
    assert "name a formula file" in terminal.read_until() and terminal.process.returncode == 2


def test_a_timeout_gives_the_bounds_so_far(tangle):
    done = run("estimate", tangle, "-e", 1e-4, "--timeout", 0.5, "--format", "json")
    row = json.loads(done.stdout)
    assert (done.returncode, row["status"]) == (3, "partial") and row["samples"]
    assert Fraction(row["lower"]) < Fraction(row["count"]) < Fraction(row["upper"])
    done = run("exact", tangle, "--timeout", 0.3)
    assert (done.returncode, done.stdout) == (3, "") and "the count is from" in done.stderr


def test_a_timeout_ends_the_wait_for_a_stalled_pipe():
    with start("estimate", "--timeout", 0.2, stdin=subprocess.PIPE) as process:
        assert process.wait(30) == 3


def test_ctrl_c_on_a_terminal_shows_progress_and_then_a_partial_report(tangle):
    terminal = Terminal("estimate", tangle, "-e", 1e-4)
    assert " left" in terminal.read_until("probability")
    terminal.process.send_signal(signal.SIGINT)
    screen = terminal.read_until()
    assert terminal.process.returncode == 130
    assert "Partial" in screen and "count bounds" in screen and "Traceback" not in screen


def test_the_report_says_what_was_done():
    screen = Terminal("estimate", BINGO, "-s", 77, NO_COLOR="1").read_until()
    for words in ("estimated", "within 5% of the truth", "karp-luby", "samples", "77"):
        assert words in screen
    screen = Terminal("exact", SAMPLES / "bridge.dnf").read_until()
    assert "weighted count" in screen and "0.02152" in screen


def test_no_color():
    assert "\x1b[32m" in Terminal("estimate", SAMPLES).read_until()
    assert "\x1b[32m" not in Terminal("estimate", SAMPLES, NO_COLOR="1").read_until()


@pytest.mark.parametrize(
    "arguments", [["sample", TEXTBOOK, "-n", 10**9], ["estimate", *[TEXTBOOK] * 3000]]
)
def test_a_closed_pipe_ends_it_quietly(arguments):
    with start(*arguments) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit that is enforced")
def test_memory_follows_the_content_not_the_header(tmp_path):
    def capped(megabytes):
        return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)

    done = run("estimate", input="p dnf 100000000 2000000000\n1 0\n", preexec_fn=capped(1000))
    assert done.returncode == 1 and "declares 2000000000 clauses" in done.stderr
    done = run("estimate", input="p dnf 100000000 1\n5 -99999999 0\n", preexec_fn=capped(1000))
    assert (done.returncode, done.stdout[:6]) == (0, "9.2116")
    (tmp_path / "big.dnf").write_bytes(b"1 0 " * 20_000_000)
    done = run("estimate", tmp_path / "big.dnf", "-j", 1, preexec_fn=capped(300))
    assert (done.returncode, done.stdout) == (1, "") and done.stderr.endswith(": out of memory\n")


def test_info_gives_the_budget_that_a_run_then_uses():
    facts = json.loads(run("info", BINGO, "--format", "json").stdout)
    assert (facts["clauses"], facts["min_width"], facts["max_width"]) == (48, 24, 24)
    done = run("estimate", BINGO, "--method", "karp-luby", "--rule", "chernoff", "--format", "json")
    assert int(facts["samples_karp_luby_chernoff"]) == json.loads(done.stdout)["samples"]
    assert "median-of-means" in run("info", BINGO, "--format", "report").stdout


def test_sample_formats_show_the_same_solutions():
    def lines(*options):
        return run(
            "sample", TEXTBOOK, "-n", 3, "-s", 1, "--given", "-x", *options
        ).stdout.splitlines()

    literals = [list(map(int, line.split()))[:-1] for line in lines()]
    assert [row[:3] for row in literals] == [[-1, 2, 3]] * 3
    assert list(map(json.loads, lines("--format", "json"))) == literals
    assert lines("--format", "csv") == [
        "x,y,z,w",
        *(f"0,1,1,{int(row[3] > 0)}" for row in literals),
    ]
    assert lines("--names")[0].startswith("-x y z ")


def test_importance_formats_keep_names_inert_and_print_infinity():
    text = "c var 1 =cmd()\nc var 2 [red]\x1b[2J\n1 2 0\n1 3 0\n"
    whole = json.loads(run("importance", "--format", "json", input=text).stdout)
    assert (whole["importance"][0]["name"], whole["importance"][0]["rrw"]) == ("=cmd()", "inf")
    assert len(whole["heaviest_clauses"]) == 2
    table = run("importance", "--format", "csv", "--top", 1, input=text).stdout.splitlines()
    assert len(table) == 2 and table[1].startswith("1,'=cmd(),")
    for style in ("report", "plain"):
        assert r"[red]\x1b[2J" in run("importance", "--format", style, input=text).stdout


@pytest.mark.parametrize(("name", "start"), [("run.png", b"\x89PNG"), ("run.svg", b"<?xml")])
def test_plot(name, start, tmp_path):
    odd = shutil.copy(BINGO if name == "run.png" else TEXTBOOK, tmp_path / r"$\frac$ 靳.dnf")
    done = run("estimate", odd, "-e", 0.001, "--plot", tmp_path / name)
    assert done.returncode == 0 and "Warning" not in done.stderr
    assert (tmp_path / name).read_bytes().startswith(start)


def test_help_version_and_completion():
    assert "Examples:" in run("estimate", "-h").stdout
    assert run("--version").stdout.startswith("dnfcount 0.")
    words = {"_DNFCOUNT_COMPLETE": "bash_complete", "COMP_WORDS": "dnfcount est", "COMP_CWORD": "1"}
    assert run(env=os.environ | words).stdout == "plain,estimate\n"


def test_a_small_run_imports_no_heavy_library():
    done = run("estimate", TEXTBOOK, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"rich", "gmpy2", "oxidd", "xopen", "matplotlib", "concurrent.futures"}


def test_an_unbuilt_checkout_says_how_to_build(tmp_path):
    built = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(ROOT / "dnfcount", tmp_path / "dnfcount", ignore=built)
    done = run("estimate", TEXTBOOK, cwd=tmp_path)
    assert done.returncode == 1 and "not compiled" in done.stderr and "Traceback" not in done.stderr
