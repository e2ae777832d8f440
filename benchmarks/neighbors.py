"""The neighbour search and Round-Trip kNN beside their peers, on generated tables."""

from collections.abc import Callable
from functools import partial
from typing import Any

import generated
import numpy as np
from measure import extra_megabytes, print_header, print_row, timed
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.neighbors import NearestNeighbors

from pyclust import RoundTripKNN, nearest_neighbors, silhouette
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.search import Index

K = 15
PLANE = "1,000,000 x 2", partial(generated.numeric, 1_000_000, 2, spread=12)
EIGHT = "200,000 x 8", partial(generated.numeric, 200_000, 8)


def recall(found: Any, true: Any) -> float:
    step = len(true) // 5000
    return float((found[::step, :, None] == true[::step, None, :]).any(axis=1).mean())


def searches() -> None:
    # The peers take many seconds to load, which the other benchmarks need not wait for.
    from pykdtree.kdtree import KDTree
    from pynndescent import NNDescent
    from quitefastmst import knn_euclid

    trees: dict[str, Callable[[Any], Any]] = {
        "quitefastmst": lambda X: knn_euclid(X, K)[1],
        "pykdtree": lambda X: KDTree(X).query(X, K + 1)[1][:, 1:],
    }
    brute = {"scikit-learn": lambda X: NearestNeighbors(n_neighbors=K).fit(X).kneighbors()[1]}
    descent = {"pynndescent": lambda X: NNDescent(X, n_neighbors=K + 1).neighbor_graph[0][:, 1:]}

    def exact(table: Any) -> Any:
        return nearest_neighbors(table, K)[1]

    def as_it_chooses(table: Any) -> Any:
        return nearest_neighbors(table, K, exact=False)[1]

    def forced_descent(table: Any) -> Any:
        return Index(Cloud(np.ascontiguousarray(table))).among_rows(K, "approximate").rows

    wide = partial(generated.embedding, 200_000)
    contests: list[tuple[Any, ...]] = [
        (*PLANE, exact, trees, "1.2x / 2x"),
        (*EIGHT, exact, trees, "3x / 6x"),
        ("50,000 x 128", partial(generated.embedding, 50_000), exact, brute, "5x / 12x"),
        ("50,000 x 128, pure noise", partial(generated.numeric, 50_000, 128, 1), exact, brute, ""),
        ("200,000 x 128, `exact=False`", wide, as_it_chooses, descent, "1.5x / 3x"),
        ("200,000 x 128, NN-descent forced", wide, forced_descent, descent, ""),
    ]
    print_header(
        f"{K} neighbours", "pyclust", "Recall", "Fastest peer", "Its recall", "Ratio", "Must / goal"
    )
    for name, make, ours, peers, targets in contests:
        table = make()[0]
        matrix, true = np.ascontiguousarray(table), exact(table)
        seconds, found = timed(partial(ours, table), repeats=3)
        results = {
            peer: timed(partial(search, matrix), repeats=3) for peer, search in peers.items()
        }
        fastest = min(results, key=lambda peer: results[peer][0])
        their_seconds, theirs = results[fastest]
        print_row(
            name,
            f"{seconds:.2f} s",
            f"{recall(found, true):.3f}",
            f"{fastest} {their_seconds:.2f} s",
            f"{recall(theirs, true):.3f}",
            f"{their_seconds / seconds:.1f}x",
            targets,
        )


def silhouettes() -> None:
    print_header(
        "Exact silhouette", "pyclust", "scikit-learn", "Ratio", "Must / goal", "Difference"
    )
    table, labels = generated.numeric(30_000)
    seconds, ours = timed(partial(silhouette, table, labels, sample_size=None))
    their_seconds, theirs = timed(
        partial(silhouette_score, np.ascontiguousarray(table), labels), repeats=3
    )
    print_row(
        "30,000 x 10",
        f"{seconds:.3f} s",
        f"{their_seconds:.2f} s",
        f"{their_seconds / seconds:.0f}x",
        "30x / 70x",
        f"{abs(ours - theirs):.0e}",
    )


def fits() -> None:
    from fast_hdbscan import HDBSCAN
    from genieclust import Genie

    def by_genie(matrix: Any) -> Any:
        return Genie(n_clusters=6).fit_predict(matrix)  # a used one would remember its tree

    print_header(
        "RoundTripKNN, automatic count",
        "pyclust",
        "ARI",
        "Genie, told the count",
        "Ratio",
        "Must / goal",
        "fast_hdbscan",
        "Extra memory per row",
    )
    for (name, make), targets in ((PLANE, "1x / 2x"), (EIGHT, "2x / 4x")):
        table, truth = make()
        matrix = np.ascontiguousarray(table)
        seconds, labels = timed(partial(RoundTripKNN().fit_predict, table), repeats=3)
        genie, genie_labels = timed(partial(by_genie, matrix), repeats=3)
        hdbscan, _ = timed(partial(HDBSCAN().fit_predict, matrix), repeats=1)
        memory = extra_megabytes(partial(RoundTripKNN().fit, table))
        print_row(
            name,
            f"{seconds:.2f} s",
            f"{adjusted_rand_score(truth, labels):.4f}",
            f"{genie:.2f} s, ARI {adjusted_rand_score(truth, genie_labels):.4f}",
            f"{genie / seconds:.1f}x",
            targets,
            f"{hdbscan:.1f} s",
            f"{memory * 1e6 / len(table):.0f} bytes",
        )


def other_fits() -> None:
    print_header("RoundTripKNN, automatic count", "Time", "ARI", "Search")
    tables = {
        "1,000 mixed rows": generated.mixed(1000, seed=1),
        "200,000 mixed rows": generated.mixed(200_000, seed=1),
        "100,000 x 3": generated.numeric(100_000, 3, spread=12, seed=1),
        "1,000,000 x 3": generated.numeric(1_000_000, 3, spread=12, seed=1),
        "200,000 x 128": generated.embedding(200_000, seed=1),
    }
    for name, (table, truth) in tables.items():
        seconds, model = timed(partial(RoundTripKNN().fit, table), repeats=1)
        search = "exact" if model.recall_ is None else f"recall {model.recall_:.3f}"
        print_row(
            name, f"{seconds:.2f} s", f"{adjusted_rand_score(truth, model.labels_):.4f}", search
        )
