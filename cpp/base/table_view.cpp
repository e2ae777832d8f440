#include "base/table_view.hpp"

#include <cstring>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

template <class Cell, class Target, class Convert>
void read_as(const Cells& cells, Index first_row, std::span<Target> target, Convert convert) {
    const std::byte* start = cells.data + first_row * cells.stride;
    const auto copy = [=](Index stride) PYCLUST_INLINE {
        for (Index row = 0; row < std::ssize(target); ++row) {
            Cell cell;
            std::memcpy(&cell, start + row * stride, sizeof(Cell));
            target[row] = convert(cell);
        }
    };
    with_lanes([&]<class>() PYCLUST_INLINE {
        // The compiler vectorises the loop when the stride is a constant.
        constexpr Index contiguous = sizeof(Cell);
        if (cells.stride == contiguous) return copy(contiguous);
        copy(cells.stride);
    });
}

template <class Target, class Convert>
void read_cells(const Cells& cells, Index first_row, std::span<Target> target, Convert convert) {
    switch (cells.type) {
        case CellType::float64: return read_as<double>(cells, first_row, target, convert);
        case CellType::float32: return read_as<float>(cells, first_row, target, convert);
        case CellType::int64: return read_as<std::int64_t>(cells, first_row, target, convert);
        case CellType::int32: return read_as<std::int32_t>(cells, first_row, target, convert);
        case CellType::int16: return read_as<std::int16_t>(cells, first_row, target, convert);
        case CellType::int8: return read_as<std::int8_t>(cells, first_row, target, convert);
    }
}

}  // namespace

void NumberColumn::read(Index first_row, std::span<double> values) const {
    read_cells(cells, first_row, values, [](auto cell) { return static_cast<double>(cell); });
}

void CategoryColumn::read(Index first_row, std::span<std::int32_t> positions) const {
    const auto last = static_cast<std::uint32_t>(levels);
    read_cells(cells, first_row, positions, [last](auto code) {
        const std::uint32_t position = static_cast<std::uint32_t>(code) + 1;
        return static_cast<std::int32_t>(position <= last ? position : 0);
    });
}

}  // namespace pyclust
