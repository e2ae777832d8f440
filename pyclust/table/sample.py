"""The sample: a weighted set of distinct rows, chosen by a hash of their values.

It is the same whatever the order of the rows and columns and wherever batches end.
cpp/base/sample.hpp describes the method.
"""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pyclust import _core
from pyclust.base.arrays import Flags, Floats, Integers
from pyclust.base.execution import workers
from pyclust.base.per_batch import PerBatch
from pyclust.table.batches import Batches
from pyclust.table.columns import Table, stack
from pyclust.table.distribution import Distribution
from pyclust.table.names import distinct_keys

SAMPLE_SIZE = 4096
_BUCKET_BITS = 18, 22
_ROW_BITS = 40
_SPARE_ROWS = 100
_STAGE = "Sampling rows"

Hashes = NDArray[np.uint64]
Counts = NDArray[np.uint32]
Chosen = NDArray[np.void]  # the hash, key, row and copies of each


@dataclass(frozen=True)
class Sample:
    table: Table
    weights: Floats  # how many rows of the whole table each row stands for
    copies: Floats  # how many of those are identical to it

    @property
    def whole(self) -> bool:
        """Whether every distinct row is here."""
        return np.array_equal(self.weights, self.copies)

    def evidence_per_row(self, most_rows: int) -> float:
        """What a row of the table should count for in a likelihood. A sample that stands for a
        million rows is still only the evidence of a sample, and less if its weights are uneven."""
        total, variance = self.weights.sum(), (self.weights * (self.weights - self.copies)).sum()
        return float(min(1, most_rows / total, total / variance if variance > 0 else 1))

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        return {
            name: Distribution.of(column.values, self.weights)
            for name, column in self.table.numbers.items()
        }

    def where(self, kept: Flags) -> Sample:
        if kept.all():
            return self
        return Sample(self.table.take(np.flatnonzero(kept)), self.weights[kept], self.copies[kept])


def draw_sample(batches: Batches, size: int = SAMPLE_SIZE, random_state: int = 0) -> Sample:
    """The same draw from the same batches is made once."""
    if (key := (size, random_state)) not in batches.samples:
        batches.samples[key] = _draw(batches, size, random_state)
    return batches.samples[key]


def _draw(batches: Batches, size: int, random_state: int) -> Sample:
    hashes, total_rows = batches.tables.derive(hash_rows).kept(), batches.rows
    crowds = _Crowds.among(hashes, total_rows) if total_rows > size else _Crowds.none()

    # Twice as many distinct rows as needed lie below this key, so most rows need no second look.
    ceiling = min(1, 2 * (size + _SPARE_ROWS) / max(crowds.filled, 1))

    # One row more than the size is kept, because its key sets every other row's chance.
    def select(row_hashes: Hashes, copies: Floats) -> Chosen:
        expected, bounds = crowds.expected(), (ceiling, crowds.most_copies)
        return _core.select_rows(
            row_hashes, copies, expected, size + 1, *bounds, random_state, workers(_STAGE)
        )

    def select_in_batch(row_hashes: Hashes, place: int) -> Chosen:
        found = select(row_hashes, np.empty(0))
        found["row"] += place << _ROW_BITS
        return found

    def merge(first: Chosen, second: Chosen) -> Chosen:
        pooled = np.concatenate([first, second])
        found = select(pooled["hash"], pooled["copies"])
        found["row"] = pooled["row"][found["row"]]
        return found

    chosen = hashes.derive(select_in_batch, hashes.places).merged(merge)
    hashes.discard()
    kept = chosen[:size]
    weights = copies = kept["copies"].copy()
    if len(chosen) > size:
        odds = crowds.expected()[kept["hash"] % np.uint64(crowds.buckets)]
        weights = copies / np.minimum(1, chosen["key"][size] * odds)
        weights *= total_rows / weights.sum()
    return Sample(_fetch(batches, kept["row"].copy()), weights, copies)


def _fetch(batches: Batches, rows: Integers) -> Table:
    """Each row is given by its batch's place and its own."""
    if batches.tables.count == 1 and not batches.is_streamed:
        return batches.whole().take(rows)
    order = np.argsort(rows)
    rising = rows[order]

    def own_rows(table: Table, place: int) -> list[Table]:
        first, end = rising.searchsorted([place << _ROW_BITS, (place + 1) << _ROW_BITS])
        return [table.take(rising[first:end] - (place << _ROW_BITS))]

    parts = batches.tables.derive(own_rows, batches.tables.places)
    return stack(parts.merged(lambda first, second: [*first, *second])).take(np.argsort(order))


def hash_rows(table: Table) -> Hashes:
    level_hashes = [
        [0, *map(_hash_text, distinct_keys(column.levels))] for column in table.categories.values()
    ]
    return _core.hash_rows(table.view(), level_hashes, workers(_STAGE))


def _hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


class _Crowds:
    """The hash buckets with more rows than chance gives, and roughly how many copies those have."""

    def __init__(self, buckets: int, filled: int, crowded: Integers, copies: Counts) -> None:
        self.buckets, self.filled, self._crowded, self._copies = buckets, filled, crowded, copies
        self.most_copies = int(copies.max(initial=1))
        self._expected: Counts | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.buckets, self.filled, self._crowded, self._copies)

    @classmethod
    def none(cls) -> Self:
        return cls(1, 0, np.empty(0, int), np.empty(0, np.uint32))

    @classmethod
    def among(cls, hashes: PerBatch[Hashes], rows: int) -> Self:
        def count(counts: Counts, row_hashes: Hashes) -> Counts:
            _core.count_buckets(row_hashes, counts, workers(_STAGE))
            return counts

        # With many rows to a bucket, piles of a few dozen would go unseen and get wild weights.
        buckets = 2 ** int(np.clip(rows.bit_length() - 2, *_BUCKET_BITS))
        counts: Counts = hashes.accumulated(lambda: np.zeros(buckets, np.uint32), count, add)
        # Distinct rows fill the buckets unevenly by chance. Only a count far above that shows
        # copies; heeding smaller ones would just make the weights uneven.
        usual = int(np.median(counts[:1024]))
        crowded = np.flatnonzero(counts > usual + 5 * int(np.sqrt(usual + 1)))
        return cls(buckets, int(np.count_nonzero(counts)), crowded, counts[crowded] - usual)

    def expected(self) -> Counts:
        """Per bucket."""
        if self._expected is None:
            expected = np.ones(self.buckets, np.uint32)
            expected[self._crowded] = self._copies
            self._expected = expected
        return self._expected
