"""Scores a file with the newest run of a folder of runs, into a file named after the day.

python flows/nightly_scoring.py runs/customers export.csv scores               # once
python flows/nightly_scoring.py runs/customers export.csv scores "0 2 * * *"   # nightly

A schedule needs the Prefect server that your own settings name.
"""

import sys
from datetime import date
from pathlib import Path

from pyclust.workflow.privacy import switch_off_telemetry

switch_off_telemetry()

from prefect import flow  # noqa: E402

from pyclust.workflow.flows import score_file  # noqa: E402


@flow(name="pyclust-nightly", persist_result=False)
def nightly(runs: str, data: str, folder: str) -> str:
    """Returns the file of labels. Drift that reaches the spec's `drift.limit` fails the flow."""
    return str(score_file(runs, data, str(Path(folder, f"{date.today()}.parquet"))).path)


if __name__ == "__main__":
    runs, data, folder, *cron = sys.argv[1:]
    if cron:
        nightly.serve(cron=cron[0], parameters={"runs": runs, "data": data, "folder": folder})
    else:
        print(nightly(runs, data, folder))
