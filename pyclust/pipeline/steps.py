"""Doing a run's steps: by name, timed, and some side by side."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import ParamSpec, TypeVar

from pyclust.base.execution import (
    report_progress,
    serial_linear_algebra,
    thread_count,
    unwatched,
    using_threads,
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Steps:
    """Runs them directly. The flow overrides `_do` to make each a task."""

    def __init__(self) -> None:
        self.timings: dict[str, float] = {}

    def run(
        self,
        name: str,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        with self._timing(name):
            return self._do(name, name, partial(function, *args, **kwargs))

    def run_together(self, name: str, works: Sequence[Callable[[], Result]]) -> list[Result]:
        """The cores are divided among the works."""
        if not works:
            return []
        at_once = min(len(works), thread_count())
        with (
            self._timing(name),
            serial_linear_algebra(),
            using_threads(thread_count() // at_once),
            _pool(at_once) as pool,
        ):
            with unwatched():  # stages of many fits at once would only flicker
                futures = [
                    pool.submit(copy_context().run, self._do, name, f"{name} {number}", work)
                    for number, work in enumerate(works, 1)
                ]
            results = []
            for future in futures:
                results.append(future.result())
                report_progress(name, len(results) / len(works))
            return results

    def _do(self, step: str, name: str, work: Callable[[], Result]) -> Result:
        return work()

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        report_progress(name)
        start = time.perf_counter()
        yield
        self.timings[name] = time.perf_counter() - start


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    finally:  # after an error or Ctrl-C, what has not started need not
        pool.shutdown(cancel_futures=True)
