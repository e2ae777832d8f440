"""The spec's `data` block."""

import re
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_core import PydanticCustomError

from pyclust.base.options import UNQUOTED, Settings, Text, Texts
from pyclust.table.columns import Kind
from pyclust.table.options import ReadOptions


def _variable_name(name: Any) -> Any:
    if name is not None and not re.fullmatch(r"[A-Za-z_]\w*", str(name)):
        # What stands here instead may well be the secret itself.
        raise PydanticCustomError(
            UNQUOTED, "should be the name of an environment variable, such as WAREHOUSE_URL"
        )
    return name


def _iso_date(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("should be a date such as 2024-12-31") from None


class _SourceAndRoles(Settings):
    path: Text | None = Field(
        default=None,
        description="A CSV, Excel, Parquet, JSON Lines or SPSS file, a folder of them, or a "
        "pattern such as `sales/*.parquet`. It is relative to the spec, or an fsspec URL.",
    )
    query: str | None = Field(default=None, description="A SQL SELECT, in place of a path.")
    connection_env: Annotated[str | None, BeforeValidator(_variable_name)] = Field(
        default=None, description="The environment variable that holds the query's SQLAlchemy URL."
    )
    kind: Literal["table", "edges", "matrix"] = Field(
        default="table",
        description="What the source holds. Round-Trip kNN also takes `edges`, a table with a line "
        "per directed edge, and `matrix`, a sparse matrix in a SciPy .npz or Matrix Market file.",
    )
    source: Text | None = Field(
        default=None,
        description="For `edges`: the column of the nodes that edges leave. By default `source`, "
        "or else the first.",
    )
    target: Text | None = Field(
        default=None,
        description="For `edges`: the column of the nodes that edges reach. By default `target`, "
        "or else the second.",
    )
    weight: Text | None = Field(
        default=None,
        description="For `edges`: a column of positive weights. By default `weight`, if present.",
    )
    heaviest: int | None = Field(
        default=None, ge=1, description="For `edges`: keep only so many out-edges of each node."
    )
    nodes: Text | None = Field(
        default=None,
        description="For `edges` and `matrix`: a table whose columns describe the nodes. For "
        "`edges` its `id` column, by default the first, names them. For `matrix` it is in row "
        "order.",
    )
    id: Text | None = Field(
        default=None,
        description="The column that names each row in the labels. By default, a row number.",
    )
    describe: Texts = Field(
        default=[], description="Columns that are profiled but never clustered on."
    )
    ignore: Texts = Field(
        default=[], description="Columns that are left out, unless a step reads them."
    )
    numeric: Texts = Field(
        default=[], description="Columns to take as numbers, whatever is inferred."
    )
    categorical: Texts = Field(
        default=[], description="Columns to take as categories, whatever is inferred."
    )
    reference_date: Annotated[Text, AfterValidator(_iso_date)] | None = Field(
        default=None,
        description="Dates become the days before this one. By default, the latest in the inputs.",
    )


class Data(ReadOptions, _SourceAndRoles):
    """The table, the role of each column, and how it is read. What is not set is inferred."""

    def read_options(self) -> ReadOptions:
        return ReadOptions(**{name: getattr(self, name) for name in ReadOptions.model_fields})

    def declared_kinds(self) -> dict[str, Kind]:
        return {
            **dict.fromkeys(self.numeric, "number"),
            **dict.fromkeys(self.categorical, "category"),
        }
