#include "mcdc/competition.hpp"

#include <cmath>
#include <random>
#include <utility>

#include "base/dispatch.hpp"
#include "distance/level_table.hpp"
#include "mcdc/seeding.hpp"

namespace pyclust {
namespace {

constexpr double settled_share = 0.001;  // of the rows, if no more than this moved
constexpr double kept_by_a_merge = 0.75;

struct Podium {
    TileLine winners, rivals;
    TileLine closeness;  // the rival's score over the winner's
};

// Ties go to the lowest cluster. Scores are not negative.
Podium find_first_two(const TileValues& scores) {
    Podium podium;
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        for (Index row = 0; row < tile_rows; row += lane_count) {
            Lanes best = -1.0, second = -1.0, winner = 0.0, rival = 0.0;
            for (Index cluster = 0; cluster < scores.rows(); ++cluster) {
                const Lanes score = Lanes::load(&scores(cluster, row));
                const Lanes label = static_cast<double>(cluster);
                const Lanes raised_best = max(score, best);
                const Lanes raised_second = max(min(score, best), second);
                rival = where_equal(raised_best, best,
                                    where_equal(raised_second, second, rival, label), winner);
                winner = where_equal(raised_best, best, winner, label);
                best = raised_best;
                second = raised_second;
            }
            winner.store(&podium.winners[row]);
            rival.store(&podium.rivals[row]);
            (max(second, 0.0) / max(best, 1e-300)).store(&podium.closeness[row]);
        }
    });
    return podium;
}

class Competition {
   public:
    Competition(const WeightedRows& rows, const ColumnStarts& starts,
                const CompetitionOptions& options, bool weighs_columns, Partition start)
        : rows_(rows),
          starts_(starts),
          options_(options),
          weighs_columns_(weighs_columns),
          stage_{std::move(start), {}},
          counts_(count_rows(rows, stage_.partition)) {}

    const Stage& stage() const { return stage_; }
    Index size() const { return stage_.partition.size; }

    // A stage that would leave one cluster is undone.
    void run_stage(Workers& workers) {
        strengths_ = Vector::Ones(size());
        win_shares_ = Vector::Zero(size());
        const Stage before{stage_.partition, options_.keeps_scores ? level_scores() : Matrix()};
        for (Index pass = 0; pass < options_.most_passes && size() > 1; ++pass) {
            workers.checkpoint();
            if (run_pass()) break;
        }
        if (size() > 1) return;
        stage_ = before;
        counts_ = count_rows(rows_, stage_.partition);
    }

    void merge(Workers& workers) {
        const auto share =
            static_cast<Index>(std::ceil(kept_by_a_merge * static_cast<double>(size())));
        const Index left = std::min(size() - 1, share);
        renumber(merge_clusters(counts_, starts_, false, workers).places(left), left);
    }

   private:
    // How alike a level makes a row and a cluster, times the cluster's handicaps.
    Matrix level_scores() const {
        const Index columns = std::ssize(starts_) - 1;
        const Matrix weights =
            weighs_columns_ ? column_weights(counts_, starts_)
                            : Matrix::Constant(size(), columns, 1.0 / static_cast<double>(columns));
        Matrix scores = counts_.level_counts.cwiseMax(0);
        for (Index cluster = 0; cluster < size(); ++cluster) {
            const double handicap =
                (1 - win_shares_[cluster]) / (1 + std::exp(5 - 10 * strengths_[cluster]));
            for (Index column = 0; column < columns; ++column) {
                auto levels = levels_of(scores.row(cluster), starts_, column);
                const double filled = levels.sum();
                levels *= filled > 1e-9 ? handicap * weights(cluster, column) / filled : 0;
            }
        }
        return scores;
    }

