#include "base/summary.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double blank = std::numeric_limits<double>::quiet_NaN();
constexpr Index block_rows = 2048;
constexpr Index most_parts = 32;

// Writes the moments of `values`, whose length is a multiple of the lane count.
void measure(std::span<const double> values, Moments& moments, Index group, Index column) {
    with_lanes([&, values]<class Lanes>() PYCLUST_INLINE {
        Lanes present = 0.0, sum = 0.0, lowest = infinity, highest = -infinity;
        for (Index i = 0; i < std::ssize(values); i += lane_count) {
            const Lanes value = Lanes::load(&values[i]);
            present = present + value.where_not_nan(1.0, 0.0);
            sum = sum + value.where_not_nan(value, 0.0);
            lowest = min(value, lowest);
            highest = max(value, highest);
        }
        const double count = present.sum();
        const double mean = count > 0 ? sum.sum() / count : 0;
        Lanes squares = 0.0;
        for (Index i = 0; i < std::ssize(values); i += lane_count) {
            const Lanes deviation = Lanes::load(&values[i]) - mean;
            squares = squares + max(deviation * deviation, 0.0);
        }
        moments.counts(group, column) = count;
        moments.means(group, column) = mean;
        moments.squared_deviations(group, column) = squares.sum();
        moments.minima(group, column) = lowest.smallest();
        moments.maxima(group, column) = highest.largest();
    });
}

// Summarises blocks of rows. It lays each block out group by group, so that a group's values can be
// read as whole lanes.
class BlockSummariser {
   public:
    BlockSummariser(const TableView& table, std::span<const std::int32_t> labels, Index groups)
        : table_(table),
          labels_(labels),
          groups_(groups),
          moments_(groups, std::ssize(table.numbers)) {}

    void add_block(Index first_row, Summary& summary) {
        const auto rows = static_cast<std::size_t>(std::min(block_rows, table_.rows - first_row));
        arrange(first_row, std::span(groups_of_rows_).first(rows));
        for (Index group = 0; group < groups_; ++group) summary.rows[group] += sizes_[group];

        for (Index column = 0; column < std::ssize(table_.numbers); ++column) {
            table_.numbers[column].read(first_row,
                                        std::span(only_group() ? arranged_ : values_).first(rows));
            if (!only_group()) {
                for (std::size_t row = 0; row < rows; ++row) arranged_[places_[row]] = values_[row];
            }
            for (Index group = 0; group < groups_; ++group) {
                const auto length = starts_[group + 1] - starts_[group];
                measure(std::span(arranged_).subspan(starts_[group], length), moments_, group,
                        column);
            }
        }
        summary.moments.merge(moments_);

        for (Index column = 0; column < std::ssize(table_.categories); ++column) {
            table_.categories[column].read(first_row, std::span(positions_).first(rows));
            Matrix& counts = summary.level_counts[column];
            for (std::size_t row = 0; row < rows; ++row) {
                if (groups_of_rows_[row] < groups_) ++counts(groups_of_rows_[row], positions_[row]);
            }
        }
    }

   private:
    bool only_group() const { return labels_.empty(); }

    // A counting sort. Rows that are left out form a last group, which is never measured.
    void arrange(Index first_row, std::span<std::int32_t> groups_of_rows) {
        sizes_.assign(groups_ + 1, 0);
        if (only_group()) {
            sizes_[0] = static_cast<std::int32_t>(groups_of_rows.size());
        } else {
            for (Index row = 0; row < std::ssize(groups_of_rows); ++row) {
                const auto label = static_cast<std::uint32_t>(labels_[first_row + row]);
                groups_of_rows[row] = static_cast<std::int32_t>(std::min<Index>(label, groups_));
                places_[row] = sizes_[groups_of_rows[row]]++;
            }
        }
        starts_.assign(1, 0);
        for (const std::int32_t size : sizes_) {
            starts_.push_back(starts_.back() +
                              static_cast<std::int32_t>(round_up(size, lane_count)));
        }
        arranged_.assign(starts_.back(), blank);
        if (only_group()) return;
        for (Index row = 0; row < std::ssize(groups_of_rows); ++row) {
            places_[row] += starts_[groups_of_rows[row]];
        }
    }

    const TableView& table_;
    std::span<const std::int32_t> labels_;
    Index groups_;
    Moments moments_;
    std::vector<std::int32_t> sizes_, starts_;
    std::vector<std::int32_t> groups_of_rows_ = std::vector<std::int32_t>(block_rows);
    std::vector<std::int32_t> places_ = std::vector<std::int32_t>(block_rows);
    std::vector<std::int32_t> positions_ = std::vector<std::int32_t>(block_rows);
    std::vector<double> values_ = std::vector<double>(block_rows);
    std::vector<double> arranged_;
};

}  // namespace

Moments::Moments(Index groups, Index columns)
    : counts(Matrix::Zero(groups, columns)),
      means(counts),
      squared_deviations(counts),
      minima(Matrix::Constant(groups, columns, infinity)),
      maxima(-minima) {}

void Moments::merge(const Moments& other) {
    const Matrix share = other.counts.array() / (counts + other.counts).array().max(1.0);
    const Matrix gap = other.means - means;
    squared_deviations.array() += other.squared_deviations.array() +
                                  (gap.array() * counts.array()) * (gap.array() * share.array());
    means.array() += gap.array() * share.array();
    counts += other.counts;
    minima = minima.cwiseMin(other.minima);
    maxima = maxima.cwiseMax(other.maxima);
}

Summary::Summary(const TableView& table, Index groups)
    : rows(Vector::Zero(groups)), moments(groups, std::ssize(table.numbers)) {
    for (const CategoryColumn& column : table.categories) {
        level_counts.emplace_back(Matrix::Zero(groups, column.levels + 1));
    }
}

void Summary::merge(const Summary& other) {
    rows += other.rows;
    moments.merge(other.moments);
    for (std::size_t i = 0; i < level_counts.size(); ++i) level_counts[i] += other.level_counts[i];
}

Summary summarise(const TableView& table, std::span<const std::int32_t> labels, Index groups,
                  Workers& workers) {
    // Each part has counts of its own, so a table with very many levels is cut into fewer parts.
    Index levels = 0;
    for (const CategoryColumn& column : table.categories) levels += column.levels;
    const Index part_rows = std::max(2 * block_rows, groups * levels);
    const Index part_count = std::clamp<Index>(table.rows / part_rows, 1, most_parts);
    const Index blocks = divide_up(table.rows, block_rows);

    std::vector parts(part_count, Summary(table, groups));
    workers.expect_steps(blocks);
    workers.for_each(part_count, [&](Index part) {
        BlockSummariser summariser(table, labels, groups);
        const Index end = blocks * (part + 1) / part_count;
        for (Index block = blocks * part / part_count; block < end; ++block) {
            summariser.add_block(block * block_rows, parts[part]);
            workers.checkpoint(1);
        }
    });
    for (Index part = 1; part < part_count; ++part) parts[0].merge(parts[part]);
    return std::move(parts[0]);
}

}  // namespace pyclust
