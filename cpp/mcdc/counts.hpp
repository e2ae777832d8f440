// Count tables of categorical rows, and what MCDC reads from them. Blanks are in no count.
#pragma once

#include "distance/hierarchy.hpp"

namespace pyclust {

// A cluster for each row of the tiles, their padding included.
struct Partition {
    Index size = 0;
    std::vector<std::int32_t> labels;
};

// Where each column's slots start, and where the last one's end.
using ColumnStarts = std::vector<Index>;

ClusterFeatures count_rows(const WeightedRows& rows, const Partition& partition);

// Clusters x columns, each line summing to 1: how much a column sets the cluster apart from the
// other rows, times how pure the cluster is in it.
Matrix column_weights(const ClusterFeatures& counts, const ColumnStarts& starts);

// The log marginal likelihood of a partition, with a mixture of Dirichlet priors for each column.
double evidence(const ClusterFeatures& counts, const ColumnStarts& starts);

// Merges by the least loss of likelihood or, with `counts_columns`, by the fewest columns that
// tell two clusters apart.
Hierarchy merge_clusters(const ClusterFeatures& counts, const ColumnStarts& starts,
                         bool counts_columns, Workers& workers);

// Adds each cluster's counts to its new place, of which there are `size`.
ClusterFeatures regroup(const ClusterFeatures& counts, const std::vector<Index>& places,
                        Index size);

ClusterFeatures merge_down(const ClusterFeatures& counts, const ColumnStarts& starts, Index size,
                           bool counts_columns, Workers& workers);

inline ClusterFeatures empty_counts(Index clusters, Index slots) {
    return {Vector::Zero(clusters), Matrix(clusters, 0), Matrix(clusters, 0),
            Matrix::Zero(clusters, slots)};
}

// The counts of one column's levels in one cluster.
template <class Line>
auto levels_of(Line&& line, const ColumnStarts& starts, Index column) {
    return std::forward<Line>(line).segment(starts[column], starts[column + 1] - starts[column]);
}

}  // namespace pyclust
