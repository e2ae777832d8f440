"""What speaks for and against a set of segments."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

Level = Literal["clear", "weak", "none"]


@dataclass(frozen=True)
class Verdict:
    level: Level
    reason: str  # one plain sentence


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    # By cluster: `stability` from 0 to 1, `silhouette`, `nearest` cluster and `is_apart` from all.
    # What was not measured is blank.
    segments: pd.DataFrame
    metrics: dict[str, float]
    tables: dict[str, pd.DataFrame]
    warnings: list[str]
