// What the silhouette (Rousseeuw, 1987) needs: each row's mean distance to its own cluster, and to
// the nearest other one.
//
// The rows are cut into bands that lie within one cluster. A band meets every later row, and each
// distance counts for both of its ends. The time grows with the square of the rows, and the memory
// with the rows alone, however many clusters there are.
#pragma once

#include "neighbors/points.hpp"
#include "neighbors/sparse_index.hpp"

namespace pyclust {

struct Grouping {
    std::span<const Row> clusters;   // of each row, rising
    std::span<const double> shares;  // of its cluster's weight
};

struct MeanDistances {
    std::vector<double> own;  // with the row itself among the cluster's rows
    std::vector<double> other;
    std::vector<Row> nearest;  // of clusters that are equally far, the first
};

MeanDistances mean_distances(const Points& points, const Terms& terms, const Grouping& grouping,
                             Workers& workers);
MeanDistances mean_distances(const SparsePoints& points, bool takes_root, const Grouping& grouping,
                             Workers& workers);

}  // namespace pyclust
