// A value per slot and cluster, laid out to score or count the levels of a tile of rows.
#pragma once

#include "base/lanes.hpp"
#include "base/tile.hpp"

namespace pyclust {

// A SIMD lane is a cluster. One more slot, after the last, is for levels that count for nothing.
class LevelTable {
   public:
    LevelTable(Index clusters, Index slot_count);
    explicit LevelTable(const Matrix& by_cluster);

    Matrix by_cluster() const;
    void add(const LevelTable& other) { blocks_ += other.blocks_; }

    // scores(cluster, row) += the sum of the values of the row's slots
    void add_scores(const TileSlots& slots, TileValues& scores) const;

    // Each value grows by the weights, in its cluster, of the rows that have its slot.
    void add_counts(const TileSlots& slots, const TileValues& weights);

   private:
    Index clusters_, slot_count_;
    Matrix blocks_;  // a line per eight clusters, in which each slot has eight values
};

}  // namespace pyclust
