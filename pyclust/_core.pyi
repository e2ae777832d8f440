from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Floats = NDArray[np.float64]
_Rows = NDArray[np.integer[Any]]  # int32
_Hashes = NDArray[np.uint64]
_Buckets = NDArray[np.uint32]
# A record's fields by name. As an argument, a record is any object with them as attributes.
_Fields = dict[str, Any]

class SimdPath(Enum):
    baseline = 0
    avx2 = 1
    avx512 = 2

class Shape(Enum):
    diagonal = 0
    tied = 1

class Workers:
    def __init__(self, threads: int, report: Callable[[float], None], /) -> None: ...
    @property
    def threads(self) -> int: ...

class TableView:
    def __init__(
        self,
        rows: int,
        numbers: tuple[NDArray[Any], ...],
        codes: tuple[NDArray[Any], ...],
        level_counts: Sequence[int],
        /,
    ) -> None: ...

class CodedTable:
    def __init__(
        self,
        view: TableView,
        fills: ArrayLike,
        centres: ArrayLike,
        scales: ArrayLike,
        slots: Sequence[Sequence[int]],
        slot_count: int,
        /,
    ) -> None: ...
    def to_arrays(self) -> tuple[_Floats, NDArray[np.int32]]: ...

class TreeOptions:
    def __init__(
        self, branching: int, levels: int, most_entries: int, threshold: float, noise_share: float
    ) -> None: ...

class Hierarchy:
    def __init__(
        self, entries: object, numbers: int, slots: int, euclidean: bool, workers: Workers, /
    ) -> None: ...
    @property
    def costs(self) -> _Floats: ...
    @property
    def distances(self) -> _Floats: ...
    def places(self, clusters: int, /) -> _Rows: ...
    def cut(self, clusters: int, /) -> _Fields: ...

class Numbering(Enum):
    rows = 0
    positions = 1

# A search fills `rows` and `distances`, whose shape says how many neighbours are wanted.
class NeighborIndex:
    @property
    def order(self) -> _Rows: ...
    @property
    def points(self) -> Any: ...
    def search_own(
        self,
        rows: _Rows,
        distances: NDArray[Any],
        numbering: Numbering,
        stride: int,
        workers: Workers,
        /,
    ) -> int: ...
    def search(
        self, queries: Any, rows: _Rows, distances: NDArray[Any], workers: Workers, /
    ) -> None: ...

class TreeIndex(NeighborIndex):
    def __init__(
        self, points: _Floats, rows: _Rows, terms: object, workers: Workers, /
    ) -> None: ...

class TileIndex(NeighborIndex):
    def __init__(self, points: NDArray[Any], rows: _Rows, workers: Workers, /) -> None: ...
    @property
    def sketch_width(self) -> int: ...

class ShortTileIndex(NeighborIndex):
    def __init__(self, points: NDArray[Any], rows: _Rows, workers: Workers, /) -> None: ...
    @property
    def sketch_width(self) -> int: ...

class SparseIndex(NeighborIndex):
    def __init__(self, points: Any, /) -> None: ...

class Descent:
    def __init__(
        self, index: NeighborIndex, width: int, seed: int, workers: Workers, /
    ) -> None: ...
    def improve(self, breadth: int, workers: Workers, /) -> int: ...
    def write(self, positions: _Rows, rows: _Rows, distances: NDArray[Any], /) -> None: ...

class SalienceRule:
    def __init__(self, min_cluster_size: float, guard: float, bar_factor: float, /) -> None: ...

class CompetitionOptions:
    def __init__(
        self, first_clusters: int, most_passes: int, learning_rate: float, keeps_scores: bool, /
    ) -> None: ...

class Consensus:
    modes: _Rows
    weights: _Floats

class Ensemble:
    def __init__(
        self,
        table: CodedTable,
        weights: ArrayLike,
        starts: Sequence[int],
        options: CompetitionOptions,
        runs: int,
        seed: int,
        workers: Workers,
        /,
    ) -> None: ...
    def stages(self) -> list[list[tuple[int, _Floats]]]: ...
    def consensus(self, clusters: int, workers: Workers, /) -> Consensus: ...
    def refined(
        self,
        consensus: Consensus,
        finest: object,
        clusters: int,
        smoothing: float,
        workers: Workers,
        /,
    ) -> list[_Fields]: ...
    def finest_level(self, smoothing: float, workers: Workers, /) -> _Fields: ...

