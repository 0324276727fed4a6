import csv
import io
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from typing import TypedDict

import click
import psutil
import pytest

from dnfcount.cli import flags
from dnfcount.model.declaration import option
from dnfcount.model.options import Options
from dnfcount.model.result import COLUMNS
from tests.shell import ROOT, SAMPLES, Terminal, call, rows, run, start, wait_for, write
from tests.truth import uniform_clauses

TEXTBOOK, COOLING, BINGO = (SAMPLES / f"{name}.dnf" for name in ("textbook", "cooling", "bingo"))


@pytest.fixture
def tangle(tmp_path):
    """Beyond exact counting, and minutes of sampling at eps 1e-4."""
    return write(tmp_path / "tangle.dnf", uniform_clauses(1, 300, 1000, 10))


def test_a_pipe_gets_the_count_alone():
    for done in (call("estimate", TEXTBOOK), call("exact", input=TEXTBOOK.read_text())):
        assert (done.returncode, done.stdout, done.stderr) == (0, "8\n", "")
    assert call("estimate", TEXTBOOK, "-H").stdout == f"8\t{TEXTBOOK}\n"


def test_json_and_csv_have_the_same_fields():
    row = json.loads(call("exact", SAMPLES / "bridge.dnf", "--format", "json").stdout)
    [cells] = csv.DictReader(
        io.StringIO(call("exact", SAMPLES / "bridge.dnf", "--format", "csv").stdout)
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
        ("w 1 0\n1 2 0", [], ["s SATISFIABLE", "c s type wmc", "c s log10-estimate -inf"]),
    ],
)
def test_competition_format(text, options, lines):
    printed = call("estimate", "--format", "competition", *options, input=text).stdout.splitlines()
    assert set(lines) <= set(printed)
    assert all(line.startswith(("s ", "c s ", "c o ")) for line in printed)


def test_competition_gives_the_type_of_an_unfinished_count(tangle):
    done = call("exact", tangle, "--timeout", 0.3, "--format", "competition")
    assert done.returncode == 3 and done.stdout.endswith("s UNKNOWN\nc s type mc\n")


def test_a_declared_option_becomes_a_flag():
    @dataclass(frozen=True, kw_only=True)
    class Later(Options):
        colours: tuple[str, ...] = option((), tuple, "-c --colour NAME", "Paint it.", list)
        loud: bool = option(False, bool, "--loud", "Shout.")

    class Keywords(TypedDict, total=False):
        eps: float
        colours: list[str]
        loud: bool

    command = click.command()(flags.gathered("got", Later, Keywords)(lambda got: got))
    assert command.main([], standalone_mode=False) == {"eps": 0.05, "loud": False}
    got = command.main(
        ["-c", "red", "--colour", "blue", "--loud", "-e", ".1"], standalone_mode=False
    )
    assert got == {"eps": 0.1, "colours": ("red", "blue"), "loud": True}


def test_a_limit_names_the_flag_that_lifts_it(tangle):
    renamed = tangle.rename(tangle.with_name("memory.dnf"))
    assert "(see --method" in call("estimate", SAMPLES / "needle.dnf", "--method", "naive").stderr
    for command in ("exact", "importance", "sample"):
        done = call(command, renamed, "--timeout", 1e-6)
        assert done.returncode == 3 and "(see --timeout)" in done.stderr


@pytest.mark.parametrize(
    "command", ["estimate", "exact", "info", "sample", "importance", "convert"]
)
def test_every_command_reads_tables(command, tmp_path):
    (tmp_path / "rows.txt").write_text("q,r,s,note\nx,pump,valve,-\ny,pump,bus,-\n")
    (tmp_path / "p.csv").write_text("name,p\npump,0.25\nvalve,0.5\nbus,0.125\n")
    options = ["rows.txt", "--from", "table", "--by", "q", "--columns", "r,s", "-p", "p.csv"]
    done = call(command, *options, "--key", "y", cwd=tmp_path)
    expected = {"sample": "pump bus", "importance": "bus", "convert": "c var 2 bus"}
    assert done.returncode == 0 and expected.get(command, "0.03125") in done.stdout
    done = call(command, *options, cwd=tmp_path)
    if command in ("estimate", "exact"):
        assert done.stdout == "0.125\tx\n0.03125\ty\n"
    else:
        assert (done.returncode, done.stdout) == (1, "") and "--key" in done.stderr


