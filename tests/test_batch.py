"""Many files, and many formulas in a file."""

import csv
import gzip
import io
import os
import resource
import signal

import psutil
import pytest

from dnfcount.batch import tasks
from dnfcount.batch.processes import Processes
from tests.shell import (
    BY_ANSWER,
    ENDLESS,
    SAMPLED,
    SLOW,
    Terminal,
    call,
    rows,
    run,
    slow_formulas,
    slow_table,
    start,
    write,
)


def test_a_directory_comes_out_sorted_and_a_bad_file_stops_nothing(tmp_path):
    write(tmp_path / "b" / "deep.DNF", [[1], [2]])
    write(tmp_path / "d.dnf", [[1, 2]])
    write(tmp_path / "notes.txt", [[1]])
    (tmp_path / "a.dnf.gz").write_bytes(gzip.compress(b"p dnf 3 1\n1 0\n"))
    (tmp_path / "c.dnf").write_text("p cnf 1 1\n")
    (tmp_path / "loop").symlink_to(tmp_path)
    done = call("exact", ".", "-", cwd=tmp_path, input="p dnf 5 1\n0\n")
    assert done.stdout == "4\t./a.dnf.gz\n3\t./b/deep.DNF\n1\t./d.dnf\n32\t<stdin>\n"
    assert done.returncode == 1 and done.stderr.startswith("./c.dnf:1: ")


def test_an_empty_directory_is_an_error(tmp_path):
    done = call("estimate", tmp_path)
    assert done.returncode == 1 and "no *.dnf file" in done.stderr


def test_a_directory_yields_its_tables_but_not_the_probabilities_or_results(tmp_path):
    write(tmp_path / "other.dnf", [[1]])
    (tmp_path / "a.csv").write_text("answer,events\nx,pump\ny,valve\n")
    (tmp_path / "b.tsv.gz").write_bytes(gzip.compress(b"answer\tevents\nz\tpump\nx\t-valve\n"))
    (tmp_path / "p.csv").write_text("name,p\npump,0.5\nvalve,0.25\n")
    arguments = ["exact", ".", "--from", "table", *BY_ANSWER, "-p", "p.csv"]
    printed = call(*arguments, cwd=tmp_path).stdout
    assert printed == "0.5\t./a.csv\tx\n0.25\t./a.csv\ty\n0.5\t./b.tsv.gz\tz\n0.75\t./b.tsv.gz\tx\n"
    assert call(*arguments, "-o", "results.csv", cwd=tmp_path).returncode == 0
    assert (tmp_path / "results.csv").read_text().count("\n") == 5


def test_bad_input_outranks_a_timeout(tmp_path):
    slow_formulas(tmp_path, 1)
    write(tmp_path / "1.dnf", [[1]])
    assert call("exact", tmp_path, "--timeout", 0.3).returncode == 3
    done = call("exact", tmp_path, tmp_path / "missing", "--timeout", 0.3, "--format", "json")
    assert done.returncode == 1
    assert [row["status"] for row in rows(done.stdout)] == ["partial", "ok", "error"]


def test_a_file_has_the_same_answer_alone_and_in_a_batch(tmp_path):
    slow_formulas(tmp_path, 3)
    together = rows(call("estimate", tmp_path, "--format", "json").stdout)
    [seed] = {row["seed"] for row in together}
    alone = call("estimate", tmp_path / "1.dnf", "--format", "json", "-s", seed)
    assert rows(alone.stdout) == together[1:2]


def test_a_bad_formula_costs_only_its_own_row(tmp_path):
    (tmp_path / "f.json").write_text('{"x": [["a", "b"]], "y": [["c"]], "z": [["a"], ["d"]]}')
    done = call("exact", "f.json", "--given", "a", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "1\tx\n2\tz\n")
    assert done.stderr.startswith("f.json: y: given 'a'")


def test_each_formula_of_a_file_has_the_whole_timeout(tmp_path):
    table = slow_table(tmp_path / "t.csv", 3)
    done = call(
        "estimate", table, *BY_ANSWER, *ENDLESS, "--timeout", 0.3, "--format", "json", "-j", 1
    )
    assert [(row["status"], row["samples"] > 0) for row in rows(done.stdout)] == [
        ("partial", True)
    ] * 3