def supported_simd_paths() -> list[SimdPath]: ...
def simd_path() -> SimdPath: ...
def use_simd_path(path: SimdPath, /) -> None: ...
def summarise(
    table: TableView, labels: NDArray[np.int32], groups: int, workers: Workers, /
) -> _Fields: ...
def merge_moments(left: Sequence[ArrayLike], right: Sequence[ArrayLike], /) -> list[_Floats]: ...
def bin_numbers(
    values: NDArray[Any], edges: Sequence[float], workers: Workers, /
) -> NDArray[np.int16]: ...
def hash_rows(
    table: TableView, level_hashes: Sequence[Sequence[int]], workers: Workers, /
) -> _Hashes: ...
def count_buckets(hashes: _Hashes, counts: _Buckets, workers: Workers) -> None: ...
def select_rows(
    hashes: _Hashes,
    copies: ArrayLike,
    expected_copies: _Buckets,
    size: int,
    ceiling: float,
    most_expected: float,
    seed: int,
    workers: Workers,
    /,
) -> NDArray[np.void]: ...
def distances_to_anchors(
    table: CodedTable, anchors: int, rank: int, workers: Workers, /
) -> _Floats: ...
def assign_to_mixture(
    table: CodedTable, mixture: object, cutoffs: ArrayLike, wanted: set[Any], workers: Workers, /
) -> _Fields: ...
def assign_to_features(
    table: CodedTable,
    clusters: object,
    euclidean: bool,
    cutoffs: ArrayLike,
    wanted: set[Any],
    workers: Workers,
    /,
) -> _Fields: ...
def grow_tree(
    table: CodedTable,
    entries: object,
    noise: object,
    euclidean: bool,
    options: TreeOptions,
    workers: Workers,
    /,
) -> tuple[_Fields, _Fields, float]: ...
def search_mixtures(
    table: CodedTable,
    weights: ArrayLike,
    variance_floors: ArrayLike,
    level_shares: ArrayLike,
    fewest: int,
    most: int,
    shapes: Sequence[Shape],
    leading_columns: Sequence[int],
    workers: Workers,
    /,
) -> list[tuple[Shape, _Fields, float, float]]: ...
def write_points(
    table: TableView,
    fills: ArrayLike,
    centres: ArrayLike,
    scales: ArrayLike,
    points: NDArray[Any],
    first_column: int,
    workers: Workers,
    /,
) -> None: ...
def distinct_rows(points: NDArray[Any], /) -> tuple[_Rows, _Rows]: ...
def mean_distances(
    points: NDArray[Any], terms: Any, clusters: _Rows, shares: ArrayLike, workers: Workers, /
) -> tuple[NDArray[np.float64], NDArray[np.float64], _Rows]: ...
def sparse_mean_distances(
    points: Any, takes_root: bool, clusters: _Rows, shares: ArrayLike, workers: Workers, /
) -> tuple[NDArray[np.float64], NDArray[np.float64], _Rows]: ...
def round_trip_ranks(neighbors: _Rows, reach: int, workers: Workers, /) -> NDArray[np.uint8]: ...
def core_numbers(starts: ArrayLike, partners: _Rows, workers: Workers, /) -> _Rows: ...
def merge_tree(
    index: NeighborIndex,
    neighbors: _Rows,
    distances: NDArray[Any],
    weights: ArrayLike,
    in_background: ArrayLike,
    width: int,
    reach: int,
    least_distance: float,
    horizon: float,
    core_order: int,
    rule: SalienceRule,
    workers: Workers,
    /,
) -> _Fields: ...
def count_votes(
    neighbors: _Rows,
    distances: NDArray[Any],
    reach: int,
    horizon: float,
    labels: _Rows,
    own: _Rows,
    workers: Workers,
    /,
) -> tuple[_Rows, NDArray[np.float32]]: ...
def spread_labels(
    neighbors: _Rows,
    distances: NDArray[Any],
    reach: int,
    horizon: float,
    labels: _Rows,
    workers: Workers,
    /,
) -> _Rows: ...
def latent_classes(counts: object, starts: Sequence[int], smoothing: float, /) -> _Fields: ...
def column_weights(counts: object, starts: Sequence[int], /) -> _Floats: ...
def evidence(counts: object, starts: Sequence[int], /) -> float: ...
def merge_clusters(
    counts: object, starts: Sequence[int], counts_columns: bool, workers: Workers, /
) -> Hierarchy: ...
def count_memberships(table: CodedTable, mixture: object, workers: Workers, /) -> _Fields: ...

most_bins: int

class Centre(Enum):
    mean = 0
    majority = 1

class Cut:
    column: int
    threshold: float
    gain: float
    left_bins: list[int]
    def __init__(self, column: int, threshold: float, left_bins: Sequence[int], /) -> None: ...

class RuleNode:
    cut: Cut
    left: int
    right: int
    is_leaf: bool
    def __init__(self, cut: Cut = ..., left: int = ..., right: int = ..., /) -> None: ...

_Tree = list[RuleNode]

class Targets:
    def __init__(self, values: NDArray[Any], /) -> None: ...

class RuleColumns:
    def __init__(self, table: TableView, workers: Workers, /) -> None: ...
    def goes_left(self, rows: _Rows, cut: Cut, /) -> NDArray[np.bool_]: ...
    def best_cuts(
        self, targets: Targets, rows: _Rows, among: Sequence[int], least_rows: int, /
    ) -> list[Cut]: ...
    def grow(
        self,
        targets: Targets,
        start: _Tree,
        leaves: int,
        depth: int,
        least_rows: int,
        balance: float,
        width: int,
        workers: Workers,
        /,
    ) -> list[list[_Tree]]: ...
    def refine(
        self, targets: Targets, tree: _Tree, least_rows: int, centre: Centre, workers: Workers, /
    ) -> _Tree: ...
    def cost(self, targets: Targets, tree: _Tree, centre: Centre, /) -> float: ...

def find_valleys(
    values: NDArray[Any],
    rows: _Rows,
    repeats: NDArray[Any],
    least_rows: int,
    columns: int,
    through: float | None,
    workers: Workers,
    /,
) -> _Floats: ...
def route(table: TableView, tree: _Tree, workers: Workers, /) -> _Rows: ...
def k_means(
    targets: Targets, clusters: int, runs: int, seed: int, workers: Workers, /
) -> _Rows: ...
