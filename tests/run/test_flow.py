"""Runs through Prefect. Those in this process share one embedded server."""

import json
import os
import runpy
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import generated
import numpy as np
import pytest
from prefect.client.schemas.filters import FlowRunFilter
from prefect.settings import get_current_settings
from services import recorded_run

import pyclust
from pyclust.workflow.privacy import prefect_home
from pyclust.workflow.server import local_server

TABLE, _ = generated.mixed(300, numbers=3, categories=1, clusters=2)
STEPS = {
    "read",
    "prepare",
    "fit",
    "sample",
    "stability",
    "evaluate",
    "rules",
    "explain",
    "report",
    "save",
}


def labels_hash(folder):
    return json.loads(Path(folder, "manifest.json").read_text())["labels_sha256"]


def completed_tasks(out):
    """Of the flow run that was saved at `out`. Prefect records tasks in the background."""
    with recorded_run(out) as (client, run):
        for _ in range(300):
            tasks = client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [run.id]}))
            # Tasks that run side by side have a number after the step's name.
            names = {each.name.split()[0] for each in tasks if each.state.is_completed()}
            if names == STEPS:
                break
            time.sleep(0.1)
        return names


def test_the_flow_has_a_task_per_step_and_equals_a_direct_run(write_spec):
    spec = write_spec(TABLE)
    assert labels_hash(pyclust.run(spec, out="flow").path) == labels_hash(
        pyclust.run(spec, direct=True).path
    )
    assert completed_tasks("flow") == STEPS


def test_a_named_server_gets_the_run(write_spec, cli):
    with local_server():
        url = get_current_settings().api.url
    code, _, errors = cli("run", write_spec(TABLE), "--server", url, "--out", "named")
    assert (code, url in errors) == (0, True)
    assert completed_tasks("named") == STEPS


@pytest.mark.slow
def test_the_folder_script_runs_every_spec_despite_a_bad_one(write_spec):
    shutil.copy(write_spec(TABLE), "second.yml")
    run_folder = runpy.run_path(Path(__file__).parents[2] / "flows/run_folder.py")["run_folder"]
    with local_server():
        assert len(set(map(labels_hash, run_folder(".")))) == 1
        Path("a-bad-one.yaml").write_text("version: 1")
        with pytest.raises(pyclust.InputError, match="a-bad-one"):
            run_folder(".")
    assert len(list(Path("runs/test").iterdir())) == 4


@pytest.fixture
def stranger():
    """A server on loopback that is no Prefect server, and the requests that it has seen."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.requestline)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_a_wrong_server_is_named(write_spec, cli, stranger):
    code, _, errors = cli("run", write_spec(TABLE), "--server", stranger[0])
    assert (code, "No Prefect server answers" in errors) == (2, True)


@pytest.mark.parametrize(
    "program",
    [
        ["-c", "import pyclust; pyclust.run('spec.yaml', out='private')"],
        ["-m", "pyclust", "run", "spec.yaml", "--out", "private"],
    ],
    ids=["python", "command"],
)
def test_a_configured_server_or_proxy_hears_nothing(write_spec, stranger, program):
    url, requests = stranger
    write_spec(TABLE)
    Path("prefect.toml").write_text(f'[api]\nurl = "{url}/api"')
    environment = {
        **os.environ,
        "PREFECT_API_URL": f"{url}/api",
        "HTTP_PROXY": url,
        "no_proxy": "",
        "NO_PROXY": "",
    }
    subprocess.run([sys.executable, *program], env=environment, check=True)
    assert Path("private/report.html").is_file()
    assert requests == []


@pytest.mark.slow
def test_a_mistake_inside_the_flow_gives_one_message(write_spec):
    spec = write_spec(TABLE.assign(x1=[1, np.inf] * 150))
    result = subprocess.run(
        [sys.executable, "-m", "pyclust", "run", spec], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "holds infinity" in result.stderr
    assert not Path("runs").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_stopped_run_exits_quietly_and_leaves_no_server(write_spec, stop):
    write_spec(TABLE)
    program = """
import time
from pyclust.cli.main import main
from pyclust.pipeline import run
def cluster(*_):
    print("fitting", flush=True)
    for _ in range(900):  # one long sleep would miss a signal that came just before it
        time.sleep(0.1)
run.cluster = cluster
main(["run", "spec.yaml"])
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], start_new_session=True, **pipes) as run:
        assert run.stdout.readline() == "fitting\n"
        # A terminal sends Ctrl-C to all of its processes, and `kill` to one.
        (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
        _, errors = run.communicate(timeout=60)
    assert (run.returncode, errors) == (130, "Interrupted.\n")
    with pytest.raises(ProcessLookupError):
        os.killpg(run.pid, 0)


def test_prefect_never_gets_a_connection_url(write_spec, monkeypatch):
    spec = write_spec(
        TABLE, data={"path": None, "query": "SELECT * FROM gone", "connection_env": "URL"}
    )
    monkeypatch.setenv("URL", "sqlite:///no-folder/hunter2.db")
    with pytest.raises(pyclust.InputError, match="unable to open"):
        pyclust.run(spec)
    monkeypatch.setenv("URL", "sqlite:///hunter2.db")
    with closing(sqlite3.connect("hunter2.db")) as connection:
        TABLE.to_sql("gone", connection, index=False)
    pyclust.run(spec, out="queried")
    assert completed_tasks("queried") == STEPS
    stored = b"".join(path.read_bytes() for path in prefect_home().glob("prefect.db*"))
    assert (b"unable to open" in stored, b"hunter2" in stored) == (True, False)
