"""What the embedded server and the lasting one share."""

import signal
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from threading import Thread
from typing import Any

from pyclust.workflow.privacy import LOOPBACK, prefect_home

STARTUP_SECONDS = 180  # a new database on a busy machine takes longer than Prefect's default


def own_settings() -> dict[Any, Any]:
    """These overrule any server or database that the environment, a profile or a file names."""
    home = prefect_home()
    return {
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


def call_deaf_to_ctrl_c[Result](start: Callable[[], Result]) -> Future[Result]:
    """Ctrl-C reaches every process of a terminal, but the server must live to hear that the flow
    was interrupted. A process inherits the blocked signals of the thread that starts it."""
    outcome: Future[Result] = Future()

    def work() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            outcome.set_result(start())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=copy_context().run, args=[work], daemon=True).start()
    return outcome
