#include "distance/level_table.hpp"

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

// The values of so many columns' levels stay in the nearest cache while a tile's rows pass.
constexpr Index columns_at_once = 48;

template <class Lanes>
using Square = std::array<Lanes, lane_count>;

template <class Lanes>
PYCLUST_INLINE inline void transpose(Square<Lanes>& square) {
#pragma GCC unroll 3
    for (Index round = 1; round < lane_count; round *= 2) {
        const Square<Lanes> before = square;
#pragma GCC unroll 4
        for (Index i = 0; i < lane_count / 2; ++i) {
            interleave(before[i], before[i + lane_count / 2], square[2 * i], square[2 * i + 1]);
        }
    }
}

// For eight rows, the sums over some columns: a cluster in each entry, and a row in each lane.
template <class Lanes>
PYCLUST_INLINE inline Square<Lanes> sum_values(const double* values, const std::int32_t* slots,
                                               Index columns) {
    Square<Lanes> sums{0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0};
    for (Index column = 0; column < columns; ++column, slots += tile_rows) {
#pragma GCC unroll 8
        for (Index i = 0; i < lane_count; ++i)
            sums[i] = sums[i] + Lanes::load(values + slots[i] * lane_count);
    }
    transpose(sums);
    return sums;
}

// The reverse, from the weights of `clusters` lines of a tile.
template <class Lanes>
PYCLUST_INLINE inline void add_weights(const double* weights, Index clusters,
                                       const std::int32_t* slots, Index columns, double* values) {
    Square<Lanes> by_row;
#pragma GCC unroll 8
    for (Index i = 0; i < lane_count; ++i)
        by_row[i] = i < clusters ? Lanes::load(weights + i * tile_rows) : 0.0;
    transpose(by_row);
    for (Index column = 0; column < columns; ++column, slots += tile_rows) {
#pragma GCC unroll 8
        for (Index i = 0; i < lane_count; ++i) by_row[i].add_to(values + slots[i] * lane_count);
    }
}

// Calls visit(first cluster, first column, columns, first row).
template <class Visit>
PYCLUST_INLINE inline void each_square(Index clusters, Index columns, const Visit& visit) {
    for (Index column = 0; column < columns; column += columns_at_once) {
        for (Index cluster = 0; cluster < clusters; cluster += lane_count) {
            for (Index row = 0; row < tile_rows; row += lane_count) {
                visit(cluster, column, std::min(columns_at_once, columns - column), row);
            }
        }
    }
}

}  // namespace

LevelTable::LevelTable(Index clusters, Index slot_count)
    : clusters_(clusters),
      slot_count_(slot_count),
      blocks_(Matrix::Zero(divide_up(clusters, lane_count), (slot_count + 1) * lane_count)) {}

LevelTable::LevelTable(const Matrix& by_cluster)
    : LevelTable(by_cluster.rows(), by_cluster.cols()) {
    for (Index cluster = 0; cluster < clusters_; ++cluster) {
        double* values = &blocks_(cluster / lane_count, cluster % lane_count);
        for (Index slot = 0; slot < slot_count_; ++slot)
            values[slot * lane_count] = by_cluster(cluster, slot);
    }
}

Matrix LevelTable::by_cluster() const {
    return Matrix::NullaryExpr(clusters_, slot_count_, [&](Index cluster, Index slot) {
        return blocks_(cluster / lane_count, slot * lane_count + cluster % lane_count);
    });
}

void LevelTable::add_scores(const TileSlots& slots, TileValues& scores) const {
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        each_square(clusters_, slots.rows(),
                    [&](Index cluster, Index column, Index columns, Index row) PYCLUST_INLINE {
                        const auto sums = sum_values<Lanes>(
                            blocks_.row(cluster / lane_count).data(), &slots(column, row), columns);
                        double* const first = &scores(cluster, row);
                        const Index clusters = clusters_ - cluster;
#pragma GCC unroll 8
                        for (Index i = 0; i < lane_count; ++i) {
                            if (i < clusters) sums[i].add_to(first + i * tile_rows);
                        }
                    });
    });
}

void LevelTable::add_counts(const TileSlots& slots, const TileValues& weights) {
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        each_square(clusters_, slots.rows(),
                    [&](Index cluster, Index column, Index columns, Index row) PYCLUST_INLINE {
                        add_weights<Lanes>(&weights(cluster, row), clusters_ - cluster,
                                           &slots(column, row), columns,
                                           blocks_.row(cluster / lane_count).data());
                    });
    });
}

}  // namespace pyclust
