"""The lasting server with Prefect's UI. There is at most one per PYCLUST_HOME.

It holds a lock on a file that has its address. The lock ends with the process, however that ends,
so a run never takes another program on that port for the server. Runs that report to it share the
lock on a second file, and it does not stop before they let go.
"""

import fcntl
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from prefect.settings import get_current_settings
from prefect.settings.context import temporary_settings

from pyclust.base.errors import InputError
from pyclust.workflow.own_server import STARTUP_SECONDS, call_deaf_to_ctrl_c, own_settings
from pyclust.workflow.privacy import LOOPBACK, prefect_home

_ADDRESS, _USERS = "ui-address", "ui-users"
_SECONDS_TO_STOP = 20
_SECONDS_BETWEEN_LOOKS = 0.1


def running_address() -> str | None:
    """Such as http://127.0.0.1:4200. Waits for a server that is starting or stopping."""
    deadline = time.monotonic() + STARTUP_SECONDS
    with _home_file(_ADDRESS) as file:
        while not _lock(file, fcntl.LOCK_SH):
            file.seek(0)
            if (address := file.read()) and _listens(address):
                return address
            if time.monotonic() > deadline:
                raise InputError(f"The Prefect server does not answer. Its log is {_log()}.")
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    return None


@contextmanager
def kept_up() -> Iterator[str | None]:
    """Gives the address, if the server is up."""
    with _home_file(_USERS) as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        if not (address := running_address()):
            users.close()
        yield address


@contextmanager
def ui_server(
    port: int, on_wait: Callable[[], None]
) -> Iterator[tuple[str, subprocess.Popen[bytes] | None]]:
    """Gives its address and its process. One that is up already is left alone, and gives None."""
    with _home_file(_ADDRESS) as file:
        while not (address := running_address()) and not _lock(file, fcntl.LOCK_EX):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        process = None if address else _start(port, file)
    try:
        if not (address := address or running_address()):
            raise stopped_early()
        yield address, process
    finally:
        if process:
            _stop(process, on_wait)


def stopped_early() -> InputError:
    return InputError(f"The Prefect server stopped. Its log is {_log()}.")


def _home_file(name: str) -> IO[str]:
    prefect_home().mkdir(parents=True, exist_ok=True)
    return (prefect_home() / name).open("a+")


def _log() -> Path:
    return prefect_home() / "ui.log"


def _lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _free(port: int) -> int:
    """The port, or for 0 any free one."""
    try:
        with socket.create_server((LOOPBACK, port)) as trial:
            return trial.getsockname()[1]
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(
            f"Port {port} cannot be used ({cause}). Give another with --port."
        ) from None


def _listens(address: str) -> bool:
    with socket.socket() as trial:
        return trial.connect_ex((LOOPBACK, urlsplit(address).port)) == 0


def _start(port: int, locked: IO[str]) -> subprocess.Popen[bytes]:
    """The process takes the lock over."""
    locked.truncate(0)
    port = _free(port)
    address = f"http://{LOOPBACK}:{port}"
    print(address, end="", file=locked, flush=True)
    settings: dict[Any, Any] = own_settings() | {
        "server.api.cors_allowed_origins": address,
        "server.ui.enabled": True,
        "server.ui.api_url": "/api",
        "server.ui.static_directory": str(prefect_home() / "ui"),  # site-packages may be read-only
        "server.ui.show_promotional_content": False,
    }
    with temporary_settings(settings):
        environment = get_current_settings().to_environment_variables(exclude_unset=True)
    command = [sys.executable, "-m", "uvicorn", "--factory", "pyclust.workflow.ui_app:create"]
    command += ["--host", LOOPBACK, "--port", str(port), "--log-level", "warning"]
    command += ["--timeout-graceful-shutdown", "3"]  # an open browser tab keeps its connections
    with _log().open("wb") as log:
        return call_deaf_to_ctrl_c(
            lambda: subprocess.Popen(
                command,
                env=os.environ | environment,
                cwd=prefect_home(),  # away from a project's prefect.toml and .env
                pass_fds=[locked.fileno()],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )
        ).result()


def _stop(process: subprocess.Popen[bytes], on_wait: Callable[[], None]) -> None:
    with _home_file(_USERS) as users, process:
        if process.poll() is None and not _lock(users, fcntl.LOCK_EX):
            with suppress(KeyboardInterrupt):
                on_wait()
                fcntl.flock(users, fcntl.LOCK_EX)
        process.terminate()
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            process.wait(_SECONDS_TO_STOP)
        process.kill()
