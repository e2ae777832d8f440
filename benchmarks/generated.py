"""Generated tables with planted clusters. Each function returns the table and its true labels."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyclust.base.arrays import Integers

Planted = tuple[pd.DataFrame, Integers]


def numeric(
    rows: int, columns: int = 10, clusters: int = 6, spread: float = 3.0, seed: int = 0
) -> Planted:
    """Gaussian clusters that differ in size, and in width along each column."""
    random = np.random.default_rng(seed)
    labels = _labels(random, rows, clusters)
    centres = random.normal(0, spread, (clusters, columns))
    widths = random.uniform(0.6, 1.4, centres.shape)
    values = random.standard_normal((rows, columns)) * widths[labels] + centres[labels]
    return pd.DataFrame(values).add_prefix("x"), labels


def categorical(
    rows: int, columns: int = 10, levels: int = 8, clusters: int = 6, seed: int = 0
) -> Planted:
    """Each cluster has its own uneven shares of every column's levels."""
    random = np.random.default_rng(seed)
    labels = _labels(random, rows, clusters)
    return _categories(random, labels, columns, levels), labels


def mixed(
    rows: int,
    numbers: int = 10,
    categories: int = 5,
    levels: int = 6,
    clusters: int = 6,
    seed: int = 0,
) -> Planted:
    """Clusters that overlap in the numbers, so that the categories are needed too."""
    table, labels = numeric(rows, numbers, clusters, spread=1.5, seed=seed)
    random = np.random.default_rng([seed, 1])
    return table.join(_categories(random, labels, categories, levels)), labels


def embedding(
    rows: int, columns: int = 128, latent: int = 12, clusters: int = 10, seed: int = 0
) -> Planted:
    """Clusters in a few dimensions, seen in many through a random map and a little noise."""
    hidden, labels = numeric(rows, latent, clusters, seed=seed)
    random = np.random.default_rng([seed, 2])
    mapping = random.normal(0, 1 / np.sqrt(latent), (latent, columns))
    values = hidden.to_numpy() @ mapping + random.normal(0, 0.1, (rows, columns))
    return pd.DataFrame(values.astype(np.float32)).add_prefix("x"), labels


def segments(rows: int, noise_columns: int = 83, gap: float = 6.0, seed: int = 0) -> Planted:
    """Four segments that two splits each describe, among columns of noise."""
    random = np.random.default_rng([seed, 3])
    labels = random.choice(4, rows, p=[0.35, 0.25, 0.22, 0.18])

    def shifted(is_high: NDArray[np.bool_]) -> NDArray[np.float64]:
        return random.standard_normal(rows) + gap * is_high

    plans = random.integers(2, size=rows) * 2 + np.where(
        labels < 2, random.integers(2, size=rows), labels - 2
    )
    table = pd.DataFrame(
        {
            "spend": 100 * shifted(labels >= 2) + 500,
            "visits": shifted(labels == 1) + 10,
            "age": 4 * shifted(labels == 3) + 35,
            "plan": pd.Categorical.from_codes(plans, list("ABCD")),
        }
    )
    categories = noise_columns // 5
    noise = pd.DataFrame(random.standard_normal((rows, noise_columns - categories))).add_prefix("x")
    return table.join([noise, _categories(random, np.zeros(rows, int), categories, 5)]), labels


def _labels(random: np.random.Generator, rows: int, clusters: int) -> Integers:
    shares = random.dirichlet([8.0] * clusters)
    return random.choice(clusters, rows, p=shares)


def _categories(
    random: np.random.Generator, labels: Integers, columns: int, levels: int
) -> pd.DataFrame:
    names = [f"v{level}" for level in range(levels)]

    def column() -> pd.Categorical:
        bounds = random.dirichlet([0.5] * levels, labels.max() + 1).cumsum(axis=1)[:, :-1]
        draws = random.random((len(labels), 1))
        return pd.Categorical.from_codes((bounds[labels] < draws).sum(axis=1), names)

    return pd.DataFrame({f"c{index}": column() for index in range(columns)})
