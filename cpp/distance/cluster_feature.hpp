// A cluster feature sums up a set of rows well enough to merge it with another exactly.
//
// It holds means and squared deviations, never raw sums of squares, which cancel (Lang and
// Schubert, "BETULA: Numerically Stable CF-Trees for BIRCH Clustering", 2020).
#pragma once

#include <cstdint>
#include <vector>

#include "base/tile.hpp"

namespace pyclust {

// One line per cluster.
struct ClusterFeatures {
    Vector counts;
    Matrix means, squared_deviations;  // a column per numeric column
    Matrix level_counts;               // a column per slot

    Index size() const { return counts.size(); }
};

// The cost of a cluster of n rows is its negative log-likelihood, in two parts:
//
//   spread  = n / 2 * sum over numeric columns of ln(added variance + squared deviations / n)
//   entropy = sum over levels of count * ln(n / count), times the category weight
//
// The log-likelihood distance between two clusters is how much merging them raises the cost.
struct Metric {
    Vector added_variances;
    Index slot_count = 0;
    double category_weight = 1;
    bool euclidean = false;  // the distance between the means replaces the log-likelihood distance
    // Divides the entropy's rise by what one column that tells the two clusters apart would add.
    // The distance then reads as a count of columns, whatever the clusters' sizes.
    bool counts_columns = false;
    double chance_rise = 0;  // is taken off first, or small clusters would seem further apart
};

struct LevelCount {
    std::int32_t slot;
    double count;
    double count_log_count;
};

// One cluster or row, with the terms of its cost at hand. Only levels that occur are listed.
struct ClusterFeature {
    double count = 0;
    double count_log_count = 0;
    double spread = 0;
    std::vector<double> means, squared_deviations;
    std::vector<LevelCount> levels;

    double cost(const Metric& metric) const;
};

std::vector<ClusterFeature> unpack(const ClusterFeatures& features, const Metric& metric);
ClusterFeatures pack(const std::vector<ClusterFeature>& features, const Metric& metric);

// Presents the rows of tiles as cluster features, in one buffer.
class RowFeatures {
   public:
    explicit RowFeatures(const Metric& metric);

    // Unseen levels are left out, so they add nothing to any distance.
    const ClusterFeature& of(const Tile& tile, Index row, double weight = 1);

   private:
    Index slot_count_;
    double spread_per_row_;
    ClusterFeature feature_;
};

}  // namespace pyclust
