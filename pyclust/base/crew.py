"""Who works on the batches of a streamed table: threads of this process, or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import islice
from typing import Any, Protocol, Self, TypeVar

from pydantic import Field

from pyclust.base.execution import setting, thread_count, unwatched, using_threads
from pyclust.base.options import Settings, Text
from pyclust.base.scratch import Scratch

Item = TypeVar("Item")
Result = TypeVar("Result")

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
        return min(self.memory_bytes // 64, 64 * _MEGABYTE)


class Crew:
    """Threads. As a context, it does all work on batches inside, and then clears its scratch."""

    is_remote = False

    def __init__(self, options: Execution) -> None:
        self.options, self.scratch = options, Scratch.new(options.scratch)

    @contextmanager
    def at_work(self) -> Iterator[Self]:
        try:
            with setting(_crew, self):
                yield self
        finally:
            self.everywhere(self.scratch.clear)

    @property
    def size(self) -> int:
        """How many tasks it does at once."""
        return min(thread_count(), _MOST_BATCHES_AT_ONCE)

    def everywhere(self, tidy: Callable[[], None]) -> None:
        """On each machine."""
        tidy()

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """In the order of the items. Only a few results wait at a time."""
        at_once = max(min(self.size, len(items)), 1)
        with using_threads(thread_count() // at_once), unwatched():
            context = copy_context()
        with pool_of(at_once) as pool:
            started = (pool.submit(context.copy().run, work, item) for item in items)
            yield from in_order(started, at_once + 1)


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
def pool_of(threads: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    finally:  # after an error or Ctrl-C, what has not started need not
        pool.shutdown(cancel_futures=True)
