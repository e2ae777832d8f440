"""How a table is read. What is not set here is guessed, and the guesses are recorded here too."""

import codecs
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field

from pyclust.base.options import Settings, Text, Texts, expecting, listing
from pyclust.table.names import respellings

Format = Literal["csv", "excel", "parquet", "jsonl", "spss"]
Decimal = Literal[".", ","]

DATE_ORDERS = ("day_first", "month_first", "year_first")
ISO = "ISO8601"


def _known_encoding(name: str) -> str:
    try:
        "".encode(codecs.lookup(name).name)
    except LookupError:
        raise ValueError(
            "should be an encoding that Python knows, such as utf-8 or cp1252"
        ) from None
    return name


def _date_format(text: str) -> str:
    if text not in (*DATE_ORDERS, ISO):
        if "%" not in text:
            raise ValueError(f"should be {', '.join(DATE_ORDERS)} or a format such as '%d/%m/%Y'")
        pd.to_datetime(["?"], format=text, errors="coerce")  # refuses an unknown directive
    return text


def _spelt_out_tab(value: Any) -> Any:
    return "\t" if value in ("tab", r"\t") else value


Codes = Annotated[list[Text | float], BeforeValidator(listing)]


class CellOptions(Settings):
    """How text becomes numbers, dates and levels."""

    decimal: Annotated[
        Decimal | dict[str, Decimal] | None, expecting("'.' or ',', or one of them per column")
    ] = Field(
        default=None,
        description="The decimal sign, `'.'` or `','`, for all columns or per column. "
        "It decides what `1.200` means.",
    )
    date_formats: dict[str, Annotated[str, AfterValidator(_date_format)]] = Field(
        default={},
        description="Per column: `day_first`, `month_first`, `year_first`, "
        "or a format such as `'%Y%m%d'`.",
    )
    missing: Annotated[
        dict[str, Codes] | Codes, expecting("a list of codes, or one per column")
    ] = Field(
        default=[],
        description="Further codes that mean blank, such as `[-999, unknown]`, "
        "for all columns or per column.",
    )
    case_sensitive: Texts = Field(
        default=[], description="Columns in which levels such as `Aa` and `aa` stay apart."
    )

    def columns_named(self) -> dict[str, list[str]]:
        """Per setting."""
        settings = {name: getattr(self, name) for name in ("decimal", "date_formats", "missing")}
        named = {name: list(value) for name, value in settings.items() if isinstance(value, dict)}
        return named | {"case_sensitive": self.case_sensitive}


def for_column(setting: Any, column: str) -> Any:
    """A setting that is given for all columns or per column."""
    if not isinstance(setting, dict):
        return setting
    return setting.get(respellings([column], setting).get(column, column))


class ReadOptions(CellOptions):
    format: Format | None = Field(
        default=None, description="The kind of file. By default, by its extension."
    )
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = Field(
        default=None, description="The encoding of a text file, such as `cp1250`."
    )
    delimiter: Annotated[
        Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None,
        BeforeValidator(_spelt_out_tab),
        expecting("one character, or `tab`"),
    ] = Field(default=None, description="What parts a CSV file's cells: one character, or `tab`.")
    sheet: Text | None = Field(
        default=None,
        description="The name of an Excel sheet. By default, the first with a table.",
    )
    header_row: int | None = Field(
        default=None, ge=0, description="The row with the column names, from 1; 0 if there is none."
    )
    first_row: int | None = Field(default=None, ge=1, description="The row where the data starts.")
    footer_rows: int | None = Field(
        default=None,
        ge=0,
        description="How many rows at the end are no data. Empty rows do not count.",
    )
