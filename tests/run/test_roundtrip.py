import json
from pathlib import Path

import generated
import numpy as np
import pandas as pd
import pytest
from helpers import agreement
from scipy import io, sparse

import pyclust
from pyclust import InputError

SPECS = Path(__file__).parents[2] / "specs"
TABLE = generated.numeric(600, 3, clusters=3, spread=8)[0]
EDGES = pd.DataFrame({"source": [*"aabc"], "target": [*"bcca"], "size": [1, 2, -3, 4]})
ROUNDTRIP = {"method": "roundtrip"}


def run(spec, **options):
    result = pyclust.run(spec, direct=True, **options)
    tables = {path.stem: pd.read_csv(path) for path in (result.path / "tables").iterdir()}
    return result, pd.read_csv(result.path / "labels.csv"), tables


@pytest.mark.parametrize(("name", "clusters"), [("shapes", 4), ("accounts", 4), ("calls", 5)])
def test_the_examples_and_their_resolved_specs(name, clusters, tmp_path):
    result, labels, tables = run(SPECS / f"{name}.yaml", out=tmp_path / "first")
    assert result.summary["n_clusters"] == clusters
    assert result.summary["warnings"] == []
    assert {"hubs", "k_diagnostics", "hierarchy_cores", "hierarchy_scales", "edges"} <= set(tables)
    assert tables["nodes"]["level_0"].equals(labels["cluster"].rename("level_0"))
    assert "How the segments nest" in result.report.read_text()
    assert run(result.path / "spec.yaml", out=tmp_path / "again")[1].equals(labels)
    if name != "calls":
        predicted = pyclust.load(result.path).predict(SPECS / f"data/{name}.csv")
        assert predicted.tolist() == labels["cluster"].tolist()


def test_the_tables_hold_what_the_functions_give(write_spec):
    table = TABLE.assign(amount=np.arange(600) % 7 + 1.0)
    blocks = {"graph": {"k": 4, "flow": "amount", "pagerank": {"hubs": 3}}}
    _, labels, tables = run(
        write_spec(table, data={"ignore": "amount"}, algorithm=ROUNDTRIP, **blocks)
    )
    model = pyclust.RoundTripKNN().fit(TABLE)
    out, nodes = model.graphs_.out(4), tables["nodes"]
    ranks = pyclust.graph.pagerank(pyclust.graph.flow_weights(out, table["amount"]))
    assert labels["cluster"].tolist() == model.labels_.tolist()
    assert (
        nodes["core_number"].tolist()
        == pyclust.graph.core_numbers(model.graphs_.round_trip(4)).tolist()
    )
    np.testing.assert_allclose(nodes["pagerank"], ranks, atol=1e-9)
    assert tables["hubs"]["row"].tolist() == (np.argsort(-ranks)[:3] + 1).tolist()
    trips = tables["edges"].query("round_trip")
    assert model.graphs_.round_trip(4)[trips["source"] - 1, trips["target"] - 1].sum() == len(trips)
    assert len(trips) == model.graphs_.round_trip(4).nnz


def test_filtered_rows_snapshots_and_a_failed_check(write_spec):
    table = pd.concat(
        [TABLE.assign(year=2023), TABLE.clip(-1, 1).add(TABLE / 99).assign(year=2024)]
    )
    table["name"] = [f"n{row % 600}" for row in range(1200)]
    spec = write_spec(
        table,
        data={"id": "name"},
        algorithm=ROUNDTRIP,
        preprocess=[{"step": "filter", "keep": "x0 < 1000 and name != 'n0'"}],
        graph={"snapshots": {"column": "year", "threshold": 0}},
        checks={"known_groups": {"all": [f"n{row}" for row in range(1, 50)]}},
    )
    result, labels, tables = run(spec)
    assert labels["cluster"][0] == -1
    assert len(tables["nodes"]) == 1198
    assert tables["change_alarm"]["alarm"].tolist() == [False, True]
    assert "year" not in result.summary["importance"]
    assert any("known groups check failed" in each for each in result.summary["warnings"])


def test_group_weights_of_a_scale_step_count(write_spec):
    random = np.random.default_rng(0)
    groups = random.integers(2, size=(2, 600))
    table = pd.DataFrame(10 * groups.T + random.normal(size=(600, 2)), columns=["a", "b"])
    for name, truth in zip("ab", groups, strict=True):
        step = {"step": "scale", "groups": {"main": {"columns": name, "weight": 100}}}
        labels = run(
            write_spec(table, algorithm={**ROUNDTRIP, "n_clusters": 2}, preprocess=[step])
        )[1]
        assert agreement(truth, labels["cluster"]) > 0.95


