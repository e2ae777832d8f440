"""Whole processes: the command line with and without Prefect, from a CSV file to a report."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import generated
from measure import print_header, print_row, timed

SPEC = "{version: 1, name: mixed, data: {path: mixed.csv}, algorithm: {method: twostep}}"
EMPTY_FLOW = """
from pyclust.workflow.privacy import ignore_users_prefect
ignore_users_prefect()
import os; os.environ["PREFECT_SERVER_EPHEMERAL_ENABLED"] = "true"
from prefect import flow
flow(lambda: None, name="empty")()
"""


def whole_runs() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "spec.yaml").write_text(SPEC)

        def seconds(*arguments: str) -> str:
            process = partial(
                subprocess.run,
                [sys.executable, *arguments],
                cwd=folder,
                env={**os.environ, "PYCLUST_HOME": name},
                check=True,
                capture_output=True,
            )
            return f"{timed(process, repeats=3)[0]:.2f} s"

        print_header("Process", "Time")
        print_row("`pyclust --help`", seconds("-m", "pyclust", "--help"))
        print_row("An empty Prefect flow", seconds("-c", EMPTY_FLOW))
        for rows in (1000, 1_000_000):
            generated.mixed(rows)[0].to_csv(folder / "mixed.csv", index=False)
            for options in (["--direct"], []):
                command = " ".join(["pyclust run", *options])
                time = seconds("-m", "pyclust", "run", "spec.yaml", *options)
                print_row(f"`{command}`, {rows:,} mixed rows", time)
            scoring = "score", "runs/mixed", "mixed.csv", "--out", "scores.csv", "--direct"
            time = seconds("-m", "pyclust", *scoring)
            print_row(f"`pyclust score --direct`, {rows:,} mixed rows", time)
