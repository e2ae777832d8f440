#include "neighbors/distinct.hpp"

#include "base/ordering.hpp"

namespace pyclust {

template <class Scalar>
DistinctRows find_distinct_rows(const PointsOf<Scalar>& points) {
    struct Entry {
        std::uint32_t start;  // of the row's first value, which settles most comparisons
        Row row;
    };
    const auto values = [&](Entry entry) {
        return std::span(points.row(entry.row).data(), points.cols());
    };

    std::vector<Entry> entries(points.rows());
    const double origin = points.col(0).minCoeff();
    for (Row row = 0; row < points.rows(); ++row) {
        entries[row] = {ordered_bits(static_cast<float>(points(row, 0) - origin)), row};
    }
    sort_by_key(
        entries, [](Entry entry) { return entry.start; },
        [&](Entry a, Entry b) {
            return std::ranges::lexicographical_compare(values(a), values(b));
        });

    DistinctRows result{{}, std::vector<Row>(entries.size())};
    for (Index i = 0; i < points.rows(); ++i) {
        const bool is_copy = i > 0 && entries[i].start == entries[i - 1].start &&
                             std::ranges::equal(values(entries[i]), values(entries[i - 1]));
        if (!is_copy) result.examples.push_back(entries[i].row);
        result.of_row[entries[i].row] = static_cast<Row>(result.examples.size() - 1);
    }
    return result;
}

template DistinctRows find_distinct_rows(const PointsOf<float>&);
template DistinctRows find_distinct_rows(const PointsOf<double>&);

}  // namespace pyclust
