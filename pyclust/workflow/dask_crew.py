"""A Dask cluster as the crew. Workers get recipes, read their own partitions and send summaries.

They never import Prefect, and results come straight from them, not through the scheduler.
"""

import logging
import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from pyclust.base.crew import Crew, Execution, in_order
from pyclust.base.errors import InputError
from pyclust.base.execution import report_progress, thread_count, using_threads
from pyclust.base.version import __version__
from pyclust.workflow.privacy import LOOPBACK, switch_off_telemetry

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 60
_MOST_USUAL_WORKERS = 8
_TRIES = 3
_LEAST_TASKS_AHEAD = 16
_LOST = "The connection to the Dask cluster was lost, or all of its workers were."


@contextmanager
def crew_for(options: Execution) -> Iterator[Crew]:
    with ExitStack() as stack:
        crew = Crew(options)
        if options.uses_dask:
            crew = DaskCrew(options, stack.enter_context(_connected(options)))
        yield stack.enter_context(crew.at_work())


class DaskCrew(Crew):
    is_remote = True

    def __init__(self, options: Execution, client: Any) -> None:
        super().__init__(options)
        self._client = client

    @property
    def size(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def everywhere(self, tidy: Callable[[], None]) -> None:
        tidy()
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(tidy, on_error="ignore")

    def _results[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Generator[Result]:
        import cloudpickle

        whole = _Pass(self._client, cloudpickle.dumps(work))
        tasks = (
            _Task(whole, pickle.dumps(item), place / len(items)) for place, item in enumerate(items)
        )
        try:
            yield from in_order(tasks, max(4 * self.size, _LEAST_TASKS_AHEAD))
        finally:
            whole.cancel()


class _Pass:
    """One recipe at work on the cluster."""

    def __init__(self, client: Any, recipe: bytes) -> None:
        self.client, self._recipe = client, recipe
        self._futures: list[Any] = []
        self._send()

    def start(self, item: bytes, position: float) -> Any:
        """Each part of the table goes to the same worker in every pass, which has its copy."""
        if self._sent.status != "finished":
            self._send()
        home = self._workers[int(position * len(self._workers)) :][:1]
        future = self.client.submit(
            _do, self._sent, item, workers=home or None, allow_other_workers=bool(home), pure=False
        )
        self._futures = [*(each for each in self._futures if not each.done()), future]
        return future

    def cancel(self) -> None:
        if self.client.status == "running":
            self.client.cancel(self._futures)

    def _send(self) -> None:
        """Straight to the workers, as it may hold a sample. One of them may die just then."""
        for _ in range(_TRIES):
            with suppress(OSError, KeyError):
                _require_workers(self.client)
                self._sent = self.client.scatter(
                    self._recipe, direct=True, broadcast=True, hash=False
                )
                self._workers = sorted(self.client.nthreads())
                return
        raise InputError(_LOST)


class _Task:
    def __init__(self, whole: _Pass, item: bytes, position: float) -> None:
        self._client, self._start = whole.client, partial(whole.start, item, position)
        self._future = self._start()

    def result(self) -> Any:
        """Dask drops spare copies of a recipe, and cancels its tasks if the last one is lost."""
        from distributed.client import FutureCancelledError

        for _ in range(_TRIES):
            with suppress(FutureCancelledError, OSError):
                return self._outcome()
            if self._client.status != "running":
                break
            self._future = self._start()
        raise InputError(_LOST)

    def _outcome(self) -> Any:
        from distributed import KilledWorker

        try:
            while True:
                with suppress(TimeoutError):
                    outcome = pickle.loads(self._future.result(_SECONDS_TO_CONNECT))
                    break
                _require_workers(self._client)
        except KilledWorker:
            raise InputError(
                "Several Dask workers died on the same task. If they ran out of memory, lower "
                "execution.memory_mb, which makes the batches smaller."
            ) from None
        if isinstance(outcome, _Mistake):
            raise InputError(outcome.message)
        return outcome


class _Mistake:
    """As a result, since Dask would log an error, whose message can quote cells."""

    def __init__(self, message: str) -> None:
        self.message = message


def _do(recipe: bytes, item: bytes) -> bytes:
    """On a worker. It has a task on each of its threads, so each task takes one core."""
    import cloudpickle

    try:
        with using_threads(1):
            return cloudpickle.dumps(pickle.loads(recipe)(pickle.loads(item)))
    except (InputError, CancelledError) as error:
        return cloudpickle.dumps(_Mistake(str(error)))


@contextmanager
def _connected(options: Execution) -> Iterator[Any]:
    report_progress("Starting Dask")
    switch_off_telemetry()
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise InputError(
            "Dask needs prefect-dask. Install it with `pip install prefect-dask`, or with "
            "`pip install '.[dask]'` in pyclust's folder."
        ) from None
    settings = {"direct_to_workers": True, "timeout": _SECONDS_TO_CONNECT}
    if options.scheduler:
        runner = DaskTaskRunner(address=options.scheduler, client_kwargs=settings)
    else:
        settings["timeout"] = _SECONDS_WITHOUT_WORKERS
        runner = DaskTaskRunner(cluster_kwargs=_local_cluster(options), client_kwargs=settings)
    runner.logger.setLevel(logging.CRITICAL)
    with runner:
        try:
            client = runner.client
        except (OSError, ValueError, RuntimeError) as error:
            if not options.scheduler:
                raise InputError(f"A local Dask cluster could not be started: {error}") from None
            raise InputError(
                f"No Dask scheduler answers at {options.scheduler} ({error}). Check "
                "execution.scheduler, which should look like tcp://HOST:8786."
            ) from None
        _require_workers(client)
        _require_same_version(client)
        yield client


def _local_cluster(options: Execution) -> dict[str, Any]:
    workers = options.workers or min(thread_count(), _MOST_USUAL_WORKERS)
    return {
        "n_workers": workers,
        "threads_per_worker": max(thread_count() // workers, 1),
        # The pages of the scheduler and the workers would otherwise listen on every interface.
        "host": LOOPBACK,
        "dashboard_address": f"{LOOPBACK}:0",
        "worker_dashboard_address": f"{LOOPBACK}:0",
        "scheduler_kwargs": {"dashboard": False},
        "silence_logs": logging.CRITICAL,
    }


def _require_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_WITHOUT_WORKERS)
    except TimeoutError:
        raise InputError(
            f"The Dask scheduler has had no worker for {_SECONDS_WITHOUT_WORKERS} seconds. Start "
            "one with `dask worker ADDRESS`."
        ) from None


def _require_same_version(client: Any) -> None:
    def installed() -> str:  # defined here, so that a worker needs no pyclust to answer
        from importlib.metadata import version

        return version("pyclust")

    for worker, found in client.run(installed, on_error="return").items():
        if found != __version__:
            has = f"version {found}" if isinstance(found, str) else "none"
            raise InputError(
                f"Every Dask worker needs pyclust {__version__}, but {worker} has {has}."
            )
