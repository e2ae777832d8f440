#include "twostep/search.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "distance/hierarchy.hpp"
#include "twostep/cf_tree.hpp"

namespace pyclust {
namespace {

constexpr int trial_iterations = 10;
constexpr int final_iterations = 100;
constexpr Index most_hierarchies = 3;
constexpr double drowning_variance = 1e4;  // beside it, a column's own differences vanish

Hierarchy build_hierarchy(const WeightedRows& rows, const Metric& metric, Index most_clusters,
                          Workers& workers) {
    // A rebuild about halves the entries, and enough must be left for the finest cut.
    TreeOptions options{.most_entries = std::max<Index>(256, 4 * most_clusters)};
    if (options.most_entries > 256) options.levels = 6;

    CfTree tree(metric, options, workers);
    for (std::size_t i = 0; i < rows.tiles.size(); ++i) {
        tree.insert(rows.tiles[i], rows.weights[i]);
        workers.checkpoint();
    }
    return {tree.entries(), metric, workers};
}

using Hierarchies = std::vector<std::unique_ptr<Hierarchy>>;

Hierarchies build_hierarchies(const WeightedRows& rows, const Priors& priors,
                              const SearchOptions& options, Workers& workers) {
    std::vector<Metric> metrics{
        Metric{.added_variances = Vector::Ones(rows.number_count), .slot_count = rows.slot_count},
        Metric{.added_variances = priors.variance_floors,
               .slot_count = rows.slot_count,
               .category_weight = 0.1}};
    if (!options.leading_columns.empty()) {
        Vector variances = Vector::Constant(rows.number_count, drowning_variance);
        variances(options.leading_columns) = priors.variance_floors(options.leading_columns);
        metrics.push_back({.added_variances = variances,
                           .slot_count = rows.slot_count,
                           .category_weight = 1 / drowning_variance});
    }
    Hierarchies hierarchies(metrics.size());
    workers.for_each(std::ssize(metrics), [&](Index i) {
        hierarchies[i] = std::make_unique<Hierarchy>(
            build_hierarchy(rows, metrics[i], options.most_clusters, workers));
    });
    return hierarchies;
}

// The search for one shape. Its steps count down from the most clusters.
class Descent {
   public:
    Descent(const WeightedRows& rows, const Priors& priors, Shape shape, Index steps,
            Workers& workers)
        : engine_(rows, priors, shape), shape_(shape), workers_(workers), starts_(steps) {}

    void try_cut(Index step, Index hierarchy, const ClusterFeatures& cut) {
        starts_[step][hierarchy] = try_start(engine_.maximise(cut));
    }

    // Every step must have had a cut.
    void finish(std::span<Solution> solutions) {
        for (Index step = 0; step < std::ssize(starts_); ++step) {
            MixtureFit& best =
                *std::ranges::max_element(starts_[step], {}, &MixtureFit::log_likelihood);
            engine_.improve(best, final_iterations, workers_);
            const Overlaps overlaps = engine_.overlaps(best.mixture);
            if (step + 1 < std::ssize(starts_)) {
                starts_[step + 1].back() =
                    try_start(best.mixture.without(overlaps.most_dispensable));
            }
            solutions[step] = {.shape = shape_,
                               .mixture = std::move(best.mixture),
                               .log_likelihood = best.log_likelihood,
                               .overlap = overlaps.largest};
            workers_.checkpoint(1);
        }
    }

   private:
    MixtureFit try_start(Mixture start) const {
        MixtureFit fit = engine_.expect(std::move(start));
        engine_.improve(fit, trial_iterations, workers_);
        return fit;
    }

    Em engine_;
    Shape shape_;
    Workers& workers_;
    std::vector<std::array<MixtureFit, most_hierarchies + 1>> starts_;
};

}  // namespace

std::vector<Solution> search_mixtures(const WeightedRows& rows, const Priors& priors,
                                      const SearchOptions& options, Workers& workers) {
    const Hierarchies hierarchies = build_hierarchies(rows, priors, options, workers);
    const Index hierarchy_count = std::ssize(hierarchies);
    const Index entries = std::max(hierarchies[0]->entry_count(), hierarchies[1]->entry_count());
    const Index most = std::min(options.most_clusters, entries);
    const Index steps = most - std::min(options.fewest_clusters, most) + 1;
    std::vector<Descent> descents;
    descents.reserve(options.shapes.size());
    for (const Shape shape : options.shapes)
        descents.emplace_back(rows, priors, shape, steps, workers);

    workers.expect_steps(steps * (hierarchy_count + std::ssize(descents)));
    workers.for_each(steps * hierarchy_count, [&](Index task) {
        const Index step = task / hierarchy_count;
        const Index hierarchy = task % hierarchy_count;
        if (most - step <= hierarchies[hierarchy]->entry_count()) {
            const ClusterFeatures cut = hierarchies[hierarchy]->cut(most - step);
            for (Descent& descent : descents) descent.try_cut(step, hierarchy, cut);
        }
        workers.checkpoint(1);
    });

    std::vector<Solution> solutions(descents.size() * steps);
    workers.for_each(std::ssize(descents), [&](Index i) {
        descents[i].finish(std::span(solutions).subspan(i * steps, steps));
    });
    return solutions;
}

}  // namespace pyclust
