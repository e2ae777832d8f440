"""Judging a column on which the parts of a table disagree, as if it had been read whole."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from pyclust.table.cells.interpret import blank_codes
from pyclust.table.cells.levels import doubtful_blanks
from pyclust.table.cells.spellings import MOST_LEVELS, Spellings
from pyclust.table.cells.survey import DateCells, survey
from pyclust.table.columns import Kind
from pyclust.table.convert import level_name
from pyclust.table.options import ReadOptions, for_column

_MOST_ROWS = 1_000_000

type Tally = pd.Series  # the rows with each text


def tally_of(cells: pd.Series) -> Tally:
    counts = cells.value_counts(dropna=False)
    texts = ["" if pd.isna(each) else level_name(each) for each in counts.index]
    return pooled([counts.set_axis(texts)])


def pooled(tallies: Iterable[Tally]) -> Tally:
    """Of very many texts it keeps a sample, which a hash chooses alike in every part."""
    tally = pd.concat(tallies).groupby(level=0).sum()
    order = np.argsort(pd.util.hash_array(tally.index.to_numpy(object)))
    return tally.iloc[order[:MOST_LEVELS]]


def verdict(
    name: str, tally: Tally, options: ReadOptions, *, uses_na: bool
) -> tuple[Kind, list[str]]:
    """Its kind, and which of `NA` and `-` mean blank in it."""
    repeats = np.ceil(tally * min(1, _MOST_ROWS / tally.sum())).astype(int)
    cells = pa.chunked_array([tally.index.repeat(repeats).tolist()], pa.string())
    formats = for_column(options.decimal, name), for_column(options.date_formats, name)
    found = survey(name, cells, None, blank_codes(options, name), *formats)
    if isinstance(found, Spellings):
        return "category", doubtful_blanks(found, uses_na)
    return "date" if isinstance(found, DateCells) else "number", []
