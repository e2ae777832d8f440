"""MCDC's kernels against the method written out in NumPy."""

import itertools
from dataclasses import replace

import generated
import numpy as np
import pytest
from helpers import batches_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import gammaln, logsumexp, softmax, xlogy

from pyclust import MCDC, _core
from pyclust.methods.mcdc.classes import Classes
from pyclust.methods.mcdc.coding import LevelCoding
from pyclust.methods.mcdc.method import McdcMethod
from pyclust.methods.mcdc.plain import Committee
from pyclust.methods.mcdc.search import Search
from pyclust.table.sample import draw_sample

STARTS = [0, 2, 5, 9]


def classes_of(level_counts, starts=STARTS):
    level_counts = np.array(level_counts, float)
    counts = level_counts[:, : starts[1]].sum(axis=1)
    return Classes(counts=counts, level_counts=level_counts, starts=starts, smoothing=1)


def random_classes(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(20, 200, random.integers(2, 12))
    columns = [
        random.multinomial(sizes, random.dirichlet([0.6] * m, len(sizes))) for m in np.diff(STARTS)
    ]
    return classes_of(np.hstack(columns))


def by_column(counts, starts=STARTS):
    return np.split(counts, starts[1:-1], axis=-1)


def plain_weights(counts, starts=STARTS):
    weights = []
    for inside in by_column(counts, starts):
        outside = inside.sum(axis=0) - inside
        p, q = (each / each.sum(axis=1, keepdims=True) for each in (inside, outside))
        weights.append(np.sqrt(((p - q) ** 2).sum(axis=1) / 2) * (p**2).sum(axis=1))
    return np.transpose(weights / np.sum(weights, axis=0))


def search_of(table, **options):
    batches, method = batches_of(table), McdcMethod(**options)
    sample = draw_sample(batches)
    coding, _ = LevelCoding.fit(sample, batches, method)
    search = Search.run(replace(sample, table=coding.binned(sample.table)), coding, method)
    slots = search.view.to_arrays()[1]
    return search, (slots[:, :, None] == np.arange(coding.starts[-1])).sum(axis=1)


def test_weights_and_heights_by_hand():
    # The first column parts the two clusters, and the second is the same in both.
    classes = classes_of([[500, 0, 250, 250], [0, 500, 250, 250]], [0, 2, 4])
    assert classes.column_weights.tolist() == [[1, 0], [1, 0]]
    assert classes.tree(counts_columns=False).distances[1] == pytest.approx(1000 * np.log(2))
    assert classes.tree(counts_columns=True).distances[1] == pytest.approx(
        1 - 1 / (1000 * np.log(2))
    )
    assert classes.mixture.level_shares[0].tolist() == [501 / 502, 1 / 502, 0.5, 0.5]


@given(st.integers(0, 1000))
def test_weights_evidence_and_the_first_merge(seed):
    classes = random_classes(seed)
    counts, size = classes.level_counts, classes.size
    np.testing.assert_allclose(classes.column_weights, plain_weights(counts))

    def marginal(levels, prior):
        total = prior * levels.shape[1]
        cells = gammaln(levels + prior) - gammaln(prior)
        return (gammaln(total) - gammaln(levels.sum(axis=1) + total)).sum() + cells.sum()

    evidence = sum(
        logsumexp([marginal(each, prior) for prior in (0.25, 1, 10)], b=1 / 3)
        for each in by_column(counts)
    )
    evidence += gammaln([*classes.counts + 1, size, size + 1]).sum() - gammaln(
        classes.counts.sum() + size
    )
    assert _core.evidence(classes, STARTS) == pytest.approx(evidence)

    def likelihood(line):
        return sum(xlogy(each, each / each.sum()).sum() for each in by_column(line))

    costs = [
        likelihood(a) + likelihood(b) - likelihood(a + b)
        for a, b in itertools.combinations(counts, 2)
    ]
    assert classes.tree(counts_columns=False).distances[-1] == pytest.approx(min(costs))


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([5, 70]))
def test_a_round_of_em_skips_blanks_and_is_exact_in_any_order(seed, columns):
    table = generated.categorical(500, columns, 4, 11, seed)[0]
    table = table.mask(np.random.default_rng(seed).random(table.shape) < 0.1)
    model = MCDC(n_clusters=11).fit(table).model_
    classes, coding = model.classes, model.coding

    def counts(*parts):
        return (
            batches_of(*parts)
            .tables.derive(coding.view)
            .derive(classes.memberships_of)
            .merged(type(classes).plus)
        )

    slots = coding.view(batches_of(table).whole()).to_arrays()[1]
    rows = (slots[:, :, None] == np.arange(coding.starts[-1])).sum(axis=1)
    smoothed = by_column(classes.level_counts + classes.smoothing, coding.starts)
    shares = np.hstack([each / each.sum(axis=1, keepdims=True) for each in smoothed])
    memberships = softmax(rows @ np.log(shares).T + np.log(classes.counts + 1), axis=1)
    np.testing.assert_allclose(counts(table).level_counts, memberships.T @ rows, atol=1e-4)
    assert np.array_equal(counts(table).level_counts, counts(table[::-1], [77, 300]).level_counts)


