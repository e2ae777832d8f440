// The arithmetic that scores a tile of rows against every cluster, and sums the rows per cluster.
// A SIMD lane is a row. level_table.hpp has the same for categories.
#pragma once

#include "base/lanes.hpp"
#include "base/tile.hpp"

namespace pyclust {

// scores(cluster, row) += sum over columns of weight * (value - centre)^2
void add_squared_distances(const TileValues& values, const Matrix& centres, const Matrix& weights,
                           TileValues& scores);

// scores += coefficients * values
void add_products(const TileValues& values, const Matrix& coefficients, TileValues& scores);

// Weighted sums per cluster and column, kept lane by lane until the last tile is in.
class WeightedSums {
   public:
    WeightedSums(Index clusters, Index columns, bool with_squares);

    void add(const TileValues& values, const TileValues& weights);
    Matrix sums() const { return totals(sums_); }
    Matrix squares() const { return totals(squares_); }

   private:
    Matrix totals(const Matrix& lanes) const;

    Index clusters_, columns_;
    bool with_squares_;
    Matrix sums_, squares_;
};

// Ties go to the lowest cluster.
void find_best(const TileValues& scores, TileLine& best_clusters, TileLine& best_scores);

// Turns each row's scores into probabilities, times the row's weight. Returns ln(sum(exp(score))).
TileLine softmax(TileValues& scores, const TileLine& weights);

void take_logarithms(TileValues& values);

}  // namespace pyclust
