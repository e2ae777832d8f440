import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, jensenshannon

from pyclust import InputError, PyclustWarning, graph

POINTS = np.random.default_rng(0).normal(size=(300, 3)) + 9 * (np.arange(300) % 2)[:, None]
GRAPHS = graph.neighbor_graphs(POINTS, k=6)
weighted_graphs = st.builds(
    lambda size, density, seed: sparse.random_array(
        (size, size), density=density, rng=seed
    ).tocsr(),
    st.integers(1, 40),
    st.floats(0, 0.4),
    st.integers(0, 1000),
)


def directed(matrix):
    return nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)


def edge_list(*edges):
    return pd.DataFrame(edges, columns=["source", "target", "weight"][: len(edges[0])])


@pytest.mark.parametrize("k", [1, 6, 12])
def test_the_four_graphs_from_one_search(k, on_every_simd_path):
    ranks = cdist(POINTS, POINTS).argsort(axis=1).argsort(axis=1)
    out = (ranks > 0) & (ranks <= k)
    for graphs in on_every_simd_path(lambda: graph.neighbor_graphs(POINTS, k_max=70).at(k)[0]):
        assert np.array_equal(graphs.out().toarray(), out)
        assert np.array_equal(graphs.incoming().toarray(), out.T)
        assert np.array_equal(graphs.round_trip().toarray(), out & out.T)
        assert np.array_equal(graphs.one_way().toarray(), out & ~out.T)


def test_identical_rows_are_one_node():
    graphs = graph.neighbor_graphs([[5.0], [1.0], [5.0], [2.0]], k=1)
    assert graphs.nodes.tolist() == [0, 1, 0, 2]
    assert graphs.per_node([*"abcd"]).tolist() == [*"abd"]
    assert graphs.round_trip().toarray().tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 0]]
    with pytest.warns(PyclustWarning, match="lowered from 9 to 2"):
        assert graphs.out(9).nnz == 6


def test_the_ways_to_choose_k():
    assert graph.neighbor_graphs(POINTS).k == 14  # half of 3.3 log2(300)
    assert graph.neighbor_graphs(POINTS, target_density=0.03).k == 9
    graphs = graph.neighbor_graphs(POINTS, roundtrip_density=0.03)
    wanted = 0.03 * 300 * 299
    assert graphs.round_trip(graphs.k - 1).nnz < wanted <= graphs.round_trip().nnz
    assert graphs.most_k == 2 * graphs.k
    for way in ("target_density", "roundtrip_density"):
        with pytest.warns(PyclustWarning, match="needs a K above 50"):
            assert graph.neighbor_graphs(POINTS, **{way: 0.9}).k == 50
    with pytest.raises(InputError, match="k and target_density each choose K"):
        graph.neighbor_graphs(POINTS, k=3, target_density=0.1)


@given(weighted_graphs)
def test_core_numbers_components_and_pagerank_equal_networkx(matrix):
    links = directed(matrix).to_undirected()
    links.remove_edges_from(list(nx.selfloop_edges(links)))
    assert dict(enumerate(graph.core_numbers(matrix))) == nx.core_number(links)

    labels = graph.strong_components(matrix)
    assert {frozenset(np.flatnonzero(labels == label)) for label in labels} == set(
        map(frozenset, nx.strongly_connected_components(directed(matrix)))
    )
    expected = nx.pagerank(directed(matrix), tol=1e-13, max_iter=1000)
    np.testing.assert_allclose(graph.pagerank(matrix), list(expected.values()), atol=1e-9)


@given(weighted_graphs.filter(lambda matrix: matrix.nnz))
def test_modularity_equals_networkx_with_noise_as_singletons(matrix):
    labels = np.arange(matrix.shape[0]) % 4 - 1
    groups = [set(np.flatnonzero(labels == label)) for label in range(3)]
    groups += [{node} for node in np.flatnonzero(labels == -1)]
    expected = nx.community.modularity(directed(matrix), groups)
    assert graph.modularity(matrix, labels) == pytest.approx(expected, abs=1e-12)


def test_the_core_hierarchy_has_every_component_of_every_core():
    links = nx.from_scipy_sparse_array(GRAPHS.round_trip())
    hierarchy = graph.core_hierarchy(GRAPHS)
    expected = {
        (core, frozenset(part))
        for core in range(1, max(nx.core_number(links).values()) + 1)
        for part in nx.connected_components(nx.k_core(links, core))
    }
    groups = list(hierarchy.table.itertuples())
    assert {(it.scale, frozenset(hierarchy.members(it.id))) for it in groups} == expected
    for group in groups:
        assert group.size == len(hierarchy.members(group.id))
        assert (
            group.scale == 1
            if group.parent == -1
            else groups[group.parent].scale == group.scale - 1
        )


@pytest.mark.parametrize("core", [None, 2])
def test_the_scale_hierarchy_follows_k(core):
    hierarchy = graph.scale_hierarchy(GRAPHS, [2, 4, 12], core)
    for k, groups in hierarchy.table.groupby("scale"):
        parts = nx.strongly_connected_components(
            directed(GRAPHS.out(k))
            if core is None
            else nx.k_core(nx.from_scipy_sparse_array(GRAPHS.round_trip(k)), core).to_directed()
        )
        assert {frozenset(hierarchy.members(it)) for it in groups["id"]} == set(
            map(frozenset, parts)
        )


