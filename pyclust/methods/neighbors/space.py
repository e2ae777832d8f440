"""How the rows of a table become points."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, Self

import numpy as np
from pydantic import Field

from pyclust import _core
from pyclust.base.arrays import Floats
from pyclust.base.errors import InputError
from pyclust.base.execution import workers
from pyclust.base.records import Record
from pyclust.base.wording import counted, quoted
from pyclust.methods.neighbors.cloud import Cloud, Points, Terms, unit_for
from pyclust.methods.neighbors.distance import DistancePart, Metric, require_columns
from pyclust.prepare.coding import Coding, NumberCoding
from pyclust.table.batches import LARGEST_NUMBER, Batches
from pyclust.table.columns import Categories, Table
from pyclust.table.names import find_levels, level_key
from pyclust.table.sample import draw_sample
from pyclust.table.summary import Summary

# In the order of the core's terms. The first two are both sums of squares.
PartKind = Literal["squared", "cosine", "scaled", "relative", "categorical"]
_KINDS: tuple[PartKind, ...] = ("squared", "cosine", "scaled", "relative", "categorical")
_UNSEEN_LEVEL = -2
_AS_IT_IS = NumberCoding(fill=0, centre=0, scale=1)


class Part(Record):
    kind: PartKind
    columns: list[str]
    weight: float

    @property
    def width(self) -> int:
        # A vector of zeros has no direction, and gets an axis of its own.
        return len(self.columns) + (self.kind == "cosine")

    @property
    def column_weight(self) -> float:
        return self.weight / len(self.columns)


class TableSpace(Record):
    source: Literal["table"] = "table"
    metric: Metric
    parts: list[Part]
    numbers: dict[str, NumberCoding]  # `squared` and `scaled` parts use the centre and scale
    levels: dict[str, list[str]]
    unit: float = 1  # of the points, where the values are too large or small to be squared
    single_precision: bool = False
    shrinkages: dict[str, float] = Field(default_factory=dict)  # for the report

    @classmethod
    def fit(
        cls, batches: Batches, metric: Metric, distance: Sequence[DistancePart], scale: bool
    ) -> Self:
        parts = _parts(batches, metric, distance)
        used = list(dict.fromkeys(name for part in parts for name in part.columns))
        summary = batches.select(used).summary
        standardises = metric == "mixed" or (metric == "euclidean" and scale)
        numbers = dict.fromkeys(summary.numbers, _AS_IT_IS)
        if numbers and (standardises or any(summary.blanks(name).any() for name in numbers)):
            measured = batches.select(used)
            numbers = Coding.fit(draw_sample(measured), summary).numbers
        unit = 1.0
        if metric == "euclidean" and not scale and not summary.categories:
            unit = _table_unit(batches.select(used))
        if not standardises:
            numbers = {name: each.replace(centre=0, scale=unit) for name, each in numbers.items()}
        return cls(
            metric=metric,
            parts=parts,
            numbers=numbers,
            levels={
                name: sorted(counts.commonest(), key=lambda level: (level_key(level), level))
                for name, counts in summary.categories.items()
            },
            unit=unit,
            single_precision=metric == "euclidean"
            and not summary.categories
            and all(
                table.numbers[name].values.dtype == np.float32 for table in batches for name in used
            ),
        )

    def shrunk(self, factors: dict[str, float]) -> Self:
        """With so much less distance between the values of each named column."""
        power = 1 if self.metric == "mixed" else 2
        parts = [part for part in self.parts if part.kind != "categorical"] + [
            part.replace(columns=[name], weight=part.column_weight * factors.get(name, 1) ** power)
            for part in self.parts
            for name in part.columns
            if part.kind == "categorical"
        ]
        numbers = {
            name: each.replace(scale=each.scale / factors.get(name, 1))
            for name, each in self.numbers.items()
        }
        return self.replace(parts=parts, numbers=numbers, shrinkages=factors) if factors else self

    @property
    def terms(self) -> Terms | None:
        if self.metric != "mixed" and not self.levels:
            return None
        widths = [sum(part.width for part in self.parts if part.kind == kind) for kind in _KINDS]
        return Terms(
            ends=tuple(accumulate(widths))[1:],  # type: ignore[arg-type]
            weights=[part.column_weight for part in self.parts for _ in range(part.width)],
            takes_root=self.metric != "mixed",
        )

    def cloud(self, table: Table) -> Cloud:
        width = sum(part.width for part in self.parts)
        # Without columns, all rows are one point.
        points = np.zeros((table.rows, width or 1), np.float32 if self.single_precision else float)
        start = 0
        for part in self.parts:
            self._write(part, table, points, start)
            start += part.width
        return self.cloud_of(points)

    def cloud_of(self, points: Points) -> Cloud:
        return Cloud(points, self.terms if self.parts else None, self.metric == "cosine", self.unit)

    def treatments(self, summary: Summary) -> dict[str, str]:
        uses: dict[str, list[str]] = {name: [] for name in (*summary.numbers, *summary.categories)}
        for part in self.parts:
            for name in part.columns:
                uses[name].append(self._use(part, name))
        for name, factor in self.shrinkages.items():
            uses[name].append(f"shrunk to {factor:.2g}, so that one step does not part rows")
        for name, coding in self.numbers.items():
            if summary.blanks(name).any():
                uses[name].append(f"blanks become the median, {coding.fill:g}")
        return {name: "; ".join(each) or "not in the distance" for name, each in uses.items()}

    def _use(self, part: Part, name: str) -> str:
        if self.metric == "mixed":
            return f"{part.kind} distance, weight {part.column_weight:.3g}"
        if name in self.levels:
            return counted(len(self.levels[name]), "level")
        return "taken as it is" if self.numbers[name].scale == self.unit else "standardised"

    def _write(self, part: Part, table: Table, points: Floats, start: int) -> None:
        target = points[:, start : start + part.width]
        for place, name in enumerate(part.columns):
            if isinstance(column := table.columns[name], Categories):
                known = find_levels(column.levels, self.levels[name])
                codes = [_UNSEEN_LEVEL if code is None else code for code in known]
                target[:, place] = np.array([*codes, -1])[column.codes]

        numbers = table.select(name for name in part.columns if name in self.numbers)
        if not numbers.columns:
            return
        codings = [self.numbers[name] for name in numbers.numbers]
        fills, centres, scales = np.array([[it.fill, it.centre, it.scale] for it in codings]).T
        if part.kind == "scaled":
            scales /= part.column_weight
        elif part.kind != "squared":
            centres[:], scales[:] = 0, 1
        if part.kind == "categorical":
            fills[:] = -LARGEST_NUMBER  # a blank equals only a blank
        stage = workers("Coding rows")
        _core.write_points(numbers.view(), fills, centres, scales, points, start, stage)
        if part.kind == "cosine":
            # Half the squared distance between unit vectors is 1 - cos.
            target[:, -1] = ~target.any(axis=1)
            target /= np.abs(target).max(axis=1, keepdims=True)
            target /= np.sqrt(np.einsum("ij,ij->i", target, target) * (2 / part.weight))[:, None]


def _table_unit(batches: Batches) -> float:
    """By the span of the values or, where that is extreme, of the middle half: one wild value must
    not shrink all others to nothing."""
    spans = [each.maxima[0] - each.minima[0] for each in batches.summary.numbers.values()]
    if unit_for(widest := max(spans, default=1)) == 1:
        return 1
    columns = [each for each in draw_sample(batches).distributions.values() if not each.empty]
    middles = [np.ptp(np.quantile(each.values, [0.25, 0.75], method="lower")) for each in columns]
    return unit_for(float(max(middles, default=0) or widest))


def _parts(batches: Batches, metric: Metric, distance: Sequence[DistancePart]) -> list[Part]:
    numbers, categories = list(batches.summary.numbers), list(batches.summary.categories)
    wanted: list[tuple[PartKind, list[str], float]]
    if distance:
        require_columns(distance, batches.kinds)
        wanted = []
        for part in distance:
            # In the core's order, which for a categorical part also puts the numbers first.
            columns = [name for name in (*numbers, *categories) if name in part.columns]
            wanted.append((part.kind, columns, part.weight))
    elif metric == "cosine":
        if categories:
            raise InputError(
                f"The cosine metric cannot use the categories in {quoted(categories)}. Leave them "
                "out, or declare a distance with a cosine part and a categorical part."
            )
        wanted = [("cosine", numbers, 2)]
    else:
        measure: PartKind = "scaled" if metric == "mixed" else "squared"
        wanted = [(measure, numbers, len(numbers)), ("categorical", categories, len(categories))]

    total = math.fsum(weight for _, _, weight in wanted) if metric == "mixed" else 1
    return [
        Part(kind=kind, columns=columns, weight=weight / total)
        for kind, columns, weight in sorted(wanted, key=lambda it: (_KINDS.index(it[0]), *it[1:]))
        if columns and weight
    ]
