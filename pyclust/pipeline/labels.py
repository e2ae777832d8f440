"""The table with a line per row, which a run and scoring both write."""

import pandas as pd

from pyclust.explain.roster import UNASSIGNED, Roster
from pyclust.methods.clustering import Assignment, relabel

LABEL_COLUMNS = ("cluster", "cluster_name", "confidence", "outlier")


def row_numbers(rows: int) -> pd.Series:
    """In the place of ids."""
    return pd.Series(pd.RangeIndex(1, rows + 1), name="row")


def label_table(ids: pd.Series, assignment: Assignment, roster: Roster) -> pd.DataFrame:
    columns = (
        relabel(assignment.labels, roster.numbers),
        pd.Categorical([*roster.names, UNASSIGNED])[assignment.labels],
        assignment.confidences.round(4),
        assignment.outliers,
    )
    return pd.DataFrame(
        {ids.name: ids.array, **dict(zip(LABEL_COLUMNS, columns, strict=True))}, copy=False
    )
