// Kernels work on tiles: a few rows at a time, filled in, standardised and coded on the way into
// the cache, so that no prepared copy of the table ever exists.
#pragma once

#include <cstdint>
#include <vector>

#include "base/matrix.hpp"
#include "base/table_view.hpp"

namespace pyclust {

inline constexpr Index tile_rows = 128;

// One line per column or cluster, one entry per row of the tile.
template <class Scalar>
using TileOf = Eigen::Matrix<Scalar, Eigen::Dynamic, tile_rows, Eigen::RowMajor>;
using TileValues = TileOf<double>;
using TileSlots = TileOf<std::int32_t>;
using TileLine = Eigen::Matrix<double, 1, tile_rows>;

struct Tile {
    Index rows = 0;  // entries past this are padding: valid, but no row's
    TileValues numbers;
    TileSlots slots;
};

// The levels of all categorical columns are numbered in one run of "slots". Slot `slot_count`
// stands for a level that the model has never seen.
struct Coding {
    Vector fills, centres, scales;                 // per numeric column
    std::vector<std::vector<std::int32_t>> slots;  // per categorical column: blank, then each code
    Index slot_count = 0;
};

struct CodedTable {
    TableView view;
    Coding coding;

    Index number_count() const { return std::ssize(view.numbers); }
    Index tile_count() const { return divide_up(view.rows, tile_rows); }
    void load(Index tile_index, Tile& tile) const;
};

// A sample, kept as tiles because it is read many times.
struct WeightedRows {
    WeightedRows(const CodedTable& table, const Vector& row_weights);

    std::vector<Tile> tiles;
    std::vector<TileLine> weights;  // 0 for padding
    double total_weight;
    Index number_count, slot_count;
};

}  // namespace pyclust
