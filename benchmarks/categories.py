"""MCDC beside its peers, on generated tables."""

from collections.abc import Callable
from functools import partial
from typing import Any

import generated
import numpy as np
from clustering import peer_matrix
from measure import extra_megabytes, print_header, print_row, timed
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from pyclust import MCDC


def fits() -> None:
    from kmodes.kmodes import KModes
    from stepmix.stepmix import StepMix

    table, truth = generated.categorical(200_000)
    one_hot = peer_matrix(table)
    codes = np.column_stack([column.cat.codes for _, column in table.items()]).astype(int)

    def latent_classes() -> Any:
        model = StepMix(6, measurement="categorical", random_state=0, progress_bar=0)
        return model.fit(codes).predict(codes)

    contestants: dict[str, tuple[Callable[[], Any], int]] = {
        "MCDC": (partial(MCDC(n_clusters=6).fit_predict, table), 5),
        "scikit-learn KMeans, one-hot": (
            partial(KMeans(6, random_state=0).fit_predict, one_hot),
            5,
        ),
        "StepMix": (latent_classes, 1),
        "kmodes": (partial(KModes(6, n_init=1, random_state=0).fit_predict, codes), 1),
    }
    print_header("200,000 x 10 categories, 6 clusters", "Time", "ARI", "Times ours")
    results = {name: timed(*each) for name, each in contestants.items()}
    for name, (seconds, labels) in results.items():
        agreement, ratio = adjusted_rand_score(truth, labels), seconds / results["MCDC"][0]
        print_row(name, f"{seconds:.3f} s", f"{agreement:.4f}", f"{ratio:.1f}x")

    print()
    print_header("MCDC, automatic count", "Time", "ARI", "Extra memory / input")
    for rows, columns in ((1000, 10), (10**6, 10), (10**7, 10), (20_000, 100), (20_000, 1000)):
        table, truth = generated.categorical(rows, columns, seed=1)
        seconds, labels = timed(partial(MCDC().fit_predict, table), repeats=1)
        memory = extra_megabytes(partial(MCDC().fit, table))
        print_row(
            f"{rows:,} x {columns:,}",
            f"{seconds:.2f} s",
            f"{adjusted_rand_score(truth, labels):.4f}",
            f"{memory:.0f} / {table.memory_usage().sum() / 1e6:.0f} MB",
        )
