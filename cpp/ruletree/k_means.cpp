#include "ruletree/k_means.hpp"

#include <algorithm>
#include <limits>
#include <random>

namespace pyclust {
namespace {

constexpr int most_rounds = 20, tries_per_seed = 3;
constexpr double tolerance = 1e-3;

// Each row's nearest centre so far, and its squared distance to that.
struct Nearest {
    std::vector<std::int32_t> labels;
    Eigen::ArrayXd distances;

    explicit Nearest(Index rows)
        : labels(rows),
          distances(Eigen::ArrayXd::Constant(rows, std::numeric_limits<float>::max())) {}

    void offer(const Targets& targets, const Eigen::ArrayXd& lengths,
               const Eigen::RowVectorXf& centre, std::int32_t label) {
        const double length = centre.squaredNorm();
        for (Index row = 0; row < targets.rows(); ++row) {
            const double distance =
                std::max(0.0, lengths[row] + length - 2.0 * targets.dot(row, centre.data()));
            labels[row] = distance < distances[row] ? label : labels[row];
            distances[row] = std::min(distances[row], distance);
        }
    }
};

Index draw_by_weight(const Eigen::ArrayXd& weights, std::mt19937_64& random) {
    double rest = static_cast<double>(random() >> 11U) * 0x1p-53 * weights.sum();
    Index row = 0;
    for (; row + 1 < weights.size() && rest > weights[row]; ++row) rest -= weights[row];
    return row;
}

Nearest seeded(const Targets& targets, const Eigen::ArrayXd& lengths, Index clusters,
               std::uint64_t seed) {
    std::mt19937_64 random(seed);
    Nearest nearest(targets.rows());
    for (std::int32_t label = 0; label < clusters; ++label) {
        Nearest best = nearest;
        for (int attempt = 0; attempt < (label == 0 ? 1 : tries_per_seed); ++attempt) {
            Nearest trial = nearest;
            trial.offer(targets, lengths, targets.line(draw_by_weight(nearest.distances, random)),
                        label);
            if (trial.distances.sum() < best.distances.sum()) best = std::move(trial);
        }
        nearest = std::move(best);
    }
    return nearest;
}

Nearest moved_to_means(const Targets& targets, const Eigen::ArrayXd& lengths, const Nearest& before,
                       Index clusters) {
    std::vector<RowList> members(clusters);
    for (std::int32_t row = 0; row < targets.rows(); ++row)
        members[before.labels[row]].push_back(row);
    Nearest after(targets.rows());
    for (std::int32_t label = 0; label < clusters; ++label) {
        if (members[label].empty()) continue;
        const Sums sums = targets.sum(members[label]);
        after.offer(targets, lengths, (sums / sums[0]).cast<float>(), label);
    }
    return after;
}

}  // namespace

std::vector<std::int32_t> k_means(const Targets& targets, Index clusters, Index runs,
                                  std::uint64_t seed, Workers& workers) {
    Eigen::ArrayXd lengths(targets.rows());
    for (Index row = 0; row < targets.rows(); ++row) lengths[row] = targets.line(row).squaredNorm();

    std::vector<Nearest> results(runs, Nearest(0));
    workers.for_each(runs, [&](Index run) {
        Nearest& nearest = results[run] = seeded(targets, lengths, clusters, seed * runs + run);
        for (int round = 0; round < most_rounds; ++round) {
            const double before = nearest.distances.sum();
            nearest = moved_to_means(targets, lengths, nearest, clusters);
            if (nearest.distances.sum() >= before * (1 - tolerance)) break;
            workers.checkpoint();
        }
    });
    return std::ranges::min(results, {}, [](const Nearest& each) { return each.distances.sum(); })
        .labels;
}

}  // namespace pyclust
