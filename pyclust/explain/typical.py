"""A few real rows for each segment. Of rows that are equally typical, the least id is taken."""

import numpy as np
import pandas as pd

from pyclust.base.arrays import Floats, Integers
from pyclust.explain.features import Features
from pyclust.explain.segment_sample import SegmentSample
from pyclust.methods.clustering import NOISE
from pyclust.table.columns import Numbers, Table
from pyclust.table.sample import hash_rows


def nearest_the_middle(
    sample: SegmentSample,
    features: Features,
    table: Table,
    labels: Integers,
    ids: pd.Series,
    count: int,
) -> Integers:
    """The rows of `table` that are the sample's nearest to their segment's mean, by label."""
    hashes = _hashes(sample.table, sample.labels)
    wanted = []
    for members in filter(len, sample.members):
        points = features.matrix[members]
        distances = np.square(points - points.mean(axis=0)).sum(axis=1)
        wanted.append(pd.unique(hashes[members[np.argsort(distances, kind="stable")]])[:count])
    # The sample does not know where its rows came from.
    places = pd.Index(np.concatenate(wanted)).get_indexer(
        _hashes(table.select(sample.table.columns), labels)
    )
    rows = np.flatnonzero(places >= 0)
    return _first_of_each(places[rows], rows, ids)


def most_central(centrality: Floats, labels: Integers, ids: pd.Series, count: int) -> Integers:
    """The nodes of each segment with the highest centrality, by label."""
    nodes = pd.DataFrame({"label": labels, "rank": -centrality.round(12), "id": ids.array})
    nodes = nodes[labels != NOISE]
    near_top = nodes[nodes.groupby("label")["rank"].rank("min") <= count]
    return np.array(
        near_top.sort_values(["label", "rank", "id"]).groupby("label").head(count).index
    )


def _hashes(table: Table, labels: Integers) -> Integers:
    columns = {f"column {name}": column for name, column in table.columns.items()}
    return hash_rows(Table({**columns, "label": Numbers(labels)}, table.rows)).view(np.int64)


def _first_of_each(groups: Integers, rows: Integers, ids: pd.Series) -> Integers:
    copies = pd.DataFrame({"group": groups, "id": ids.array[rows]}, index=rows)
    return np.array(copies.sort_values("id").drop_duplicates("group").sort_values("group").index)
