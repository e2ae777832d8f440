// The pass that labels every row, for any model that can score a tile.
#pragma once

#include <cstdint>
#include <span>

#include "base/tile.hpp"
#include "base/workers.hpp"

namespace pyclust {

class Scorer {
   public:
    virtual ~Scorer() = default;

    virtual Index cluster_count() const = 0;

    // Fills scores(cluster, row) with log-likelihoods or their like: the highest wins the row.
    // May overwrite the tile.
    virtual void score(Tile& tile, TileValues& scores) const = 0;
};

// One entry per row. The last three may be empty, and are then not computed.
struct Assignment {
    std::span<std::int32_t> labels;  // the best cluster; ties go to the lowest
    std::span<bool> below_cutoff;    // whether the best score is below that cluster's cutoff
    std::span<double> best_scores;
    std::span<double> confidences;    // the probability of the best cluster
    std::span<double> probabilities;  // rows x clusters
};

void assign_rows(const CodedTable& table, const Scorer& scorer, const Vector& cutoffs,
                 const Assignment& output, Workers& workers);

}  // namespace pyclust
