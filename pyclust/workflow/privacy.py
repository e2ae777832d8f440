"""Keeps Prefect from contacting anyone. This must act before Prefect is first imported."""

import os
from pathlib import Path

from pyclust.base.home import home

LOOPBACK = "127.0.0.1"


def prefect_home() -> Path:
    """Where the embedded server keeps its database."""
    return home() / "prefect"


def switch_off_telemetry() -> None:
    os.environ.update(
        DO_NOT_TRACK="1",
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    )
    # Otherwise a configured proxy would get the requests meant for the embedded server.
    for name in ("no_proxy", "NO_PROXY"):
        hosts = os.environ.get(name) or os.environ.get(name.swapcase()) or ""
        if LOOPBACK not in hosts.split(",") and hosts != "*":
            os.environ[name] = f"{hosts},{LOOPBACK}".lstrip(",")


def ignore_users_prefect() -> None:
    """For a process of our own: Prefect then neither reads nor writes the user's own set-up."""
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    prefect_home().mkdir(parents=True, exist_ok=True)
    os.environ["PREFECT_HOME"] = str(prefect_home())
    switch_off_telemetry()
