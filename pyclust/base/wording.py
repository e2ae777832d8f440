"""Small pieces of the sentences in messages and reports."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import accumulate
from unicodedata import east_asian_width


def counted(count: float, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def listed(items: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def quoted(names: Iterable[object], most: int = 5) -> str:
    return listed([f"'{name}'" for name in names], most)


def suggestion(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name or, where none is near, lists them."""
    by_folded_name = {name.casefold(): name for name in valid}
    if nearest := get_close_matches(wrong.casefold(), by_folded_name, n=1):
        return f"Did you mean '{by_folded_name[nearest[0]]}'?"
    return f"The choices are {quoted(by_folded_name.values(), most=20)}."


def printable(text: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def width_of(text: str) -> int:
    """In Latin letters. One of an East Asian script is as wide as two."""
    return len(text) + sum(east_asian_width(letter) in "WF" for letter in text)


def clipped(text: str, most: int) -> str:
    """Printable, and no wider than so many letters."""
    if width_of(text[: most + 1]) <= most:
        return printable(text)
    fitting = sum(width < most for width in accumulate(map(width_of, text[:most])))
    return printable(f"{text[:fitting].rstrip()}…")