@pytest.mark.parametrize("run", [0, 1])
def test_a_stage_of_the_competition(run):
    # Uneven weights keep two clusters from tying for a row, which rounding would decide.
    table = generated.categorical(300, 12, 5, 4)[0]
    table = table.loc[table.index.repeat(np.random.default_rng(0).integers(1, 24, 300))]
    search, rows = search_of(table, refine=False, runs=2, learning_rate=0.1, initial_clusters=20)
    stages, starts, weights = search.ensemble.stages()[run], search.starts, search.weights

    def run_stage(labels):
        strengths, win_shares = np.ones(labels.max() + 1), np.zeros(labels.max() + 1)
        for _ in range(10):
            counts = (np.eye(len(strengths))[labels] * weights[:, None]).T @ rows
            columns = (
                plain_weights(counts, starts) if run == 0 else np.full((len(counts), 12), 1 / 12)
            )
            alike = (
                counts
                / counts.sum(axis=1, keepdims=True)
                * 12
                * columns.repeat(np.diff(starts), axis=1)
            )
            scores = rows @ alike.T * (1 - win_shares) / (1 + np.exp(5 - 10 * strengths))
            winners, rivals = np.argsort(-scores, axis=1, kind="stable")[:, :2].T
            closeness = scores[range(len(rows)), rivals] / scores.max(axis=1)
            wins, losses = (
                np.bincount(*each, len(counts))
                for each in [(winners, weights), (rivals, weights * closeness)]
            )
            after = np.minimum(
                1, strengths + 1.0 * (wins - losses) / np.maximum(wins + losses, 1e-300)
            )
            settled = (
                weights[winners != labels].sum() <= len(table) / 1000
                and (strengths - after).max() < 0.001
            )
            strengths, win_shares = after[wins > 0], wins[wins > 0] / len(table)
            labels = np.unique(winners, return_inverse=True)[1]
            if settled:
                break
        return labels

    partitions = [(rows @ scores.T).argmax(axis=1) for _, scores in stages]
    # Where a stage removes no cluster, a merge comes before the next partition.
    pairs = [(run_stage(first), first, second) for first, second in itertools.pairwise(partitions)]
    direct = [(found, second) for found, first, second in pairs if 0 < found.max() < first.max()]
    assert direct
    assert all(np.array_equal(*each) for each in direct)
    assert [size for size, _ in stages] == sorted({size for size, _ in stages}, reverse=True)
    assert stages[-1][0] == 2


def test_the_consensus_is_a_fixed_point_of_weighted_k_modes():
    search, rows = search_of(generated.categorical(600, 12, 5, 4)[0], refine=False)
    consensus = search.consensus(4)
    committee = Committee.of(search.ensemble, consensus)
    votes = np.array([(rows @ scores.T).argmax(axis=1) for scores in committee.scores]).T
    labels = ((votes[:, None] == consensus.modes) @ consensus.weights).argmax(axis=1)
    assert np.array_equal(committee.best(search.view, len(rows)), labels)
    modes = [
        [np.bincount(each).argmax() for each in votes[labels == cluster].T] for cluster in range(4)
    ]
    assert np.mean(modes == consensus.modes) > 0.99
    matches = search.weights @ (votes == consensus.modes[labels])
    np.testing.assert_allclose(consensus.weights, matches / matches.sum(), rtol=0.05)
