"""`pyclust.read_table`."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import pandas as pd
from pydantic import ValidationError

from pyclust.base.crew import Crew, Execution
from pyclust.base.errors import InputError, warn
from pyclust.base.options import refusal
from pyclust.base.wording import suggestion
from pyclust.table.cells.survey import Wanted
from pyclust.table.files import locate
from pyclust.table.names import respellings
from pyclust.table.options import ReadOptions
from pyclust.table.request import Request
from pyclust.table.stream import open_table


def read_table(
    path: str | PathLike[str],
    *,
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    **options: Any,
) -> pd.DataFrame:
    """A CSV, Excel, Parquet, JSON Lines or SPSS file as a typed DataFrame.

    The path may also be a folder, a pattern such as `sales/*.csv`, or an fsspec URL.
    The keywords are the settings of a spec's `data` block that concern reading, such as `sheet`,
    `decimal`, `date_formats` and `missing`. What they leave open is inferred from the file.
    """
    try:
        settings = ReadOptions(**options)
    except ValidationError as failure:
        raise refusal(failure, ReadOptions) from None
    kinds: dict[str, Wanted] = {
        **dict.fromkeys(numeric, "number"),
        **dict.fromkeys(categorical, "category"),
    }
    named = [name for names in settings.columns_named().values() for name in names]
    with Crew(Execution()).at_work():
        reading = open_table(locate(path), settings, Request(kinds), None, must_fit=True).reading
    for name in (*kinds, *named):
        if name not in {*reading.columns, *respellings(reading.columns, [name]).values()}:
            raise InputError(f"{path} has no column '{name}'. {suggestion(name, reading.columns)}")
    warn([*reading.notes, *reading.warnings])
    return reading.frame.astype(dict.fromkeys(categorical, "category"))
