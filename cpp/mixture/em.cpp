#include "mixture/em.hpp"

#include <Eigen/Cholesky>
#include <utility>

#include "distance/tile_kernels.hpp"

namespace pyclust {
namespace {

constexpr double tolerance_per_row = 1e-4;
constexpr double least_count = 1e-10;  // keeps an emptied cluster's mean defined

// The weighted sum of the products of every two lines, over all tiles.
template <class LinesOf>
Matrix cross_products(const WeightedRows& rows, Index lines, LinesOf lines_of) {
    WeightedSums products(lines, lines, false);
    TileValues weighted;
    for (std::size_t i = 0; i < rows.tiles.size(); ++i) {
        const TileValues& values = lines_of(i);
        weighted = values.array().rowwise() * rows.weights[i].array();
        products.add(values, weighted);
    }
    return products.sums();
}

}  // namespace

Mixture shares_from(const ClusterFeatures& memberships, const Priors& priors) {
    const Vector counts = memberships.counts.array() + priors.cluster_rows;
    Mixture mixture{
        .shares = counts / counts.sum(),
        .centres = Matrix(counts.size(), 0),
        .variances = Matrix(counts.size(), 0),
        .level_shares = memberships.level_counts.rowwise() + priors.level_rows.transpose(),
        .whitening = {},
        .blur_penalties = Vector::Zero(counts.size())};
    const std::vector<Index>& starts = priors.column_starts;
    if (starts.empty()) mixture.level_shares.array().colwise() /= memberships.counts.array() + 1;
    for (Index cluster = 0; cluster < counts.size(); ++cluster) {
        for (std::size_t column = 1; column < starts.size(); ++column) {
            auto levels = mixture.level_shares.row(cluster).segment(
                starts[column - 1], starts[column] - starts[column - 1]);
            levels /= levels.sum();
        }
    }
    return mixture;
}

Em::Em(const WeightedRows& rows, const Priors& priors, Shape shape)
    : rows_(rows), priors_(priors), shape_(shape) {
    if (shape != Shape::tied) return;
    scatter_ = cross_products(rows, rows.number_count, [&](std::size_t i) -> const TileValues& {
        return rows.tiles[i].numbers;
    });
}

Mixture Em::maximise(const ClusterFeatures& memberships) const {
    const Vector& counts = memberships.counts;
    const Vector& floors = priors_.variance_floors;
    Mixture mixture = shares_from(memberships, priors_);

    if (shape_ == Shape::diagonal) {
        mixture.centres = memberships.means;
        mixture.variances = memberships.squared_deviations.array().colwise() / counts.array();
        mixture.variances.rowwise() += floors.transpose();
        mixture.blur_penalties = mixture.variances.cwiseInverse() * floors / 2;
        return mixture;
    }

    const Matrix between = memberships.means.transpose() * counts.asDiagonal() * memberships.means;
    Matrix covariance = (scatter_ - between) / rows_.total_weight;
    covariance.diagonal() += floors;
    const Matrix identity = Matrix::Identity(floors.size(), floors.size());
    mixture.whitening = covariance.llt().matrixL().solve(identity);
    mixture.centres = memberships.means * mixture.whitening.transpose();
    mixture.variances = Matrix::Ones(counts.size(), floors.size());
    const double penalty = mixture.whitening.colwise().squaredNorm().dot(floors) / 2;
    mixture.blur_penalties = Vector::Constant(counts.size(), penalty);
    return mixture;
}

void Em::score(const MixtureScorer& scorer, const Tile& tile, TileValues& scores) const {
    if (shape_ == Shape::tied) return scorer.score_linear_part(tile, scores);
    scorer.score_whitened(tile, scores);
}

MixtureFit Em::expect(Mixture mixture) const {
    const Index clusters = mixture.size();
    const MixtureScorer scorer(mixture);
    WeightedSums moments(clusters, rows_.number_count, shape_ == Shape::diagonal);
    LevelTable level_counts(clusters, rows_.slot_count);
    Vector counts = Vector::Constant(clusters, least_count);
    double log_likelihood = 0;

    TileValues weights(clusters, tile_rows);
    for (std::size_t i = 0; i < rows_.tiles.size(); ++i) {
        const Tile& tile = rows_.tiles[i];
        score(scorer, tile, weights);
        log_likelihood += softmax(weights, rows_.weights[i]).dot(rows_.weights[i]);
        counts += weights.rowwise().sum();
        moments.add(tile.numbers, weights);
        level_counts.add_counts(tile.slots, weights);
    }
    if (shape_ == Shape::tied) {
        // What score_linear_part leaves out, summed over the rows.
        log_likelihood -= (mixture.whitening * scatter_).cwiseProduct(mixture.whitening).sum() / 2;
    }

    // Raw squares are safe here: the values are standardised, and the floor dwarfs the rounding.
    const Matrix sums = moments.sums();
    const Matrix means = sums.array().colwise() / counts.array();
    return {.mixture = std::move(mixture),
            .log_likelihood = log_likelihood,
            .memberships = {
                .counts = counts,
                .means = means,
                .squared_deviations = (moments.squares() - sums.cwiseProduct(means)).cwiseMax(0),
                .level_counts = level_counts.by_cluster(),
            }};
}

void Em::improve(MixtureFit& fit, int most_iterations, Workers& workers) const {
    for (int iteration = 0; iteration < most_iterations && !fit.converged; ++iteration) {
        const double before = fit.log_likelihood;
        fit = expect(maximise(fit.memberships));
        fit.converged = fit.log_likelihood - before < tolerance_per_row * rows_.total_weight;
        workers.checkpoint();
    }
}

Overlaps Em::overlaps(const Mixture& mixture) const {
    const Index clusters = mixture.size();
    if (clusters == 1) return {.most_dispensable = 0, .largest = 0};

    // Without a cluster, a row's likelihood is multiplied by (1 - probability) / (1 - share).
    Vector changes = -rows_.total_weight * (1 - mixture.shares.array()).max(1e-12).log();
    const MixtureScorer scorer(mixture);
    TileValues probabilities(clusters, tile_rows), remainders;
    Matrix shared = cross_products(rows_, clusters, [&](std::size_t i) -> const TileValues& {
        score(scorer, rows_.tiles[i], probabilities);
        softmax(probabilities, TileLine::Ones());
        remainders = (1 - probabilities.array()).max(1e-12);
        take_logarithms(remainders);
        changes += remainders * rows_.weights[i].transpose();
        return probabilities;
    });

    const Vector counts = shared.rowwise().sum().array() + least_count;
    shared.diagonal().setZero();
    Overlaps result{.most_dispensable = 0,
                    .largest = (shared.array().colwise() / counts.array()).maxCoeff()};
    changes.maxCoeff(&result.most_dispensable);
    return result;
}

}  // namespace pyclust