    // Returns whether the stage has settled.
    bool run_pass() {
        const Matrix by_cluster = level_scores();
        const LevelTable table(by_cluster);

        Vector wins = Vector::Zero(size());
        Vector losses = Vector::Zero(size());
        double moved = 0;
        TileValues scores(size(), tile_rows);
        for (Index i = 0; i < std::ssize(rows_.tiles); ++i) {
            scores.setZero();
            table.add_scores(rows_.tiles[i].slots, scores);
            const Podium podium = find_first_two(scores);
            for (Index row = 0; row < rows_.tiles[i].rows; ++row) {
                const double weight = rows_.weights[i][row];
                const auto winner = static_cast<std::int32_t>(podium.winners[row]);
                wins[winner] += weight;
                losses[static_cast<Index>(podium.rivals[row])] += weight * podium.closeness[row];
                if (winner != stage_.partition.labels[i * tile_rows + row])
                    moved += move(i, row, winner);
            }
        }

        const Vector before = strengths_;
        const auto balance = (wins - losses).array() / (wins + losses).array().max(1e-300);
        strengths_ = (strengths_.array() + 10 * options_.learning_rate * balance).min(1.0);
        win_shares_ = wins / rows_.total_weight;
        counts_.counts = wins;
        const bool has_weakened = (before - strengths_).maxCoeff() >= 0.01 * options_.learning_rate;
        drop_losers(by_cluster);
        return moved <= settled_share * rows_.total_weight && !has_weakened;
    }

    // Returns the row's weight.
    double move(Index tile, Index row, std::int32_t winner) {
        const double weight = rows_.weights[tile][row];
        const std::int32_t loser =
            std::exchange(stage_.partition.labels[tile * tile_rows + row], winner);
        for (const std::int32_t slot : rows_.tiles[tile].slots.col(row)) {
            if (slot == rows_.slot_count) continue;
            counts_.level_counts(loser, slot) -= weight;
            counts_.level_counts(winner, slot) += weight;
        }
        return weight;
    }

    void drop_losers(const Matrix& scores) {
        std::vector<Index> kept;
        std::vector<Index> places(size());
        for (Index cluster = 0; cluster < size(); ++cluster) {
            if (counts_.counts[cluster] == 0) continue;
            places[cluster] = std::ssize(kept);
            kept.push_back(cluster);
        }
        if (options_.keeps_scores) stage_.scores = scores(kept, Eigen::all);
        if (std::ssize(kept) == size()) return;
        strengths_ = strengths_(kept).eval();
        win_shares_ = win_shares_(kept).eval();
        renumber(places, std::ssize(kept));
    }

    void renumber(const std::vector<Index>& places, Index left) {
        counts_ = regroup(counts_, places, left);
        stage_.partition.size = left;
        for (std::int32_t& label : stage_.partition.labels)
            label = static_cast<std::int32_t>(places[label]);
    }

    const WeightedRows& rows_;
    const ColumnStarts& starts_;
    CompetitionOptions options_;
    bool weighs_columns_;
    Stage stage_;
    ClusterFeatures counts_;
    Vector strengths_, win_shares_;
};

// As in k-means++: with a chance in proportion to weight times squared distance.
Partition seed_partition(const WeightedRows& rows, Index count, std::uint64_t seed,
                         Workers& workers) {
    std::mt19937_64 random(seed);
    const Vector weights = flat_weights(rows);
    const NextSeed draw = [&](const Vector& distances) {
        const Vector chances = weights.cwiseProduct(distances.cwiseAbs2());
        double left = chances.sum() * static_cast<double>(random() >> 11U) * 0x1p-53;
        Index chosen = 0;
        for (Index row = 0; row < chances.size() && left >= 0; ++row) {
            chosen = chances[row] > 0 ? row : chosen;
            left -= chances[row];
        }
        return chosen;
    };
    return plant_seeds(rows, count, draw, workers).nearest;
}

}  // namespace

std::vector<Stage> compete(const WeightedRows& rows, const ColumnStarts& starts,
                           const CompetitionOptions& options, bool weighs_columns,
                           std::uint64_t seed, Workers& workers) {
    Competition competition(rows, starts, options, weighs_columns,
                            seed_partition(rows, options.first_clusters, seed, workers));
    std::vector<Stage> stages{competition.stage()};
    while (competition.size() > 1) {
        const Index before = competition.size();
        competition.run_stage(workers);
        const bool is_new = stages.size() == 1 || competition.size() < stages.back().partition.size;
        if (is_new) stages.push_back(competition.stage());
        if (competition.size() == 2) break;
        if (competition.size() == before) competition.merge(workers);
    }
    return stages;
}

}  // namespace pyclust
