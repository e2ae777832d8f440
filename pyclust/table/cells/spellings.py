"""A text column as its distinct cells, so that each is judged once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyclust.base.arrays import Flags, Integers
from pyclust.base.wording import listed

MOST_LEVELS = 10_000  # past this, and with hardly any repeats, a column holds ids or free text
_PADDING = " \t\r\n\0\ufeff\u200b\u00a0\u2007\u2009\u202f\u3000"

# Blank in any column.
BLANKS = (
    *("", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", r"\n"),
    *("?", ".", "--", "\N{EN DASH}", "\N{EM DASH}", "(blank)"),
)
# Blank among numbers or dates, but possible levels: Namibia, no discount, a negative test.
BLANKS_AMONG_NUMBERS = (*BLANKS, "na", "none", "nil", "missing", "-")


def is_among(texts: pa.Array, spellings: Iterable[str]) -> pa.Array:
    """In any letter case."""
    return pc.is_in(
        pc.utf8_lower(texts), pa.array([each.lower() for each in spellings], pa.string())
    )


def matches(texts: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(texts, pattern))


def flags(values: pa.Array) -> Flags:
    return values.fill_null(False).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Spellings:
    texts: pa.Array  # without the spaces around them, so some may be equal
    codes: Integers  # each row's text

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> Self:
        if pa.types.is_dictionary(cells.type):
            encoded = cells.combine_chunks()
            texts, indices = encoded.dictionary.cast(pa.string()), encoded.indices
            if indices.null_count:
                indices = indices.cast(pa.int32()).fill_null(len(texts))
                texts = pa.concat_arrays([texts, pa.array([""])])
            signed = (
                indices if pa.types.is_signed_integer(indices.type) else indices.cast(pa.int32())
            )
            return cls(pc.utf8_trim(texts, _PADDING), signed.to_numpy())
        cells = cells.fill_null("")
        if (
            len(cells[:MOST_LEVELS].unique()) == MOST_LEVELS
        ):  # ids: finding repeats would save nothing
            texts, codes = cells.combine_chunks(), np.arange(len(cells), dtype=np.int32)
        else:
            encoded = pc.dictionary_encode(cells).combine_chunks()
            texts, codes = encoded.dictionary, encoded.indices.to_numpy()
        return cls(pc.utf8_trim(texts, _PADDING), codes)

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.texts))

    def among(self, spellings: Iterable[str]) -> Flags:
        return flags(is_among(self.texts, spellings))

    def rows_with(self, chosen: Flags) -> int:
        return int(self.counts[chosen].sum()) if chosen.any() else 0

    def example(self, chosen: Flags) -> str:
        return self._cell(int(np.argmax(chosen[self.codes])))

    def _cell(self, row: int) -> str:
        return f"'{self.texts[self.codes[row]].as_py()[:40]}' in row {row + 1}"

    def examples(self, chosen: Flags, most: int = 5) -> str:
        """Such as "'ten' in row 4 and '?' in row 9"."""
        rows = np.flatnonzero(chosen[self.codes])
        cells = [self._cell(row) for row in rows[:most].tolist()]
        return listed(
            [*cells, f"{len(rows) - most:,} more"] if len(rows) > most else cells, most + 1
        )
