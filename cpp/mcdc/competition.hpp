// MGCPL (Cai and others, 2024): many small clusters compete for the rows until few are left.
//
// A cluster that often comes second loses strength, and with it its rows. The published rule
// updates after each row, and so depends on their count and order. This one updates after each
// pass, by a ratio. Clusters that are far apart never compete, so a stage that removes none is
// followed by a merge.
#pragma once

#include "mcdc/counts.hpp"

namespace pyclust {

struct CompetitionOptions {
    Index first_clusters;
    Index most_passes;
    double learning_rate;
    bool keeps_scores;
};

struct Stage {
    Partition partition;
    // If they are kept, clusters x slots: a row went to the cluster with its highest sum.
    Matrix scores;
};

// The partition around the seeds, and then one for each stage that left fewer clusters.
std::vector<Stage> compete(const WeightedRows& rows, const ColumnStarts& starts,
                           const CompetitionOptions& options, bool weighs_columns,
                           std::uint64_t seed, Workers& workers);

}  // namespace pyclust
