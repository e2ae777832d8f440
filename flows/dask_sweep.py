"""Compares cluster counts for a spec on a Dask cluster, and saves the best as the run.

python flows/dask_sweep.py specs/customers.yaml 3,4,5,6                       # a local cluster
python flows/dask_sweep.py specs/customers.yaml 3,4,5,6 tcp://10.0.0.5:8786   # a scheduler
"""

import sys

from pyclust.workflow.privacy import switch_off_telemetry

switch_off_telemetry()

from prefect import flow  # noqa: E402

from pyclust.workflow.flows import run_spec  # noqa: E402


@flow(name="pyclust-dask-sweep", persist_result=False)
def sweep(spec: str, counts: list[int], scheduler: str | None = None) -> str:
    """Returns the run's folder, whose comparison.html ranks the counts."""
    cluster = f"execution.scheduler={scheduler}" if scheduler else "execution.dask=true"
    overrides = [cluster, f"sweep={{algorithm.n_clusters: {counts}}}"]
    return str(run_spec(spec, overrides=overrides).path)


if __name__ == "__main__":
    spec, counts, *scheduler = sys.argv[1:]
    print(sweep(spec, [int(each) for each in counts.split(",")], *scheduler))
