"""Writes specs/data/customers.csv: generated customers of a shop, from four planted types."""

from pathlib import Path

import numpy as np
import pandas as pd

CHANNELS = ["app", "web", "store"]
PLANS = ["free", "plus", "premium"]
# Numbers are (mean, standard deviation); channel and plan are shares.
TYPES = pd.DataFrame(
    [
        (1100, (27, 4), (14, 6), (34, 6), (24, 5), (0.8, 0.18, 0.02), (0.3, 0.65, 0.05), 0.18),
        (900, (42, 7), (46, 12), (20, 4), (92, 14), (0.2, 0.7, 0.1), (0.1, 0.6, 0.3), 0.07),
        (650, (46, 12), (9, 4), (4, 1.5), (38, 9), (0.15, 0.65, 0.2), (0.94, 0.05, 0.01), 0.46),
        (350, (63, 7), (88, 16), (11, 3), (165, 25), (0.03, 0.17, 0.8), (0.03, 0.12, 0.85), 0.03),
    ],
    columns=["rows", "age", "tenure", "orders", "basket", "channel", "plan", "churn"],
)


def customers(kind: pd.Series, random: np.random.Generator) -> pd.DataFrame:
    def around(column: str, least: float) -> pd.Series:
        mean, deviation = kind[column]
        return pd.Series(random.normal(mean, deviation, kind.rows)).clip(lower=least)

    return pd.DataFrame(
        {
            "age": around("age", 18).round().astype("Int64").mask(random.random(kind.rows) < 0.02),
            "tenure_months": around("tenure", 1).round().astype(int),
            "orders_per_year": around("orders", 1).round().astype(int),
            "average_basket": around("basket", 5).round(2),
            "channel": random.choice(CHANNELS, kind.rows, p=kind.channel),
            "plan": random.choice(PLANS, kind.rows, p=kind.plan),
            "region": random.choice(["north", "east", "south", "west"], kind.rows),
            "churned": np.where(random.random(kind.rows) < kind.churn, "yes", "no"),
        }
    )


if __name__ == "__main__":
    random = np.random.default_rng(0)
    table = pd.concat(customers(kind, random) for _, kind in TYPES.iterrows())
    table = table.sample(frac=1, random_state=random)
    table.insert(0, "customer_id", [f"C{number:05}" for number in range(1, len(table) + 1)])
    table.to_csv(Path(__file__).parents[1] / "specs/data/customers.csv", index=False)
