"""Prefect's API and UI, as the process of the lasting server runs them."""

import os
import signal
import sys
from threading import Thread
from typing import Any

from prefect.server.api.collections import KNOWN_VIEWS
from prefect.server.api.server import create_app
from starlette.middleware.trustedhost import TrustedHostMiddleware

from pyclust.workflow.privacy import LOOPBACK


def create() -> Any:
    Thread(target=_stop_with_parent, daemon=True).start()
    # Without their addresses on GitHub, Prefect shows its own copies of these catalogues.
    KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))
    # There is no login, so a web site that points its own name at this machine gets no answer.
    return TrustedHostMiddleware(create_app(final=True), allowed_hosts=[LOOPBACK, "localhost"])


def _stop_with_parent() -> None:
    """The parent writes nothing to this pipe, which closes even if the parent is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
