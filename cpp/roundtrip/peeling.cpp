#include "roundtrip/peeling.hpp"

#include <cmath>
#include <numbers>
#include <queue>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

// Round trips up to this rank carry no penalty.
constexpr double free_rank = 7;

// The highest level that `core_order` of the node's edges reach, each capped by its partner's
// level.
class Support {
   public:
    Support(const Neighborhoods& around, const MatrixOf<float>& strengths, Index core_order)
        : around_(around), strengths_(strengths), best_(core_order) {}

    float of(Index node, const std::vector<float>& levels) {
        std::ranges::fill(best_, no_level);
        for (Index place = 0; place < around_.reach; ++place) {
            float level = std::min(strengths_(node, place), levels[around_.neighbors(node, place)]);
            for (float& kept : best_) {
                const float higher = std::max(kept, level);
                level = std::min(kept, level);
                kept = higher;
            }
        }
        return best_.back();
    }

   private:
    const Neighborhoods& around_;
    const MatrixOf<float>& strengths_;
    std::vector<float> best_;
};

}  // namespace

MatrixOf<float> edge_strengths(const Neighborhoods& around, const Density& density,
                               Workers& workers) {
    const MatrixOf<Rank> ranks = round_trip_ranks(around.neighbors, around.reach, workers);

    // By rank: its penalty, and the step from which the penalty for a long step is the larger.
    std::vector<float> penalties{-no_level};
    std::vector<float> long_steps{-no_level};
    for (Index rank = 1; rank <= around.reach; ++rank) {
        const double penalty = std::max(0.0, std::log(static_cast<double>(rank) / free_rank));
        penalties.push_back(static_cast<float>(penalty));
        long_steps.push_back(
            static_cast<float>(std::exp((penalty + std::numbers::ln2) / density.near_dimension)));
    }
    const Eigen::VectorXf near_distances =
        around.distances.col(near_count - 1).cwiseMax(around.least_distance);
    const auto near_dimension = static_cast<float>(density.near_dimension);

    MatrixOf<float> strengths(around.size(), around.reach);
    workers.for_ranges(around.size(), nodes_per_task, [&](Index begin, Index end) {
        for (Index node = begin; node < end; ++node) {
            for (Index place = 0; place < around.reach; ++place) {
                const Row other = around.neighbors(node, place);
                const bool is_dropped = around.in_background[node] || around.in_background[other] ||
                                        around.distances(node, place) >= around.horizon;
                const Rank rank = is_dropped ? 0 : ranks(node, place);
                const float step = around.distance(node, place) /
                                   std::max(near_distances[node], near_distances[other]);
                const float penalty = step > long_steps[rank] ? near_dimension * std::log(step) -
                                                                    std::numbers::ln2_v<float>
                                                              : penalties[rank];
                strengths(node, place) =
                    (density.logarithms[node] + density.logarithms[other]) / 2 - penalty;
            }
        }
    });
    return strengths;
}

// The levels are the highest ones that equal their own support. Lowering nodes to their support
// ends there in any order, so no edge needs sorting. A few rounds in parallel settle most nodes.
// The rest go lowest first, which keeps a long cascade from being walked again and again.
std::vector<float> core_levels(const Neighborhoods& around, const MatrixOf<float>& strengths,
                               Index core_order, Workers& workers) {
    constexpr int parallel_rounds = 3;
    std::vector<float> levels(around.size(), -no_level);
    std::vector<float> before(around.size());
    for (int round = 0; round < parallel_rounds; ++round) {
        std::swap(levels, before);
        workers.for_ranges(around.size(), nodes_per_task, [&](Index begin, Index end) {
            Support support(around, strengths, core_order);
            for (Index node = begin; node < end; ++node) levels[node] = support.of(node, before);
        });
    }

    using Lowered = std::pair<float, Row>;
    std::priority_queue<Lowered, std::vector<Lowered>, std::greater<>> lowered;
    for (Row node = 0; node < around.size(); ++node) {
        if (levels[node] < before[node]) lowered.emplace(levels[node], node);
    }
    Support support(around, strengths, core_order);
    while (!lowered.empty()) {
        const auto [level, node] = lowered.top();
        lowered.pop();
        if (level > levels[node]) continue;
        for (Index place = 0; place < around.reach; ++place) {
            const Row partner = around.neighbors(node, place);
            const float counted_on = std::min(strengths(node, place), before[node]);
            if (levels[partner] <= level || levels[partner] > counted_on) continue;
            if (const float now = support.of(partner, levels); now < levels[partner]) {
                levels[partner] = now;
                lowered.emplace(now, partner);
            }
        }
        before[node] = level;
    }
    return levels;
}

}  // namespace pyclust
