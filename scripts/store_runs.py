"""Saves a small run per method under tests/stored/, for later releases to prove that they open it.

Run it once for each new format version, and never change the runs of a released one.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import pyclust
from pyclust.pipeline.manifest import FORMAT_VERSION
from pyclust.spec.model import METHODS

FOLDER = Path(__file__).parents[1] / "tests" / "stored" / f"format-{FORMAT_VERSION}"


def generated_table(rows: int = 120) -> pd.DataFrame:
    random = np.random.default_rng(0)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    return pd.DataFrame(
        {
            "customer": [f"C{row:03}" for row in range(rows)],
            "spend": np.exp(group + random.normal(3, 0.1, rows)).round(2),
            "visits": pd.Series(10 * group + random.poisson(2, rows)).mask(np.arange(rows) == 7),
            "joined": np.datetime64("2020-01-01") + 400 * group + random.integers(90, size=rows),
            "plan": np.array(["free", "basic", "plus"])[group],
            "channel": np.array(["app", "web", "shop"])[group],
        }
    )


def store() -> None:
    if FOLDER.exists():
        sys.exit(f"{FOLDER} exists.")
    FOLDER.mkdir(parents=True)
    generated_table().to_csv(FOLDER / "generated.csv", index=False)
    for method in METHODS:
        spec = {
            "version": 1,
            "name": method,
            "data": {"path": "generated.csv", "id": "customer"},
            "preprocess": [{"step": "formula", "name": "per_visit", "formula": "spend / visits"}],
            "algorithm": {"method": method, "n_clusters": 3},
            "report": {"sections": []},
        }
        (path := FOLDER / f"{method}.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
        pyclust.run(path, out=FOLDER / method, direct=True)


if __name__ == "__main__":
    store()
