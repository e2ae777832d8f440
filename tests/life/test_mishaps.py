"""Killed runs, full disks and runs at once leave whole runs or none."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import pyclust
from pyclust.pipeline.stored_run import runs_in

# One process imports pyclust, and each child that it forks is killed one file or step later than
# the one before, until a child is left to finish.
KILLING = """
import itertools, os, signal, sys
from pyclust.base.execution import watching_progress
from pyclust.workflow.launch import run

def die_at(moment):
    count = itertools.count()
    def tick(*_):
        if next(count) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
    def hear(event, details):
        if event == "os.rename" or (event == "open" and ".incomplete" in str(details[0])):
            tick()
    sys.addaudithook(hear)
    return watching_progress(lambda stage, share: stage.islower() and not share and tick())

for moment in itertools.count():
    if not (child := os.fork()):
        with die_at(moment):
            run("spec.yaml", direct=True)
        os._exit(0)
    if not (status := os.waitpid(child, 0)[1]):
        break
    assert os.WTERMSIG(status) == signal.SIGKILL
print(moment)
"""


@pytest.fixture(autouse=True)
def with_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYCLUST_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYCLUST_CACHE_MB")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def assert_whole(folder, like):
    assert {it.relative_to(folder) for it in contents(folder)} == {
        it.relative_to(like) for it in contents(like)
    }
    assert pyclust.diff(like, folder).moved.empty


@contextmanager
def room_for(size):
    """Writing more to one file then fails, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.slow
def test_a_run_killed_at_any_step_or_file_leaves_no_run(run_of, table, monkeypatch):
    earlier = run_of(table[:200], report={"sections": []}).path
    before = contents(earlier)
    monkeypatch.setenv("PYCLUST_HOME", "empty-home")
    assert int(subprocess.check_output([sys.executable, "-c", KILLING])) > 15
    [finished] = {each.resolve() for each in runs_in(Path("runs/test"))} - {earlier}
    assert_whole(finished, earlier)
    assert contents(earlier) == before


def test_a_draft_is_no_run_and_goes_after_a_day(run_of, table, cli):
    earlier = run_of(table).path
    program = """
import os, signal, pathlib, pyclust
pathlib.Path.rename = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
pyclust.run("spec.yaml", direct=True)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    [draft] = set(earlier.parent.iterdir()) - {earlier}
    assert len(cli("runs")[1].splitlines()) == 2
    run_of(table)
    assert draft.exists()
    os.utime(draft, (0, 0))
    run_of(table)
    assert not draft.exists()


@pytest.mark.parametrize("size", [0, 2000, 30_000])
@pytest.mark.parametrize("report", [{}, {"excel": True, "sections": []}])
def test_a_full_disk_leaves_no_run(run_of, table, size, report, tmp_path_factory, monkeypatch):
    temporary = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    earlier = run_of(table, report=report).path
    before = contents("runs")
    with room_for(size), pytest.raises(pyclust.InputError, match="could not be saved"):
        pyclust.run("spec.yaml", overrides=["algorithm.n_clusters=2"], direct=True)
    assert (contents("runs"), list(earlier.parent.iterdir())) == (before, [earlier])
    assert list(temporary.iterdir()) == []
    again = pyclust.run("spec.yaml", overrides=["algorithm.n_clusters=2"], direct=True)
    assert again.summary["n_clusters"] == 2


def test_a_full_disk_keeps_earlier_scores(run_of, table):
    run_of(table, "run")
    pyclust.score("run", "table.csv", out="scores/today.csv", direct=True)
    table[1:].to_csv("new.csv", index=False)
    before = contents("scores")
    with room_for(30_000), pytest.raises(pyclust.InputError, match="could not be saved"):
        pyclust.score("run", "new.csv", out="scores/today.csv", direct=True)
    assert contents("scores") == before


def test_a_full_disk_under_prefects_database_is_named(write_spec, table, monkeypatch):
    full = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(pyclust.InputError, match=r"Prefect's database .* is full"):
        pyclust.run(write_spec(table))


@pytest.mark.slow
def test_runs_at_once(write_spec, table):
    command = [sys.executable, "-m", "pyclust", "run", write_spec(table), "--direct"]
    places = [[], [], ["--out", "one"], ["--out", "one"]]
    processes = [subprocess.Popen([*command, *place]) for place in places]
    assert sorted(process.wait() for process in processes) == [0, 0, 0, 2]
    first, second = Path("runs/test").iterdir()
    assert_whole(first, Path("one"))
    assert_whole(second, Path("one"))
