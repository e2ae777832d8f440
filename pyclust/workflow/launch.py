"""`pyclust.run`, which the command line calls too."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from pyclust.base.errors import InputError
from pyclust.base.execution import report_progress
from pyclust.pipeline.folder import RunFolder
from pyclust.pipeline.result import RunResult
from pyclust.pipeline.run import run_steps
from pyclust.pipeline.steps import Steps
from pyclust.spec.load import load_spec
from pyclust.workflow.privacy import switch_off_telemetry


def run(
    spec: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    overrides: Sequence[str] = (),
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
    direct
        Runs the same steps without Prefect, which saves its several seconds of start-up.
    server
        The URL of a Prefect API to report to. By default, a server on this machine.
    """
    if direct and server:
        raise InputError("A direct run uses no server. Give either --direct or --server.")
    # Mistakes that need no data are found before Prefect takes its time to start.
    spec_file = load_spec(Path(spec), overrides)
    folder = RunFolder(spec_file.spec.name, Path(out) if out else None)
    spec_file.require_data()
    if direct:
        return run_steps(spec_file, folder, Steps())

    report_progress("Starting Prefect")
    switch_off_telemetry()
    from pyclust.workflow.flows import run_spec
    from pyclust.workflow.server import local_server, named_server, quiet_console

    with quiet_console(), named_server(server) if server else local_server():
        return run_spec(str(spec), str(out) if out else None, list(overrides))
