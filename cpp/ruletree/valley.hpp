// The valley test: is the density lower somewhere than on both sides, beyond doubt?
#pragma once

#include <optional>
#include <span>

#include "base/matrix.hpp"

namespace pyclust {

struct Valley {
    double purity = 1;  // the valley's density over the lower peak's: 0 is an empty gap, 1 none
    double cut = 0;
};

struct ValleyOptions {
    Index least_rows;               // on each side
    Index columns;                  // how many are tested, as more give chance more tries
    double repeats;                 // how many rows are worth one independent draw
    std::optional<double> through;  // a value that the valley must contain
};

Valley find_valley(std::span<const double> sorted, const ValleyOptions& options);

}  // namespace pyclust
