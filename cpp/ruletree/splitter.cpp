#include "ruletree/splitter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pyclust {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr int power_iterations = 8;
// Among many levels, so many average rows join each, to keep rare ones from the ends of the order.
constexpr Index most_plain_levels = 32;
constexpr double steadying_rows = 10;

}  // namespace

// Moves lines to the left one at a time, and remembers the best place to stop.
struct Splitter::Prefix {
    const Splitter& splitter;
    Sums left;
    double best_gain = -infinity, best_rows = 0;
    Index best_place = -1;

    template <class Line>
    void add(const Line& line) {
        left += line.template cast<double>();
    }

    void consider(Index place) {
        if (const double gain = splitter.gain(left); gain > best_gain) {
            best_gain = gain;
            best_rows = left[0];
            best_place = place;
        }
    }

    bool left_is_larger() const { return 2 * best_rows >= splitter.total_[0]; }
};

Splitter::Splitter(const RuleColumns& columns, const Targets& targets, const RowList& node,
                   Index least_rows, Goal goal)
    : columns_(&columns),
      targets_(&targets),
      node_(&node),
      least_rows_(static_cast<double>(least_rows)),
      goal_(goal),
      total_(targets.sum(node)) {}

double Splitter::gain(const Sums& left) const {
    const double rows = total_[0];
    if (std::min(left[0], rows - left[0]) < least_rows_) return -infinity;
    if (goal_ == Goal::least_left_sum) return -left[1];
    return (left - total_ * (left[0] / rows)).squaredNorm() * rows / (left[0] * (rows - left[0]));
}

Cut Splitter::rough_cut(Index column) const {
    if (total_[0] < 2 * least_rows_) return {};
    const BinnedColumn& source = columns_->columns[column];
    const MatrixOf<float> sums = targets_->sums_by_bin(*node_, source);
    Cut cut = source.is_number() ? cut_numbers(sums) : cut_levels(sums);
    cut.column = column;
    if (cut.gain > -infinity) return cut;
    if (!source.is_number()) return {};

    // No edge of a bin leaves enough rows on both sides, but a cut inside the fullest may.
    Index fullest = 0;
    sums.col(0).maxCoeff(&fullest);
    cut.threshold = static_cast<double>(fullest);
    return cut;
}

Cut Splitter::cut_numbers(const MatrixOf<float>& sums) const {
    Cut best{.left = {}, .gain = -infinity};
    for (const bool blanks_go_left : {false, true}) {
        Prefix prefix{*this, Sums::Zero(sums.cols())};
        if (blanks_go_left && sums(0, 0) == 0) break;
        if (blanks_go_left) prefix.add(sums.row(0));
        for (Index bin = 1; bin < sums.rows(); ++bin) {
            if (sums(bin, 0) == 0) continue;
            prefix.add(sums.row(bin));
            prefix.consider(bin);
        }
        if (prefix.best_gain <= best.gain) continue;
        best.gain = prefix.best_gain;
        best.threshold = static_cast<double>(prefix.best_place);
        best.left[0] = blanks_go_left;
    }
    return best;
}

// The first singular direction of the levels' means, weighted by their rows.
Sums Splitter::direction_of_levels(const Matrix& offsets, const Vector& counts) const {
    if (goal_ == Goal::least_left_sum) return Sums::Unit(offsets.cols(), 1);
    Index farthest = 0;
    offsets.rowwise().squaredNorm().cwiseProduct(counts).maxCoeff(&farthest);
    Sums direction = offsets.row(farthest);
    for (int round = 0; round < power_iterations; ++round) {
        const Vector along = offsets * direction.normalized().transpose();
        direction = along.cwiseProduct(counts).transpose() * offsets;
    }
    return direction;
}

Cut Splitter::cut_levels(const MatrixOf<float>& sums) const {
    std::vector<Index> present;
    for (Index bin = 0; bin < sums.rows(); ++bin) {
        if (sums(bin, 0) > 0) present.push_back(bin);
    }
    const Matrix levels = sums(present, Eigen::all).cast<double>();
    const Vector counts = levels.col(0);
    const double extra_rows = levels.rows() > most_plain_levels ? steadying_rows : 0;
    Matrix offsets = levels;
    if (goal_ == Goal::least_squares) offsets -= counts * (total_ / total_[0]);
    offsets.array().colwise() /= counts.array() + extra_rows;
    const Vector encodings = offsets * direction_of_levels(offsets, counts).transpose();

    Prefix prefix{*this, Sums::Zero(sums.cols())};
    const RowList order =
        in_rising_order(first_rows(levels.rows()), {encodings.data(), present.size()});
    for (Index place = 0; place < std::ssize(order); ++place) {
        prefix.add(levels.row(order[place]));
        prefix.consider(place);
    }
    Cut cut{.left = {}, .gain = prefix.best_gain};
    if (prefix.left_is_larger()) cut.left.set();
    for (Index place = 0; place < std::ssize(order); ++place) {
        cut.left[present[order[place]]] = place <= prefix.best_place;
    }
    return cut;
}

Cut Splitter::exact_cut(const Cut& rough) const {
    const BinnedColumn& source = columns_->columns[rough.column];
    if (!source.is_number()) return rough;

    // Only the last bin on the left and the first on the right need sorting.
    const auto last_left = static_cast<Index>(rough.threshold);
    Index first_right = most_bins;
    bool has_blanks = false;
    for (const Index row : *node_) {
        const Index bin = source.bins[row];
        first_right = std::min(first_right, bin > last_left ? bin : most_bins);
        has_blanks |= bin == 0;
    }
    RowList settled(node_->size()), near(node_->size());
    std::size_t settled_count = 0, near_count = 0;
    for (const std::int32_t row : *node_) {
        const Index bin = source.bins[row];
        settled[settled_count] = near[near_count] = row;
        settled_count += (bin == 0 ? rough.left[0] : bin < last_left) ? 1 : 0;
        near_count += bin == last_left || bin == first_right ? 1 : 0;
    }
    settled.resize(settled_count);
    near.resize(near_count);
    near = in_rising_order(std::move(near), source.values);

    const auto value_at = [&](Index place) {
        return place < std::ssize(near) ? source.values[near[place]] : infinity;
    };
    Prefix prefix{*this, targets_->sum(settled)};
    for (Index place = 0; place < std::ssize(near) - (first_right < most_bins ? 1 : 0); ++place) {
        prefix.add(targets_->line(near[place]));
        if (value_at(place) < value_at(place + 1)) prefix.consider(place);
    }
    if (prefix.best_place < 0) return {};
    Cut cut{rough.column, value_at(prefix.best_place + 1), rough.left, prefix.best_gain};
    if (!has_blanks) cut.left[0] = prefix.left_is_larger();
    return cut;
}

std::vector<Cut> Splitter::best_of(std::vector<Cut> rough, Index count) const {
    std::erase_if(rough, [](const Cut& cut) { return !cut.exists(); });
    std::ranges::stable_sort(rough, std::greater(), &Cut::gain);
    std::vector<Cut> best;
    for (const Cut& each : rough) {
        if (std::ssize(best) == count) break;
        if (const Cut cut = exact_cut(each); cut.exists()) best.push_back(cut);
    }
    std::ranges::stable_sort(best, std::greater(), &Cut::gain);
    return best;
}

}  // namespace pyclust
