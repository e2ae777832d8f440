"""When two spellings mean the same column or level."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

from pyclust.base.errors import InputError
from pyclust.base.wording import suggestion

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")
_BOOLEANS = {"true": "1", "false": "0"}


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=2**14)
def name_key(name: str) -> str:
    """The same for `Customer ID`, `customer_id` and `CustomerId`."""
    return re.sub(r"[\s_]", "", _folded(name))


def name_order(name: str) -> tuple[str, str]:
    return name_key(name), name


@lru_cache(maxsize=2**14)
def level_key(level: str) -> str:
    """The same for `Yes`, ` YES` and `yes.`, and for `1`, `1.0` and `True`."""
    text = _folded(level)
    text = text.removesuffix(".") or text
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    return _BOOLEANS.get(text, text)


def unpadded_key(level: str) -> str:
    """The same for `007` and `7` too."""
    return _LEADING_ZEROS.sub("", level_key(level))


def distinct_keys(levels: Sequence[str]) -> list[str]:
    """Each level's key, with its spelling added where levels that are kept apart share one."""
    keys = [level_key(level) for level in levels]
    uses = Counter(keys)
    return [
        key if uses[key] == 1 else f"{key}\0{level}"
        for key, level in zip(keys, levels, strict=True)
    ]


def find_levels(levels: Iterable[str], known: Sequence[str]) -> list[int | None]:
    """The place of each level among the known ones. A code may have lost its leading zeros."""
    levels = list(levels)
    places = _find(levels, known, level_key)
    if None not in places:
        return places
    unpadded = _find(levels, known, unpadded_key)
    return [
        other if place is None else place for place, other in zip(places, unpadded, strict=True)
    ]


def require_names(names: Iterable[str], present: Collection[str]) -> None:
    for name in names:
        if name not in present:
            raise InputError(f"There is no column '{name}'. {suggestion(name, present)}")


def respellings(present: Sequence[str], wanted: Collection[str]) -> dict[str, str]:
    """How to rename the columns that are present so that they are spelt as they are wanted."""
    lacking = [name for name in wanted if name not in present]
    free = [name for name in present if name not in wanted]
    places = _find(lacking, free, name_key)
    return {
        free[place]: name for name, place in zip(lacking, places, strict=True) if place is not None
    }


def _find(
    texts: Iterable[str], known: Sequence[str], key: Callable[[str], str]
) -> list[int | None]:
    """By spelling, or else by key if only one known text has it."""
    texts, exact = list(texts), {text: place for place, text in enumerate(known)}
    if all(text in exact for text in texts):
        return [exact[text] for text in texts]
    by_key: dict[str, int | None] = {}
    for place, each in enumerate(map(key, known)):
        by_key[each] = None if each in by_key else place
    return [exact[text] if text in exact else by_key.get(key(text)) for text in texts]
