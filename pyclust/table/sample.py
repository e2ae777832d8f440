"""The sample: a weighted set of distinct rows, chosen by a hash of their values.

It is the same whatever the order of the rows and columns and wherever batches end.
cpp/base/sample.hpp describes the method.
"""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from pyclust import _core
from pyclust.base.arrays import Flags, Floats
from pyclust.base.execution import workers
from pyclust.table.batches import Batches
from pyclust.table.columns import Table, stack
from pyclust.table.distribution import Distribution
from pyclust.table.names import distinct_keys

SAMPLE_SIZE = 4096
_BUCKET_BITS = 18, 22
_STAGE = "Sampling rows"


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

    def where(self, kept: Flags) -> "Sample":
        if kept.all():
            return self
        return Sample(self.table.take(np.flatnonzero(kept)), self.weights[kept], self.copies[kept])


def draw_sample(batches: Batches, size: int = SAMPLE_SIZE, random_state: int = 0) -> Sample:
    hashes = [hash_rows(table) for table in batches]
    total_rows = sum(map(len, hashes))
    expected = _expected_copies(hashes) if total_rows > size else np.ones(1, np.uint32)

    # One row more than the size is kept, because its key sets every other row's chance.
    def select(row_hashes: NDArray[np.uint64], copies: Floats) -> NDArray[np.void]:
        return _core.select_rows(
            row_hashes, copies, expected, size + 1, random_state, workers(_STAGE)
        )

    per_batch = [select(each, np.empty(0)) for each in hashes]
    table = stack([each.take(rows["row"]) for each, rows in zip(batches, per_batch, strict=True)])
    pooled = np.concatenate(per_batch)
    chosen = select(pooled["hash"], pooled["copies"])
    kept = chosen[:size]
    weights = copies = kept["copies"].copy()
    if len(chosen) > size:
        odds = expected[kept["hash"] % np.uint64(len(expected))]
        weights = copies / np.minimum(1, chosen["key"][size] * odds)
        weights *= total_rows / weights.sum()
    return Sample(table.take(kept["row"]), weights, copies)


def hash_rows(table: Table) -> NDArray[np.uint64]:
    level_hashes = [
        [0, *map(_hash_text, distinct_keys(column.levels))] for column in table.categories.values()
    ]
    return _core.hash_rows(table.view(), level_hashes, workers(_STAGE))


def _hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def _expected_copies(hashes: list[NDArray[np.uint64]]) -> NDArray[np.uint32]:
    """Per hash bucket, roughly how many copies its rows have."""
    # With many rows to a bucket, piles of a few dozen would go unseen and get wild weights.
    counts = np.zeros(
        2 ** np.clip(sum(map(len, hashes)).bit_length() - 2, *_BUCKET_BITS), np.uint32
    )
    for each in hashes:
        _core.count_buckets(each, counts, workers(_STAGE))
    # Distinct rows fill the buckets unevenly by chance. Only a count far above that shows copies;
    # heeding smaller ones would just make the weights uneven.
    usual = int(np.median(counts[:1024]))
    crowded = np.flatnonzero(counts > usual + 5 * int(np.sqrt(usual + 1)))
    expected = np.ones_like(counts)
    expected[crowded] = counts[crowded] - usual
    return expected
