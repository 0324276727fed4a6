import csv
import gzip
import io
import os
import resource
import signal

import psutil
import pytest

from tests.shell import ROOT, Terminal, rows, run, start, wait_for, write
from tests.truth import uniform_clauses

SLOW = ["-e", 0.002, "-s", 1, "--method", "karp-luby"]


def slow_formulas(folder, count=8):
    for index in range(count):
        write(folder / f"{index}.dnf", uniform_clauses(index, 300, 1000, 10))
    return folder


def whole_lines(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def test_a_directory_comes_out_sorted_and_a_bad_file_stops_nothing(tmp_path):
    write(tmp_path / "b" / "deep.DNF", [[1], [2]])
    write(tmp_path / "d.dnf", [[1, 2]])
    write(tmp_path / "notes.txt", [[1]])
    (tmp_path / "a.dnf.gz").write_bytes(gzip.compress(b"p dnf 3 1\n1 0\n"))
    (tmp_path / "c.dnf").write_text("p cnf 1 1\n")
    (tmp_path / "loop").symlink_to(tmp_path)
    done = run("exact", ".", "-", cwd=tmp_path, input="p dnf 5 1\n0\n")
    assert done.stdout == "4\t./a.dnf.gz\n3\t./b/deep.DNF\n1\t./d.dnf\n32\t<stdin>\n"
    assert done.returncode == 1 and done.stderr.startswith("./c.dnf:1: ")


def test_an_empty_directory_is_an_error(tmp_path):
    done = run("estimate", tmp_path)
    assert done.returncode == 1 and "no *.dnf file" in done.stderr


def test_bad_input_outranks_a_timeout(tmp_path):
    slow_formulas(tmp_path, 1)
    write(tmp_path / "1.dnf", [[1]])
    assert run("exact", tmp_path, "--timeout", 0.3).returncode == 3
    done = run("exact", tmp_path, tmp_path / "missing", "--timeout", 0.3, "--format", "json")
    assert done.returncode == 1
    assert [row["status"] for row in rows(done.stdout)] == ["partial", "ok", "error"]


def test_a_file_has_the_same_answer_alone_and_in_a_batch(tmp_path):
    slow_formulas(tmp_path, 3)
    together = rows(run("estimate", tmp_path, "--format", "json").stdout)
    [seed] = {row["seed"] for row in together}
    alone = run("estimate", tmp_path / "1.dnf", "--format", "json", "-s", seed)
    assert rows(alone.stdout) == together[1:2]


def test_odd_names_stay_text(tmp_path):
    names = ["=cmd().dnf", "[bold]x.dnf", 'a\x1b[2J\n,".dnf', os.fsdecode(b"\xff.dnf")]
    for name in names:
        write(tmp_path / name, [[1]])

    def printed(style):
        return run("estimate", *names, "--format", style, cwd=tmp_path).stdout

    assert [row["file"] for row in rows(printed("json"))] == names
    cells = [row["file"] for row in csv.DictReader(io.StringIO(printed("csv")))]
    assert cells == ["'=cmd().dnf", "[bold]x.dnf", r'a\x1b[2J\n,".dnf', r"\udcff.dnf"]
    for style in ("plain", "report", "competition"):
        assert "[bold]x.dnf" in printed(style) and "\x1b" not in printed(style)


def test_a_terminal_gets_progress_and_a_summary(tmp_path):
    screen = Terminal("estimate", slow_formulas(tmp_path, 4), *SLOW).read_until()
    assert "counting files" in screen and "estimated" in screen and "3.dnf" in screen


@pytest.mark.parametrize("name", ["results.json", "results.csv"])
def test_a_killed_batch_resumes_to_the_same_rows(name, tmp_path):
    folder = slow_formulas(tmp_path / "in", 6)
    (folder / "0bad.dnf").write_text("x")
    unbroken, broken = tmp_path / f"whole_{name}", tmp_path / name
    run("estimate", folder, *SLOW, "-o", unbroken)
    with start("estimate", folder, *SLOW, "-o", broken) as process:
        wait_for(lambda: whole_lines(broken) >= 3)
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate(timeout=30)  # ends only once the workers have gone too
    assert workers and whole_lines(broken) < whole_lines(unbroken)
    kept = [line for line in broken.read_text().splitlines() if "bad" not in line]
    with open(broken, "a") as file:
        file.write(unbroken.read_text().splitlines()[-1][:60])
    done = run("estimate", folder, "-e", 0.002, "--method", "karp-luby", "-o", broken, "--resume")

    def table(path):
        if name.endswith("json"):
            return rows(path.read_text())
        return [{**row, "seconds": None} for row in csv.DictReader(io.StringIO(path.read_text()))]

    assert done.returncode == 1 and table(broken) == table(unbroken)
    assert set(kept) <= set(broken.read_text().splitlines())


def test_resume_counts_again_for_other_options_or_a_changed_formula(tmp_path):
    formula, results = write(tmp_path / "f.dnf", [[1], [2]]), tmp_path / "results.json"

    def counts(*options):
        assert run("estimate", formula, "-o", results, "--resume", *options).returncode == 0
        return [row["count"] for row in rows(results.read_text())]

    assert counts() == counts() == ["3"]
    assert counts("--given", "-1") == ["3", "1"]
    write(formula, [[1], [2], [3]])
    os.utime(formula, ns=(0, results.stat().st_mtime_ns + 1))
    assert counts() == ["1", "7"]
    assert counts("--given", "-1") == ["7", "3"]


def test_a_killed_resume_does_not_make_an_outdated_row_look_current(tmp_path):
    folder, results = tmp_path / "in", tmp_path / "results.json"
    changed = write(folder / "z.dnf", [[1], [2]])
    arguments = ["estimate", folder, *SLOW, "-j", 1, "-o", results, "--resume"]
    run(*arguments)
    write(changed, [[1], [2], [3]])
    os.utime(changed, ns=(0, results.stat().st_mtime_ns + 1))
    slow_formulas(folder, 4)
    with start(*arguments) as process:
        wait_for(lambda: "0.dnf" in results.read_text())
        process.kill()
    run(*arguments)
    assert rows(results.read_text())[-1]["variables"] == 3


@pytest.mark.parametrize("name", ["0.1.0.json", "0.1.0.csv"])
def test_results_stored_by_a_release_still_resume(name, tmp_path):
    stored = (ROOT / "tests" / "stored" / name).read_text()
    for formula in ("samples/bingo.dnf", "samples/cooling.dnf"):
        write(tmp_path / formula, [[1]])
    (tmp_path / name).write_text(stored)
    done = run("estimate", "samples", "-o", name, "--resume", cwd=tmp_path)
    assert done.returncode == 0 and "skipped 2" in done.stderr
    assert (tmp_path / name).read_text() == stored


def test_an_existing_file_is_never_overwritten(tmp_path):
    formula = write(tmp_path / "f.dnf", [[1]])
    for text in ("precious", "precious\n", '{"file": "mine"}\n'):
        (tmp_path / "out").write_text(text)
        for options in ([], ["--resume"], ["--resume", "--format", "csv"]):
            assert run("estimate", formula, "-o", tmp_path / "out", *options).returncode == 2
            assert (tmp_path / "out").read_text() == text


def test_a_worker_that_dies_once_costs_no_row(tmp_path):
    arguments = ["estimate", slow_formulas(tmp_path, 6), *SLOW, "--format", "json", "-j", 2]
    with start(*arguments) as process:
        first = process.stdout.readline()
        psutil.Process(process.pid).children(recursive=True)[-1].kill()
        rest = process.stdout.read()
    assert rows(first + rest) == rows(run(*arguments).stdout)


def test_a_file_that_kills_every_worker_gets_an_error_row(tmp_path):
    write(tmp_path / "0.dnf", uniform_clauses(1, 300, 1000, 10))
    write(tmp_path / "1.dnf", [[1]])
    done = run(
        *("estimate", tmp_path, "-e", 1e-4, "--method", "naive", "--format", "json", "-j", 1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (1, 1)),
    )
    first, second = rows(done.stdout)
    assert "worker died" in first["error"] and second["count"] == "1" and done.returncode == 1


def test_ctrl_c_ends_a_batch_with_partial_rows(tmp_path):
    write(slow_formulas(tmp_path, 30) / "+.dnf", [[1]])
    with start("estimate", tmp_path, "-e", 1e-4, "--format", "json", "-j", 2) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        rest = rows(process.stdout.read())
        assert process.wait(30) == 130
    assert 0 < len(rest) < 30 and {row["status"] for row in rest} == {"partial"}
