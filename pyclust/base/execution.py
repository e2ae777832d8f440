"""How calls into the core run: on how many threads, on which SIMD path, and who hears progress.

Threads and the listener are context variables, so concurrent fits do not share them.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

from threadpoolctl import ThreadpoolController

from pyclust import _core
from pyclust.base.errors import InputError
from pyclust.base.wording import quoted

# Gets the name of a stage of work and the share of it that is done.
Listener = Callable[[str, float], None]

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextmanager
def setting[Value](variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def using_threads(n_threads: int | None) -> AbstractContextManager[None]:
    """Limits the core to so many threads. None keeps the present limit, at first all cores."""
    return setting(_threads, n_threads or _threads.get())


def thread_count() -> int:
    return workers("").threads


def serial_linear_algebra() -> AbstractContextManager[Any]:
    """On a sample, BLAS's threads only wait for each other, and would change the last digits."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def watching_progress(listener: Listener) -> AbstractContextManager[None]:
    return setting(_listeners, (*_listeners.get(), listener))


def unwatched() -> AbstractContextManager[None]:
    return setting(_listeners, ())


def report_progress(stage: str, share_done: float = 0.0) -> None:
    for listener in _listeners.get():
        listener(stage, share_done)


def workers(stage: str) -> _core.Workers:
    """The threads for one call into the core."""
    return _core.Workers(_threads.get() or 0, partial(report_progress, stage))


def use_simd_path(name: str) -> None:
    supported = {path.name: path for path in _core.supported_simd_paths()}
    if name not in supported:
        raise InputError(f"PYCLUST_SIMD is '{name}', but this processor has {quoted(supported)}.")
    _core.use_simd_path(supported[name])


if forced_path := os.environ.get("PYCLUST_SIMD"):
    use_simd_path(forced_path)
