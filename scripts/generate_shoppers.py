"""Writes specs/data/shoppers.csv: generated recency, frequency and spend, without groups."""

from pathlib import Path

import numpy as np
import pandas as pd

SHOPPERS = 4000

if __name__ == "__main__":
    random = np.random.default_rng(0)
    loyalty, wealth = random.standard_normal((2, SHOPPERS))
    orders = 1 + random.poisson(np.exp(1.4 + 0.8 * loyalty))
    days = random.gamma(1.5, 50 * np.exp(-0.5 * loyalty)).round().astype(int)
    spend = (orders * np.exp(3.8 + 0.6 * wealth)).round(2)
    is_lost = random.random(SHOPPERS) < 1 - np.exp(-days / 300)
    table = pd.DataFrame(
        {
            "shopper": [f"S{number:04}" for number in range(1, SHOPPERS + 1)],
            "last_order": np.datetime64("2025-12-31") - days,
            "orders": orders,
            "spend": spend,
            "churned": np.where(is_lost, "yes", "no"),
        }
    )
    table.to_csv(Path(__file__).parents[1] / "specs/data/shoppers.csv", index=False)
