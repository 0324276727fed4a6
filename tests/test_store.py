"""Results files: no stale row is reused, and no answer is lost."""

import csv
import io
import json
import os
import shutil
import subprocess
from dataclasses import dataclass

import psutil
import pytest

from dnfcount import api
from dnfcount.batch.stored import options_text
from dnfcount.model.declaration import option
from dnfcount.model.options import Options
from dnfcount.model.read_options import ReadOptions
from tests.shell import (
    BY_ANSWER,
    ROOT,
    SAMPLES,
    SLOW,
    call,
    slow_formulas,
    start,
    wait_for,
    write,
)


def table(path):
    """The rows of either syntax, less their times."""
    text = path.read_text()
    found = map(json.loads, text.splitlines()) if path.suffix == ".json" else None
    return [{**row, "seconds": None} for row in found or csv.DictReader(io.StringIO(text))]


@pytest.fixture(params=["results.json", "results.csv"])
def results(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / request.param


def resume(results, *arguments, **settings):
    """How many formulas were skipped."""
    done = call("estimate", *arguments, "-o", results, "--resume", **settings)
    assert done.returncode == 0, done.stderr
    return int(done.stderr.split()[-3]) if done.stderr else 0


def counts(results):
    return [row["count"] for row in table(results) if row["status"] == "ok"]


def test_a_killed_batch_resumes_to_the_same_rows(results, tmp_path):
    folder = slow_formulas(tmp_path / "in", 5)
    (folder / "0bad.dnf").write_text("x")
    unbroken = results.with_stem("whole")
    call("estimate", folder, *SLOW, "-o", unbroken)
    with start("estimate", folder, "-", *SLOW, "-o", results, stdin=subprocess.PIPE) as process:
        wait_for(lambda: psutil.Process(process.pid).children())
        process.kill()
        process.stdout.read()  # ends only once the workers have gone too
    lines = unbroken.read_text().splitlines(keepends=True)
    results.write_text("".join(lines[:-2]) + lines[-2][:150])
    done = call("estimate", folder, *SLOW[:2], "--method", "karp-luby", "-o", results, "--resume")
    assert done.returncode == 1 and "skipped 3" in done.stderr
    assert table(results) == table(unbroken)


@pytest.mark.parametrize(
    "other",
    [
        ["-e", 0.1],
        ["-d", 0.1],
        ["--rule", "chernoff"],
        ["-s", 2],
        ["--method", "karp-luby"],
        ["--absolute"],
        ["--complement"],
        ["--above", 0.5],
        ["--given", 1],
    ],
    ids=lambda other: other[0],
)
def test_each_option_has_rows_of_its_own(other, results, tmp_path):
    same = [write(tmp_path / "f.dnf", [[1], [2]]), "-s", 1]
    assert [resume(results, *same), resume(results, *same, *other)] == [0, 0]
    assert [resume(results, *same), resume(results, *same, *other)] == [1, 1]
    assert len(counts(results)) == 2


def test_limits_do_not_tell_rows_apart_but_any_new_option_does(results, tmp_path):
    formula = write(tmp_path / "f.dnf", [[1], [2]])
    assert [resume(results, formula), resume(results, formula, "-j", 1, "--timeout", 60)] == [0, 1]

    @dataclass(frozen=True, kw_only=True)
    class Later(Options):
        shade: int = option(0, int, "--shade", "How dark.")

    assert options_text(Later(), ReadOptions()) != options_text(Later(shade=1), ReadOptions())


def test_an_older_file_moved_in_is_counted_again(results, tmp_path):
    older = write(tmp_path / "older", [[1], [2], [3]])
    os.utime(older, (0, 0))
    formula = write(tmp_path / "f.dnf", [[1], [2]])
    resume(results, formula)
    resume(results, formula, "--given", -1)
    older.replace(formula)
    assert resume(results, formula) == 0 and counts(results) == ["7"]
    stale = [(row["count"], "has changed" in row["error"]) for row in table(results)[:2]]
    assert stale == [("3", True), ("1", True)]


def test_a_copy_of_the_results_resumes_from_another_folder(results, tmp_path):
    write(tmp_path / "same.dnf", [[1]])
    write(tmp_path / "other.dnf", [[1], [2]])
    resume(results, "same.dnf", "other.dnf")
    write(tmp_path / "there" / "same.dnf", [[1]])
    write(tmp_path / "there" / "other.dnf", [[1], [2], [3]])
    copy = results.with_stem("copy")
    shutil.copy(results, copy)
    assert resume(copy, "same.dnf", "other.dnf", cwd="there") == 1 and counts(copy) == ["1", "7"]


def test_a_formula_edited_during_the_run_is_counted_again(results, tmp_path, monkeypatch):
    formula, count_each = write(tmp_path / "f.dnf", [[1], [2]]), api.count_each

    def edit_and_count(*arguments):
        write(formula, [[1], [2], [3]])
        return count_each(*arguments)

    monkeypatch.setattr(api, "count_each", edit_and_count)
    assert (resume(results, formula), counts(results)) == (0, ["3"])
    assert (resume(results, formula), counts(results)) == (0, ["7"])


def test_changed_probabilities_are_counted_again(results, tmp_path):
    (tmp_path / "f.sets").write_text("pump\n")
    for value, skipped in (("0.25", 0), ("0.25", 1), ("0.75", 0)):
        (tmp_path / "p.csv").write_text(f"name,p\npump,{value}\n")
        assert resume(results, "f.sets", "-p", "p.csv") == skipped and counts(results) == [value]


def test_no_row_of_a_missing_file_or_an_earlier_pipe_is_lost(results, tmp_path):
    formula = write(tmp_path / "f.dnf", [[1], [2], [3]])
    resume(results, formula)
    formula.unlink()
    assert call("estimate", formula, "-o", results, "--resume").returncode == 1
    assert [resume(results, input=text) for text in ("1 0", "1 0 2 0", "1 0")] == [0, 0, 1]
    assert sorted(counts(results)) == ["1", "3", "7"]


def test_each_formula_of_a_file_resumes_by_its_key(results, tmp_path):
    (tmp_path / "t.csv").write_text("answer,events\n=x,a\n007,a\n007,b\nz,c\n")
    assert resume(results, "t.csv", *BY_ANSWER, "--key", "007") == 0
    assert [resume(results, "t.csv", *BY_ANSWER) for _ in range(2)] == [1, 3]
    assert [row["key"].lstrip("'") for row in table(results)] == ["=x", "007", "z"]
    assert resume(results, "t.csv") == 0 and counts(results) == ["1", "3", "1", "7"]


def test_an_empty_key_does_not_stand_for_the_whole_file(results, tmp_path):
    (tmp_path / "f.json").write_text('{"": [["a"]], "y": [["a"], ["b"]]}')
    resume(results, "f.json")
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:-1]))
    assert resume(results, "f.json") == 1 and counts(results) == ["1", "3"]


