"""`pyclust ui` and `pyclust serve`, each on a database of its own."""

import os
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import generated
import httpx
import pytest
from browser import needs_chromium, opened
from playwright.sync_api import expect
from services import eventually, lasting

from pyclust.workflow.ui import kept_up, running_address

TABLE, _ = generated.mixed(300, numbers=3, categories=1, clusters=2)


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    for name in ("PYCLUST_HOME", "PREFECT_HOME"):  # the commands set the second
        monkeypatch.setenv(name, str(tmp_path / "home"))


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "pyclust", *arguments], capture_output=True, text=True, check=True
    ).stdout


def listed(address, kind):
    return httpx.post(f"{address}/api/{kind}/filter", json={}).json()


def stops_cleanly(process, stop):
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in errors) == (0, False), errors
    assert running_address() is None


def test_a_taken_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        code, _, errors = cli("ui", "--port", port)
    assert (code, errors.count("\n")) == (2, 1)
    assert f"Port {port} cannot be used" in errors
    assert running_address() is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--cron", "daily"], "--cron takes minute, hour"),
        (["--cron", "0 6 * * *", "--timezone", "Mars"], "not 'Mars'"),
        (["--set", "data.path=gone.csv"], "There is no file gone.csv"),
    ],
)
def test_mistakes_are_found_before_a_server_starts(cli, write_spec, arguments, message):
    code, _, errors = cli("serve", write_spec(TABLE), "--port", 0, *arguments)
    assert (code, errors.count("\n"), message in errors) == (2, 1, True)


@pytest.mark.slow
@needs_chromium
def test_the_ui_shows_earlier_runs_and_serves_later_ones(write_spec):
    command("run", write_spec(TABLE, names={0: "Regulars"}))
    with lasting("ui") as (process, address):
        [run] = listed(address, "flow_runs")
        assert run["name"] == "spec.yaml"
        with opened(f"{address}/runs/flow-run/{run['id']}") as tab:
            page = tab.page
            expect(page.get_by_text("Started: fit", exact=True)).to_be_visible()
            page.get_by_role("tab", name="Task Runs").click()
            for step in ("evaluate", "report", "save"):  # the latest are on the first page
                expect(page.get_by_role("link", name=step, exact=True)).to_be_visible()
            shown = {"summary": "2 segments in 300 rows", "segments": "Regulars", "sizes": None}
            for key, text in shown.items():
                page.get_by_role("tab", name="Artifacts").click()
                page.get_by_role("heading", name=f"test-{key}").click()
                if text:
                    expect(page.get_by_text(text).first).to_be_visible()
                else:
                    picture = page.get_by_alt_text("artifact-image")
                    eventually(lambda picture=picture: picture.evaluate("it => it.naturalWidth"))
                page.go_back()
        assert [
            each for each in tab.requests if not each.startswith((address, "data:", "blob:"))
        ] == []

        program = "import pyclust, sys; pyclust.run('spec.yaml'); print(*sys.modules)"
        modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
        assert "prefect.server.api.server" not in modules  # it started no server of its own
        assert len(listed(address, "flow_runs")) == 2

        assert command("ui", "--port", "0") == f"The UI is up already, at {address}\n"
        assert httpx.get(f"{address}/api/health", headers={"Host": "a.test"}).status_code == 400
        stops_cleanly(process, signal.SIGINT)


@pytest.mark.slow
def test_each_run_of_a_process_reports_to_its_own_server(write_spec, tmp_path, monkeypatch):
    program = "import pyclust, sys\nfor url in sys.argv[1:]: pyclust.run('spec.yaml', server=url)"
    write_spec(TABLE)
    with lasting("ui") as (_, first):
        for name in ("PYCLUST_HOME", "PREFECT_HOME"):
            monkeypatch.setenv(name, str(tmp_path / "other"))
        with lasting("ui") as (_, second):
            urls = f"{first}/api", f"{second}/api"
            subprocess.run([sys.executable, "-c", program, *urls], check=True, timeout=120)
            for address in (first, second):
                [run] = listed(address, "flow_runs")
                tasks = eventually(partial(listed, address, "task_runs"), seconds=20)
                assert {each["flow_run_id"] for each in tasks} == {run["id"]}


@pytest.mark.slow
def test_a_stopped_server_waits_for_a_run():
    with lasting("ui") as (process, address):
        with kept_up():
            process.terminate()
            assert any("Waiting for the runs" in line for line in process.stdout)
            assert listed(address, "flow_runs") == []
        assert process.wait(60) == 0


@pytest.mark.slow
def test_the_server_does_not_outlive_a_killed_command():
    with lasting("ui") as (process, _):
        process.kill()
        eventually(lambda: running_address() is None)


@pytest.mark.slow
@needs_chromium
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_served_spec_runs_from_its_schedule_and_has_a_form(write_spec, stop):
    arguments = "--cron", "* * * * *", "--set", "algorithm.n_clusters=3"
    with lasting("serve", write_spec(TABLE), *arguments) as (process, deployment):
        address = running_address()
        with opened(f"{deployment}/run") as tab:
            expect(tab.page.get_by_text("Changes to the spec, such as")).to_be_visible()
        [run, *_] = eventually(
            lambda: [it for it in listed(address, "flow_runs") if it["state_type"] == "COMPLETED"],
            seconds=240,
        )
        assert run["auto_scheduled"]
        assert any("3 segments in 300 rows" in line for line in process.stdout)
        assert '"n_clusters": 3' in next(Path("runs/test").glob("2*/summary.json")).read_text()
        stops_cleanly(process, stop)
    with lasting("ui") as (_, address):
        [served] = listed(address, "deployments")
        assert served["paused"]
