// Merges the closest two clusters until one is left.
//
// The log-likelihood distance is not reducible, so nearest-neighbour chains would be inexact. This
// keeps the matrix of distances and each line's minimum: memory and usual time are entries^2.
#pragma once

#include <vector>

#include "base/workers.hpp"
#include "distance/cluster_feature.hpp"

namespace pyclust {

class Hierarchy {
   public:
    Hierarchy(std::vector<ClusterFeature> entries, Metric metric, Workers& workers);

    Index entry_count() const { return std::ssize(entries_); }

    // Element i is for i + 1 clusters: their total cost, and the distance of the merge that leaves
    // i. The first distance is NaN.
    const Vector& costs() const { return costs_; }
    const Vector& distances() const { return distances_; }

    // Each entry's cluster. Clusters are numbered in the order of their first entries.
    std::vector<Index> places(Index cluster_count) const;
    ClusterFeatures cut(Index cluster_count) const;

   private:
    struct Merge {
        Index kept, absorbed;
    };

    std::vector<ClusterFeature> entries_;
    Metric metric_;
    std::vector<Merge> merges_;
    Vector costs_, distances_;
};

}  // namespace pyclust
