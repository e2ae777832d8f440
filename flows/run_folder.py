"""Runs every spec in a folder, each as a subflow, under your own Prefect settings.

python flows/run_folder.py specs
"""

import sys
from pathlib import Path

from pyclust.workflow.privacy import switch_off_telemetry

switch_off_telemetry()

from prefect import flow  # noqa: E402

from pyclust.workflow.flows import run_spec  # noqa: E402


@flow(name="pyclust-folder", persist_result=False)
def run_folder(folder: str = "specs") -> list[str]:
    """Returns the runs' folders. A failed spec fails this flow, once the others have run."""
    specs = sorted(path for path in Path(folder).iterdir() if path.suffix in (".yaml", ".yml"))
    if not specs:
        raise ValueError(f"{folder} holds no spec.")
    states = [run_spec(str(spec), return_state=True) for spec in specs]
    return [str(state.result().path) for state in states]


if __name__ == "__main__":
    print(*run_folder(*sys.argv[1:]), sep="\n")
