"""Writes the generated data of the Round-Trip kNN examples into specs/data."""

from pathlib import Path

import numpy as np
import pandas as pd

PRODUCTS = ["hardware", "software", "services"]
# Rows, typical revenue, seats, shares of the products, and industries.
ACCOUNT_TYPES = [
    (500, 8e3, 12, (2, 24, 2), ["retail", "media"]),
    (350, 6e4, 90, (24, 3, 4), ["manufacturing"]),
    (250, 5e4, 40, (2, 4, 24), ["finance", "media"]),
    (100, 7e5, 220, (10, 12, 10), ["finance", "manufacturing"]),
]
TEAMS = {"checkout": 60, "search": 50, "catalogue": 45, "shipping": 35, "accounts": 30}


def shapes(random: np.random.Generator) -> pd.DataFrame:
    def arc(rows: int, radius: float, start: float, end: float, centre: complex) -> np.ndarray:
        return centre + radius * np.exp(1j * random.uniform(start, end, rows)) + blur(rows, 0.12)

    def blur(rows: int, width: float) -> np.ndarray:
        return random.normal(0, width, 2 * rows).view(complex)

    parts = {
        "ring": arc(700, 2.2, 0, 2 * np.pi, 0),
        "centre": blur(250, 0.35),
        "upper moon": arc(400, 1.8, 0, np.pi, 6),
        "lower moon": arc(400, 1.8, np.pi, 2 * np.pi, 7.8 + 0.6j),
        "background": random.uniform((-3.2, -3.2), (10.5, 3.2), (200, 2)).view(complex).ravel(),
    }
    return pd.concat(
        pd.DataFrame({"x": points.real.round(3), "y": points.imag.round(3), "shape": name})
        for name, points in parts.items()
    )


def accounts(random: np.random.Generator) -> pd.DataFrame:
    parts = []
    for rows, revenue, seats, mix, industries in ACCOUNT_TYPES:
        total = revenue * random.lognormal(0, 0.3, rows)
        part = pd.DataFrame(random.dirichlet(mix, rows) * total[:, None], columns=PRODUCTS).round()
        part["revenue"] = part.sum(axis="columns")
        part["seats"] = (seats * random.lognormal(0, 0.25, rows)).round()
        part["industry"] = random.choice(industries, rows)
        parts.append(part)
    table = pd.concat(parts).sample(frac=1, random_state=random).convert_dtypes()
    table.insert(0, "account", [f"A{number:04}" for number in range(1, len(table) + 1)])
    return table


def services() -> pd.DataFrame:
    names = [(f"{team}-{n:02}", team) for team, size in TEAMS.items() for n in range(1, size + 1)]
    return pd.DataFrame(names, columns=["service", "team"])


def calls(random: np.random.Generator) -> pd.DataFrame:
    names, teams = services().to_numpy(str).T
    popularity = random.lognormal(0, 0.6, len(names))
    weeks = []
    for week in (1, 2, 3):
        chances = np.where(teams[:, None] == teams, 0.07, 0.002) * popularity
        np.fill_diagonal(chances, 0)
        callers, called = np.nonzero(random.random(chances.shape) < chances)
        counts = random.geometric(0.3, len(callers))
        weeks.append(
            {"week": week, "caller": names[callers], "called": names[called], "calls": counts}
        )
    return pd.concat(map(pd.DataFrame, weeks))


if __name__ == "__main__":
    random = np.random.default_rng(0)
    tables = {
        "shapes": shapes(random),
        "accounts": accounts(random),
        "services": services(),
        "calls": calls(random),
    }
    for name, table in tables.items():
        table.to_csv(Path(__file__).parents[1] / f"specs/data/{name}.csv", index=False)
