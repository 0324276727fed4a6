"""Real schedulers and workers, on loopback with no dashboard. Each test has its own."""

import json
import logging
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import LocalCluster

import dnfcount
from dnfcount.batch import cluster as clusters
from dnfcount.batch import tasks
from tests.shell import (
    BY_ANSWER,
    ENDLESS,
    SAMPLED,
    SLOW,
    call,
    rows,
    slow_formulas,
    slow_table,
    start,
    wait_for,
    write,
)


@pytest.fixture
def launch(tmp_path):
    """Workers are threads of this process, whose folder is not that of a client from `start`."""

    def launched(workers):
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            local_directory=tmp_path / "dask",
        )
        return stack.enter_context(cluster)

    with ExitStack() as stack:
        yield launched
    logging.disable(logging.NOTSET)  # a client in this process has silenced it


def on(cluster):
    return ["--cluster", cluster.scheduler_address]


def executed(cluster):
    return [worker.state.executed_count for worker in cluster.workers.values()]


def busy(cluster):
    return sum(len(worker.active_threads) for worker in cluster.workers.values())


def test_one_long_estimate_is_spread_and_gives_the_local_answer(launch, tmp_path):
    cluster, formula = launch(2), slow_formulas(tmp_path, 1) / "0.dnf"
    arguments = ["estimate", formula, "-e", 0.0006, *SAMPLED, "--format", "json"]
    remote = call(*arguments, *on(cluster))
    assert (remote.returncode, remote.stderr) == (0, "") and all(executed(cluster))
    assert rows(remote.stdout) == rows(call(*arguments).stdout)


def test_every_row_is_right_though_a_worker_is_lost(launch, tmp_path):
    cluster = launch(2)
    (slow_formulas(tmp_path / "in", 6) / "bad.dnf").write_text("1 x 0")
    arguments = ["estimate", "in", *SLOW, "--format", "json"]
    with start(*arguments, *on(cluster), cwd=tmp_path) as process:
        first = process.stdout.readline()
        cluster.sync(cluster.workers[0].close)
        rest = process.stdout.read()
    local = rows(call(*arguments, cwd=tmp_path).stdout)
    assert len(local) == 7 and rows(first + rest) == local


@pytest.mark.parametrize("copies", [1, 2])
def test_the_formulas_of_a_table_are_spread_and_resume(copies, launch, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "SLICE_SECONDS", 1e-9)
    monkeypatch.setattr(clusters, "_SMALL_BYTES", 0)
    cluster, tables = launch(2), [slow_table(tmp_path / f"{n}.csv", 4) for n in range(copies)]
    (tmp_path / "p.csv").write_text("name,p\n" + "".join(f"x{n},0.4\n" for n in range(1, 301)))
    arguments = ["estimate", *tables, *BY_ANSWER, "-p", "p.csv", *SAMPLED, "--resume", "-o"]
    call(*arguments, "local", cwd=tmp_path)
    call(*arguments, "remote", "--key", "k1", cwd=tmp_path)
    done = call(*arguments, "remote", *on(cluster), cwd=tmp_path)
    assert done.returncode == 0 and f"skipped {copies}" in done.stderr
    local, remote = (rows((tmp_path / name).read_text()) for name in ("local", "remote"))
    assert len(local) == 4 * copies and remote == local and sum(executed(cluster)) >= 3


@pytest.mark.parametrize("events", [300, 20_000], ids=["small table", "large table"])
def test_all_workers_get_work_and_ctrl_c_stops_them(events, launch, tmp_path):
    cluster, folder, table = launch(2), slow_formulas(tmp_path / "in", 4), tmp_path / "p.csv"
    table.write_text("name,p\n" + "".join(f"{n + 1},0.5\n" for n in range(events)))
    with start("estimate", folder, "-p", table, *ENDLESS, *on(cluster)) as process:
        wait_for(lambda: busy(cluster) == 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130
    wait_for(lambda: not busy(cluster), 5)


def test_a_lost_scheduler_ends_the_batch_with_error_rows(tmp_path):
    notice, paths = tmp_path / "scheduler.json", [write(tmp_path / "f.dnf", [[1]])] * 9
    command = [sys.executable, "-m", "dask", "scheduler", "--scheduler-file", notice, "--port", "0"]
    command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as scheduler:
        try:
            wait_for(lambda: notice.exists() and notice.read_text().rstrip().endswith("}"))
            address = json.loads(notice.read_text())["address"]
            with start("exact", *paths, "--format", "json", "--cluster", address) as process:
                assert "has no workers" in process.stderr.readline()
                scheduler.kill()
                found = rows(process.communicate(timeout=20)[0])
        finally:
            scheduler.kill()
    assert process.returncode == 1 and len(found) == 9
    assert all("no longer answers" in row["error"] for row in found)


@pytest.mark.parametrize("fault", ["has dnfcount 0.0.1", "cannot import dnfcount"])
def test_a_worker_without_this_version_is_refused(fault, launch, tmp_path, monkeypatch):
    cluster = launch(1)
    if fault.startswith("has"):
        monkeypatch.setattr(dnfcount, "__version__", "0.0.1")
    else:
        monkeypatch.setitem(sys.modules, "dnfcount", None)
    with start("estimate", write(tmp_path / "in" / "f.dnf", [[1]]).parent, *on(cluster)) as process:
        printed, said = process.communicate(timeout=20)
    assert (process.returncode, printed) == (1, "") and fault in said


def test_a_cluster_with_no_workers_says_so_and_gives_up(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "PATIENCE_SECONDS", 0.5)
    done = call("estimate", write(tmp_path / "in" / "f.dnf", [[1]]).parent, *on(launch(0)))
    assert (done.returncode, done.stdout) == (1, "")
    assert "has no workers" in done.stderr and "no worker joined" in done.stderr


def test_a_silent_port_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with start("estimate", "-", "--cluster", address, "--timeout", 0.3) as process:
            said = process.communicate(timeout=20)[1]
    assert process.returncode == 1 and said.startswith("no Dask scheduler answers")


def test_an_address_that_is_none_is_an_error():
    done = call("estimate", "-", "--cluster", "nonsense://127.0.0.1:1", input="1 0")
    assert done.returncode == 1 and done.stderr.startswith("no Dask scheduler answers")
