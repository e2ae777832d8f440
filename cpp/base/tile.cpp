#include "base/tile.hpp"

#include <algorithm>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

// A value this many deviations out is as far away as any other. The cap keeps every square and
// product in the kernels finite and their sums precise.
constexpr double farthest = 1e6;

void standardise(double* values, double fill, double centre, double scale) {
    const double inverse_scale = 1 / scale;
    with_lanes([=]<class Lanes>() PYCLUST_INLINE {
        for (Index row = 0; row < tile_rows; row += lane_count) {
            const Lanes raw = Lanes::load(values + row);
            const Lanes standard = (raw.where_not_nan(raw, fill) - centre) * inverse_scale;
            min(max(standard, -farthest), farthest).store(values + row);
        }
    });
}

}  // namespace

void CodedTable::load(Index tile_index, Tile& tile) const {
    const Index first_row = tile_index * tile_rows;
    tile.rows = std::min(tile_rows, view.rows - first_row);
    tile.numbers.resize(number_count(), tile_rows);
    tile.slots.resize(std::ssize(view.categories), tile_rows);
    if (tile.rows < tile_rows) {
        tile.numbers.setZero();
        tile.slots.setZero();
    }

    const auto rows = static_cast<std::size_t>(tile.rows);
    for (Index column = 0; column < tile.numbers.rows(); ++column) {
        double* values = &tile.numbers(column, 0);
        view.numbers[column].read(first_row, {values, rows});
        standardise(values, coding.fills[column], coding.centres[column], coding.scales[column]);
    }
    for (Index column = 0; column < tile.slots.rows(); ++column) {
        const std::span slots{&tile.slots(column, 0), rows};
        view.categories[column].read(first_row, slots);
        const std::int32_t* slot_at = coding.slots[column].data();
        for (std::int32_t& position : slots) position = slot_at[position];
    }
}

WeightedRows::WeightedRows(const CodedTable& table, const Vector& row_weights)
    : tiles(table.tile_count()),
      weights(table.tile_count(), TileLine::Zero()),
      total_weight(row_weights.sum()),
      number_count(table.number_count()),
      slot_count(table.coding.slot_count) {
    for (Index i = 0; i < table.tile_count(); ++i) {
        table.load(i, tiles[i]);
        weights[i].head(tiles[i].rows) = row_weights.segment(i * tile_rows, tiles[i].rows);
    }
}

}  // namespace pyclust
