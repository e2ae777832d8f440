#include "mcdc/ensemble.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "distance/tile_kernels.hpp"

namespace pyclust {
namespace {

constexpr int trial_iterations = 10;
constexpr int final_iterations = 100;
constexpr Index fits_finished = 4;
constexpr Index runs_descended = 3;
constexpr int most_steps_without_gain = 2;
// Among many clusters, one step merges one in this many.
constexpr Index clusters_per_merge = 32;

MixtureFit fit_from(const Em& engine, const ClusterFeatures& counts, int iterations,
                    Workers& workers) {
    MixtureFit fit = engine.expect(engine.maximise(counts));
    engine.improve(fit, iterations, workers);
    return fit;
}

Partition likeliest(const WeightedRows& rows, const Mixture& mixture) {
    const MixtureScorer scorer(mixture);
    Partition partition{mixture.size(), {}};
    TileValues scores(mixture.size(), tile_rows);
    TileLine winners, best_scores;
    for (const Tile& tile : rows.tiles) {
        scorer.score_whitened(tile, scores);
        find_best(scores, winners, best_scores);
        for (const double winner : winners)
            partition.labels.push_back(static_cast<std::int32_t>(winner));
    }
    return partition;
}

std::vector<Index> falling_order(const std::vector<double>& values) {
    std::vector<Index> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](Index i) { return values[i]; });
    return order;
}

}  // namespace

Priors latent_class_priors(const ColumnStarts& starts, double smoothing) {
    return {.variance_floors = {},
            .level_rows = Vector::Constant(starts.back(), smoothing),
            .column_starts = starts,
            .cluster_rows = 1};
}

Ensemble::Ensemble(WeightedRows rows, ColumnStarts starts, const CompetitionOptions& options,
                   Index runs, std::uint64_t seed, Workers& workers)
    : rows_(std::move(rows)), starts_(std::move(starts)), runs_(runs) {
    workers.expect_steps(runs);
    workers.for_each(runs, [&](Index run) {
        // Learned column weights tend to lock a cluster onto one level, so only half use them.
        runs_[run] = compete(rows_, starts_, options, run % 2 == 0, seed * 1000 + run, workers);
        workers.checkpoint(1);
    });
}

Consensus Ensemble::consensus(Index clusters, Workers& workers) const {
    std::vector<const Partition*> partitions;
    for (const std::vector<Stage>& stages : runs_) {
        for (const Stage& stage : std::span(stages).subspan(1))
            partitions.push_back(&stage.partition);
    }
    if (partitions.empty()) {  // all rows are alike
        return {{1, std::vector<std::int32_t>(rows_.tiles.size() * tile_rows)},
                MatrixOf<std::int32_t>(1, 0),
                {}};
    }
    return find_consensus(rows_, partitions, clusters, workers);
}

std::vector<ClusterFeatures> Ensemble::refined(const Consensus& consensus,
                                               const ClusterFeatures& finest, Index clusters,
                                               double smoothing, Workers& workers) const {
    std::vector<const Partition*> beginnings{&consensus.partition};
    for (const std::vector<Stage>& stages : runs_) {
        const Stage* coarsest = stages.data();
        for (const Stage& stage : stages)
            coarsest = stage.partition.size >= clusters ? &stage : coarsest;
        beginnings.push_back(&coarsest->partition);
    }

    const Priors priors = latent_class_priors(starts_, smoothing);
    const Em engine(rows_, priors, Shape::diagonal);
    // The finest level, merged down in both ways, often leads to a better fit than any run.
    const Index from_runs = std::ssize(beginnings);
    std::vector<MixtureFit> fits(from_runs +
                                 (finest.size() > clusters ? 2 : finest.size() / clusters));
    std::vector<double> evidences(fits.size());
    // Among optima of much the same likelihood, the evidence prefers the one with crisper clusters.
    const auto judge = [&](Index i) { evidences[i] = evidence(fits[i].memberships, starts_); };
    workers.for_each(std::ssize(fits), [&](Index i) {
        const ClusterFeatures start = i < from_runs ? count_rows(rows_, *beginnings[i]) : finest;
        const ClusterFeatures counts = merge_down(start, starts_, clusters, i > from_runs, workers);
        fits[i] = fit_from(engine, counts, trial_iterations, workers);
        judge(i);
    });
    const std::vector<Index> leaders = falling_order(evidences);
    workers.for_each(std::min(fits_finished, std::ssize(fits)), [&](Index place) {
        engine.improve(fits[leaders[place]], final_iterations, workers);
        judge(leaders[place]);
    });

    std::vector<ClusterFeatures> memberships;
    memberships.reserve(fits.size());
    for (const Index i : falling_order(evidences))
        memberships.push_back(std::move(fits[i].memberships));
    return memberships;
}

ClusterFeatures Ensemble::finest_level(double smoothing, Workers& workers) const {
    // Each run starts one stage before its best.
    std::vector<const Partition*> beginnings(runs_.size());
    std::vector<double> best(runs_.size(), std::numeric_limits<double>::lowest());
    workers.for_each(std::ssize(runs_), [&](Index run) {
        const Partition* finer = &runs_[run][0].partition;
        for (const Stage& stage : runs_[run]) {
            const double found = evidence(count_rows(rows_, stage.partition), starts_);
            if (found > best[run]) std::tie(best[run], beginnings[run]) = std::pair(found, finer);
            finer = &stage.partition;
        }
    });

    const Priors priors = latent_class_priors(starts_, smoothing);
    const Em engine(rows_, priors, Shape::diagonal);
    const std::vector<Index> leaders = falling_order(best);
    const ClusterFeatures whole =
        merge_down(count_rows(rows_, runs_[0].back().partition), starts_, 1, false, workers);
    std::vector<Judged> results(1 + std::min(runs_descended, std::ssize(runs_)),
                                {whole, evidence(whole, starts_)});
    workers.for_each(std::ssize(results) - 1, [&](Index place) {
        results[place + 1] =
            descend(engine, count_rows(rows_, *beginnings[leaders[place]]), workers);
    });
    const Judged& winner = *std::ranges::max_element(results, {}, &Judged::evidence);
    return fit_from(engine, winner.counts, final_iterations, workers).memberships;
}

Ensemble::Judged Ensemble::descend(const Em& engine, ClusterFeatures counts,
                                   Workers& workers) const {
    Judged best{{}, std::numeric_limits<double>::lowest()};
    for (int steps_without_gain = 0; steps_without_gain < most_steps_without_gain;) {
        MixtureFit fit = fit_from(engine, counts, trial_iterations, workers);
        counts = std::move(fit.memberships);
        ++steps_without_gain;
        if (const double found =
                evidence(count_rows(rows_, likeliest(rows_, fit.mixture)), starts_);
            found > best.evidence) {
            best = {counts, found};
            steps_without_gain = 0;
        }
        if (counts.size() == 1) break;
        const Index merges = std::max<Index>(1, counts.size() / clusters_per_merge);
        counts = merge_down(counts, starts_, counts.size() - merges, false, workers);
    }
    return best;
}

}  // namespace pyclust