@pytest.mark.parametrize(("file", "save"), [("m.npz", sparse.save_npz), ("m.mtx", io.mmwrite)])
def test_a_sparse_matrix(write_spec, file, save):
    data = {"path": file, "kind": "matrix", "nodes": "table.csv", "id": "title"}
    spec = write_spec(
        pd.DataFrame({"title": [f"t{row}" for row in range(600)]}), data=data, algorithm=ROUNDTRIP
    )
    save(file, sparse.csr_array(TABLE))
    result, labels, _ = run(spec)
    expected = pyclust.RoundTripKNN().fit_predict(sparse.csr_array(TABLE)).tolist()
    assert (
        labels["cluster"].tolist() == pyclust.load(result.path).predict(file).tolist() == expected
    )
    assert labels["title"][5] == "t5"


def test_the_email_network(public_data, write_spec):
    edges = pd.read_csv(public_data / "graph/edges.csv")
    result, labels, _ = run(write_spec(edges, data={"kind": "edges"}, algorithm=ROUNDTRIP))
    truth = pd.read_csv(public_data / "graph/labels.csv").set_index("node")["label"]
    assert agreement(truth[labels["node"]], labels["cluster"]) >= 0.38
    assert json.loads((result.path / "summary.json").read_text())["rows"] == 1005


@pytest.mark.parametrize(
    ("table", "blocks", "message"),
    [
        (
            TABLE,
            {"algorithm": {"distance": [{"kind": "scaled", "columns": "x0", "weight": -1}]}},
            r"line \d+: algorithm.distance.0.weight should be greater than or equal to 0",
        ),
        (
            TABLE,
            {"algorithm": {"distance": [{"kind": "scaled", "column": "x0"}]}},
            "Did you mean 'columns'",
        ),
        (
            TABLE,
            {"algorithm": {"distance": [{"kind": "scaled", "columns": "y"}]}},
            r"line \d+: The distance names 'y'",
        ),
        (
            TABLE,
            {"algorithm": {"method": "twostep"}, "graph": {}},
            "graph needs `method: roundtrip`",
        ),
        (TABLE, {"data": {"weight": "x0"}}, "data.weight needs `kind: edges`"),
        (TABLE, {"evidence": {"reference": "x9"}}, "no column 'x9'"),
        (TABLE, {"graph": {"bridge_columns": ["x0"]}}, "'x0' is -.* for row \\d+"),
        (TABLE, {"graph": {"snapshots": {"column": "x0"}}}, "should name 2 to 200 snapshots"),
        (TABLE, {"checks": {"known_groups": {"a": [1, 601]}}}, "is called '601'"),
        (TABLE, {"data": {"kind": "matrix"}}, "is not a sparse matrix"),
        (EDGES, {"data": {"kind": "edges"}, "algorithm": {"method": "twostep"}}, "`edges` needs"),
        (EDGES, {"data": {"kind": "edges", "weight": "size"}}, "holds -3 in row 3"),
        (EDGES, {"data": {"kind": "edges", "source": "sorce"}}, "Did you mean 'source'"),
    ],
)
def test_mistakes_are_named(write_spec, table, blocks, message):
    spec = write_spec(table, **{**blocks, "algorithm": ROUNDTRIP | blocks.get("algorithm", {})})
    with pytest.raises(InputError, match=message):
        pyclust.run(spec, direct=True)


@pytest.mark.parametrize(
    "text",
    [
        "0,2\n2,5\n5,0\n5,7\n",
        "0 2\n2 5\n5 0\n5 7\n",
        "# Directed graph (4 nodes): x.txt\n# FromNodeId\tToNodeId\n0 2\n2 5\n5 0\n5 7\n",
        "# Nodes: 4, edges: 4\n0\t2\n2\t5\n5\t0\n5\t7\n",
        "% made by a script\nfrom,to\n0,2\n2,5\n5,0\n5,7\n",
        "ant,bee\nbee,cat\ncat,ant\ncat,dog\n",
        "Source;Target\nred ant;bee\nbee;cat\ncat;red ant\ncat;dog\n",
    ],
)
def test_edge_lists_as_they_are_saved(write_spec, text):
    spec = write_spec(EDGES, data={"kind": "edges"}, algorithm=ROUNDTRIP)
    Path("table.csv").write_text(text)
    _, labels, tables = run(spec)
    assert len(labels) == len(tables["edges"]) == 4


def test_a_blank_end_is_refused_and_an_unused_weight_is_mentioned(write_spec):
    spec = write_spec(EDGES, data={"kind": "edges"}, algorithm=ROUNDTRIP)
    assert "weigh them by 'size'" in run(spec)[0].summary["warnings"][0]
    Path("table.csv").write_text("source,target\na,b\nb,\nb,c\n")
    with pytest.raises(InputError, match="'target' is blank in row 2"):
        run(spec)


@pytest.mark.parametrize("file", ["table.csv", "words.npz"])
def test_init_starts_a_spec_for_edges_and_matrices(write_spec, cli, file):
    write_spec(EDGES[["source", "target"]])
    sparse.save_npz("words.npz", sparse.csr_array(np.eye(3)))
    assert cli("init", file, "--out", "new.yaml")[0] == 0
    assert run("new.yaml")[0].summary["rows"] == 3
