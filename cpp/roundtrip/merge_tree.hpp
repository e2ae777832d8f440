// Merges components along the forest's edges, and asks of each merge how far its weaker side stood
// out from what chance alone would dig: its salience.
#pragma once

#include "neighbors/index.hpp"
#include "roundtrip/forest.hpp"

namespace pyclust {

struct SalienceRule {
    double min_cluster_size;
    double strand_guard;  // how much deeper a valley must be across a long, thin shape
    double bar_factor;
};

// With the strand guard and without it.
using Saliences = Eigen::Array2d;

// A basin is a set of nodes that no cut can part. Merges between basins are where cuts can be.
struct MergeTree {
    struct Merge {
        Row first_basin, second_basin;
        double level, smaller_size;
        double guarded_salience, salience;
    };

    // A component that no edge leaves, and that is large or closed enough to be a cluster.
    struct Root {
        Row basin;  // any of its basins
        double size;
        double guarded_salience, salience;
    };

    std::vector<Row> basins;  // per node, or -1 outside the roots
    std::vector<Merge> merges;
    std::vector<Root> roots;
};

// Nodes are the index's positions.
MergeTree grow_merge_tree(const NeighborIndex& index, const Neighborhoods& around,
                          const Density& density, Index core_order, const SalienceRule& rule,
                          Workers& workers);

}  // namespace pyclust
