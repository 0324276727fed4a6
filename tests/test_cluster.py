"""A real scheduler and two worker processes, on loopback with no dashboard."""

import json
import subprocess
import sys

import pytest
from distributed import Client

from tests.shell import rows, run, start, wait_for
from tests.test_batch import SLOW, slow_formulas

LOCAL_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The workers have a directory of their own, where relative paths lead nowhere."""
    home = tmp_path_factory.mktemp("cluster")
    processes = []

    def launch(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOCAL_ONLY]
        processes.append(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))

    try:
        notice = home / "scheduler.json"
        launch("scheduler", "--port", "0", "--scheduler-file", notice)
        wait_for(lambda: notice.exists() and notice.read_text().rstrip().endswith("}"))
        address = json.loads(notice.read_text())["address"]
        for _ in range(2):
            launch("worker", address, "--nthreads", "1", "--no-nanny")
        with Client(address, timeout=5, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield address, client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_one_long_estimate_is_spread_and_gives_the_local_answer(cluster, tmp_path):
    address, client, _ = cluster
    arguments = [
        "estimate",
        "0.dnf",
        "-e",
        0.0005,
        "-s",
        1,
        "--method",
        "karp-luby",
        "--format",
        "json",
    ]
    slow_formulas(tmp_path, 1)
    before = tasks_done(client)
    remote = run(*arguments, "--cluster", address, cwd=tmp_path)
    assert (remote.returncode, remote.stderr) == (0, "")
    assert all(done > before[worker] for worker, done in tasks_done(client).items())
    assert rows(remote.stdout) == rows(run(*arguments, cwd=tmp_path).stdout)


def test_every_row_is_right_though_a_worker_is_killed(cluster, tmp_path):
    address, _, (_, worker, _) = cluster
    (slow_formulas(tmp_path / "in") / "bad.dnf").write_text("1 x 0")
    arguments = ["estimate", "in", *SLOW, "--format", "json"]
    with start(*arguments, "--cluster", address, cwd=tmp_path) as process:
        first = process.stdout.readline()
        worker.kill()
        rest = process.stdout.read()
    local = rows(run(*arguments, cwd=tmp_path).stdout)
    assert len(local) == 9 and rows(first + rest) == local


def test_a_lost_scheduler_ends_the_batch_with_error_rows(cluster, tmp_path):
    address, _, (scheduler, *_) = cluster
    slow_formulas(tmp_path, 20)
    with start("estimate", tmp_path, *SLOW, "--format", "json", "--cluster", address) as process:
        process.stdout.readline()
        scheduler.kill()
        rest = rows(process.stdout.read())
    assert (process.returncode, len(rest), rest[-1]["status"]) == (1, 19, "error")


def test_an_address_that_is_none_is_an_error():
    done = run("estimate", "-", "--cluster", "nonsense://127.0.0.1:1", input="1 0")
    assert done.returncode == 1 and done.stderr.startswith("no Dask scheduler answers")
