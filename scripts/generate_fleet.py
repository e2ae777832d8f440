"""Writes specs/data/fleet.csv: a generated GPU fleet of 12 models in 4 architectures in 2 tiers."""

from pathlib import Path

import numpy as np
import pandas as pd

NODES, MODELS = 3000, 12
MISRECORDED = 0.2  # the share of cells that hold a random level instead
# A level for each model, architecture or tier. All names are made up.
COLUMNS = {
    "board": [f"B{number}" for number in range(110, 230, 10)],
    "firmware": [f"fw-{letter}" for letter in "kcfhalbjegdi"],
    "memory": [f"{size} GB" for size in (8, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128)],
    "clock_profile": [f"P{number}" for number in (4, 9, 1, 7, 12, 2, 10, 5, 3, 11, 6, 8)],
    "driver": ["r3", "r4", "r5", "r6"],
    "precision": ["fp32", "fp16", "bf16", "fp8"],
    "memory_type": ["gddr-a", "gddr-b", "hbm-a", "hbm-b"],
    "bus": ["gen3", "gen4", "gen5", "gen6"],
    "cooling": ["air", "liquid"],
    "network": ["ethernet", "fabric"],
    "power_feed": ["single", "dual"],
    "support": ["next day", "four hours"],
    "chassis": ["tower", "rack"],
    "scheduler": ["shared", "reserved"],
}

if __name__ == "__main__":
    random = np.random.default_rng(0)
    model = random.integers(MODELS, size=NODES)
    table = pd.DataFrame({"node": [f"gpu-{number:04}" for number in range(1, NODES + 1)]})
    for name, levels in COLUMNS.items():
        is_wrong = random.random(NODES) < MISRECORDED
        true = model * len(levels) // MODELS
        table[name] = np.array(levels)[
            np.where(is_wrong, random.integers(len(levels), size=NODES), true)
        ]
    table["model"] = [f"M{number + 1:02}" for number in model]
    table["architecture"] = np.array(["ash", "birch", "cedar", "elm"])[model // 3]
    table["tier"] = np.array(["standard", "premium"])[model // 6]
    table.to_csv(Path(__file__).parents[1] / "specs/data/fleet.csv", index=False)
