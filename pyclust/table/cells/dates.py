"""Dates: one format per column, whichever it is."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyclust.base.arrays import Flags
from pyclust.table.cells.spellings import matches
from pyclust.table.options import ISO

_YEARS = ("%Y", "%y")
_DAYS = [
    *(f"%d{mark}%m{mark}{year}" for mark in ("/", "-", ".", ". ") for year in _YEARS),
    *(f"%m{mark}%d{mark}{year}" for mark in "/-" for year in _YEARS),
    *("%m.%d.%Y", "%Y/%m/%d", "%Y.%m.%d", "%y-%m-%d", "%y/%m/%d", "%Y年%m月%d日", "%m/%Y", "%Y/%m"),
    *(f"%d{mark}%b{mark}{year}" for mark in (" ", "-", "/", "") for year in _YEARS),
    *("%d %B %Y", "%d. %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y"),
    *("%b-%Y", "%b-%y", "%Y-%b-%d", "%a, %d %b %Y", "%A, %B %d, %Y", "%A, %d %B %Y"),
]
_TIMES = (
    "",
    " %H:%M",
    " %H:%M:%S",
    " %H:%M:%S.%f",
    " %I:%M %p",
    " %I:%M%p",
    " %I:%M:%S %p",
    ", %H:%M",
    ", %H:%M:%S",
)
# Narrow enough to leave out 1.2.10, 10-20 and 2024.
DATE_SHAPE = (
    r"(?i)^(\d{4}[-/.年]\d\d?[-/.月]\d|\d{4}[-/]\d\d$|\d\d?[-/]\d\d?[-/]\d\d"
    r"|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d\b|\d\d/\d{4}$"
    r"|.*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\d\d)"
)
_TRIAL_TEXTS = 100
_LAST_SHORT_YEAR = 2040  # 40 is 2040, and 41 is 1941


def order_of(date_format: str) -> str:
    if date_format == ISO or date_format[:2].lower() == "%y":
        return "year_first"
    return "month_first" if date_format[:2] in ("%m", "%b", "%B") else "day_first"


@dataclass(frozen=True)
class DateReading:
    """Distinct texts in one format."""

    date_format: str
    values: np.ndarray  # NaT where a text does not fit

    @cached_property
    def readable(self) -> Flags:
        return ~np.isnat(self.values)

    @property
    def span(self) -> float:
        return np.ptp(self.values[self.readable]) / np.timedelta64(1, "D")


def _regular(texts: pa.Array) -> pd.Series:
    texts = pc.replace_substring_regex(texts, r"(?i)\b(sep)t\b", r"\1")
    return pc.replace_substring_regex(texts, " (UTC|GMT)$", "").to_pandas()


def read_dates(texts: pa.Array, date_format: str) -> DateReading:
    series = _regular(texts)
    if date_format == ISO:  # which would also take a bare year
        series = series.where(matches(texts, r"^\d{4}-\d"))
    dates = pd.to_datetime(series, format=date_format, errors="coerce", utc=True)
    # Spreadsheets leave out the time at midnight.
    if (day_format := re.split(",? %[HI]", date_format)[0]) != date_format and dates.isna().any():
        dates = dates.fillna(pd.to_datetime(series, format=day_format, errors="coerce", utc=True))
    if "%y" in date_format:
        dates = dates.mask(dates.dt.year > _LAST_SHORT_YEAR, dates - pd.DateOffset(years=100))
    return DateReading(date_format, dates.dt.tz_localize(None).to_numpy("datetime64[us]"))


def possible_readings(texts: pa.Array) -> list[DateReading]:
    """The texts in each format that fits some of them, the best fit first."""
    trial = texts.take(np.unique(np.linspace(0, len(texts) - 1, _TRIAL_TEXTS).astype(int)))
    shaped = matches(trial, DATE_SHAPE)
    if shaped.mean() < 0.5:
        return []
    trial = trial.filter(shaped)
    times = _TIMES if pc.any(pc.match_substring(trial, ":")).as_py() else _TIMES[:1]
    formats = [ISO, *(day + time for day in _DAYS for time in times)]
    trial_series = _regular(trial)
    fitting = [
        each
        for each in formats
        if pd.to_datetime(trial_series, format=each, errors="coerce", utc=True).notna().any()
    ]
    readings = [read_dates(texts, each) for each in fitting]
    return sorted(
        (each for each in readings if each.readable.any()), key=lambda each: -each.readable.sum()
    )


def rivals(readings: list[DateReading]) -> list[DateReading]:
    """Those that fit as well as the best one and give other dates, and the best one itself."""
    best = readings[0]
    tied = [best] + [
        each
        for each in readings[1:]
        if each.readable.sum() == best.readable.sum()
        and not np.array_equal(each.values, best.values, equal_nan=True)
        and each.date_format[:3] != "%m."  # dots go with the day first, unless that cannot be
    ]
    # A short year seldom comes first. It stays in the running only if the other orders would
    # scatter the dates over far more years, and even then it never wins unasked.
    usual = [each for each in tied if not each.date_format.startswith("%y")]
    if usual and 2 * min(each.span for each in tied) + 366 >= min(each.span for each in usual):
        return usual
    return tied
