"""The estimators beside their peers, on generated tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import generated
import numpy as np
import pandas as pd
from betula_cluster import Betula
from measure import extra_megabytes, print_header, print_row, timed
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from pyclust import TwoStep
from pyclust.base.arrays import Floats

MILLION = 1_000_000
K_MEANS = {
    "betula-cluster k-means": lambda: Betula(n_clusters=6, method="kmeans"),
    "scikit-learn KMeans": lambda: KMeans(6, random_state=0),
}
GMM = {"betula-cluster GMM": lambda: Betula(n_clusters=0, method="gmm")}


@dataclass(frozen=True)
class Contest:
    name: str
    table: Callable[[], generated.Planted]
    ours: Any
    peers: dict[str, Callable[[], Any]]
    must: float  # the least ratio that we accept
    goal: float


NUMERIC, MIXED = partial(generated.numeric, MILLION), partial(generated.mixed, MILLION)
CONTESTS = [
    Contest("TwoStep, numeric, 6 clusters", NUMERIC, TwoStep(n_clusters=6), K_MEANS, 2, 5),
    Contest("TwoStep, mixed, 6 clusters", MIXED, TwoStep(n_clusters=6), K_MEANS, 3, 8),
    Contest("TwoStep, numeric, automatic count", NUMERIC, TwoStep(), GMM, 2, 5),
    Contest(
        "TwoStep classic, numeric, 6 clusters",
        NUMERIC,
        TwoStep(n_clusters=6, mode="classic"),
        K_MEANS,
        1,
        2,
    ),
]


def peer_matrix(table: pd.DataFrame) -> Floats:
    """Standardised numbers, and one-hot levels that put two levels one deviation apart."""
    numbers = table.select_dtypes("number")
    parts = [(numbers - numbers.mean()) / numbers.std()]
    parts += [
        pd.get_dummies(table[name]) * np.sqrt(0.5) for name in table.drop(columns=list(numbers))
    ]
    return np.ascontiguousarray(np.hstack(parts))


def speed() -> None:
    print_header(
        "1,000,000 rows",
        "pyclust",
        "ARI",
        "Fastest peer",
        "Best peer's ARI",
        "Ratio",
        "Must / goal",
        "Extra memory / input",
    )
    for contest in CONTESTS:
        table, truth = contest.table()
        matrix = peer_matrix(table)
        seconds, labels = timed(partial(contest.ours.fit_predict, table))
        peers = {
            name: timed(lambda make=make, matrix=matrix: make().fit_predict(matrix))  # type: ignore[misc]
            for name, make in contest.peers.items()
        }
        fastest = min(peers, key=lambda name: peers[name][0])
        memory = extra_megabytes(partial(contest.ours.fit, table))
        print_row(
            contest.name,
            f"{seconds:.3f} s",
            f"{adjusted_rand_score(truth, labels):.4f}",
            f"{fastest} {peers[fastest][0]:.3f} s",
            f"{max(adjusted_rand_score(truth, theirs) for _, theirs in peers.values()):.4f}",
            f"{peers[fastest][0] / seconds:.1f}x",
            f"{contest.must}x / {contest.goal}x",
            f"{memory:.0f} / {table.memory_usage().sum() / 1e6:.0f} MB",
        )


def small_tables() -> None:
    print_header("1,000 mixed rows", "Count given", "Automatic count")
    table, _ = generated.mixed(1000, seed=1)
    for mode in ("refined", "classic"):
        models = TwoStep(n_clusters=6, mode=mode), TwoStep(mode=mode)
        print_row(
            f"TwoStep {mode}",
            *(f"{timed(partial(model.fit, table))[0] * 1000:.0f} ms" for model in models),
        )


def growth() -> None:
    print_header("Mixed rows, automatic count", "Time", "ARI", "Extra memory / input")
    for rows in (100_000, MILLION, 10 * MILLION):
        table, truth = generated.mixed(rows, seed=1)
        seconds, labels = timed(partial(TwoStep().fit_predict, table), repeats=3)
        memory = extra_megabytes(partial(TwoStep().fit, table))
        print_row(
            f"{rows:,}",
            f"{seconds:.2f} s",
            f"{adjusted_rand_score(truth, labels):.4f}",
            f"{memory:.0f} / {table.memory_usage().sum() / 1e6:.0f} MB",
        )
