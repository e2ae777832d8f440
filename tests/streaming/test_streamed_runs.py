"""A streamed run is the run in memory. A small `memory_mb` makes a small table stream."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyclust
from pyclust.base.home import home
from pyclust.pipeline import inputs
from pyclust.table import write

TIGHT = {"memory_mb": 8}
STEPS = [
    {"step": "filter", "keep": "x0 > -3"},
    {"step": "formula", "name": "both", "formula": "x0 + x2"},
    {"step": "formula", "name": "twin", "formula": "x2"},
    {"step": "impute"},
    {"step": "scale"},
    {"step": "filter", "keep": "x2 < 2"},
]


@pytest.fixture
def streams(monkeypatch):
    """For each table that was read, how many batches it was streamed in."""
    counts, read = [], inputs.read

    def watched(*given, **options):
        source = read(*given, **options)
        counts.append(source.stream and source.table.tables.count)
        return source

    monkeypatch.setattr(inputs, "read", watched)
    return counts


@pytest.mark.parametrize("steps", [[], STEPS], ids=["plain", "steps"])
@pytest.mark.parametrize("method", ["twostep", "mcdc", "recursive"])
def test_any_partitioning_gives_the_run_in_memory(
    table, save, run_on, assert_same, streams, method, steps
):
    blocks = {
        "algorithm": {"method": method, "n_clusters": "auto" if steps else 4},
        "preprocess": steps,
        "evidence": {"resamples": 0, "reference": "outcome"},
    }
    table.to_csv("all.csv", index=False)
    whole = run_on("all.csv", **blocks)
    for path in ("all.csv", save(table, "parts", [1, 50, 7000, 7000, 11_999])):
        assert_same(whole, run_on(path, execution=TIGHT, **blocks))
    assert streams[0] is None
    assert min(streams[1:]) > 4
    assert list((home() / "scratch").iterdir()) == []


@pytest.mark.parametrize(
    "algorithm",
    [{"mode": "gmm"}, {"missing": "drop", "outliers": True}, {"method": "mcdc", "refine": False}],
)
@pytest.mark.slow
def test_other_modes(table, save, run_on, assert_same, algorithm):
    folder = save(table.drop(columns=["c0", "c1", "flag"]), "parts", [3000, 3500], ".csv.gz")
    blocks = {"algorithm": {"n_clusters": 3, **algorithm}}
    assert_same(run_on(folder, **blocks), run_on(folder, execution={"memory_mb": 2}, **blocks))


def test_classic_mode_grows_its_tree_batch_by_batch(table, save, run_on):
    folder = save(table, "parts", [3000, 3500])
    result = run_on(
        folder,
        execution=TIGHT,
        algorithm={"mode": "classic", "n_clusters": 3},
        evidence={"reference": "outcome", "resamples": 0},
    )
    assert result.summary["metrics"]["ari"] > 0.75
    assert sum(result.summary["sizes"]) == len(table.dropna())
    assert pyclust.rerun(result.path, direct=True).is_confirmed


def test_a_small_separate_group_in_one_partition_is_found(table, save, run_on):
    table = table.copy()
    table.loc[5000:5011, ["x0", "x2"]] += 40
    result = run_on(save(table, "parts", [4000, 6000]), execution=TIGHT)
    assert result.summary["sizes"][-1] == 12


def test_round_trip_fits_on_what_the_memory_holds(table, save, run_on):
    folder = save(table[["key", "x0", "x2", "outcome"]], "parts", [5000])
    blocks = {"algorithm": {"method": "roundtrip", "n_clusters": 3}, "execution": {"memory_mb": 4}}
    result = run_on(folder, **blocks)
    assert "fitted on a sample of 3,546 rows" in " ".join(result.summary["warnings"])
    labels = pd.read_csv(result.path / "labels.csv").cluster
    assert labels[labels >= 0].value_counts().sort_index().tolist() == result.summary["sizes"]
    assert pyclust.load(result.path).predict(table).tolist() == labels.tolist()
    with pytest.raises(pyclust.InputError, match="`checks` needs all rows at once"):
        run_on(folder, checks={"bridge": True}, **blocks)


def test_a_sweep_and_the_cache(table, save, run_on, assert_same, monkeypatch, tmp_path):
    monkeypatch.setenv("PYCLUST_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYCLUST_CACHE_MB")
    folder = save(table, "parts", [5000])
    sweep = {"algorithm.method": ["twostep", "mcdc"], "data.ignore": [["x0"], ["c0"]]}
    whole = run_on(folder, sweep=sweep)
    for reused in ([], ["comparison", "fit", "rules"]):
        streamed = run_on(folder, sweep=sweep, execution=TIGHT)
        assert streamed.from_cache == reused
        assert_same(whole, streamed)


def test_many_rows_go_to_parquet_and_the_run_lives_on(table, save, run_on, monkeypatch, cli):
    monkeypatch.setattr(write, "_ROWS_OF_A_SHEET", 1000)
    first = run_on(
        save(table, "parts", [5000]), execution=TIGHT, algorithm={"method": "mcdc", "n_clusters": 3}
    )
    labels = pd.read_parquet(first.path / "labels.parquet")
    assert labels.key.tolist() == table.key.tolist()
    assert len(pd.read_parquet(first.path / "tables/levels.parquet")) == len(table)
    assert cli("rerun", first.path, "--direct")[0] == 0

    kept = (labels.cluster > 0) | (labels.index % 5 == 0)
    second = run_on(
        save(table[kept], "later", [3000]),
        execution={"memory_mb": 2},
        previous=first.path,
        algorithm={"n_clusters": 3},
    )
    assert second.summary["ids"] == [1, 2, 0]
    assert second.summary["changes"][0].startswith("3 of 3 earlier segments carry on.")
    assert len(pyclust.diff(first.path, second.path).moved) < 0.2 * kept.sum()


@pytest.mark.parametrize("out", ["scores.csv", "scores.parquet"])
def test_scoring_streams(table, save, run_on, out):
    table.to_csv("all.csv", index=False)
    run = run_on("all.csv", preprocess=STEPS[:1]).path
    new = table.assign(x0=table.x0 + 1, c0=table.c0.astype(str).mask(table.index > 11_000, "new"))
    save(new.drop(columns="key"), "parts", [10, 9000], ".csv")
    read = pd.read_csv if out.endswith("csv") else pd.read_parquet
    whole = pyclust.score(run, "parts", out=out, direct=True)
    expected = read(out)
    streamed = pyclust.score(
        run, "parts/*.csv", out=out, overrides=["execution.memory_mb=2"], direct=True
    )
    pd.testing.assert_frame_equal(read(out), expected)
    pd.testing.assert_frame_equal(streamed.drift, whole.drift)
    assert (streamed.warnings, expected.row.tolist()) == (whole.warnings, list(range(1, 12_001)))
    with pytest.raises(pyclust.InputError, match="would become part of the data"):
        pyclust.score(run, "parts", out=f"parts/{out}", direct=True)


def test_init_and_validate_take_a_folder(table, save, cli):
    save(table, "parts", [5000])
    assert cli("init", "parts")[0] == 0
    assert "12,000 rows" in cli("validate", "parts.yaml", "--set", "execution.memory_mb=2")[1]


def test_an_infinity_is_found_by_its_row(table, save, run_on):
    folder = save(table.assign(x0=table.x0.mask(table.index == 9000, np.inf)), "parts", [5000])
    with pytest.raises(pyclust.InputError, match="'x0' holds infinity in row 9001"):
        run_on(folder, execution=TIGHT)


def test_a_scratch_without_room_is_named(table, save, run_on):
    Path("file").touch()
    with pytest.raises(pyclust.InputError, match=r"set execution\.scratch to another folder"):
        run_on(save(table, "parts", [5000]), execution={**TIGHT, "scratch": "file/scratch"})


def test_the_data_is_hashed_by_its_content(table, save, run_on):
    def hash_of(*given, **blocks):
        return json.loads((run_on(*given, **blocks).path / "manifest.json").read_text())[
            "data_sha256"
        ]

    table[:3000].to_parquet("one.parquet")
    assert hash_of("one.parquet") == hash_of("one.parquet", execution={"memory_mb": 1})
    same, other = hash_of(save(table[:900], "a", [50])), hash_of(save(table[1:901], "b", [50]))
    assert hash_of(save(table[:900], "c", [50])) == same != other


def test_new_rows_show_their_own_date_order_in_a_later_block(table, run_on):
    table.to_csv("all.csv", index=False, date_format="%m/%d/%Y")
    run = run_on("all.csv", algorithm={"n_clusters": 3}).path
    new = table.iloc[np.argsort(table.seen.dt.day.to_numpy(), kind="stable")]
    new.to_csv("new.csv", index=False, date_format="%d/%m/%Y")
    pyclust.score(run, "new.csv", out="out.csv", overrides=["execution.memory_mb=1"], direct=True)
    assert pd.read_csv("out.csv").cluster.tolist() == pyclust.load(run).predict(new).tolist()


def test_files_of_different_formats_can_be_rerun(table, run_on):
    Path("parts").mkdir()
    table[:2000].to_csv("parts/a.csv", index=False)
    table[2000:4000].to_csv(
        "parts/b.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y"
    )
    assert pyclust.rerun(run_on("parts").path, direct=True).is_confirmed


def test_whole_number_ids_keep_their_digits_beside_a_blank(table, save, run_on):
    keys = pd.array([*range(2**60, 2**60 + 2999), None], "Int64")
    folder = save(table[:3000].assign(key=keys), "parts", [1000])
    labels = pd.read_csv(run_on(folder, execution={"memory_mb": 1}).path / "labels.csv", dtype=str)
    assert labels.key[:-1].tolist() == list(map(str, keys[:-1]))


def test_a_streamed_refit_names_the_column_that_it_lacks(table, save, run_on):
    first = run_on(folder := save(table, "parts", [5000])).path
    with pytest.raises(pyclust.InputError, match=r"cannot be carried over.*needs 'x0'"):
        run_on(folder, execution={"memory_mb": 2}, previous=first, data={"ignore": "x0"})
