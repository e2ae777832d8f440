#include "twostep/search.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "twostep/cf_tree.hpp"
#include "twostep/hierarchy.hpp"

namespace pyclust {
namespace {

constexpr int trial_iterations = 10;
constexpr int final_iterations = 100;
constexpr Index hierarchy_count = 2;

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

class Search {
   public:
    Search(const WeightedRows& rows, const Priors& priors, const SearchOptions& options,
           Workers& workers)
        : shapes_(options.shapes), workers_(workers), engines_(shapes_.size()) {
        const std::array<Metric, hierarchy_count> metrics{
            Metric{.added_variances = Vector::Ones(rows.number_count),
                   .slot_count = rows.slot_count},
            Metric{.added_variances = priors.variance_floors,
                   .slot_count = rows.slot_count,
                   .category_weight = 0.1}};
        workers.for_each(hierarchy_count + std::ssize(shapes_), [&](Index task) {
            if (task < hierarchy_count) {
                hierarchies_[task] =
                    build_hierarchy(rows, metrics[task], options.most_clusters, workers);
            } else {
                const Index shape = task - hierarchy_count;
                engines_[shape].emplace(rows, priors, shapes_[shape]);
            }
        });
        most_ = std::min(options.most_clusters,
                         std::max(hierarchies_[0]->entry_count(), hierarchies_[1]->entry_count()));
        count_total_ = most_ - std::min(options.fewest_clusters, most_) + 1;
    }

    std::vector<Solution> run() {
        const Index shape_count = std::ssize(shapes_);
        workers_.expect_steps(count_total_ * (hierarchy_count + shape_count));
        starts_.assign(shape_count * count_total_, {});
        workers_.for_each(count_total_ * hierarchy_count, [&](Index task) {
            try_cut(task / hierarchy_count, task % hierarchy_count);
            workers_.checkpoint(1);
        });

        std::vector<Solution> solutions(shape_count * count_total_);
        workers_.for_each(shape_count, [&](Index shape) {
            descend(shape, std::span(solutions).subspan(shape * count_total_, count_total_));
        });
        return solutions;
    }

   private:
    using Starts = std::array<std::optional<MixtureFit>, hierarchy_count>;

    MixtureFit try_start(const Em& engine, Mixture start) const {
        MixtureFit fit = engine.expect(std::move(start));
        engine.improve(fit, trial_iterations, workers_);
        return fit;
    }

    // `step` counts down from the most clusters.
    void try_cut(Index step, Index hierarchy) {
        if (most_ - step > hierarchies_[hierarchy]->entry_count()) return;
        const ClusterFeatures cut = hierarchies_[hierarchy]->cut(most_ - step);
        for (Index shape = 0; shape < std::ssize(shapes_); ++shape) {
            const Em& engine = *engines_[shape];
            starts_[shape * count_total_ + step][hierarchy] =
                try_start(engine, engine.maximise(cut));
        }
    }

    void descend(Index shape, std::span<Solution> solutions) {
        const Em& engine = *engines_[shape];
        std::optional<Mixture> inherited;
        for (Index step = 0; step < count_total_; ++step) {
            std::optional<MixtureFit> best;
            if (inherited) best = try_start(engine, *inherited);
            for (std::optional<MixtureFit>& start : starts_[shape * count_total_ + step]) {
                if (start && (!best || start->log_likelihood > best->log_likelihood)) {
                    best = std::move(start);
                }
            }
            engine.improve(*best, final_iterations, workers_);

            const Overlaps overlaps = engine.overlaps(best->mixture);
            if (step + 1 < count_total_)
                inherited = best->mixture.without(overlaps.most_dispensable);
            solutions[step] = {.shape = shapes_[shape],
                               .mixture = std::move(best->mixture),
                               .log_likelihood = best->log_likelihood,
                               .overlap = overlaps.largest};
            workers_.checkpoint(1);
        }
    }

    const std::vector<Shape>& shapes_;
    Workers& workers_;
    std::array<std::optional<Hierarchy>, hierarchy_count> hierarchies_;
    std::vector<std::optional<Em>> engines_;
    std::vector<Starts> starts_;  // per shape and step
    Index most_ = 0;
    Index count_total_ = 0;
};

}  // namespace

std::vector<Solution> search_mixtures(const WeightedRows& rows, const Priors& priors,
                                      const SearchOptions& options, Workers& workers) {
    return Search(rows, priors, options, workers).run();
}

}  // namespace pyclust
