"""Who works on the batches of a streamed table: threads of this process, or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import islice
from threading import Event
from typing import Any, Protocol, Self
from weakref import WeakSet

from pydantic import Field

from pyclust.base.execution import (
    setting,
    thread_count,
    unwatched,
    using_threads,
    watching_progress,
)
from pyclust.base.options import Settings, Text
from pyclust.base.scratch import Scratch

_MOST_BATCHES_AT_ONCE = 4  # so that memory does not grow with the cores
_MEGABYTE = 10**6


class Execution(Settings):
    """Where the work is done, and with how much memory."""

    memory_mb: int = Field(
        default=4000,
        ge=1,
        description="The memory to plan with. A table of over a sixteenth of it is streamed, and "
        "Round-Trip kNN fits on as many rows as it holds.",
    )
    scratch: Text | None = Field(
        default=None,
        description="A folder on each machine for the typed copy of a streamed table. By default, "
        "`scratch` in `PYCLUST_HOME`.",
    )
    dask: bool = Field(
        default=False, description="Work on a Dask cluster: a local one, or that of `scheduler`."
    )
    workers: int | None = Field(
        default=None,
        ge=1,
        le=1024,
        description="The processes of a local cluster. By default, one per core, up to 8.",
    )
    scheduler: Text | None = Field(
        default=None,
        description="The address of a Dask scheduler, such as `tcp://10.0.0.5:8786`. It implies "
        "`dask`.",
    )

    @property
    def uses_dask(self) -> bool:
        return self.dask or self.scheduler is not None

    @property
    def memory_bytes(self) -> int:
        return self.memory_mb * _MEGABYTE

    @property
    def most_bytes_held(self) -> int:
        return self.memory_bytes // 16

    @property
    def batch_bytes(self) -> int:
        """Larger batches are no faster."""
        return min(self.memory_bytes // 64, 32 * _MEGABYTE)


class Crew:
    """Threads. As a context, it does all work on batches inside, and then clears its scratch."""

    is_remote = False

    def __init__(self, options: Execution) -> None:
        self.options, self.scratch = options, Scratch.new(options.scratch)
        self._passes: WeakSet[Generator[Any]] = WeakSet()

    @contextmanager
    def at_work(self) -> Iterator[Self]:
        try:
            with setting(_crew, self):
                yield self
        finally:
            for each in list(self._passes):  # one that an error has cut short would go on writing
                each.close()
            self.everywhere(self.scratch.clear)

    @property
    def size(self) -> int:
        """How many tasks it does at once."""
        return min(thread_count(), _MOST_BATCHES_AT_ONCE)

    def everywhere(self, tidy: Callable[[], None]) -> None:
        """On each machine."""
        tidy()

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """In the order of the items. Only a few results wait at a time."""
        self._passes.add(results := self._results(work, items))
        return results

    def _results[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Generator[Result]:
        at_once = max(min(self.size, len(items)), 1)
        with pool_of(at_once) as start:
            yield from in_order((start(work, item) for item in items), at_once + 1)


_crew: ContextVar[Crew | None] = ContextVar("crew", default=None)


def current_crew() -> Crew:
    """A Dask worker has none of its own, and works alone."""
    return _crew.get() or Crew(Execution())


class _Pending(Protocol):
    def result(self) -> Any: ...


def in_order(started: Iterable[_Pending], ahead: int) -> Iterator[Any]:
    """The results of tasks that start as they are drawn, with so many under way."""
    tasks = iter(started)
    waiting = deque(islice(tasks, ahead))
    while waiting:
        result = waiting.popleft().result()
        waiting.extend(islice(tasks, 1))
        yield result


@contextmanager
def pool_of(threads: int) -> Iterator[Callable[..., Future[Any]]]:
    """Gives a function that starts a task. The tasks divide the cores, and report no progress, as
    their stages would only flicker. After an error or Ctrl-C they stop where they would report."""
    pool, has_ended = ThreadPoolExecutor(threads), Event()

    def stop_if_ended(stage: str, share_done: float) -> None:
        if has_ended.is_set():
            raise CancelledError

    cores = max(thread_count() // threads, 1)
    with using_threads(cores), unwatched(), watching_progress(stop_if_ended):
        context = copy_context()
    try:
        yield lambda work, *given: pool.submit(partial(context.copy().run, work, *given))
    finally:
        has_ended.set()
        pool.shutdown(cancel_futures=True)
