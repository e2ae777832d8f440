"""Text as categories: one level for each thing that was meant, however it was typed."""

import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa

from pyclust.base.wording import listed, quoted
from pyclust.table.cells.spellings import BLANKS, MOST_LEVELS, Spellings
from pyclust.table.columns import Categories
from pyclust.table.names import level_key

DOUBTFUL_BLANKS = ("NA", "-")
_SHORT_CODE = re.compile(r"[A-Z]{2,4}|[A-Za-z]{2}")


def _hardly_repeats(spellings: Spellings) -> bool:
    return len(spellings.texts) > max(MOST_LEVELS, len(spellings.codes) / 2)


def doubtful_blanks(spellings: Spellings, file_uses_na: bool) -> list[str]:
    """Which of `NA` and `-` mean blank in this column of text."""
    if _hardly_repeats(spellings) or spellings.rows_with(
        spellings.among([""])
    ):  # or has other blanks
        return []
    blanks = ["-"] if spellings.among(["-"]).any() and not spellings.among(["+"]).any() else []
    if file_uses_na and "NA" in spellings.texts.filter(spellings.among(["na"])).to_pylist():
        others = set(spellings.texts[:1000].to_pylist()) - {"NA"}
        codes = [each for each in others if _SHORT_CODE.fullmatch(each)]
        if len(codes) <= len(others) / 2 or {level_key(each) for each in codes} & {"yes", "1"}:
            blanks.append("NA")
    return blanks


def to_levels(
    spellings: Spellings, blanks: list[str], *, case_sensitive: bool
) -> tuple[pa.Array, str | None]:
    """The column, and a sentence on the spellings that were merged."""
    blank = spellings.among([*BLANKS, *blanks])
    if _hardly_repeats(spellings):
        return spellings.texts.take(pa.array(spellings.codes, mask=blank[spellings.codes])), None

    texts = [unicodedata.normalize("NFC", text) for text in spellings.texts.to_pylist()]
    keys = texts if case_sensitive else [level_key(text) for text in texts]
    variants: defaultdict[str, Counter[str]] = defaultdict(Counter)
    counts = spellings.counts if len(set(keys)) < len(keys) else np.ones(len(keys), int)
    for place in np.flatnonzero(~blank):
        variants[keys[place]][texts[place]] += counts[place]
    commonest = {
        key: min(each, key=lambda text: (-each[text], text)) for key, each in variants.items()
    }

    names = [
        None if is_blank else commonest[key] for key, is_blank in zip(keys, blank, strict=True)
    ]
    column = Categories.named(spellings.codes, names).sorted()
    merged = [quoted(sorted(each)) for each in variants.values() if len(each) > 1]
    return (
        pa.DictionaryArray.from_arrays(
            pa.array(column.codes, mask=column.blanks), pa.array(column.levels, pa.string())
        ),
        f"{listed([f'({each})' for each in merged], most=3)} count as one level each"
        if merged
        else None,
    )
