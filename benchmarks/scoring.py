"""Labelling a million new rows in memory, beside KMeans.predict on a ready-made one-hot matrix."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import generated
from clustering import MILLION, peer_matrix
from measure import print_header, print_row, timed
from sklearn.cluster import KMeans

import pyclust

ESTIMATORS = {"twostep": pyclust.TwoStep, "mcdc": pyclust.MCDC, "recursive": pyclust.RecursiveTree}
SPEC = "{version: 1, name: scoring, data: {path: table.parquet}, algorithm: {n_clusters: 6}}"


def predictions() -> None:
    print_header("1,000,000 rows", "Method", "Estimator", "A run's model", "KMeans", "Ratio")
    for name in ("mixed", "categorical"):
        table, _ = getattr(generated, name)(MILLION)
        matrix = peer_matrix(table)
        peer, _ = timed(partial(KMeans(6, random_state=0).fit(matrix[:20_000]).predict, matrix), 15)
        with TemporaryDirectory() as folder:
            table[:20_000].to_parquet(Path(folder, "table.parquet"))
            (spec := Path(folder, "spec.yaml")).write_text(SPEC)
            for method, estimator in ESTIMATORS.items():
                out, choice = Path(folder, method), [f"algorithm.method={method}"]
                pyclust.run(spec, out=out, overrides=choice, direct=True)
                models = estimator(n_clusters=6).fit(table[:20_000]), pyclust.load(out)
                ours = [timed(partial(model.predict, table), 15)[0] for model in models]
                times = (f"{1000 * each:.0f} ms" for each in (*ours, peer))
                print_row(name, method, *times, f"{peer / max(ours):.1f}x")
