#include "distance/cluster_feature.hpp"

#include <cmath>

#include "base/lane_math.hpp"

namespace pyclust {
namespace {

// With the kernels' own logarithm, so that the terms of identical rows cancel exactly.
double times_its_log(double count) { return count * log(Lanes<16>(count)).largest(); }

}  // namespace

double ClusterFeature::cost(const Metric& metric) const {
    double entropy = 0;
    for (const LevelCount& level : levels) {
        entropy += level.count / count * count_log_count - level.count_log_count;
    }
    return spread + metric.category_weight * entropy;
}

std::vector<ClusterFeature> unpack(const ClusterFeatures& features, const Metric& metric) {
    std::vector<ClusterFeature> result(features.size());
    for (Index i = 0; i < features.size(); ++i) {
        ClusterFeature& feature = result[i];
        const auto deviations = features.squared_deviations.row(i);
        feature.count = features.counts[i];
        feature.count_log_count = times_its_log(feature.count);
        const Vector variances = metric.added_variances + deviations.transpose() / feature.count;
        feature.spread = feature.count / 2 * variances.array().log().sum();
        feature.means.assign(features.means.row(i).begin(), features.means.row(i).end());
        feature.squared_deviations.assign(deviations.begin(), deviations.end());
        for (std::int32_t slot = 0; slot < metric.slot_count; ++slot) {
            const double count = features.level_counts(i, slot);
            if (count > 0) feature.levels.push_back({slot, count, times_its_log(count)});
        }
    }
    return result;
}

ClusterFeatures pack(const std::vector<ClusterFeature>& features, const Metric& metric) {
    const Index size = std::ssize(features);
    const Index columns = metric.added_variances.size();
    ClusterFeatures result{.counts = Vector(size),
                           .means = Matrix(size, columns),
                           .squared_deviations = Matrix(size, columns),
                           .level_counts = Matrix::Zero(size, metric.slot_count)};
    for (Index i = 0; i < size; ++i) {
        const ClusterFeature& feature = features[i];
        result.counts[i] = feature.count;
        result.means.row(i) = Vector::Map(feature.means.data(), columns);
        result.squared_deviations.row(i) = Vector::Map(feature.squared_deviations.data(), columns);
        for (const LevelCount& level : feature.levels) {
            result.level_counts(i, level.slot) = level.count;
        }
    }
    return result;
}

RowFeatures::RowFeatures(const Metric& metric)
    : slot_count_(metric.slot_count),
      spread_per_row_(metric.added_variances.array().log().sum() / 2) {
    feature_.means.resize(metric.added_variances.size());
    feature_.squared_deviations.resize(metric.added_variances.size());
}

const ClusterFeature& RowFeatures::of(const Tile& tile, Index row, double weight) {
    if (weight != feature_.count) {
        feature_.count = weight;
        feature_.count_log_count = times_its_log(weight);
        feature_.spread = weight * spread_per_row_;
    }
    for (Index column = 0; column < tile.numbers.rows(); ++column) {
        feature_.means[column] = tile.numbers(column, row);
    }
    feature_.levels.clear();
    for (const std::int32_t slot : tile.slots.col(row)) {
        if (slot < slot_count_) feature_.levels.push_back({slot, weight, feature_.count_log_count});
    }
    return feature_;
}

}  // namespace pyclust
