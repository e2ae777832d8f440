#include "base/bins.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

constexpr Index rows_per_task = 16384;
constexpr Index rows_at_once = 512;

// For the few edges that bins have, counting is several times as fast as a binary search.
void bin_block(const NumberColumn& column, Index first_row, std::span<const double> edges,
               std::span<std::int16_t> bins) {
    std::array<double, rows_at_once> values{};
    column.read(first_row, {values.data(), bins.size()});
    with_lanes([&]<class>() PYCLUST_INLINE {
        std::array<std::int64_t, rows_at_once> counts;
        for (Index row = 0; row < rows_at_once; ++row) counts[row] = -int{std::isnan(values[row])};
        for (const double edge : edges) {
            for (Index row = 0; row < rows_at_once; ++row) counts[row] += int{values[row] >= edge};
        }
        for (std::size_t row = 0; row < bins.size(); ++row) {
            bins[row] = static_cast<std::int16_t>(counts[row]);
        }
    });
}

}  // namespace

void bin_numbers(const NumberColumn& column, std::span<const double> edges,
                 std::span<std::int16_t> bins, Workers& workers) {
    workers.expect_steps(std::ssize(bins));
    workers.for_ranges(std::ssize(bins), rows_per_task, [&](Index begin, Index end) {
        for (Index first = begin; first < end; first += rows_at_once) {
            bin_block(column, first, edges,
                      bins.subspan(first, std::min(rows_at_once, end - first)));
        }
        workers.checkpoint(end - begin);
    });
}

}  // namespace pyclust
