"""Whole processes on folders of Parquet files, which are read batch by batch."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import generated
import numpy as np
import pandas as pd
import pyarrow.parquet as parquet
from measure import print_header, print_row, whole_process
from sklearn.metrics import adjusted_rand_score

from pyclust.base.arrays import Integers

FILE_ROWS, CLUSTERS = 1_000_000, 6
METHODS = {"TwoStep": "twostep", "MCDC": "mcdc", "The tree": "recursive"}
PEERS = {"betula-cluster `partial_fit`": "betula", "MiniBatchKMeans": "minibatch"}
PEER_SCRIPT = str(Path(__file__).with_name("streaming_peer.py").resolve())


def beside_peers() -> None:
    with TemporaryDirectory() as name:
        folder, files = Path(name), 20
        truth = write_files(folder / "rows", files)
        print_header(f"{files * FILE_ROWS:,} mixed rows", "Time", "Rows a second", "Memory", "ARI")

        def show(title: str, seconds: float, megabytes: float, labels: Path) -> None:
            first = next(parquet.ParquetFile(labels).iter_batches(FILE_ROWS, columns=["cluster"]))
            ari = adjusted_rand_score(truth[: len(first)], first["cluster"])
            speed = f"{files * FILE_ROWS / seconds / 10**6:.1f} million"
            print_row(title, f"{seconds:.1f} s", speed, f"{megabytes:.0f} MB", f"{ari:.3f}")

        for title, method in METHODS.items():
            show(title, *_run(folder, method), folder / "run/labels.parquet")
        for title, peer in PEERS.items():
            measured = whole_process(PEER_SCRIPT, peer, "rows", str(CLUSTERS), folder=folder)
            show(title, *measured, folder / "labels.parquet")


def growth() -> None:
    """It needs 20 GB of disk."""
    print_header("Rows", *METHODS)
    for files in (20, 100):
        with TemporaryDirectory() as name:
            write_files(Path(name, "rows"), files)
            runs = (_run(Path(name), method) for method in METHODS.values())
            cells = (f"{seconds:.0f} s, {megabytes:.0f} MB" for seconds, megabytes in runs)
            print_row(f"{files * FILE_ROWS:,}", *cells)


def write_files(folder: Path, files: int) -> Integers:
    """The first file's true labels. The others have its rows with fresh noise, so none repeats."""
    table, truth = generated.mixed(FILE_ROWS)
    numbers, random = table.select_dtypes("number"), np.random.default_rng(1)
    folder.mkdir()
    for number in range(files):
        noisy: pd.DataFrame = numbers + random.normal(0, 0.1, numbers.shape)
        table.assign(**noisy).to_parquet(folder / f"part-{number:03}.parquet")
    return truth


def _run(folder: Path, method: str) -> tuple[float, float]:
    shutil.rmtree(folder / "run", ignore_errors=True)
    (folder / "spec.yaml").write_text(
        "{version: 1, name: rows, data: {path: rows}, "
        f"algorithm: {{method: {method}, n_clusters: {CLUSTERS}}}}}"
    )
    command = "-m", "pyclust", "run", "spec.yaml", "--direct", "--out", "run"
    return whole_process(*command, folder=folder)
