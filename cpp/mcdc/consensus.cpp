#include "mcdc/consensus.hpp"

#include <utility>

#include "distance/level_table.hpp"
#include "distance/tile_kernels.hpp"
#include "mcdc/seeding.hpp"

namespace pyclust {
namespace {

constexpr int most_rounds = 100;
constexpr double settled_share = 1e-4;

ColumnStarts starts_of(const std::vector<const Partition*>& partitions) {
    ColumnStarts starts{0};
    for (const Partition* partition : partitions) starts.push_back(starts.back() + partition->size);
    return starts;
}

// The same rows with a column per partition, whose levels are its clusters.
WeightedRows as_labels(const WeightedRows& rows, const std::vector<const Partition*>& partitions) {
    const ColumnStarts starts = starts_of(partitions);
    WeightedRows labels = rows;
    labels.slot_count = starts.back();
    for (Index i = 0; i < std::ssize(labels.tiles); ++i) {
        TileSlots& slots = labels.tiles[i].slots;
        slots.resize(std::ssize(partitions), tile_rows);
        for (Index column = 0; column < slots.rows(); ++column) {
            slots.row(column) =
                Eigen::RowVectorXi::Map(&partitions[column]->labels[i * tile_rows], tile_rows)
                    .array() +
                static_cast<int>(starts[column]);
        }
    }
    return labels;
}

// The densest row, and then each time the row with the most density times distance. A row's
// density is the weight of the rows that share its labels.
Seeding dense_seeds(const WeightedRows& labels, Index clusters, Workers& workers) {
    const Partition everyone{1, std::vector<std::int32_t>(labels.tiles.size() * tile_rows)};
    const Matrix sizes = count_rows(labels, everyone).level_counts;
    Vector densities = Vector::Zero(std::ssize(everyone.labels));
    for (Index i = 0; i < std::ssize(labels.tiles); ++i) {
        for (const auto& slots : labels.tiles[i].slots.rowwise()) {
            for (Index row = 0; row < tile_rows; ++row)
                densities[i * tile_rows + row] += sizes(slots[row]);
        }
    }
    const NextSeed best = [&](const Vector& distances) {
        const Vector merits = (densities.array() + 1e-9) * distances.array();
        return std::ranges::max_element(merits) - merits.begin();
    };
    return plant_seeds(labels, clusters, best, workers);
}

// Returns the weight of the rows that moved.
double assign_to_modes(const WeightedRows& labels, const ColumnStarts& starts,
                       Consensus& consensus) {
    const Index clusters = consensus.modes.rows();
    Matrix matches = Matrix::Zero(clusters, labels.slot_count);
    for (Index cluster = 0; cluster < clusters; ++cluster) {
        for (Index column = 0; column < consensus.modes.cols(); ++column) {
            matches(cluster, starts[column] + consensus.modes(cluster, column)) =
                consensus.weights[column];
        }
    }
    const LevelTable table(matches);
    double moved = 0;
    TileValues scores(clusters, tile_rows);
    TileLine winners, best_scores;
    for (Index i = 0; i < std::ssize(labels.tiles); ++i) {
        scores.setZero();
        table.add_scores(labels.tiles[i].slots, scores);
        find_best(scores, winners, best_scores);
        for (Index row = 0; row < tile_rows; ++row) {
            const auto winner = static_cast<std::int32_t>(winners[row]);
            if (std::exchange(consensus.partition.labels[i * tile_rows + row], winner) != winner)
                moved += labels.weights[i][row];
        }
    }
    return moved;
}

// An empty cluster keeps its mode.
void update_modes(const WeightedRows& labels, const ColumnStarts& starts, Consensus& consensus) {
    const ClusterFeatures counts = count_rows(labels, consensus.partition);
    consensus.weights.setConstant(1e-5);
    for (Index cluster = 0; cluster < counts.size(); ++cluster) {
        for (Index column = 0; column < consensus.modes.cols() && counts.counts[cluster] > 0;
             ++column) {
            const auto levels = levels_of(counts.level_counts.row(cluster), starts, column);
            consensus.weights[column] += levels.maxCoeff(&consensus.modes(cluster, column));
        }
    }
    consensus.weights /= consensus.weights.sum();
}

}  // namespace

Consensus find_consensus(const WeightedRows& rows, const std::vector<const Partition*>& partitions,
                         Index clusters, Workers& workers) {
    const ColumnStarts starts = starts_of(partitions);
    const WeightedRows labels = as_labels(rows, partitions);
    // Much finer partitions part nearly any two rows, and would let two seeds share a cluster.
    std::vector<const Partition*> coarse = partitions;
    std::erase_if(coarse, [&](const Partition* it) { return 2 * it->size > 3 * clusters; });
    Seeding seeding = dense_seeds(as_labels(rows, coarse), clusters, workers);
    if (seeding.nearest.size < clusters) seeding = dense_seeds(labels, clusters, workers);

    const Index columns = std::ssize(partitions);
    Consensus consensus{seeding.nearest, MatrixOf<std::int32_t>(seeding.nearest.size, columns),
                        Vector::Constant(columns, 1.0 / static_cast<double>(columns))};
    for (Index cluster = 0; cluster < seeding.nearest.size; ++cluster) {
        for (Index column = 0; column < columns; ++column) {
            consensus.modes(cluster, column) = partitions[column]->labels[seeding.seeds[cluster]];
        }
    }
    for (int round = 0; round < most_rounds; ++round) {
        workers.checkpoint();
        update_modes(labels, starts, consensus);
        if (assign_to_modes(labels, starts, consensus) < settled_share * rows.total_weight) break;
    }
    return consensus;
}

}  // namespace pyclust
