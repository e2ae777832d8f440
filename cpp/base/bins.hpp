// Cutting a numeric column into intervals.
#pragma once

#include <cstdint>
#include <span>

#include "base/table_view.hpp"
#include "base/workers.hpp"

namespace pyclust {

// Writes how many of the edges each value reaches, and -1 for a blank.
void bin_numbers(const NumberColumn& column, std::span<const double> edges,
                 std::span<std::int16_t> bins, Workers& workers);

}  // namespace pyclust
