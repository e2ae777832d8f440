"""What an MCDC run shows beside its segments, as tables."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from pyclust.methods.graph.hierarchy import Hierarchy
from pyclust.methods.mcdc.method import McdcClustering
from pyclust.table.columns import Table
from pyclust.table.write import led_by


@dataclass(frozen=True)
class Nesting:
    hierarchy: Hierarchy
    column_weights: pd.DataFrame  # the weightiest column first
    modes: pd.DataFrame
    tables: dict[str, pd.DataFrame]

    @classmethod
    def of(cls, clustering: McdcClustering, inputs: Table, ids: pd.Series) -> Self:
        model = clustering.model
        levels = pd.DataFrame(model.levels.of(clustering.finest_labels)).add_prefix("level_")
        levels["anomaly_score"] = model.anomaly_scores(model.coding.binned(inputs)).round(4)
        hierarchy = model.levels.hierarchy(clustering.finest_labels)
        weights, modes = model.column_weights(), model.modes()
        overall = weights.mul(clustering.sizes, axis="index").sum()
        weights = weights[overall.sort_values(ascending=False, kind="stable").index]
        cells = pd.DataFrame({"weight": weights.stack(), "mode": modes.stack()})
        tables = {
            "levels": led_by(ids, levels),
            "hierarchy": hierarchy.table,
            "column_weights": cells.rename_axis(["cluster", "column"]).reset_index(),
            "stages": clustering.stages,
        }
        return cls(hierarchy, weights, modes, tables)
