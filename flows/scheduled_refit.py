"""Refits a spec and carries the segment numbers and names over from its newest run.

python flows/scheduled_refit.py specs/customers.yaml               # once
python flows/scheduled_refit.py specs/customers.yaml "0 6 1 * *"   # monthly

A schedule needs the Prefect server that your own settings name.
"""

import sys

from pyclust.workflow.privacy import switch_off_telemetry

switch_off_telemetry()

from prefect import flow, get_run_logger  # noqa: E402

from pyclust.workflow.flows import run_spec  # noqa: E402


@flow(name="pyclust-refit", persist_result=False)
def refit(spec: str) -> str:
    """Returns the new run's folder. The first run starts the numbering."""
    result = run_spec(spec, overrides=["previous=latest"])
    # The lines after the first name segments, which can give the rows of a small one away.
    get_run_logger().info(result.summary.get("changes", ["This is the first run."])[0])
    return str(result.path)


if __name__ == "__main__":
    spec, *cron = sys.argv[1:]
    if cron:
        refit.serve(cron=cron[0], parameters={"spec": spec}, limit=1)
    else:
        print(refit(spec))