def test_a_converted_formula_has_the_same_count_and_overwrites_nothing(tmp_path):
    (tmp_path / "f.sets").write_text("pump valve\n-bus\n")
    (tmp_path / "p.csv").write_text("name,p\npump,0.25\nvalve,0.5\nbus,0.75\n")
    convert = ["convert", "f.sets", "-p", "p.csv"]
    assert call(*convert, "-o", "f.dnf", cwd=tmp_path).returncode == 0
    for taken in ("f.dnf", "f.sets", "p.csv"):
        assert call(*convert, "-o", taken, cwd=tmp_path).returncode == 2
    assert (tmp_path / "f.dnf").read_text() == call(*convert, cwd=tmp_path).stdout
    assert call("exact", tmp_path / "f.dnf").stdout == "0.34375\n"


def test_a_plot_overwrites_neither_an_input_nor_the_results(tmp_path):
    formula = write(tmp_path / "f.svg", [[1]])
    (tmp_path / "link.svg").symlink_to(formula)
    for options in (["--plot", "link.svg"], ["--plot", "new.svg", "-o", "./new.svg"]):
        done = call("estimate", "f.svg", *options, cwd=tmp_path)
        assert done.returncode == 2 and "is also" in done.stderr
    assert formula.read_text() == "1 0\n" and not (tmp_path / "new.svg").exists()


def test_closed_standard_output_is_an_error_unless_there_is_a_file(tmp_path):
    def closed(*arguments):
        return run(*arguments, TEXTBOOK, preexec_fn=lambda: os.close(1))

    for command in ("estimate", "sample"):
        done = closed(command)
        assert done.returncode == 1 and done.stderr.startswith("standard output is closed")
    assert closed("exact", "-o", tmp_path / "out").returncode == 0
    assert rows((tmp_path / "out").read_text())[0]["count"] == "8"


def test_a_full_disk_is_named():
    with open("/dev/full", "w") as full, start("exact", TEXTBOOK, stdout=full) as process:
        assert process.stderr.read().startswith("standard output: cannot be written")
    done = call("exact", TEXTBOOK, "-o", "/dev/full")
    assert process.returncode == done.returncode == 1
    assert done.stderr.startswith("/dev/full: cannot be written")


def test_a_timeout_ends_the_printing_of_a_huge_count():
    done = run("exact", "--timeout", 0.5, "--format", "json", input="p dnf 300000000 1\n1 2 0\n")
    [row] = rows(done.stdout)
    assert (done.returncode, row["status"]) == (3, "partial")
    assert row["lower"].startswith("1.25") and row["lower"].endswith("e+90308998")


@pytest.mark.parametrize("command", [["exact"], ["importance", "--exact", "--top", 1]])
def test_a_count_whose_digits_pass_the_memory_limit_is_not_printed(command):
    done = call(*command, "--memory", 100, "--format", "json", input="p dnf 90000000 1\n1 2 0\n")
    assert done.returncode == 3 and "(see --memory)" in done.stderr and len(done.stdout) < 1000


def test_ctrl_c_while_the_probabilities_are_read():
    with start("exact", TEXTBOOK, "-p", "-", stdin=subprocess.PIPE) as process:
        process.stdin.write("\n" * 200_000)  # returns once it is reading
        process.send_signal(signal.SIGINT)
        assert (process.wait(10), process.stderr.read()) == (130, "<stdin>: interrupted\n")


def test_a_run_that_is_suspended_while_printing_loses_no_digit(tmp_path):
    (tmp_path / "f.dnf").write_text("p dnf 1000001 1\n1 0\n")
    with start("exact", tmp_path / "f.dnf", env=os.environ | {"PYTHONUNBUFFERED": "1"}) as process:
        first, watched = process.stdout.read(1), psutil.Process(process.pid)
        watched.suspend()
        wait_for(lambda: watched.status() == psutil.STATUS_STOPPED)
        watched.resume()
        assert len(first + process.stdout.read()) == 301_031


