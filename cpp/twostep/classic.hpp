// The two passes over all rows in classic mode: through the tree, and to the nearest cluster.
#pragma once

#include "distance/assignment.hpp"
#include "twostep/cf_tree.hpp"

namespace pyclust {

// All that one batch hands on to the next.
struct TreeState {
    ClusterFeatures entries, noise;
    double threshold = 0;
};

// Rebuilds the tree from `state` and sends the rows through it in their order.
TreeState grow_tree(const TreeState& state, const CodedTable& table, const Metric& metric,
                    TreeOptions options, Workers& workers);

// Scores are minus the log-likelihood distance, or minus half the squared Euclidean distance.
class DistanceScorer : public Scorer {
   public:
    DistanceScorer(const ClusterFeatures& clusters, Metric metric);

    // The set points at the metric, so the scorer stays where it was made.
    DistanceScorer(const DistanceScorer&) = delete;
    DistanceScorer& operator=(const DistanceScorer&) = delete;

    Index cluster_count() const override { return cluster_count_; }
    void score(Tile& tile, TileValues& scores) const override;

   private:
    Metric metric_;
    Index cluster_count_;
    FeatureSet clusters_;
};

}  // namespace pyclust
