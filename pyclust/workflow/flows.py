"""The flows. Imported by themselves, they obey the user's own Prefect settings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run

from pyclust.base.crew import Execution
from pyclust.pipeline.rerun import RerunJob, RerunResult
from pyclust.pipeline.result import RunResult
from pyclust.pipeline.run import RunJob
from pyclust.pipeline.scoring import ScoreResult, ScoringJob
from pyclust.pipeline.steps import Steps
from pyclust.workflow import artifacts
from pyclust.workflow.artifacts import named_after, progress_published
from pyclust.workflow.dask_crew import crew_for
from pyclust.workflow.server import await_record


@flow(name="pyclust-run", flow_run_name=named_after("spec"), persist_result=False)
def run_spec(spec: str, out: str | None = None, overrides: list[str] | None = None) -> RunResult:
    """Runs a spec file and saves the run. The server gets these paths and settings, but no rows.

    Args:
        spec: The spec's file.
        out: The run's folder, which must be new. By default, one under `runs/NAME/`.
        overrides: Changes to the spec, such as `algorithm.n_clusters=4` or `data.path=may.csv`.
    """
    job = RunJob(Path(spec), Path(out) if out else None, overrides or ())
    with _as_tasks(job.execution) as tasks:
        result = job.do(tasks)
    artifacts.publish_run(result)
    return result


@flow(name="pyclust-score", flow_run_name=named_after("data"), persist_result=False)
def score_file(run: str, data: str, out: str, overrides: list[str] | None = None) -> ScoreResult:
    """Labels the rows of a file and reports their drift. It fails if that reaches the limit.

    Args:
        run: A run's folder, or a folder of runs for its newest.
        data: The file, or a folder, pattern or URL.
        out: The CSV or Parquet file for the labels. The drift page is saved beside it.
        overrides: Such as `drift.limit=0.25` or `data.sheet=May`.
    """
    job = ScoringJob(Path(run), data, Path(out), overrides or ())
    with _as_tasks(job.execution) as tasks:
        result = job.do(tasks)
    artifacts.publish_scores(result)
    result.require_within_limit()
    return result


@flow(name="pyclust-rerun", flow_run_name=named_after("run"), persist_result=False)
def repeat_run(run: str, data: str | None = None) -> RerunResult:
    """Repeats a run from its record, and says what differs.

    Args:
        run: The run's folder.
        data: Its data, if that is no longer where it was.
    """
    job = RerunJob(Path(run), data)
    with _as_tasks(job.execution) as tasks:
        result = job.do(tasks)
    artifacts.publish_rerun(result)
    return result


@contextmanager
def _as_tasks(execution: Execution) -> Iterator[Steps]:
    tasks = _Tasks()
    try:
        with progress_published(), crew_for(execution):
            yield tasks
    finally:
        await_record(tasks.last)


class _Tasks(Steps):
    last: str | None = None  # the id of the task that started last

    def _do(self, step: str, name: str, work: Callable[[], Any]) -> Any:
        # Tables pass around the task, not through it: Prefect hashes and walks what it is given.
        results = []

        @task(name=step, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
        def do() -> None:
            self.last = task_run.get_id()
            results.append(work())

        do()
        return results.pop()
