from pathlib import Path

import generated
import numpy as np
import pandas as pd
import pytest
import yaml

import pyclust


@pytest.fixture(scope="session")
def table():
    """More rows than a sample, with an id, a date, a flag, blanks, copies and a rare level."""
    rows, truth = generated.mixed(12_000, numbers=3, categories=2, clusters=3, seed=4)
    random = np.random.default_rng(0)
    rows = rows.round(3).assign(
        x1=rows.x1.round(3).mask(random.random(12_000) < 0.05),
        c1=rows.c1.astype(str).mask(rows.index > 11_990, "late"),
        seen=np.datetime64("2024-01-01")
        + (60 * truth + random.integers(90, size=12_000)).astype("m8[D]"),
        flag=(random.random(12_000) < 0.2 + 0.3 * truth).astype(int),
        outcome=truth,
    )
    rows.iloc[100:400] = rows.iloc[[0] * 300].to_numpy()
    return rows.assign(key=[f"K{row:05}" for row in range(12_000)])


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Saves a table as a folder of files, cut at the given rows."""
    monkeypatch.chdir(tmp_path)

    def save(table, folder, cuts, suffix=".parquet"):
        Path(folder).mkdir()
        for number, rows in enumerate(np.split(np.arange(len(table)), cuts), 8):
            part, path = table.iloc[rows], Path(folder, f"part-{number}{suffix}")
            part.to_parquet(path) if suffix == ".parquet" else part.to_csv(path, index=False)
        return folder

    return save


@pytest.fixture
def run_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(path, *, data=(), algorithm=(), direct=True, previous=None, **blocks):
        spec = {
            "version": 1,
            "name": "test",
            "data": {"path": str(path), "id": "key", "describe": "outcome", **dict(data)},
            "algorithm": {"method": "twostep", **dict(algorithm)},
            "evidence": {"resamples": 0},
            **blocks,
        }
        Path("spec.yaml").write_text(yaml.safe_dump(spec))
        return pyclust.run("spec.yaml", direct=direct, previous=previous)

    return run


@pytest.fixture
def assert_same():
    """The labels to the letter, and the other tables to their rounding."""

    def check(first, second):
        assert (second.path / "labels.csv").read_text() == (first.path / "labels.csv").read_text()
        names = [
            sorted(it.name for it in (run.path / "tables").iterdir()) for run in (first, second)
        ]
        assert names[0] == names[1]
        for name in names[0]:
            tables = (pd.read_csv(run.path / "tables" / name) for run in (first, second))
            pd.testing.assert_frame_equal(*tables, obj=name)

    return check
