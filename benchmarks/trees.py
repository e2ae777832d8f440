"""The recursive tree beside k-means followed by a decision tree, on generated tables."""

from functools import partial

import generated
from clustering import peer_matrix
from measure import extra_megabytes, print_header, print_row, timed
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.tree import DecisionTreeClassifier

from pyclust import RecursiveTree
from pyclust.base.arrays import Floats, Integers

LEAVES = 6


def k_means_and_cart(matrix: Floats) -> Integers:
    labels = KMeans(LEAVES, random_state=0).fit_predict(matrix)
    return (
        DecisionTreeClassifier(max_leaf_nodes=LEAVES, random_state=0)
        .fit(matrix, labels)
        .predict(matrix)
    )


def fits() -> None:
    print_header("6 leaves", "pyclust", "ARI", "KMeans + CART", "Its ARI", "Ratio", "Must / goal")
    for rows, numbers, categories, targets in (
        (10**6, 10, 5, "15x / 40x"),
        (10**5, 70, 17, "4x / 10x"),
    ):
        table, truth = generated.mixed(rows, numbers, categories)
        ours, labels = timed(partial(RecursiveTree(n_clusters=LEAVES).fit_predict, table))
        theirs, their_labels = timed(partial(k_means_and_cart, peer_matrix(table)), repeats=1)
        print_row(
            f"{rows:,} x {numbers + categories}",
            f"{ours:.3f} s",
            f"{adjusted_rand_score(truth, labels):.3f}",
            f"{theirs:.2f} s",
            f"{adjusted_rand_score(truth, their_labels):.3f}",
            f"{theirs / ours:.1f}x",
            targets,
        )

    print()
    print_header("Four planted segments", "`auto`", "ARI", "4 given", "ARI", "Extra memory / input")
    for rows, noise in (
        (1000, 11),
        (10**5, 11),
        (10**6, 11),
        (10**7, 11),
        (10**6, 83),
        (20_000, 996),
    ):
        table, truth = generated.segments(rows, noise, seed=1)
        cells = []
        for model in (RecursiveTree(), RecursiveTree(n_clusters=4)):
            seconds, labels = timed(partial(model.fit_predict, table), repeats=3)
            cells += [f"{seconds:.3f} s", f"{adjusted_rand_score(truth, labels):.3f}"]
        memory = extra_megabytes(partial(RecursiveTree().fit, table))
        print_row(
            f"{rows:,} x {noise + 4:,}",
            *cells,
            f"{memory:.0f} / {table.memory_usage().sum() / 1e6:.0f} MB",
        )