def test_k_diagnostics_by_hand():
    line = graph.k_diagnostics(graph.neighbor_graphs([[0.0], [1], [3], [7]]), [1, 2])
    assert line["round_trip_share"].tolist() == [2 / 4, 6 / 8]
    assert line["isolated_share"].tolist() == [2 / 4, 1 / 4]
    assert line["strong_components"].tolist() == line["round_trip_components"].tolist() == [3, 2]
    assert line["top_core"].tolist() == [1, 2]
    assert line["distance_ratio"].tolist() == [1, np.median([3, 2, 1.5, 1.5])]


def test_roles():
    found = graph.roles([0, 2, 3, 5, 4, 9], labels=[0, 0, 0, 0, 1, -1])
    assert list(found) == ["isolated", "fringe", "member", "core", "core", "member"]
    assert list(graph.roles([2, 3, 9], names={"top": 5, "low": 0})) == ["low", "low", "top"]


def test_edge_lists_sum_repeats_and_drop_loops():
    edges = edge_list(("b", "a", 1), ("a", "b", 2), ("a", "b", 3), ("a", "c", 4), ("c", "c", 9))
    graphs = graph.edge_graphs(edges, weight="weight", nodes=["d"])
    assert graphs.names.tolist() == [*"abcd"]
    assert graphs.out().toarray()[:3, :3].tolist() == [[0, 5, 4], [1, 0, 0], [0, 0, 0]]
    assert graphs.round_trip().toarray()[:2, :3].tolist() == [[0, 5, 0], [1, 0, 0]]
    assert graphs.one_way().nnz == 1
    assert graphs.out(1).toarray()[0].tolist() == [0, 5, 0, 0]

    balance = graph.imbalance(graphs.out(), threshold=0.7)
    assert balance["imbalance"].tolist() == [-8, 4, 4, 0]
    assert balance["balance"].tolist() == ["source", "sink", "sink", "even"]
    assert balance["lopsided"].tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (edge_list((1, 2, 1), (2, 3, -2)), "holds -2 in row 2.*positive"),
        (edge_list((1, 2, 1), (None, 3, 2)), "'source' is blank in row 2"),
        (edge_list((1, 1, 1)), "no edge between two different nodes"),
        (edge_list((1, 2)), "no column 'weight'"),
    ],
)
def test_faulty_edge_lists(edges, message):
    with pytest.raises(InputError, match=message):
        graph.edge_graphs(edges, weight="weight")


def test_weights_for_and_from_pagerank():
    chain = graph.edge_graphs(edge_list((0, 1), (1, 2), (1, 0), (3, 1))).out()
    weights = graph.pagerank_edge_weights(chain, ranks=[0.2, 0.4, 0.3, 0.1]).toarray()
    assert weights[[0, 1, 1, 3], [1, 0, 2, 1]] == pytest.approx([4, 0.25, 0, 8])
    flows = graph.flow_weights(chain, flows=[2, 3, 5, 7], angles=[0, 90, 90, 270]).toarray()
    assert flows[[0, 1, 3], [1, 2, 1]] == pytest.approx([3, 15, 0])
    assert graph.hubs(graph.pagerank(chain), 1)["node"].tolist() == [1]


def test_bridge_candidates_follow_the_formula():
    out, profiles = GRAPHS.out(), np.random.default_rng(1).random((300, 4))
    in_degrees = out.sum(axis=0)
    scores = {
        node: in_degrees[node]
        * np.mean(
            [jensenshannon(profiles[node], it, 2) ** 2 for it in profiles[out[[node]].indices]]
        )
        for node in np.flatnonzero(in_degrees > 6)
    }
    best = sorted(scores, key=scores.get, reverse=True)[: -(-len(scores) // 10)]
    found = graph.bridge_candidates(out, profiles)
    assert found["node"].tolist() == best
    assert found["score"].tolist() == pytest.approx([scores[node] for node in best])


def test_the_change_alarm():
    pairs = [(a, b) for pair in ("ab", "cd", "ef") for a, b in (pair, pair[::-1])]
    snapshots = {
        "May": pairs,
        "June": [*pairs, ("a", "c"), ("a", "z")],
        "July": [*pairs, ("a", "c"), ("c", "e"), ("e", "a")],
    }
    graphs = {name: graph.edge_graphs(edge_list(*edges)) for name, edges in snapshots.items()}
    table = graph.change_alarm(graphs, min_size=2).iloc[1:]
    assert table["components"].tolist() == [3, 1]
    assert table["change"].tolist() == [0, 2 / 3]
    assert table["new_links"].tolist() == [1, 3]
    assert table["alarm"].tolist() == [False, True]


def test_purity_counts_noise_as_wrong():
    assert graph.purity([0, 0, 0, 1, -1, 1], ["a", "a", "b", "b", "b", None]) == 3 / 5
