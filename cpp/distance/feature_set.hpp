// Cluster features stored side by side, one SIMD lane each, so that one pass over the columns gives
// the distance from a row or cluster to eight of them.
#pragma once

#include <span>
#include <vector>

#include "base/lanes.hpp"
#include "distance/cluster_feature.hpp"

namespace pyclust {

// The outcome of merging one feature with each member in turn. Finding a distance yields every
// logarithm of the merged cluster, so the merge that is then chosen needs none.
struct Trial {
    Vector distances;   // infinite for a vacant place
    Index nearest = 0;  // ties, to 12 digits, go to the lowest place

    double least_distance() const { return distances[nearest]; }

   private:
    friend class FeatureSet;

    void make_room(Index places, Index levels) {
        if (distances.size() == places && level_terms_.rows() >= levels) return;
        distances.resize(places);
        shares_.resize(places);
        spreads_.resize(places);
        count_log_counts_.resize(places);
        level_terms_.resize(levels, places);
    }

    Vector shares_, spreads_, count_log_counts_;
    Matrix level_terms_;  // a line per level of the feature
};

class FeatureSet {
   public:
    static constexpr Index most_places = 8192;

    // All places start vacant. `metric` must outlive the set.
    FeatureSet(const Metric& metric, Index capacity);
    FeatureSet(const Metric& metric, std::span<const ClusterFeature> members);

    void try_merges(const ClusterFeature& feature, Trial& trial) const {
        trial.nearest = try_blocks(0, blocks_.rows(), feature, trial);
    }

    // `trial` must come from this set and feature, with no change to `place` since.
    void merge(Index place, const ClusterFeature& feature, const Trial& trial);
    void merge(Index place, const ClusterFeature& feature);

    void vacate(Index place);
    ClusterFeature at(Index place) const;

   private:
    // A block holds eight members: these lines, then two per numeric column and two per slot. The
    // least distance is barely above 0 for a member, against rounding, and infinite for a vacant
    // place.
    enum Line : std::uint8_t { counts, count_log_counts, spreads, least_distances, fixed_lines };
    static Index mean_line(Index column) { return fixed_lines + 2 * column; }
    static Index deviation_line(Index column) { return mean_line(column) + 1; }
    Index level_line(Index slot) const { return mean_line(columns_ + slot); }
    Index level_term_line(Index slot) const { return level_line(slot) + 1; }

    double& cell(Index place, Index line) {
        return blocks_(place / lane_count, line * lane_count + place % lane_count);
    }
    double cell(Index place, Index line) const {
        return blocks_(place / lane_count, line * lane_count + place % lane_count);
    }

    template <class Lanes>
    struct Block;

    // Returns the nearest place in these blocks.
    Index try_blocks(Index first, Index end, const ClusterFeature& feature, Trial& trial) const;
    template <class Lanes>
    Lanes try_spreads(const Block<Lanes>& block, const ClusterFeature& feature, Trial& trial) const;
    template <class Lanes>
    Lanes try_entropies(const Block<Lanes>& block, const ClusterFeature& feature,
                        Trial& trial) const;
    template <class Lanes>
    Lanes distances_of_means(const Block<Lanes>& block, const ClusterFeature& feature) const;

    const Metric* metric_;
    Index columns_;
    Matrix blocks_;
};

}  // namespace pyclust
