"""A few real rows for each segment. Of rows that are equally typical, the least id is taken."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pyclust.base.arrays import Floats, Integers
from pyclust.base.per_batch import PATTERN, PerBatch
from pyclust.explain.features import Features
from pyclust.explain.segment_sample import SegmentSample
from pyclust.methods.clustering import NOISE
from pyclust.table.batches import Batches, Labels
from pyclust.table.columns import Numbers, Table, stack
from pyclust.table.convert import to_frame
from pyclust.table.sample import hash_rows

# Gives each row of a batch its place among the typical rows, or -1.
RowFinder = Callable[[Table, Integers], Integers]
_Found = tuple[pd.DataFrame, Table]


def nearest_the_middle(sample: SegmentSample, features: Features, count: int) -> RowFinder:
    """The sample's rows that are nearest to their segment's mean, by label."""
    hashes = _hashes(sample.table, sample.labels)
    wanted = []
    for members in filter(len, sample.members):
        points = features.matrix[members]
        distances = np.square(points - points.mean(axis=0)).sum(axis=1)
        wanted.append(pd.unique(hashes[members[np.argsort(distances, kind="stable")]])[:count])
    index, names = pd.Index(np.concatenate(wanted)), list(sample.table.columns)
    endings = np.zeros(2**16, bool)
    endings[index.to_numpy().astype(np.uint16)] = True

    def find(table: Table, labels: Integers) -> Integers:
        """The sample does not know where its rows came from. A hash's last bits rule most out."""
        own, places = _hashes(table.select(names), labels), np.full(table.rows, -1, np.int32)
        likely = np.flatnonzero(endings.take(own.astype(np.uint16)))
        places[likely] = index.get_indexer(own[likely])
        return places

    return find


def most_central(centrality: Floats, labels: Integers, ids: pd.Series, count: int) -> RowFinder:
    """The nodes of each segment with the highest centrality, by label."""
    nodes = pd.DataFrame({"label": labels, "rank": -centrality.round(12), "id": ids.array})
    nodes = nodes[labels != NOISE]
    near_top = nodes[nodes.groupby("label")["rank"].rank("min") <= count]
    rows = near_top.sort_values(["label", "rank", "id"]).groupby("label").head(count).index
    return lambda table, _: rows.get_indexer(range(table.rows))


def typical_rows(
    finder: RowFinder, batches: Batches, labels: Labels, ids: PerBatch[pd.Series]
) -> tuple[pd.Series, pd.DataFrame]:
    """Their ids and their columns, both indexed by label."""

    def found_in(table: Table, own: Integers, names: pd.Series) -> _Found:
        places = finder(table, own)
        rows = np.flatnonzero(places >= 0)
        keys = pd.DataFrame({"place": places[rows], "id": names.array[rows], "label": own[rows]})
        return _first_of_each(keys, table.take(rows))

    def merge(*parts: _Found) -> _Found:
        keys, tables = zip(*parts, strict=True)
        return _first_of_each(pd.concat(keys, ignore_index=True), stack(tables))

    keys, table = batches.tables.derive(found_in, labels, ids).merged(merge)
    by_label = keys["label"].to_numpy()
    return keys["id"].set_axis(by_label).rename(ids.at(PATTERN).name), to_frame(table).set_axis(
        by_label
    )


def _hashes(table: Table, labels: Integers) -> Integers:
    columns = {f"column {name}": column for name, column in table.columns.items()}
    return hash_rows(Table({**columns, "label": Numbers(labels)}, table.rows)).view(np.int64)


def _first_of_each(keys: pd.DataFrame, table: Table) -> _Found:
    kept = keys.sort_values(["place", "id"]).drop_duplicates("place")
    return kept.reset_index(drop=True), table.take(kept.index.to_numpy())
