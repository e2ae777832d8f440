"""The Prefect server that a run reports to: one of our own, or the one that the user names."""

import atexit
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from uuid import UUID

import httpx
from prefect.client.orchestration import get_client
from prefect.events.worker import EventsWorker
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings
from prefect.settings.context import temporary_settings

from pyclust.base.errors import InputError
from pyclust.workflow.own_server import STARTUP_SECONDS, call_deaf_to_ctrl_c, own_settings
from pyclust.workflow.privacy import prefect_home
from pyclust.workflow.ui import kept_up

# A run imports these when it first needs them. Loaded while the server starts, they cost no time.
_NEEDED_LATER = ("sklearn.metrics", "matplotlib.figure", "pyclust.expression.sql")
_LEAST_FREE_BYTES = 10**7  # for a new database and its log
_SECONDS_FOR_RECORDS = 10

_embedded: set[str] = set()  # the address of this process's own server


@contextmanager
def local_server() -> Iterator[None]:
    """That of `pyclust ui` while it is up, and else an embedded one on the same database."""
    with (
        temporary_settings(own_settings()),
        kept_up() as address,
        _reporting_to(f"{address}/api" if address else _start_embedded()),
    ):
        yield


def _start_embedded() -> str:
    from prefect.server.api.server import SubprocessASGIServer  # half a second, so only when needed

    # Prefect takes a server that cannot write for one whose port is taken, and retries for minutes.
    if shutil.disk_usage(prefect_home()).free < _LEAST_FREE_BYTES:
        raise InputError(
            f"The disk with Prefect's database in {prefect_home()} is full. Make room, set "
            "PYCLUST_HOME to another folder, or use --direct."
        )
    server = SubprocessASGIServer()  # one per process, stopped at exit
    with quiet_console():
        starting = call_deaf_to_ctrl_c(lambda: server.start(timeout=STARTUP_SECONDS))
        for name in _NEEDED_LATER:
            import_module(name)
        starting.result()
    atexit.register(logging.getLogger("prefect").setLevel, logging.ERROR)  # and stopped quietly
    _embedded.add(server.api_url)
    return server.api_url


def await_record(task_id: str | None) -> None:
    """Tasks are recorded in the background. An embedded server stops with this process, and would
    leave the last ones pending for good."""
    if task_id is None or get_current_settings().api.url not in _embedded:
        return
    deadline = time.monotonic() + _SECONDS_FOR_RECORDS
    with get_client(sync_client=True) as client, suppress(httpx.HTTPError):
        while time.monotonic() < deadline:
            with suppress(ObjectNotFound):
                if (state := client.read_task_run(UUID(task_id)).state) and state.is_final():
                    return
            time.sleep(0.05)


@contextmanager
def named_server(url: str) -> Iterator[None]:
    with _reporting_to(url):
        with temporary_settings({"client.max_retries": 0, "api.request_timeout": 10}):
            try:
                with get_client(sync_client=True) as client:
                    client.hello().json()
            except Exception as error:
                raise InputError(
                    f"No Prefect server answers at {url} ({error or type(error).__name__}). Give "
                    "its API address, such as http://127.0.0.1:4200/api."
                ) from None
        yield


@contextmanager
def _reporting_to(url: str) -> Iterator[None]:
    _end_event_stream()
    try:
        with temporary_settings({"api.url": url}):
            yield
    except httpx.TransportError:
        raise InputError(
            "The Prefect server stopped answering. A run that had finished is in its folder."
        ) from None
    finally:
        _end_event_stream()


def _end_event_stream() -> None:
    """Prefect sends all events of a process to the first server that it reported to, even one that
    has since stopped. In a thread, as the call does not wait inside a notebook's event loop."""
    call_deaf_to_ctrl_c(lambda: EventsWorker.drain_all(_SECONDS_FOR_RECORDS)).result()


@contextmanager
def quiet_console() -> Iterator[None]:
    """Logs still reach the server, but an error is not also printed with its traceback."""
    logging.getLogger("EventsWorker").setLevel(logging.ERROR)  # it counts down aloud at exit
    logger, sink = logging.getLogger("prefect"), logging.NullHandler()
    propagated, logger.propagate = logger.propagate, False
    logger.addHandler(sink)
    try:
        yield
    finally:
        logger.propagate = propagated
        logger.removeHandler(sink)
