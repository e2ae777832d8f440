#include "distance/feature_set.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/dispatch.hpp"
#include "base/lane_math.hpp"

namespace pyclust {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// A sum of logarithms is the logarithm of a product. This many variances cannot overflow it.
constexpr Index factors_per_logarithm = 16;

constexpr std::array<double, lane_count> lane_numbers{0, 1, 2, 3, 4, 5, 6, 7};

}  // namespace

FeatureSet::FeatureSet(const Metric& metric, Index capacity)
    : metric_(&metric),
      columns_(metric.added_variances.size()),
      blocks_(Matrix::Zero(divide_up(capacity, lane_count),
                           level_line(metric.slot_count) * lane_count)) {
    blocks_.middleCols(vacancies * lane_count, lane_count).setConstant(infinity);
}

FeatureSet::FeatureSet(const Metric& metric, std::span<const ClusterFeature> members)
    : FeatureSet(metric, std::ssize(members)) {
    for (Index place = 0; place < std::ssize(members); ++place) merge(place, members[place]);
}

void FeatureSet::try_merges(const ClusterFeature& feature, Trial& trial) const {
    trial.make_room(blocks_.rows() * lane_count, std::ssize(feature.levels));
    trial.nearest = try_block(0, feature, trial);
    for (Index block = 1; block < blocks_.rows(); ++block) {
        const Index nearest = try_block(block, feature, trial);
        if (trial.distances[nearest] < trial.least_distance()) trial.nearest = nearest;
    }
}

Index FeatureSet::try_block(Index block, const ClusterFeature& feature, Trial& trial) const {
    return with_lanes([&, block]<class Lanes>() PYCLUST_INLINE {
        const Index first_place = block * lane_count;
        const auto line = [lines = &blocks_(block, 0)](Index number)
                              PYCLUST_INLINE { return Lanes::load(lines + number * lane_count); };
        const Lanes count = line(counts) + feature.count;
        const Lanes inverse_count = 1.0 / count;
        const Lanes gap_weight = line(counts) * feature.count * inverse_count;

        Lanes log_variances = 0.0, squared_gaps = 0.0;
        for (Index first = 0; first < columns_; first += factors_per_logarithm) {
            Lanes product = 1.0;
            const Index end = std::min(columns_, first + factors_per_logarithm);
            for (Index column = first; column < end; ++column) {
                const Lanes gap = line(mean_line(column)) - feature.means[column];
                const Lanes deviations = line(deviation_line(column)) +
                                         feature.squared_deviations[column] +
                                         gap * gap * gap_weight;
                product = product * (deviations * inverse_count + metric_->added_variances[column]);
                squared_gaps = squared_gaps + gap * gap;
            }
            log_variances = log_variances + log(product);
        }
        const Lanes spread = count * 0.5 * log_variances;
        spread.store(&trial.spreads_[first_place]);
        Lanes distance = spread - (line(spreads) + feature.spread);

        if (metric_->slot_count > 0) {
            // Levels that the feature lacks keep their terms, so only its own need a logarithm.
            const Lanes count_term = count * log(count);
            const Lanes count_rise = count_term - line(count_log_counts) - feature.count_log_count;
            count_term.store(&trial.count_log_counts_[first_place]);
            Lanes entropy_rise = 0.0;
            for (Index i = 0; i < std::ssize(feature.levels); ++i) {
                const LevelCount& level = feature.levels[i];
                const Lanes level_count = line(level_line(level.slot)) + level.count;
                const Lanes term = level_count * log(level_count);
                const Lanes rise = term - line(level_term_line(level.slot)) - level.count_log_count;
                term.store(&trial.level_terms_(i, first_place));
                entropy_rise = entropy_rise + (count_rise * (level.count / feature.count) - rise);
            }
            distance = distance + entropy_rise * metric_->category_weight;
        }

        double* distances = &trial.distances[first_place];
        distance = max(metric_->euclidean ? squared_gaps : distance, 0.0) + line(vacancies);
        distance.store(distances);
        if (metric_->euclidean) {
            for (Index lane = 0; lane < lane_count; ++lane) {
                distances[lane] = std::sqrt(distances[lane]);
            }
        }
        const Lanes winners =
            where_equal(distance, distance.smallest(), Lanes::load(lane_numbers.data()), 7.0);
        return first_place + static_cast<Index>(winners.smallest());
    });
}

void FeatureSet::merge(Index place, const ClusterFeature& feature, const Trial& trial) {
    const double share = feature.count / (cell(place, counts) + feature.count);
    const double gap_weight = cell(place, counts) * share;

    // Whole lines are rewritten, because the next row would stall on loading a line of which one
    // lane was just stored.
    with_lanes([&, place, share, gap_weight]<class Lanes>() PYCLUST_INLINE {
        const Lanes lanes = Lanes::load(lane_numbers.data());
        const Lanes chosen = static_cast<double>(place % lane_count);
        const Index first_place = place - place % lane_count;
        double* lines = &blocks_(place / lane_count, 0);
        const auto line = [&](Index number)
                              PYCLUST_INLINE { return Lanes::load(lines + number * lane_count); };
        const auto set = [&](Index number, const Lanes& value) PYCLUST_INLINE {
            where_equal(lanes, chosen, value, line(number)).store(lines + number * lane_count);
        };

        const double* means = feature.means.data();
        const double* deviations = feature.squared_deviations.data();
        for (Index column = 0, end = columns_; column < end; ++column) {
            const Lanes gap = means[column] - line(mean_line(column));
            set(mean_line(column), line(mean_line(column)) + gap * share);
            set(deviation_line(column),
                line(deviation_line(column)) + deviations[column] + gap * gap * gap_weight);
        }
        set(counts, line(counts) + feature.count);
        set(spreads, Lanes::load(&trial.spreads_[first_place]));
        set(vacancies, 0.0);
        if (metric_->slot_count == 0) return;

        set(count_log_counts, Lanes::load(&trial.count_log_counts_[first_place]));
        for (Index i = 0; i < std::ssize(feature.levels); ++i) {
            const LevelCount& level = feature.levels[i];
            set(level_line(level.slot), line(level_line(level.slot)) + level.count);
            set(level_term_line(level.slot), Lanes::load(&trial.level_terms_(i, first_place)));
        }
    });
}

void FeatureSet::merge(Index place, const ClusterFeature& feature) {
    thread_local Trial trial;
    trial.make_room(blocks_.rows() * lane_count, std::ssize(feature.levels));
    try_block(place / lane_count, feature, trial);
    merge(place, feature, trial);
}

void FeatureSet::vacate(Index place) {
    for (Index line = 0; line < blocks_.cols() / lane_count; ++line) cell(place, line) = 0;
    cell(place, vacancies) = infinity;
}

ClusterFeature FeatureSet::at(Index place) const {
    ClusterFeature feature{.count = cell(place, counts),
                           .count_log_count = cell(place, count_log_counts),
                           .spread = cell(place, spreads),
                           .means = std::vector<double>(columns_),
                           .squared_deviations = std::vector<double>(columns_),
                           .levels = {}};
    for (Index column = 0; column < columns_; ++column) {
        feature.means[column] = cell(place, mean_line(column));
        feature.squared_deviations[column] = cell(place, deviation_line(column));
    }
    for (std::int32_t slot = 0; slot < metric_->slot_count; ++slot) {
        const double count = cell(place, level_line(slot));
        if (count > 0) feature.levels.push_back({slot, count, cell(place, level_term_line(slot))});
    }
    return feature;
}

}  // namespace pyclust
