"""The commands that run until they are stopped. For them, Ctrl-C is the normal end."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

from pyclust.base.wording import printable
from pyclust.pipeline.folder import folder_of_runs
from pyclust.spec.load import SpecFile
from pyclust.workflow.server import local_server, named_server
from pyclust.workflow.ui import stopped_early, ui_server


def show_ui(port: int) -> None:
    with ui_server(port, _say_waiting) as (address, process):
        if process is None:
            print(f"The UI is up already, at {address}")
            return
        with suppress(KeyboardInterrupt):
            print(f"The UI is at {address}\nCtrl-C stops it.", flush=True)
            process.wait()
            raise stopped_early()


def _say_waiting() -> None:
    print("Waiting for the runs and served specs that use it. Ctrl-C stops it now.", flush=True)


def serve_spec(
    spec_file: SpecFile, overrides: Sequence[str], schedule: Any, port: int, server: str | None
) -> None:
    from pyclust.workflow.serving import serve

    name = spec_file.spec.name
    when = f"on the schedule '{schedule.cron}' ({schedule.timezone})" if schedule else "on request"
    folder = printable(str(folder_of_runs(name).resolve()))

    with ExitStack() as stack:
        address = None if server else stack.enter_context(ui_server(port, _say_waiting))[0]
        stack.enter_context(named_server(server) if server else local_server())

        def announce(deployment: str) -> None:
            place = server or f"{address}/deployments/deployment/{deployment}"
            print(f"Serving {name} {when}, at {place}")
            print(f"Runs are saved under {folder}. Ctrl-C stops it.", flush=True)

        with suppress(KeyboardInterrupt):
            serve(name, spec_file.origin.path, overrides, schedule, announce)
