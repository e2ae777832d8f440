#include "distance/feature_set.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "base/dispatch.hpp"
#include "base/lane_math.hpp"

namespace pyclust {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// A sum of logarithms is the logarithm of a product. This many variances cannot overflow it.
constexpr Index factors_per_logarithm = 16;

// The eight values from position 8 - lane are 1 in that lane and 0 elsewhere.
constexpr std::array<double, 2 * lane_count> one_hot{0, 0, 0, 0, 0, 0, 0, 0, 1};
constexpr std::array<std::uint64_t, lane_count> lane_places{0, 1, 2, 3, 4, 5, 6, 7};
constexpr std::uint64_t place_mask = FeatureSet::most_places - 1;

}  // namespace

template <class Lanes>
struct FeatureSet::Block {
    const double* lines;
    Index first_place;

    PYCLUST_INLINE Lanes operator[](Index line) const {
        return Lanes::load(lines + line * lane_count);
    }
};

FeatureSet::FeatureSet(const Metric& metric, Index capacity)
    : metric_(&metric),
      columns_(metric.added_variances.size()),
      blocks_(Matrix::Zero(divide_up(capacity, lane_count),
                           level_line(metric.slot_count) * lane_count)) {
    blocks_.middleCols(least_distances * lane_count, lane_count).setConstant(infinity);
}

FeatureSet::FeatureSet(const Metric& metric, std::span<const ClusterFeature> members)
    : FeatureSet(metric, std::ssize(members)) {
    for (Index place = 0; place < std::ssize(members); ++place) merge(place, members[place]);
}

// Writes the merged spreads of a block to `trial`, and returns how much each rises.
template <class Lanes>
PYCLUST_INLINE inline Lanes FeatureSet::try_spreads(const Block<Lanes>& block,
                                                    const ClusterFeature& feature,
                                                    Trial& trial) const {
    const Lanes count = block[counts] + feature.count;
    const Lanes inverse_count = 1.0 / count;
    const Lanes share = feature.count / count;
    const Lanes gap_weight = block[counts] * share;
    share.store(&trial.shares_[block.first_place]);
    const double* means = feature.means.data();
    const double* deviations = feature.squared_deviations.data();
    const double* added_variances = metric_->added_variances.data();

    Lanes log_variances = 0.0;
    for (Index first = 0; first < columns_; first += factors_per_logarithm) {
        Lanes product = 1.0;
        const Index end = std::min(columns_, first + factors_per_logarithm);
        for (Index column = first; column < end; ++column) {
            const Lanes gap = block[mean_line(column)] - means[column];
            const Lanes merged =
                block[deviation_line(column)] + deviations[column] + gap * gap * gap_weight;
            product = product * (merged * inverse_count + added_variances[column]);
        }
        log_variances = log_variances + log(product);
    }
    const Lanes spread = count * 0.5 * log_variances;
    spread.store(&trial.spreads_[block.first_place]);
    return spread - (block[spreads] + feature.spread);
}

// The same for the entropies. Levels that the feature lacks keep their terms, so only its own need
// a logarithm.
template <class Lanes>
PYCLUST_INLINE inline Lanes FeatureSet::try_entropies(const Block<Lanes>& block,
                                                      const ClusterFeature& feature,
                                                      Trial& trial) const {
    const Lanes count = block[counts] + feature.count;
    const Lanes count_term = count * log(count);
    const Lanes count_rise = count_term - block[count_log_counts] - feature.count_log_count;
    count_term.store(&trial.count_log_counts_[block.first_place]);

    Lanes rise = 0.0;
    for (Index i = 0; i < std::ssize(feature.levels); ++i) {
        const LevelCount& level = feature.levels[i];
        const Lanes level_count = block[level_line(level.slot)] + level.count;
        const Lanes term = level_count * log(level_count);
        const Lanes level_rise = term - block[level_term_line(level.slot)] - level.count_log_count;
        term.store(&trial.level_terms_(i, block.first_place));
        rise = rise + (count_rise * (level.count / feature.count) - level_rise);
    }
    // A vacant place has no rise of its own.
    if (metric_->counts_columns) return (rise - metric_->chance_rise) / max(count_rise, 1e-300);
    return rise * metric_->category_weight;
}