def test_a_second_run_on_the_same_file_is_refused(results, tmp_path):
    formula = write(tmp_path / "f.dnf", [[1], [2]])
    resume(results, formula)
    with start("estimate", "-", "-o", results, "--resume", stdin=subprocess.PIPE) as first:
        first.stdin.write("c\n" * 100_000)  # returns once the first run is reading
        second = call("estimate", formula, "-o", results, "--resume", "-e", 0.1)
        first.communicate("1 0\n")
    assert (first.returncode, second.returncode) == (0, 2) and "in use" in second.stderr
    assert counts(results) == ["3", "1"]


def test_a_file_of_anything_else_is_never_touched(tmp_path):
    formula, other = write(tmp_path / "f.dnf", [[1]]), tmp_path / "out"
    for text in ("precious", "precious\n", '{"file": "mine"}\n', '{"file": "mine"}', "file,sta"):
        other.write_text(text)
        for options in ([], ["--resume"], ["--resume", "--format", "csv"]):
            assert call("estimate", formula, "-o", other, *options).returncode == 2
            assert other.read_text() == text


def test_results_never_overwrite_an_input(tmp_path):
    empty = write(tmp_path / "f.dnf", [])
    for inputs in ([empty], [SAMPLES / "textbook.dnf", "-p", empty]):
        assert call("estimate", *inputs, "-o", empty, "--resume").returncode == 2
    assert empty.read_text() == ""


def test_a_refused_run_leaves_no_results_file(results):
    done = call("exact", SAMPLES / "textbook.dnf", "-p", "missing.csv", "-o", results)
    assert done.returncode == 1 and not results.exists()


def saved_by_a_spreadsheet(path, **dialect):
    """With numbers cut to 15 digits, capital booleans, a byte-order mark and CRLF."""

    def cell(text):
        try:
            return f"{float(text):.15G}"
        except ValueError:
            return text.upper() if text in ("true", "false") else text

    lines = [list(map(cell, line)) for line in csv.reader(io.StringIO(path.read_text()))]
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, **dialect).writerows(lines)


def test_a_spreadsheets_copy_resumes_and_its_rounded_counts_are_mended(tmp_path):
    results = tmp_path / "results.csv"
    formulas = write(tmp_path / "a.dnf", [[1], [2]]), write(tmp_path / "b.dnf", [[1], [80]])
    resume(results, *formulas)
    saved_by_a_spreadsheet(results, quoting=csv.QUOTE_ALL)
    assert resume(results, *formulas) == 1
    assert [row["count"] for row in table(results)] == ["3", str(3 * 2**78)]
    saved_by_a_spreadsheet(results, delimiter=";")
    saved = results.read_bytes()
    done = call("estimate", *formulas, "-o", results, "--resume")
    assert done.returncode == 2 and "semicolons" in done.stderr and results.read_bytes() == saved


@pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests" / "stored").glob("0.1.0*")), ids=lambda path: path.name
)
def test_a_file_of_version_1_opens_whole_and_its_formulas_are_counted_again(stored, tmp_path):
    results, old = tmp_path / stored.name, table(stored)
    shutil.copy(stored, results)
    formulas = ["samples/bingo.dnf", "samples/cooling.dnf"]
    assert [resume(results, *formulas, cwd=ROOT) for _ in range(2)] == [0, 2]
    *kept, bingo, cooling = table(results)
    assert [{name: row[name] for name in old[0]} for row in kept] == old
    assert list(bingo)[: len(old[0])] == list(old[0])
    assert (int(bingo["seed"]), cooling["count"]) == (1, "0.001719228051001")


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_a_file_of_0_2_0_opens_whole_and_nothing_is_counted_again(ending, tmp_path):
    stored = ROOT / "tests" / "stored" / f"0.2.0.{ending}"
    results = shutil.copy(stored, tmp_path / stored.name)
    formulas = ["samples/cooling.dnf", "samples/bingo.dnf", "samples/adder.pla"]
    assert resume(results, *formulas, cwd=ROOT) == len(table(stored)) == 4
    assert table(results) == table(stored)


def test_a_row_of_version_1_that_a_new_count_contradicts_is_marked(results, tmp_path):
    shutil.copy(ROOT / "tests" / "stored" / f"0.1.0{results.suffix}", results)
    resume(results, write(tmp_path / "samples" / "cooling.dnf", [[1]]).relative_to(tmp_path))
    assert [row["status"] for row in table(results)] == ["ok", "error", "ok"]
