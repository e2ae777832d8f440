"""A real scheduler and worker processes, all on loopback."""

import os
import runpy
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client

import pyclust
from pyclust.base.crew import Execution
from pyclust.base.execution import watching_progress
from pyclust.workflow.dask_crew import crew_for
from pyclust.workflow.server import local_server

DASK = [sys.executable, "-m", "dask"]
QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def slow(*cases):
    return [pytest.param(each, marks=pytest.mark.slow) for each in cases]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return trial.getsockname()[1]


@contextmanager
def started(*arguments, home):
    environment = {**os.environ, "PYCLUST_HOME": str(home)}
    with subprocess.Popen(
        [*DASK, *arguments], env=environment, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


class Cluster:
    """Each worker has a home, and so a scratch, of its own, as on separate machines."""

    def __init__(self, stack, folder):
        self._stack, self.folder, self.workers, port = stack, folder, [], free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        stack.enter_context(started("scheduler", "--port", str(port), *QUIET, home=folder))
        self.client = stack.enter_context(Client(self.address, timeout=60, set_as_default=False))

    def fill(self):
        while sum(each.poll() is None for each in self.workers) < 2:
            home = self.folder / str(len(self.workers))
            arguments = "worker", self.address, "--no-nanny", "--nthreads", "1", *QUIET
            self.workers.append(self._stack.enter_context(started(*arguments, home=home)))
        self.client.wait_for_workers(2, timeout=60)
        return {"scheduler": self.address, "memory_mb": 16}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path_factory.mktemp("cluster"))


@pytest.mark.parametrize("method", ["twostep", *slow("mcdc", "recursive")])
def test_the_workers_give_the_run_in_memory(
    table, save, run_on, assert_same, cluster, method, monkeypatch, tmp_path
):
    monkeypatch.setenv("PYCLUST_HOME", str(tmp_path / "home"))
    folder = save(table, "parts", [10, 4000, 9000])
    blocks = {
        "algorithm": {"method": method, "n_clusters": 3},
        "preprocess": [{"step": "filter", "keep": "x0 > -3"}],
        "evidence": {"resamples": 1},
    }
    on_dask = run_on(folder, execution=cluster.fill(), **blocks)
    assert not Path("home/scratch").exists()  # so this process has read no partition
    assert_same(run_on(folder, **blocks), on_dask)
    scratches = list(cluster.folder.glob("*/scratch"))
    assert (len(scratches), [entry for it in scratches for entry in it.iterdir()]) == (2, [])
    assert not any(cluster.client.run(lambda: "prefect" in __import__("sys").modules).values())


def test_a_sweep_and_scoring_fan_out(table, save, run_on, assert_same, cluster):
    folder, sweep = save(table[:3000], "parts", [1000]), {"algorithm.n_clusters": [2, 3, 4]}
    result = run_on(folder, sweep=sweep, execution=cluster.fill())
    assert_same(run_on(folder, sweep=sweep), result)
    settings = [f"execution.scheduler={cluster.address}"]
    pyclust.score(result.path, folder, out="scores.csv", overrides=settings, direct=True)
    assert Path("scores.csv").read_text() == (result.path / "labels.csv").read_text()


def test_a_damaged_partition_is_named(table, save, run_on, cluster):
    Path(save(table, "parts", [3000, 6000], ".csv.gz"), "part-9.csv.gz").write_bytes(b"broken")
    with pytest.raises(pyclust.InputError, match=r"part-9\.csv\.gz: It cannot be read"):
        run_on("parts", execution=cluster.fill())
    assert not Path("runs").exists()
    assert list(cluster.folder.glob("*/scratch/*")) == []


def test_no_task_carries_rows_and_a_rerun_needs_no_cluster(
    table, save, run_on, cluster, monkeypatch
):
    submit, carried = Client.submit, []

    def watched(client, function, *given, **options):
        carried.extend(len(each) for each in given if isinstance(each, bytes))
        return submit(client, function, *given, **options)

    monkeypatch.setattr(Client, "submit", watched)
    folder = save(table[:3000], "parts", [1000])
    result = run_on(folder, execution=cluster.fill(), evidence={"resamples": 1})
    assert 0 < max(carried) < 1000
    carried.clear()
    assert pyclust.rerun(result.path, direct=True).is_confirmed
    assert carried == []


@pytest.mark.parametrize("step", ["fit", *slow("read", "save")])
def test_killing_a_worker_changes_nothing(table, save, run_on, assert_same, cluster, step):
    folder, execution, seen = save(table, "parts", range(1000, 12_000, 1000)), cluster.fill(), []
    victim = next(each for each in cluster.workers if each.poll() is None)

    def kill_during_the_step(stage, share_done):
        seen.append(stage)
        if step in seen and share_done:
            victim.kill()

    with watching_progress(kill_during_the_step):
        result = run_on(folder, execution=execution)
    assert victim.wait(5) < 0
    assert_same(run_on(folder), result)


def test_a_pass_outlives_every_worker_that_had_its_recipe(cluster):
    with crew_for(Execution(**cluster.fill())) as crew:
        results = crew.map(abs, range(-50, 0))
        first = next(results)
        for worker in cluster.workers:
            worker.kill()
            worker.wait()
        cluster.fill()
        assert [first, *results] == list(range(50, 0, -1))


def test_an_unreachable_scheduler_is_named(table, save, run_on):
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(pyclust.InputError, match=f"No Dask scheduler answers at {address}"):
        run_on(save(table, "parts", []), execution={"scheduler": address})


def test_a_missing_extra_is_named(table, save, run_on, monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_dask", None)
    with pytest.raises(pyclust.InputError, match=r"pip install '\.\[dask\]'"):
        run_on(save(table, "parts", []), execution={"dask": True})


@pytest.mark.slow
def test_the_sweep_script_on_a_local_cluster_that_listens_on_loopback_only(table, save, run_on):
    import psutil

    whole = run_on(save(table[:3000], "parts", [1000]), sweep={"algorithm.n_clusters": [2, 3]})
    sweep, hosts = runpy.run_path(Path(__file__).parents[2] / "flows/dask_sweep.py")["sweep"], set()

    def look(stage, _):
        if stage == "fit":
            for each in (psutil.Process(), *psutil.Process().children(recursive=True)):
                hosts.update(it.laddr.ip for it in each.net_connections() if it.status == "LISTEN")

    with local_server(), watching_progress(look):
        folder = sweep("spec.yaml", [2, 3])
    assert hosts == {"127.0.0.1"}
    pd.testing.assert_frame_equal(
        *(pd.read_csv(Path(it, "labels.csv")) for it in (folder, whole.path))
    )
