"""Commands that run until they are stopped, and what a Prefect server has recorded."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from prefect.client.orchestration import get_client

from pyclust.workflow.server import local_server


@contextmanager
def lasting(*arguments):
    """Gives the process, once it has printed its address, and that address."""
    command = [sys.executable, "-m", "pyclust", *map(str, arguments), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # In a shell's background job Ctrl-C is ignored, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())
            assert address, process.stderr.read()
            yield process, address[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def eventually(look, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


@contextmanager
def recorded_run(out):
    """A client of the local server, and the flow run that was saved at `out`."""
    with local_server(), get_client(sync_client=True) as client:
        [run] = [each for each in client.read_flow_runs() if each.parameters.get("out") == out]
        yield client, run


def artifacts_of(out):
    """By the last word of their keys, or else their type."""
    with recorded_run(out) as (client, run):
        found = [each for each in client.read_artifacts() if each.flow_run_id == run.id]
    # Prefect itself adds one without either to a run that failed.
    return {(each.key or each.type or "").rpartition("-")[2]: each for each in found}
