"""A column's level or size in the few words that a segment's name has room for."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pyclust.base.wording import clipped
from pyclust.methods.rules.rounding import roundest
from pyclust.prepare.impute import BLANK_LEVEL
from pyclust.table.summary import Summary

Size = Literal["low", "mid", "high"]

_MOST_LETTERS = 32
_SHORT = 16  # letters, within which a level always comes with its column
_WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z]{2})(?=[A-Z][A-Za-z])")
_LENGTH = re.compile(r"\b(tenure|duration|length)\b")
_COUNT = re.compile(r"^(num|n|nr|number|count)( of)? ")
_COUNTABLE = re.compile(r"^(orders|visits|purchases|calls|seats|items|sessions|children)( per |$)")
_UNIT = re.compile(
    r"^(amt|mnt) |(?<! per)(?<! of)( in)? (days|months|years|mm|cm|km|g|kg|usd|eur)$"
)
_ANSWERS = {
    **dict.fromkeys(["yes", "true", "ja", "oui", "sí", "是"], True),
    **dict.fromkeys(["no", "false", "nein", "non", "否"], False),
}
_ANSWERS_OF_FLAGS = {"1": True, "y": True, "t": True, "0": False, "n": False, "f": False}
# Without their column's name, these say nothing.
_VAGUE = {
    *("low", "mid", "medium", "high", "small", "large", "bad", "poor", "fair", "good", "normal"),
    *("all", "other", "none", "unknown", "yes", "true", "false"),
}
_DAY_COUNT = "days_since_"


def spoken(column: str) -> str:
    """Such as "monthly charges" for MonthlyCharges. Acronyms keep their capitals."""
    words = [word.lower() if word.istitle() else word for word in _WORD_BREAK.split(column) if word]
    return clipped(" ".join(words) or column, _MOST_LETTERS)


@dataclass(frozen=True)
class Words:
    overall: Summary
    dates: Mapping[str, str]  # the date column behind each count of days
    reference_date: str | None  # that the days are counted to

    def size(self, column: str, size: Size, *, comparative: bool = False) -> str:
        """Such as "high bill" or "short tenure"."""
        if column.startswith(_DAY_COUNT) and size != "mid":
            event = spoken(column.removeprefix(_DAY_COUNT))
            return f"recent {event}" if size == "low" else f"{event} long ago"
        noun = spoken(self.dates.get(column, column))
        plain = _UNIT.sub("", _COUNT.sub("", noun))
        if size == "mid":
            return f"mid {plain}"
        if plain == "age":
            return "younger" if size == "low" else "older"
        if _COUNT.search(noun) or _COUNTABLE.search(noun):
            few, many = ("fewer", "more") if comparative else ("few", "many")
            return f"{few if size == 'low' else many} {plain}"
        adjective = {"low": "short", "high": "long"}[size] if _LENGTH.search(noun) else size
        return f"{adjective}{'er' if comparative else ''} {plain}"

    def near(self, column: str, value: float, tolerance: float) -> str:
        """Such as "bill near 40"."""
        if column in self.dates:
            return f"{spoken(self.dates[column])} near {self.date(value)}"
        return f"{spoken(column)} near {roundest(value - tolerance, value + tolerance):.12g}"

    def date(self, days: float) -> str:
        return str(np.datetime64(self.reference_date, "D") - np.timedelta64(round(days), "D"))

    def levels(self, column: str, levels: Sequence[str]) -> str:
        """Such as "fibre", "no partner" or "zone 3 or 4"."""
        noun = spoken(self.dates.get(column, column))
        if list(levels) == [BLANK_LEVEL]:
            return f"{noun} blank"
        if len(levels) == 1 and (answer := self.answer(column, levels[0])) is not None:
            return _answered(noun, is_yes=answer)
        text = " or ".join(clipped(level, _MOST_LETTERS // len(levels) + 4) for level in levels)
        is_brief = len(noun) + len(text) < _SHORT
        if is_brief or not all(map(self._stands_alone, levels)):
            return f"{noun} {text}"
        return re.sub("^No ", "no ", text)

    def without(self, column: str, level: str) -> str:
        if level == BLANK_LEVEL:
            return f"{spoken(self.dates.get(column, column))} known"
        return f"{spoken(column)} not {clipped(level, _MOST_LETTERS)}"

    def answer(self, column: str, level: str) -> bool | None:
        """Whether the level means yes or no, if either."""
        levels = self.overall.categories[column].levels
        is_flag = len(levels) <= 2 and all(each.lower() in _ANSWERS_OF_FLAGS for each in levels)
        return (_ANSWERS_OF_FLAGS if is_flag else _ANSWERS).get(level.lower())

    def yes_level(self, column: str) -> str | None:
        """If the column is a flag."""
        levels = self.overall.categories[column].levels if column in self.overall.categories else []
        yeses = [level for level in levels if len(levels) <= 2 and self.answer(column, level)]
        return yeses[0] if yeses else None

    def _stands_alone(self, level: str) -> bool:
        if level.lower() in _VAGUE or level == BLANK_LEVEL or any(map(str.isdigit, level)):
            return False
        is_word = sum(map(str.isalpha, level)) >= (3 if level.isascii() else 2)
        return is_word and (self._columns_with[level] == 1 or level.lower().startswith("no "))

    @cached_property
    def _columns_with(self) -> Counter[str]:
        return Counter(level for each in self.overall.categories.values() for level in each.levels)


def _answered(noun: str, *, is_yes: bool) -> str:
    subject = re.sub(r"^(is|has) | flag$", "", noun)
    if is_yes:
        return subject
    is_state = noun.startswith("is ") or re.search(r"(?<!e)ed$|ive$", subject)
    return f"{'not' if is_state else 'no'} {subject}"