@pytest.mark.parametrize(("copies", "most"), [(1, 256), (2, 256), (1, 2)])
def test_slow_formulas_of_a_file_are_shared_and_keep_their_order(
    copies, most, tmp_path, monkeypatch
):
    tables = [slow_table(tmp_path / "t.csv", 7)] * copies
    arguments = ["estimate", *tables, *BY_ANSWER, *SAMPLED, "--format", "json"]
    alone = rows(call(*arguments, "-j", 1).stdout)
    sent, submit = [], Processes.submit
    monkeypatch.setattr(Processes, "submit", lambda *given: sent.append(given[1]) or submit(*given))
    monkeypatch.setattr(tasks, "SLICE_SECONDS", 1e-9)
    monkeypatch.setattr(tasks, "SLICE_FORMULAS", most)
    assert rows(call(*arguments, "-j", 2).stdout) == alone
    assert [row["key"] for row in alone] == [f"k{index}" for index in range(7)] * copies
    assert sum(isinstance(task, tasks.ChunkTask) for task in sent) == 6 * copies


def test_more_formulas_than_one_slice_holds_all_come_out(tmp_path):
    keys = [str(index) for index in range(tasks.SLICE_FORMULAS + 3)]
    (tmp_path / "t.csv").write_text("answer,events\n" + "".join(f"{key},a\n" for key in keys))
    done = call("exact", tmp_path / "t.csv", *BY_ANSWER)
    assert done.stdout == "".join(f"1\t{key}\n" for key in keys)


def test_odd_names_and_keys_stay_text(tmp_path):
    names = ["=cmd().dnf", "[bold]x.dnf", 'a\x1b[2J\n,".dnf', os.fsdecode(b"\xff.dnf")]
    for name in names:
        write(tmp_path / name, [[1]])
    (tmp_path / "f.json").write_text('{"=1+1": [["a"]], "[red]\\u001b[2J": [["a"]]}')

    def printed(style):
        return call("estimate", *names, "f.json", "--format", style, cwd=tmp_path).stdout

    assert [row["file"] for row in rows(printed("json"))][:4] == names
    assert [row["key"] or row["file"] for row in csv.DictReader(io.StringIO(printed("csv")))] == [
        *("'=cmd().dnf", "[bold]x.dnf", r'a\x1b[2J\n,".dnf', r"\udcff.dnf"),
        *("'=1+1", r"[red]\x1b[2J"),
    ]
    for text in map(printed, ("plain", "report", "competition")):
        assert "[bold]x.dnf" in text and r"[red]\x1b[2J" in text and "\x1b" not in text


def test_a_terminal_gets_progress_and_a_summary(tmp_path):
    table = slow_table(tmp_path / "t.csv", 3)
    for arguments, words in (
        ([slow_formulas(tmp_path, 2)], ["counting files", "1.dnf"]),
        ([table, *BY_ANSWER], ["counting formulas", "k2"]),
    ):
        screen = Terminal("estimate", *arguments, *ENDLESS, "--timeout", 0.5).read_until()
        assert all(word in screen for word in [*words, "estimated"])


def test_a_worker_that_dies_once_costs_no_row(tmp_path):
    arguments = ["estimate", slow_formulas(tmp_path, 6), *SLOW, "--format", "json", "-j", 2]
    with start(*arguments) as process:
        first = process.stdout.readline()
        psutil.Process(process.pid).children()[-1].kill()
        rest = process.stdout.read()
    assert rows(first + rest) == rows(call(*arguments).stdout)


def test_a_file_that_kills_every_worker_gets_an_error_row(tmp_path, monkeypatch):
    write(tmp_path / "0.dnf", [[1]])
    write(tmp_path / "1.dnf", [[1]])
    count = tasks.FileTask.run
    monkeypatch.setattr(
        tasks.FileTask,
        "run",
        lambda task, *rest: os._exit(1) if task.path.endswith("0.dnf") else count(task, *rest),
    )
    done = call("estimate", tmp_path, "--format", "json", "-j", 2)
    first, second = rows(done.stdout)
    assert "worker died" in first["error"] and second["count"] == "1" and done.returncode == 1


@pytest.mark.parametrize(
    ("limit", "most"),
    [(resource.RLIMIT_NOFILE, 40), (resource.RLIMIT_FSIZE, 0)],
    ids=["too few descriptors", "no room for temporary files"],
)
def test_a_batch_finishes_though_its_pool_cannot_start(limit, most, tmp_path):
    paths = [write(tmp_path / "f.dnf", [[1], [2]])] * 40
    done = run(
        "exact", *paths, "-j", 40, preexec_fn=lambda: resource.setrlimit(limit, (most, most))
    )
    assert (done.returncode, done.stderr, done.stdout) == (0, "", f"3\t{paths[0]}\n" * 40)


def test_ctrl_c_ends_a_batch_with_partial_rows(tmp_path):
    write(slow_formulas(tmp_path, 10) / "+.dnf", [[1]])
    with start("estimate", tmp_path, *ENDLESS, "--format", "json", "-j", 2) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        rest = rows(process.stdout.read())
        assert process.wait(30) == 130
    assert 0 < len(rest) < 10 and {row["status"] for row in rest} == {"partial"}