def test_ctrl_c_ends_a_run_whose_output_nobody_reads():
    with start("exact", stdin=subprocess.PIPE) as process:
        process.stdin.write("p dnf 1000000 1\n1 0\n")
        process.stdin.close()
        process.stdout.read(1)
        wait_for(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130


def test_only_exact_prints_a_huge_count_in_full():
    text = "p dnf 1000001 1\n1 0\n"
    assert call("estimate", input=text).stdout == "9.9006562292958982507e+301029\n"
    digits = call("exact", input=text).stdout.strip()
    assert len(digits) == 301_030 and int(digits[-30:]) == pow(2, 10**6, 10**30)


@pytest.mark.parametrize("command", ["estimate", "exact", "info", "sample", "importance"])
def test_bad_input_gets_one_line_and_no_number(command, tmp_path):
    (tmp_path / "bad.dnf").write_text("1 2 0\n1 x 0\n")
    for arguments, words in (
        ([tmp_path / "bad.dnf"], "bad.dnf:2: found 'x'"),
        ([tmp_path / "missing.dnf"], "missing.dnf: cannot be read"),
        ([COOLING, "--given", "power,-power"], "impossible"),
    ):
        done = call(command, *arguments)
        assert (done.returncode, done.stdout) == (1, "")
        assert words in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "options", [["-e", "nan"], ["-d", "1"], ["--resume"], ["--plot", "x.pdf"], ["--nonsense"]]
)
def test_bad_usage(options):
    done = call("estimate", TEXTBOOK, *options)
    assert (done.returncode, done.stdout) == (2, "") and "Traceback" not in done.stderr


def test_it_does_not_wait_on_a_terminal_for_input():
    terminal = Terminal("estimate")
    assert "name a formula file" in terminal.read_until() and terminal.process.returncode == 2


def test_a_timeout_gives_the_bounds_so_far(tangle):
    done = call("estimate", tangle, "-e", 1e-4, "--timeout", 0.5, "--format", "json")
    row = json.loads(done.stdout)
    assert (done.returncode, row["status"]) == (3, "partial") and row["samples"]
    assert Fraction(row["lower"]) < Fraction(row["count"]) < Fraction(row["upper"])
    done = call("exact", tangle, "--timeout", 0.3)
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
    facts = json.loads(call("info", BINGO, "--format", "json").stdout)
    assert (facts["clauses"], facts["min_width"], facts["max_width"]) == (48, 24, 24)
    done = call(
        "estimate", BINGO, "--method", "karp-luby", "--rule", "chernoff", "--format", "json"
    )
    assert int(facts["samples_karp_luby_chernoff"]) == json.loads(done.stdout)["samples"]
    assert "median-of-means" in call("info", BINGO, "--format", "report").stdout


def test_sample_formats_show_the_same_solutions():
    def lines(*options):
        return call(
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
    whole = json.loads(call("importance", "--format", "json", input=text).stdout)
    assert (whole["importance"][0]["name"], whole["importance"][0]["rrw"]) == ("=cmd()", "inf")
    assert len(whole["heaviest_clauses"]) == 2
    table = call("importance", "--format", "csv", "--top", 1, input=text).stdout.splitlines()
    assert len(table) == 2 and table[1].startswith("1,'=cmd(),")
    for style in ("report", "plain"):
        assert r"[red]\x1b[2J" in call("importance", "--format", style, input=text).stdout


@pytest.mark.parametrize(("name", "start"), [("run.png", b"\x89PNG"), ("run.svg", b"<?xml")])
def test_plot(name, start, tmp_path):
    odd = shutil.copy(BINGO if name == "run.png" else TEXTBOOK, tmp_path / r"$\frac$ 靳.dnf")
    done = call("estimate", odd, "-e", 0.001, "--plot", tmp_path / name)
    assert done.returncode == 0 and "Warning" not in done.stderr
    assert (tmp_path / name).read_bytes().startswith(start)


def test_help_version_and_completion():
    assert "Examples:" in call("estimate", "-h").stdout
    assert call("--version").stdout.startswith("dnfcount 0.")
    words = {"_DNFCOUNT_COMPLETE": "bash_complete", "COMP_WORDS": "dnfcount est", "COMP_CWORD": "1"}
    assert run(env=os.environ | words).stdout == "plain,estimate\n"


def test_a_small_run_imports_no_heavy_library():
    done = run("estimate", TEXTBOOK, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"rich", "gmpy2", "xopen", "matplotlib", "concurrent.futures"}


def test_an_unbuilt_checkout_says_how_to_build(tmp_path):
    built = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(ROOT / "dnfcount", tmp_path / "dnfcount", ignore=built)
    done = run("estimate", TEXTBOOK, cwd=tmp_path)
    assert done.returncode == 1 and "not compiled" in done.stderr and "Traceback" not in done.stderr
