"""What an MCDC run shows beside its segments, as tables."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import pandas as pd

from pyclust.base.arrays import Integers
from pyclust.base.per_batch import PerBatch
from pyclust.evaluate.overlap import pair_counts
from pyclust.methods.graph.hierarchy import Hierarchy
from pyclust.methods.mcdc.method import McdcClustering
from pyclust.methods.mcdc.model import McdcModel
from pyclust.table.batches import Batches, Labels
from pyclust.table.columns import Table
from pyclust.table.write import led_by


@dataclass(frozen=True)
class Nesting:
    hierarchy: Hierarchy
    members: pd.DataFrame  # the `rows` that each innermost `group` has of each `segment`
    column_weights: pd.DataFrame  # the weightiest column first
    modes: pd.DataFrame
    levels: PerBatch[pd.DataFrame]  # a line per row
    tables: dict[str, pd.DataFrame]

    @classmethod
    def of(
        cls, clustering: McdcClustering, inputs: Batches, labels: Labels, ids: PerBatch[pd.Series]
    ) -> Self:
        model = clustering.model
        binned = inputs.tables.derive(model.coding.binned)
        finest = binned.derive(lambda table: model.finest.best(model.coding.view(table))).kept()
        pairs = pair_counts(finest, labels)
        hierarchy = model.levels.hierarchy(pairs["first"].to_numpy(), pairs["rows"].to_numpy())
        members = {"group": hierarchy.leaves, "segment": pairs["second"], "rows": pairs["rows"]}

        weights, modes = model.column_weights(), model.modes()
        overall = weights.mul(clustering.sizes, axis="index").sum()
        weights = weights[overall.sort_values(ascending=False, kind="stable").index]
        cells = pd.DataFrame({"weight": weights.stack(), "mode": modes.stack()})
        levels = binned.derive(partial(_levels, model), finest, ids)
        tables = {
            **({} if levels.is_streamed else {"levels": levels.only}),
            "hierarchy": hierarchy.table,
            "column_weights": cells.rename_axis(["cluster", "column"]).reset_index(),
            "stages": clustering.stages,
        }
        return cls(hierarchy, pd.DataFrame(members), weights, modes, levels, tables)


def _levels(model: McdcModel, binned: Table, finest: Integers, ids: pd.Series) -> pd.DataFrame:
    levels = pd.DataFrame(model.levels.of(finest)).add_prefix("level_")
    return led_by(ids, levels.assign(anomaly_score=model.anomaly_scores(binned).round(4)))
