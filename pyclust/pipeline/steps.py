"""Doing a run's steps: by name, timed, and some side by side."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from pyclust.base.crew import Crew, current_crew, pool_of
from pyclust.base.execution import (
    report_progress,
    serial_linear_algebra,
    thread_count,
)


class Steps:
    """Runs them directly. The flow overrides `_do` to make each a task."""

    def __init__(self) -> None:
        self.timings: dict[str, float] = {}

    def run[**Arguments, Result](
        self,
        name: str,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        with self._timing(name):
            return self._do(name, name, partial(function, *args, **kwargs))

    def run_together[Result](
        self, name: str, works: Sequence[Callable[[], Result]], *, travel: bool
    ) -> list[Result]:
        """The cores are divided among the works. Those that can `travel` go to a remote crew."""
        if not works:
            return []
        at_once, crew = min(len(works), thread_count()), current_crew()
        if travel and crew.is_remote:
            at_once = min(len(works), crew.size)
            works = [partial(_by, crew, work) for work in works]
        with self._timing(name), serial_linear_algebra(), pool_of(at_once) as start:
            futures = [
                start(self._do, name, f"{name} {number}", work)
                for number, work in enumerate(works, 1)
            ]
            results = []
            for future in futures:
                results.append(future.result())
                report_progress(name, len(results) / len(works))
            return results

    def _do[Result](self, step: str, name: str, work: Callable[[], Result]) -> Result:
        return work()

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        report_progress(name)
        start = time.perf_counter()
        yield
        self.timings[name] = time.perf_counter() - start


def _by[Result](crew: Crew, work: Callable[[], Result]) -> Result:
    [result] = crew.map(lambda _: _alone(work), [None])
    return result


def _alone[Result](work: Callable[[], Result]) -> Result:
    with serial_linear_algebra():
        return work()
