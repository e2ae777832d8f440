#include "mixture/memberships.hpp"

#include <mutex>

#include "distance/tile_kernels.hpp"

namespace pyclust {

ClusterFeatures count_memberships(const CodedTable& table, const Mixture& mixture,
                                  Workers& workers) {
    constexpr Index tiles_per_task = 64;
    constexpr double rounder = 0x1p32;
    const MixtureScorer scorer(mixture);
    const Index clusters = mixture.size();
    const Index slots = table.coding.slot_count;
    Vector counts = Vector::Zero(clusters);
    LevelTable level_counts(clusters, slots);
    std::mutex adding;

    workers.expect_steps(table.tile_count());
    workers.for_ranges(table.tile_count(), tiles_per_task, [&](Index begin, Index end) {
        Tile tile;
        TileValues weights(clusters, tile_rows);
        Vector own_counts = Vector::Zero(clusters);
        LevelTable own_levels(clusters, slots);
        for (Index i = begin; i < end; ++i) {
            table.load(i, tile);
            scorer.score(tile, weights);
            TileLine is_row = TileLine::Zero();
            is_row.head(tile.rows).setOnes();
            softmax(weights, is_row);
            weights = (weights.array() + rounder) - rounder;
            own_counts += weights.rowwise().sum();
            own_levels.add_counts(tile.slots, weights);
        }
        workers.checkpoint(end - begin);
        const std::scoped_lock lock(adding);
        counts += own_counts;
        level_counts.add(own_levels);
    });
    return {counts, Matrix(clusters, 0), Matrix(clusters, 0), level_counts.by_cluster()};
}

}  // namespace pyclust
