// The CF-tree: one pass that condenses any number of rows into a few hundred cluster features.
// After Zhang, Ramakrishnan and Livny's BIRCH, with the distance of Chiu et al. that SPSS uses.
//
// Invariants: an inner entry is the merge of its child's entries, all leaves are equally deep, and
// between calls the tree is within its limits. A row costs depth x branching x columns.
#pragma once

#include <array>
#include <vector>

#include "base/workers.hpp"
#include "distance/feature_set.hpp"

namespace pyclust {

struct TreeOptions {
    Index branching = 8;       // entries per node
    Index levels = 3;          // below the root
    Index most_entries = 512;  // in all leaves together
    // A row joins the nearest leaf entry if it is within this distance. It rises whenever the tree
    // outgrows its limits, so starting at 0 costs only a few rebuilds.
    double threshold = 0;
    // At a rebuild, entries below this share of the largest are set aside. 0 keeps all.
    double noise_share = 0;
};

class CfTree {
   public:
    // `metric` and `workers` must outlive the tree.
    CfTree(const Metric& metric, const TreeOptions& options, Workers& workers);

    void insert(const ClusterFeature& feature);
    void insert(const Tile& tile, const TileLine& weights);
    void set_aside(std::vector<ClusterFeature> features);

    // Takes back what was set aside but now lies within the threshold of an entry.
    void reclaim_noise();

    std::vector<ClusterFeature> entries() const;
    const std::vector<ClusterFeature>& noise() const { return noise_; }
    double threshold() const { return options_.threshold; }

   private:
    struct Node {
        FeatureSet entries;
        Index size = 0;
        std::vector<Index> children;  // one per entry; none in a leaf
    };
    struct Step {
        Index node = 0;
        Trial trial;
    };
    using Path = std::vector<Step>;  // from the root down to a leaf, by the nearest entries

    void clear();
    Index add_node();
    void add_level();
    bool too_large() const;

    void descend(Path& path, Index depth, const ClusterFeature& feature) const;
    bool ends_near_an_entry() const;
    void merge_along_path(const ClusterFeature& feature, Index first_depth, Index end_depth);
    // `next`, if given, must be what is placed next.
    void place(const ClusterFeature& feature, const ClusterFeature* next);

    void add_entry(Index depth, const ClusterFeature& feature, Index child);
    void append(Index node, const ClusterFeature& feature, Index child);
    Index split(Index node, const ClusterFeature& extra, Index extra_child);
    std::vector<ClusterFeature> entries_of(const Node& node) const;
    ClusterFeature total_of(Index node) const;

    void rebuild();
    double median_sibling_distance() const;

    const Metric& metric_;
    TreeOptions options_;
    Workers& workers_;
    std::vector<Node> nodes_;
    Index root_ = 0;
    Index entry_count_ = 0;
    Index height_ = 0;
    std::vector<ClusterFeature> noise_;

    std::array<RowFeatures, 2> row_features_;
    Path path_, next_path_;
    Index steps_tried_ = 0;  // of path_, ahead of time
};

}  // namespace pyclust
