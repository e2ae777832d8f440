#include "mcdc/counts.hpp"

#include <array>
#include <cmath>

namespace pyclust {
namespace {

// Sums of weights that were added and taken away again leave about this much.
constexpr double no_rows = 1e-9;

// std::lgamma writes to a global, and so is not safe in threads.
double log_gamma(double value) {
    int sign = 0;
    return lgamma_r(value, &sign);
}

// Extra rows per level. Few suit a column in which clusters are pure, and many an unrelated one.
constexpr std::array priors{0.25, 1.0, 10.0};

double column_evidence(const Eigen::Ref<const Matrix>& levels, double prior) {
    const double all_levels = prior * static_cast<double>(levels.cols());
    const double of_no_rows = log_gamma(prior);
    double sum = static_cast<double>(levels.rows()) * log_gamma(all_levels);
    for (const auto& cluster : levels.rowwise()) {
        sum -= log_gamma(cluster.sum() + all_levels);
        for (const double count : cluster)
            sum += count > no_rows ? log_gamma(count + prior) - of_no_rows : 0;
    }
    return sum;
}

// Two samples of one cluster differ by half a chi-square, with a degree of freedom for each common
// level but one.
double chance_rise(const Eigen::RowVectorXd& totals, const ColumnStarts& starts) {
    double freedom = 0;
    for (Index column = 0; column + 1 < std::ssize(starts); ++column) {
        const auto levels = levels_of(totals, starts, column);
        if (levels.sum() > no_rows)
            freedom += levels.sum() * levels.sum() / levels.squaredNorm() - 1;
    }
    return freedom / 2;
}

}  // namespace

ClusterFeatures count_rows(const WeightedRows& rows, const Partition& partition) {
    ClusterFeatures counts = empty_counts(partition.size, rows.slot_count + 1);
    for (Index i = 0; i < std::ssize(rows.tiles); ++i) {
        const std::int32_t* labels = &partition.labels[i * tile_rows];
        for (Index row = 0; row < rows.tiles[i].rows; ++row)
            counts.counts[labels[row]] += rows.weights[i][row];
        for (const auto& slots : rows.tiles[i].slots.rowwise()) {
            for (Index row = 0; row < rows.tiles[i].rows; ++row) {
                counts.level_counts(labels[row], slots[row]) += rows.weights[i][row];
            }
        }
    }
    counts.level_counts = counts.level_counts.leftCols(rows.slot_count).eval();
    return counts;
}

Matrix column_weights(const ClusterFeatures& counts, const ColumnStarts& starts) {
    const Index columns = std::ssize(starts) - 1;
    const Eigen::RowVectorXd totals = counts.level_counts.colwise().sum();
    Matrix weights = Matrix::Zero(counts.size(), columns);
    for (Index cluster = 0; cluster < counts.size(); ++cluster) {
        for (Index column = 0; column < columns; ++column) {
            const auto inside = levels_of(counts.level_counts.row(cluster), starts, column);
            const auto outside = levels_of(totals, starts, column) - inside;
            const double rows_inside = inside.sum();
            const double rows_outside = outside.sum();
            if (rows_inside < no_rows || rows_outside < no_rows) continue;
            const auto shares = inside * (1 / rows_inside);
            const double contrast =
                std::sqrt((shares - outside * (1 / rows_outside)).squaredNorm() / 2);
            weights(cluster, column) = contrast * shares.squaredNorm();
        }
        if (weights.row(cluster).sum() < 1e-12) weights.row(cluster).setOnes();
        weights.row(cluster) /= weights.row(cluster).sum();
    }
    return weights;
}

double evidence(const ClusterFeatures& counts, const ColumnStarts& starts) {
    const auto clusters = static_cast<double>(counts.size());
    double sum =
        log_gamma(clusters) + log_gamma(clusters + 1) - log_gamma(counts.counts.sum() + clusters);
    for (const double count : counts.counts) sum += log_gamma(count + 1);
    double if_even = 0;
    for (Index column = 0; column + 1 < std::ssize(starts); ++column) {
        const auto levels =
            counts.level_counts.middleCols(starts[column], starts[column + 1] - starts[column]);
        const Eigen::Array3d each = Eigen::Array3d::Map(priors.data()).unaryExpr([&](double prior) {
            return column_evidence(levels, prior);
        });
        // The mean over the priors. Their best would let many columns of noise add up to clusters.
        sum += each.maxCoeff() + std::log((each - each.maxCoeff()).exp().mean());
        if_even -= levels.sum() * std::log(static_cast<double>(levels.cols()));
    }
    // Tiny clusters imitate evenly spread levels, so one cluster may claim those outright.
    return counts.size() == 1 ? std::max(sum, if_even) : sum;
}

Hierarchy merge_clusters(const ClusterFeatures& counts, const ColumnStarts& starts,
                         bool counts_columns, Workers& workers) {
    // The merge cost takes each row to have a level in each column. So a blank becomes the
    // cluster's own shares or, where it has only blanks, the table's.
    const Eigen::RowVectorXd totals = counts.level_counts.colwise().sum();
    ClusterFeatures filled = counts;
    filled.counts = counts.counts.cwiseMax(no_rows);
    for (Index cluster = 0; cluster < counts.size(); ++cluster) {
        for (Index column = 0; column + 1 < std::ssize(starts); ++column) {
            auto levels = levels_of(filled.level_counts.row(cluster), starts, column);
            if (levels.sum() < no_rows) levels = levels_of(totals, starts, column);
            levels = (levels.array() < no_rows * levels.sum()).select(0, levels);
            if (levels.sum() > 0) levels *= filled.counts[cluster] / levels.sum();
        }
    }
    const Metric metric{.added_variances = {},
                        .slot_count = starts.back(),
                        .counts_columns = counts_columns,
                        .chance_rise = chance_rise(totals, starts)};
    return {unpack(filled, metric), metric, workers};
}

ClusterFeatures regroup(const ClusterFeatures& counts, const std::vector<Index>& places,
                        Index size) {
    ClusterFeatures result = empty_counts(size, counts.level_counts.cols());
    for (Index cluster = 0; cluster < counts.size(); ++cluster) {
        result.counts[places[cluster]] += counts.counts[cluster];
        result.level_counts.row(places[cluster]) += counts.level_counts.row(cluster);
    }
    return result;
}

ClusterFeatures merge_down(const ClusterFeatures& counts, const ColumnStarts& starts, Index size,
                           bool counts_columns, Workers& workers) {
    if (size >= counts.size()) return counts;
    return regroup(counts, merge_clusters(counts, starts, counts_columns, workers).places(size),
                   size);
}

}  // namespace pyclust
