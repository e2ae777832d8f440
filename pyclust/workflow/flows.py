"""The flow of a run. Imported by itself, it obeys the user's own Prefect settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from pyclust.pipeline.folder import RunFolder
from pyclust.pipeline.result import RunResult
from pyclust.pipeline.run import run_steps
from pyclust.pipeline.steps import Steps
from pyclust.spec.load import load_spec
from pyclust.workflow.artifacts import progress_published, publish


@flow(name="pyclust-run", persist_result=False)
def run_spec(spec: str, out: str | None = None, overrides: list[str] | None = None) -> RunResult:
    """Runs a spec file and saves the run. The server gets these paths and settings, but no rows.

    Args:
        spec: The spec's file.
        out: The run's folder, which must be new. By default, one under `runs/NAME/`.
        overrides: Changes to the spec, such as `algorithm.n_clusters=4` or `data.path=may.csv`.
    """
    spec_file = load_spec(Path(spec), overrides or ())
    folder = RunFolder(spec_file.spec.name, Path(out) if out else None)
    with progress_published():
        result = run_steps(spec_file, folder, _Tasks())
    publish(result)
    return result


class _Tasks(Steps):
    def _do(self, step: str, name: str, work: Callable[[], Any]) -> Any:
        # Tables pass around the task, not through it: Prefect hashes and walks what it is given.
        results = []

        @task(name=step, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
        def do() -> None:
            results.append(work())

        do()
        return results.pop()
