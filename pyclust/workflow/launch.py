"""`pyclust.run`, `score` and `rerun`, which the command line calls too.

Each makes its job first, so that most mistakes show before Prefect takes its time to start.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from types import ModuleType

from pyclust.base.errors import InputError
from pyclust.base.execution import report_progress
from pyclust.pipeline.rerun import RerunJob, RerunResult
from pyclust.pipeline.result import RunResult
from pyclust.pipeline.run import RunJob
from pyclust.pipeline.scoring import ScoreResult, ScoringJob
from pyclust.pipeline.steps import Steps
from pyclust.spec.load import path_setting
from pyclust.spec.model import LATEST
from pyclust.workflow.dask_crew import crew_for
from pyclust.workflow.privacy import switch_off_telemetry

AnyPath = str | PathLike[str]


def run(
    spec: AnyPath,
    *,
    out: AnyPath | None = None,
    overrides: Sequence[str] = (),
    previous: AnyPath | None = None,
    direct: bool = False,
    server: str | None = None,
) -> RunResult:
    """Runs a spec as a Prefect flow and saves the run.

    Parameters
    ----------
    spec
        The YAML file.
    out
        The run's folder, which must be new or empty. By default, a new one under `runs/<name>/`.
    overrides
        Changes to the spec, such as "algorithm.n_clusters=4".
    previous
        An earlier run whose segment numbers and names carry over, or "latest".
    direct
        Runs the same steps without Prefect, which saves its several seconds of start-up.
    server
        The URL of a Prefect API to report to. By default, a server on this machine.
    """
    if previous == LATEST:
        overrides = [*overrides, f"previous={LATEST}"]
    elif previous is not None:
        overrides = [*overrides, path_setting("previous", Path(previous))]
    job = RunJob(Path(spec), Path(out) if out else None, overrides)
    if _is_direct(direct, server):
        with crew_for(job.execution):
            return job.do(Steps())
    with _flows(server) as flows:
        return flows.run_spec(str(spec), str(out) if out else None, list(overrides))


def score(
    run: AnyPath,
    data: AnyPath,
    *,
    out: AnyPath,
    overrides: Sequence[str] = (),
    direct: bool = False,
    server: str | None = None,
) -> ScoreResult:
    """Labels the rows of a file, and saves the labels and a page on their drift.

    If that reaches the spec's `drift.limit`, it saves only the page and raises `DriftError`.

    Parameters
    ----------
    run
        A run's folder, or a folder of runs for its newest.
    data
        A file, folder, pattern or URL. For a DataFrame, use `pyclust.load(run).score`.
    out
        A .csv or .parquet file. It may replace earlier scores, but no other file.
    overrides
        Such as "drift.limit=0.25" or "data.sheet=May".
    direct, server
        As for `pyclust.run`.
    """
    job = ScoringJob(Path(run), str(data), Path(out), overrides)
    if _is_direct(direct, server):
        with crew_for(job.execution):
            result = job.do(Steps())
        result.require_within_limit()
        return result
    with _flows(server) as flows:
        return flows.score_file(str(run), str(data), str(out), list(overrides))


def rerun(
    run: AnyPath, *, data: AnyPath | None = None, direct: bool = False, server: str | None = None
) -> RerunResult:
    """Repeats a run from its record, without the cache, and says what differs.

    Parameters
    ----------
    run
        The run's folder.
    data
        Its data, if that is no longer where it was.
    direct, server
        As for `pyclust.run`.
    """
    job = RerunJob(Path(run), str(data) if data else None)
    if _is_direct(direct, server):
        with crew_for(job.execution):
            return job.do(Steps())
    with _flows(server) as flows:
        return flows.repeat_run(str(run), str(data) if data else None)


def _is_direct(direct: bool, server: str | None) -> bool:
    if direct and server:
        raise InputError("A direct run uses no server. Give either --direct or --server.")
    return direct


@contextmanager
def _flows(server: str | None) -> Iterator[ModuleType]:
    report_progress("Starting Prefect")
    switch_off_telemetry()
    from pyclust.workflow import flows
    from pyclust.workflow.server import local_server, named_server, quiet_console

    with quiet_console(), named_server(server) if server else local_server():
        yield flows
