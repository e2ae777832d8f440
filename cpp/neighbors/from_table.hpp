#pragma once

#include <cmath>

#include "base/table_view.hpp"
#include "neighbors/points.hpp"

namespace pyclust {

// Writes the numeric columns side by side as (value - centre) / scale, with blanks filled first.
template <class Scalar>
void write_points(const TableView& table, const Vector& fills, const Vector& centres,
                  const Vector& scales, Eigen::Ref<MatrixOf<Scalar>> points, Workers& workers) {
    constexpr Index rows_at_once = 128;
    // Its squares can still be added up. A value this far out is as far away as any other.
    constexpr double farthest = std::min<double>(1e150, std::numeric_limits<Scalar>::max());
    workers.for_ranges(table.rows, 32 * rows_at_once, [&](Index begin, Index end) {
        std::array<double, rows_at_once> values{};
        for (Index first = begin; first < end; first += rows_at_once) {
            const Index count = std::min(rows_at_once, end - first);
            for (Index column = 0; column < points.cols(); ++column) {
                table.numbers[column].read(first, std::span(values).first(count));
                for (Index i = 0; i < count; ++i) {
                    const double value = std::isnan(values[i]) ? fills[column] : values[i];
                    const double scaled = (value - centres[column]) / scales[column];
                    points(first + i, column) =
                        static_cast<Scalar>(std::clamp(scaled, -farthest, farthest));
                }
            }
        }
    });
}

}  // namespace pyclust
