#include "distance/assignment.hpp"

#include <algorithm>

#include "distance/tile_kernels.hpp"

namespace pyclust {
namespace {

constexpr Index tiles_per_task = 32;

void write_tile(TileValues& scores, Index first_row, Index rows, const Vector& cutoffs,
                const Assignment& output) {
    TileLine best_clusters, best_scores;
    find_best(scores, best_clusters, best_scores);
    const auto labels = output.labels.subspan(first_row, rows);
    const auto below_cutoff = output.below_cutoff.subspan(first_row, rows);
    const double* cutoff_of = cutoffs.data();
    for (Index row = 0; row < rows; ++row) {
        const auto label = static_cast<std::int32_t>(best_clusters[row]);
        labels[row] = label;
        below_cutoff[row] = best_scores[row] < cutoff_of[label];
    }

    if (!output.best_scores.empty()) {
        std::copy_n(best_scores.data(), rows, &output.best_scores[first_row]);
    }
    if (output.confidences.empty() && output.probabilities.empty()) return;

    softmax(scores, TileLine::Ones());
    if (!output.confidences.empty()) {
        for (Index row = 0; row < rows; ++row) {
            output.confidences[first_row + row] = scores(labels[row], row);
        }
    }
    if (!output.probabilities.empty()) {
        Eigen::Map<Matrix>(&output.probabilities[first_row * scores.rows()], rows, scores.rows()) =
            scores.leftCols(rows).transpose();
    }
}

}  // namespace

void assign_rows(const CodedTable& table, const Scorer& scorer, const Vector& cutoffs,
                 const Assignment& output, Workers& workers) {
    workers.expect_steps(table.tile_count());
    workers.for_each(divide_up(table.tile_count(), tiles_per_task), [&](Index task) {
        Tile tile;
        TileValues scores(scorer.cluster_count(), tile_rows);
        const Index first = task * tiles_per_task;
        const Index end = std::min(table.tile_count(), first + tiles_per_task);
        for (Index i = first; i < end; ++i) {
            table.load(i, tile);
            scorer.score(tile, scores);
            write_tile(scores, i * tile_rows, tile.rows, cutoffs, output);
            workers.checkpoint();
        }
        workers.checkpoint(end - first);
    });
}

}  // namespace pyclust
