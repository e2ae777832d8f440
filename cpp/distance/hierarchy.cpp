#include "distance/hierarchy.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "distance/feature_set.hpp"

namespace pyclust {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// The distances from each cluster to those after it, with the nearest of them cached.
class ClosestPairs {
   public:
    explicit ClosestPairs(Index size)
        : distances_(Matrix::Constant(size, size, infinity)),
          least_(Vector::Constant(size, infinity)),
          nearest_(size, 0) {}

    // Ties go to the lowest indices.
    std::pair<Index, Index> closest() const {
        const Index first = std::ranges::min_element(least_) - least_.begin();
        return {first, nearest_[first]};
    }

    double distance(Index first, Index second) const { return distances_(first, second); }

    void set_later(Index cluster, const Vector& distances) {
        const Index later = distances_.cols() - cluster - 1;
        distances_.row(cluster).tail(later) = distances.segment(cluster + 1, later);
        rescan(cluster);
    }

    void set_all(Index cluster, const Vector& distances) {
        set_later(cluster, distances);
        for (Index other = 0; other < cluster; ++other) {
            distances_(other, cluster) = distances[other];
            if (nearest_[other] == cluster && least_[other] < infinity) {
                rescan(other);
            } else if (std::pair(distances[other], cluster) <
                       std::pair(least_[other], nearest_[other])) {
                least_[other] = distances[other];
                nearest_[other] = cluster;
            }
        }
    }

    void remove(Index cluster) { set_all(cluster, Vector::Constant(least_.size(), infinity)); }

   private:
    void rescan(Index cluster) {
        const auto line = distances_.row(cluster).tail(distances_.cols() - cluster);
        least_[cluster] = line.minCoeff();
        nearest_[cluster] = cluster + (std::ranges::find(line, least_[cluster]) - line.begin());
    }

    Matrix distances_;
    Vector least_;
    std::vector<Index> nearest_;
};

}  // namespace

Hierarchy::Hierarchy(std::vector<ClusterFeature> entries, Metric metric, Workers& workers)
    : entries_(std::move(entries)),
      metric_(std::move(metric)),
      costs_(entry_count()),
      distances_(Vector::Constant(entry_count(), std::numeric_limits<double>::quiet_NaN())) {
    FeatureSet clusters(metric_, entries_);
    ClosestPairs pairs(entry_count());
    Vector cluster_costs(entry_count());
    Trial trial;
    for (Index i = 0; i < entry_count(); ++i) {
        clusters.try_merges(entries_[i], trial);
        pairs.set_later(i, trial.distances);
        cluster_costs[i] = entries_[i].cost(metric_);
        workers.checkpoint();
    }

    for (Index left = entry_count() - 1; left > 0; --left) {
        const auto [kept, absorbed] = pairs.closest();
        merges_.push_back({kept, absorbed});
        costs_[left] = cluster_costs.sum();
        distances_[left] = pairs.distance(kept, absorbed);

        clusters.merge(kept, clusters.at(absorbed));
        clusters.vacate(absorbed);
        const ClusterFeature merged = clusters.at(kept);
        cluster_costs[kept] = merged.cost(metric_);
        cluster_costs[absorbed] = 0;
        clusters.try_merges(merged, trial);
        pairs.remove(absorbed);
        pairs.set_all(kept, trial.distances);
        workers.checkpoint();
    }
    costs_[0] = cluster_costs.sum();
}

std::vector<Index> Hierarchy::places(Index cluster_count) const {
    // A cluster is absorbed by an earlier one, so in index order its owner is numbered before it.
    std::vector<Index> owners(entry_count(), -1);
    for (const Merge& merge : std::span(merges_).first(entry_count() - cluster_count)) {
        owners[merge.absorbed] = merge.kept;
    }
    std::vector<Index> result(entry_count());
    for (Index i = 0, next_place = 0; i < entry_count(); ++i) {
        result[i] = owners[i] < 0 ? next_place++ : result[owners[i]];
    }
    return result;
}

ClusterFeatures Hierarchy::cut(Index cluster_count) const {
    const std::vector<Index> place_of = places(cluster_count);
    FeatureSet clusters(metric_, cluster_count);
    for (Index i = 0; i < entry_count(); ++i) clusters.merge(place_of[i], entries_[i]);

    std::vector<ClusterFeature> features;
    features.reserve(cluster_count);
    for (Index place = 0; place < cluster_count; ++place) features.push_back(clusters.at(place));
    return pack(features, metric_);
}

}  // namespace pyclust
