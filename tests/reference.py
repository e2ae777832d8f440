"""Slow, plain versions of the kernels, straight from the formulas in docs/twostep.md."""

from itertools import combinations

import numpy as np
from scipy.special import logsumexp, xlogy
from scipy.stats import multivariate_normal


def cost(numbers, slots):
    """Of one cluster of standardised rows, in classic mode."""
    rows = len(numbers)
    counts = np.bincount(slots.ravel()) if slots.size else np.zeros(1)
    entropy = slots.shape[1] * xlogy(rows, rows) - xlogy(counts, counts).sum()
    return rows / 2 * np.log(1 + numbers.var(axis=0)).sum() + entropy


def distance(numbers, slots, first, second, euclidean=False):
    """Between two lists of rows."""
    if euclidean:
        return np.linalg.norm(numbers[first].mean(axis=0) - numbers[second].mean(axis=0))
    merged, left, right = (
        cost(numbers[rows], slots[rows]) for rows in (first + second, first, second)
    )
    return merged - left - right


def merge_closest(numbers, slots, euclidean=False):
    """The total cost and the merge distance for 1, 2, ... clusters."""
    clusters = [[row] for row in range(len(numbers))]
    costs, distances = [], []
    while True:
        costs.append(sum(cost(numbers[rows], slots[rows]) for rows in clusters))
        if len(clusters) == 1:
            return costs[::-1], [np.nan, *distances[::-1]]
        least, first, second = min(
            (distance(numbers, slots, clusters[i], clusters[j], euclidean), i, j)
            for i, j in combinations(range(len(clusters)), 2)
        )
        distances.append(least)
        clusters[first] += clusters.pop(second)


def tree_leaves(numbers, slots, threshold, branching):
    """The rows of each leaf entry of a CF-tree that is never rebuilt."""

    def between(first, second):
        return distance(numbers, slots, first["rows"], second["rows"])

    def parent_of(entries):
        return {"rows": [row for entry in entries for row in entry["rows"]], "children": entries}

    def insert(entries, new):
        """The node's entries afterwards, as one list or, after a split, two."""
        place = min(range(len(entries)), key=lambda i: between(entries[i], new), default=None)
        if entries and "children" in entries[0]:
            entries[place], *extra = map(parent_of, insert(entries[place]["children"], new))
            entries += extra
        elif entries and between(entries[place], new) <= threshold:
            entries[place]["rows"] += new["rows"]
        else:
            entries.append(new)
        if len(entries) <= branching:
            return [entries]
        left, right = max(combinations(entries, 2), key=lambda pair: between(*pair))
        moves = [
            entry is right or (entry is not left and between(entry, right) < between(entry, left))
            for entry in entries
        ]
        return [
            [e for e, move in zip(entries, moves, strict=True) if move == side] for side in (0, 1)
        ]

    root = []
    for row in range(len(numbers)):
        nodes = insert(root, {"rows": [row]})
        root = nodes[0] if len(nodes) == 1 else list(map(parent_of, nodes))
    while "children" in root[0]:
        root = [child for entry in root for child in entry["children"]]
    return [entry["rows"] for entry in root]


def unwhitened(mixture):
    """Each cluster's mean and covariance."""
    back = (
        np.linalg.inv(mixture.whitening)
        if mixture.whitening.size
        else np.eye(mixture.centres.shape[1])
    )
    return mixture.centres @ back.T, [back @ np.diag(each) @ back.T for each in mixture.variances]


def mixture_scores(mixture, numbers, slots, floors):
    """Rows x clusters."""
    return np.transpose(
        [
            np.log(share)
            + multivariate_normal(mean, covariance).logpdf(numbers)
            - np.diag(np.linalg.inv(covariance)) @ floors / 2
            + np.log(level_shares[slots]).sum(axis=1)
            for share, mean, covariance, level_shares in zip(
                mixture.shares, *unwhitened(mixture), mixture.level_shares, strict=True
            )
        ]
    )


def em_step(scores, numbers, slots, weights, floors, level_shares, tied):
    """The shares, means, covariances and level shares after one iteration."""
    memberships = np.exp(scores - logsumexp(scores, axis=1, keepdims=True)) * weights[:, None]
    counts = memberships.sum(axis=0)
    means = memberships.T @ numbers / counts[:, None]
    scatters = [np.cov(numbers.T, aweights=each, bias=True) for each in memberships.T]
    if tied:
        scatters = [np.average(scatters, axis=0, weights=counts)] * len(counts)
    else:
        scatters = [np.diag(np.diag(each)) for each in scatters]
    one_hot = np.eye(len(level_shares))[slots].sum(axis=1)
    levels = (memberships.T @ one_hot + level_shares) / (counts[:, None] + 1)
    return counts / counts.sum(), means, np.array(scatters) + np.diag(floors), levels