template <class Lanes>
PYCLUST_INLINE inline Lanes FeatureSet::distances_of_means(const Block<Lanes>& block,
                                                           const ClusterFeature& feature) const {
    Lanes squares = 0.0;
    for (Index column = 0; column < columns_; ++column) {
        const Lanes gap = block[mean_line(column)] - feature.means[column];
        squares = squares + gap * gap;
    }
    return sqrt(squares);
}

Index FeatureSet::try_blocks(Index first, Index end, const ClusterFeature& feature,
                             Trial& trial) const {
    trial.make_room(blocks_.rows() * lane_count, std::ssize(feature.levels));
    return with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        // A distance's last bits make way for its place, so that one minimum finds both.
        Lanes least = 0x1p1000;  // place 0, if all are vacant
        auto places = Lanes::Bits::load(lane_places.data()) + first * lane_count;
        for (Index i = first; i < end; ++i, places = places + lane_count) {
            const Block<Lanes> block{&blocks_(i, 0), i * lane_count};
            Lanes distances = try_spreads(block, feature, trial);
            if (metric_->slot_count > 0)
                distances = distances + try_entropies(block, feature, trial);
            if (metric_->euclidean) distances = distances_of_means(block, feature);
            distances = max(distances, block[least_distances]);
            distances.store(&trial.distances[block.first_place]);
            const auto bits = distances.template as<std::uint64_t>();
            least = min(((bits & ~place_mask) | places).template as<double>(), least);
        }
        return static_cast<Index>(std::bit_cast<std::uint64_t>(least.smallest()) & place_mask);
    });
}

// Whole lines are rewritten, because the next row would stall on loading a line of which one lane
// was just stored.
void FeatureSet::merge(Index place, const ClusterFeature& feature, const Trial& trial) {
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        const Index first_place = place - place % lane_count;
        double* lines = &blocks_(first_place / lane_count, 0);
        const Block<Lanes> block{lines, first_place};
        const Lanes chosen = Lanes::load(&one_hot[lane_count - (place - first_place)]);
        const auto set = [&](Index line, const Lanes& value) PYCLUST_INLINE {
            where_equal(chosen, 1.0, value, block[line]).store(lines + line * lane_count);
        };

        const Lanes share = chosen * Lanes::load(&trial.shares_[first_place]);
        const Lanes gap_weight = block[counts] * share;
        const double* means = feature.means.data();
        const double* deviations = feature.squared_deviations.data();
        for (Index column = 0, end = columns_; column < end; ++column) {
            const Lanes mean = block[mean_line(column)];
            const Lanes gap = means[column] - mean;
            const Lanes rise = chosen * deviations[column] + gap * gap * gap_weight;
            (mean + gap * share).store(lines + mean_line(column) * lane_count);
            rise.add_to(lines + deviation_line(column) * lane_count);
        }
        set(counts, block[counts] + feature.count);
        set(spreads, Lanes::load(&trial.spreads_[first_place]));
        set(least_distances, std::numeric_limits<double>::min());
        if (metric_->slot_count == 0) return;

        set(count_log_counts, Lanes::load(&trial.count_log_counts_[first_place]));
        for (Index i = 0; i < std::ssize(feature.levels); ++i) {
            const LevelCount& level = feature.levels[i];
            set(level_line(level.slot), block[level_line(level.slot)] + level.count);
            set(level_term_line(level.slot), Lanes::load(&trial.level_terms_(i, first_place)));
        }
    });
}

void FeatureSet::merge(Index place, const ClusterFeature& feature) {
    thread_local Trial trial;
    try_blocks(place / lane_count, place / lane_count + 1, feature, trial);
    merge(place, feature, trial);
}

void FeatureSet::vacate(Index place) {
    for (Index line = 0; line < blocks_.cols() / lane_count; ++line) cell(place, line) = 0;
    cell(place, least_distances) = infinity;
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
