"""Finding levels in SQL, in a column of text, numbers or booleans, as `find_levels` does."""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from sqlglot import exp

from pyclust.expression import sql_syntax as syntax
from pyclust.expression.sql_dialects import Dialect
from pyclust.expression.sql_syntax import Node, among, binary, case, cast, function, whole
from pyclust.expression.sql_values import Value
from pyclust.table.columns import Dates, Numbers
from pyclust.table.convert import as_categories
from pyclust.table.names import distinct_keys, find_levels, level_key

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_FLAG_WORDS = {"1": "true", "0": "false"}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_FRACTION = re.compile(r"-?(\d+\.\d+|\d(\.\d+)?e-\d+)")


def as_text(value: Value) -> Node:
    if value.levels is not None:
        return value.sql
    return cast(cast(value.sql, "int") if value.form == "truth" else value.sql, "text")


def folded(value: Value) -> Node:
    return function("LOWER", function("TRIM", as_text(value)))


def key(text: Node) -> Node:
    """Of a folded text: the same for 1, 1.0 and true."""
    flags = [
        (binary(exp.EQ, text, syntax.string(word)), syntax.string(digit))
        for digit, word in _FLAG_WORDS.items()
    ]
    digits = function("SUBSTR", text, whole(1), binary(exp.Sub, function("LENGTH", text), whole(2)))
    return case([*flags, (binary(exp.Like, text, syntax.string("%.0")), digits)], text)


@dataclass(frozen=True)
class Spellings:
    """For each known level, the literals that stand for it."""

    exact: list[list[Node]]  # of the value as it is
    loose: list[list[Node]]  # of the folded value

    @classmethod
    def of(cls, value: Value, known: Sequence[str], dialect: Dialect) -> Spellings:
        spellings = cls([[] for _ in known], [[] for _ in known])
        if value.form != "text":
            for number, owner in _numbers_for(tuple(known), value.is_date):
                spellings.exact[owner].append(syntax.plain(number, dialect))
        elif value.levels is not None:
            for level, place in zip(value.levels, find_levels(value.levels, known), strict=True):
                if place is not None:
                    spellings.exact[place].append(syntax.string(level))
        else:
            spellings._add_texts(known, dialect)
        return spellings

    def _add_texts(self, known: Sequence[str], dialect: Dialect) -> None:
        variants = [list(dict.fromkeys(_variants(level, dialect))) for level in known]
        texts = [text for each in variants for text in each]
        owners = dict(zip(texts, find_levels(texts, known), strict=True))
        for place, (level, unique) in enumerate(zip(known, distinct_keys(known), strict=True)):
            own = [text for text in variants[place] if owners[text] in (place, None)]
            if unique != level_key(level):  # only its spelling tells it from another level
                own = []
            if not set(_lowered(level)) <= set(own):
                self.exact[place].append(syntax.string(level))
            # A spelling that several levels could have means none of them.
            self.loose[place] += [
                syntax.string(text)
                for text in own
                if owners[text] == place or texts.count(text) == 1
            ]

    def test(self, places: Sequence[int], as_it_is: Node, as_folded: Node) -> Node:
        """Whether the value is one of these levels, or NULL for a blank."""
        tests = [
            among(subject, literals)
            for subject, spellings in ((as_it_is, self.exact), (as_folded, self.loose))
            if (literals := [each for place in places for each in spellings[place]])
        ]
        return syntax.chain(exp.Or, tests or [among(as_it_is, [])])


def _lowered(level: str) -> list[str]:
    """What LOWER can make of it: by whole words, by letters, or of ASCII alone."""
    text = level.strip(" ")
    return [text.lower(), "".join(each.lower()[0] for each in text), text.translate(_ASCII_LOWER)]


def _variants(level: str, dialect: Dialect) -> Iterator[str]:
    """The folded texts that a database may have for the level."""
    yield from _lowered(level)
    yield (text := level_key(level))
    if text.isascii() and text.removeprefix("-").isdecimal():
        unpadded = text.lstrip("0") or "0"
        yield from (unpadded, f"{unpadded}.0")
        if text in _FLAG_WORDS:
            yield _FLAG_WORDS[text]
    elif _DAY.fullmatch(text):
        yield f"{text} 00:00:00"
    elif dialect == "sqlite" and _FRACTION.fullmatch(text):
        yield re.sub(r"^(-?\d)e", r"\1.0e", f"{float(text):.15g}")


@lru_cache(maxsize=256)  # every cluster's score asks for the same levels
def _numbers_for(known: tuple[str, ...], are_dates: bool) -> list[tuple[float, int]]:
    """The numbers, or days, that count as one of the known levels, each with that level's place."""
    if are_dates:
        dates = pd.to_datetime(list(known), format="ISO8601", errors="coerce", utc=True)
        numbers = np.unique([each.timestamp() / 86400 for each in dates.dropna()])
    else:
        numbers = np.unique([each for each in map(number_in, known) if each is not None])
    names = as_categories(Dates(numbers) if are_dates else Numbers(numbers))
    places = find_levels([names.levels[code] for code in names.codes], known)
    pairs = zip(numbers.tolist(), places, strict=True)
    return [(number, place) for number, place in pairs if place is not None]


def number_in(level: str) -> float | None:
    try:
        number = float(level_key(level))
    except ValueError:
        return None
    return number if np.isfinite(number) else None
