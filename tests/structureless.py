"""Generated tables without groups, which a careless test would split."""

import numpy as np
import pandas as pd


def _correlated(random, shape):
    return 0.7 * random.standard_normal((shape[0], 1)) + 0.7 * random.standard_normal(shape)


def _heaped(random, shape):
    values = random.normal(45, 14, shape)
    return np.where(random.random(shape) < 0.5, (values / 5).round() * 5, values.round())


def _categories(random, shape):
    def column():
        shares = random.dirichlet([2] * random.integers(2, 9))
        return pd.Categorical(random.choice(len(shares), shape[0], p=shares))

    return pd.DataFrame({f"c{index}": column() for index in range(shape[1])})


def _mixed(random, shape):
    half = shape[0], shape[1] // 2
    numbers = np.where(random.random(half) < 0.2, np.nan, random.gamma(3, size=half))
    return pd.DataFrame(numbers).join(_categories(random, half))


FAMILIES = {
    "gaussian": lambda random, shape: random.standard_normal(shape),
    "correlated gaussian": _correlated,
    "log-normal": lambda random, shape: random.lognormal(size=shape),
    "correlated log-normal": lambda random, shape: np.exp(_correlated(random, shape)),
    "uniform": lambda random, shape: random.random(shape),
    "t": lambda random, shape: random.standard_t(3, shape),
    "poisson": lambda random, shape: random.poisson(random.uniform(0.5, 12, shape[1]), shape),
    "negative binomial": lambda random, shape: random.negative_binomial(
        random.uniform(0.7, 4, shape[1]), 0.25, shape
    ),
    "ratings": lambda random, shape: np.clip((_correlated(random, shape) + 3.4).round(), 1, 5),
    "heaped": _heaped,
    "categories": _categories,
    "mixed": _mixed,
}
