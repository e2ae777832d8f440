"""GMM mode's clusters: scikit-learn's full-covariance Gaussians, on numbers and one-hot levels."""

from typing import Any, Literal

import numpy as np
from scipy.special import logsumexp

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.execution import report_progress
from pyclust.base.records import Array
from pyclust.expression.tree import Expression, call
from pyclust.methods.clustering import Assignment, Detail
from pyclust.methods.mixture import STAGE, Clusters
from pyclust.methods.scores import CodedColumns, Worksheet, squared_gaps, total, weighted_sum

# Two rows with different levels are then as far apart as two numbers one deviation apart.
_ONE_HOT_VALUE = np.sqrt(0.5)
_BLOCK_CELLS = 2**20


def one_hot_matrix(numbers: Floats, slots: Integers, slot_count: int) -> Floats:
    one_hot = np.zeros((len(slots), slot_count + 1))
    np.put_along_axis(one_hot, slots, _ONE_HOT_VALUE, axis=1)
    return np.hstack([numbers, one_hot[:, :-1]])


class Gaussians(Clusters):
    mode: Literal["gmm"] = "gmm"
    shares: Array
    means: Array
    precision_roots: Array  # the Cholesky factor of each inverse covariance

    def assign(self, table: _core.CodedTable, cutoffs: Floats, *details: Detail) -> Assignment:
        numbers, slots = table.to_arrays()
        rows, width = len(numbers), self.means.shape[1]
        scores = np.empty((rows, self.size))
        block_rows = max(1, _BLOCK_CELLS // max(width, 1))
        for start in range(0, rows, block_rows):
            report_progress(STAGE, start / rows)
            block = slice(start, start + block_rows)
            matrix = one_hot_matrix(numbers[block], slots[block], width - numbers.shape[1])
            scores[block] = self.scores(matrix)

        labels, best = scores.argmax(axis=1).astype(np.int32), scores.max(axis=1)
        scores = scores if details else scores[:0]
        probabilities = np.exp(scores - logsumexp(scores, axis=1, keepdims=True))
        return Assignment(
            labels, best < cutoffs[labels], best, probabilities.max(axis=1), probabilities
        )

    def scores(self, matrix: Floats) -> Floats:
        """ln(share * density), of shape (rows, clusters)."""
        distances: Any = [
            np.square((matrix - mean) @ root).sum(axis=1)
            for mean, root in zip(self.means, self.precision_roots, strict=True)
        ]
        return self._offsets() - np.transpose(distances) / 2

    def score_columns(self, coded: CodedColumns, sheet: Worksheet) -> list[Expression]:
        """The same as expressions."""
        sheet.expect_terms(int(np.count_nonzero(self.precision_roots)))
        one_hot = sheet.columns(
            call("if", call("equal", each.place, place), float(_ONE_HOT_VALUE), 0)
            for each in coded.categories
            for place in range(len(each.slots))
        )
        line = [*coded.numbers, *one_hot]

        def distance(mean: Floats, root: Floats) -> Expression:
            return total(squared_gaps([weighted_sum(line, axis) for axis in root.T], mean @ root))

        lines = zip(self._offsets().tolist(), self.means, self.precision_roots, strict=True)
        return sheet.columns(
            call("subtract", offset, call("multiply", distance(mean, root), 0.5))
            for offset, mean, root in lines
        )

    def _offsets(self) -> Floats:
        diagonals = np.diagonal(self.precision_roots, axis1=1, axis2=2)
        return np.log(self.shares) + np.log(diagonals / np.sqrt(2 * np.pi)).sum(axis=1)
