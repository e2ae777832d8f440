"""How often the verdict is right on generated tables, and how well `method: auto` chooses."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import yaml
from measure import print_header, print_row
from sklearn.metrics import adjusted_rand_score

from pyclust.pipeline import inputs
from pyclust.pipeline.evaluation import gather_evidence
from pyclust.pipeline.fit import Fit, fit
from pyclust.pipeline.steps import Steps
from pyclust.pipeline.sweep import compare_variants
from pyclust.spec.load import load_spec
from pyclust.spec.model import METHODS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from structured import GROUPED
from structureless import FAMILIES

TRIALS = 100
PUBLIC_DATA = Path(os.environ.get("PYCLUST_TEST_DATA", Path(__file__).parents[2] / "shared/data"))


def _fit(table: pd.DataFrame, algorithm: dict[str, Any], resamples: int) -> Fit:
    with TemporaryDirectory() as name:
        table = table.rename(columns=str)
        table.to_parquet(Path(name, "table.parquet"))
        categories = list(table.select_dtypes("category"))
        spec = {
            "version": 1,
            "name": "trial",
            "data": {"path": "table.parquet", "categorical": categories},
            "algorithm": algorithm,
            "evidence": {"resamples": resamples},
        }
        Path(name, "spec.yaml").write_text(yaml.safe_dump(spec))
        spec_file = load_spec(Path(name, "spec.yaml"))
        source = inputs.read(spec_file)
        if spec_file.variants:
            chosen = compare_variants(spec_file, source, inputs.prepare(spec_file, source), Steps())
            _, spec_file = spec_file.variants[chosen.variant]
        return fit(spec_file, source, inputs.prepare(spec_file, source))


def verdicts() -> None:
    print_header("Generated table", "Clear", "Weak", "None")
    for name, make in (FAMILIES | GROUPED).items():
        levels: Counter[str] = Counter()
        for seed in range(TRIALS):
            random = np.random.default_rng([seed, 7])
            shape = random.choice([400, 1500, 5000]), random.choice([2, 5, 20])
            count = int(random.integers(2, 7))
            if name in FAMILIES:
                table = make(random, shape)
                algorithm = {"method": list(METHODS)[seed % 4], "n_clusters": count}
            else:
                table, algorithm = make(random, *shape, count)[0], {"method": "twostep"}
            fitted = _fit(pd.DataFrame(table), algorithm, resamples=0)
            levels[gather_evidence(fitted, Steps()).verdict.level] += 1
        print_row(name, *(str(levels[each]) for each in ("clear", "weak", "none")))


def _public_tables(kind: str) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
    index = yaml.safe_load((PUBLIC_DATA / kind / "index.yaml").read_text())
    for entry in index.get("datasets", index).values():
        table = pd.read_csv(PUBLIC_DATA / kind / entry["file"])
        truth = table.pop("label")
        categories = list(table) if kind == "categorical" else entry.get("categorical", [])
        # The numeric tables mark noise with 0, and it is not judged.
        yield (
            table.astype(dict.fromkeys(categories, "category")),
            truth[truth > 0] if kind == "numeric" else truth,
        )


def automatic_method() -> None:
    methods, scores = ["auto", *METHODS], {}
    print_header("Mean ARI", *methods)
    for kind in ("mixed", "categorical", "numeric"):
        scores[kind] = [
            [
                adjusted_rand_score(
                    truth, _fit(table, {"method": each}, 8).clustering.labels[truth.index]
                )
                for each in methods
            ]
            for table, truth in _public_tables(kind)
        ]
    scores["all"] = [line for lines in scores.values() for line in lines]
    for kind, lines in scores.items():
        print_row(f"{kind} ({len(lines)})", *(f"{each:.3f}" for each in np.mean(lines, axis=0)))
