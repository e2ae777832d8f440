#include "twostep/classic.hpp"

#include <utility>

namespace pyclust {

TreeState grow_tree(const TreeState& state, const CodedTable& table, const Metric& metric,
                    TreeOptions options, Workers& workers) {
    options.threshold = state.threshold;
    CfTree tree(metric, options, workers);
    for (const ClusterFeature& entry : unpack(state.entries, metric)) tree.insert(entry);
    tree.set_aside(unpack(state.noise, metric));

    const TileLine weights = TileLine::Ones();
    Tile tile;
    workers.expect_steps(table.tile_count());
    for (Index i = 0; i < table.tile_count(); ++i) {
        table.load(i, tile);
        tree.insert(tile, weights);
        workers.checkpoint(1);
    }
    tree.reclaim_noise();
    return {.entries = pack(tree.entries(), metric),
            .noise = pack(tree.noise(), metric),
            .threshold = tree.threshold()};
}

DistanceScorer::DistanceScorer(const ClusterFeatures& clusters, Metric metric)
    : metric_(std::move(metric)),
      cluster_count_(clusters.size()),
      clusters_(metric_, unpack(clusters, metric_)) {}

void DistanceScorer::score(Tile& tile, TileValues& scores) const {
    RowFeatures rows(metric_);
    Trial trial;
    for (Index row = 0; row < tile_rows; ++row) {
        clusters_.try_merges(rows.of(tile, row), trial);
        scores.col(row) = -trial.distances.head(cluster_count_);
    }
    if (metric_.euclidean) scores = scores.array().square() / -2;
}

}  // namespace pyclust
