// A table's columns, read where they lie in whatever type and stride they have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/matrix.hpp"

namespace pyclust {

enum class CellType : std::uint8_t { float64, float32, int64, int32, int16, int8 };

struct Cells {
    const std::byte* data;
    Index stride;  // in bytes
    CellType type;
};

// Blanks are NaN.
struct NumberColumn {
    Cells cells;

    void read(Index first_row, std::span<double> values) const;
};

// Cells hold codes from 0 to levels - 1. Any other code is a blank.
struct CategoryColumn {
    Cells cells;
    Index levels;

    // Gives code + 1, and 0 for a blank, so that the result can index a table of levels + 1
    // entries.
    void read(Index first_row, std::span<std::int32_t> positions) const;
};

struct TableView {
    Index rows = 0;
    std::vector<NumberColumn> numbers;
    std::vector<CategoryColumn> categories;
};

}  // namespace pyclust
