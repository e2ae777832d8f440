"""The Prefect server that a run reports to: an embedded one, or the one that the user names."""

import atexit
import logging
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from threading import Thread
from typing import Any

from prefect.client.orchestration import get_client
from prefect.settings.context import temporary_settings

from pyclust.base.errors import InputError
from pyclust.workflow.privacy import LOOPBACK, prefect_home

_STARTUP_SECONDS = 180  # a new database on a busy machine takes longer than Prefect's default


@contextmanager
def embedded_server() -> Iterator[None]:
    """Overrules any server or database that the environment, a profile or a file names."""
    from prefect.server.api.server import SubprocessASGIServer  # half a second, so only when needed

    home = prefect_home()
    home.mkdir(parents=True, exist_ok=True)
    own: dict[Any, Any] = {
        "home": home,
        "api.url": None,
        "api.key": None,
        "api.auth_string": None,
        "server.api.auth_string": None,
        # No web page has any business with a server that has no login.
        "server.api.cors_allowed_origins": f"http://{LOOPBACK}",
        "server.analytics_enabled": False,
        "server.database.connection_url": f"sqlite+aiosqlite:///{home / 'prefect.db'}",
        "server.memo_store_path": home / "memo_store.toml",
        "results.local_storage_path": home / "storage",
    }
    with _quiet_console(), temporary_settings(own):
        server = SubprocessASGIServer()  # one per process, stopped at exit
        _call_deaf_to_ctrl_c(lambda: server.start(timeout=_STARTUP_SECONDS))
        atexit.register(logging.getLogger("prefect").setLevel, logging.ERROR)  # and stopped quietly
        with temporary_settings({"api.url": server.api_url}):
            yield


def _call_deaf_to_ctrl_c(start: Callable[[], None]) -> None:
    """Ctrl-C reaches every process of a terminal, but the server must live to hear that the flow
    was interrupted. A process inherits the blocked signals of the thread that starts it."""
    outcome: Future[None] = Future()

    def work() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            start()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=copy_context().run, args=[work], daemon=True).start()
    outcome.result()


@contextmanager
def named_server(url: str) -> Iterator[None]:
    with _quiet_console(), temporary_settings({"api.url": url}):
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
def _quiet_console() -> Iterator[None]:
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
