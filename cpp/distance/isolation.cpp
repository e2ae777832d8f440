#include "distance/isolation.hpp"

#include <limits>

#include "base/dispatch.hpp"
#include "distance/tile_kernels.hpp"

namespace pyclust {
namespace {

// Leaves each row's least distances in `nearest`, rising: an insertion sort without branches.
void keep_least(const TileValues& distances, TileValues& nearest) {
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        for (Index anchor = 0; anchor < distances.rows(); ++anchor) {
            for (Index row = 0; row < tile_rows; row += lane_count) {
                Lanes carried = Lanes::load(&distances(anchor, row));
                for (Index place = 0; place < nearest.rows(); ++place) {
                    const Lanes held = Lanes::load(&nearest(place, row));
                    min(held, carried).store(&nearest(place, row));
                    carried = max(held, carried);
                }
            }
        }
    });
}

}  // namespace

Vector distances_to_anchors(const CodedTable& table, Index anchor_count, Index rank,
                            Workers& workers) {
    Matrix anchors(anchor_count, table.number_count());
    Tile anchor_tile;
    for (Index anchor = 0; anchor < anchor_count; ++anchor) {
        if (anchor % tile_rows == 0) table.load(anchor / tile_rows, anchor_tile);
        anchors.row(anchor) = anchor_tile.numbers.col(anchor % tile_rows);
    }
    const Matrix unit_weights = Matrix::Ones(anchor_count, table.number_count());

    Vector result(table.view.rows);
    workers.expect_steps(table.tile_count());
    workers.for_each(table.tile_count(), [&](Index i) {
        Tile tile;
        table.load(i, tile);
        TileValues distances = TileValues::Zero(anchor_count, tile_rows);
        add_squared_distances(tile.numbers, anchors, unit_weights, distances);
        TileValues nearest =
            TileValues::Constant(rank, tile_rows, std::numeric_limits<double>::infinity());
        keep_least(distances, nearest);
        result.segment(i * tile_rows, tile.rows) =
            nearest.row(rank - 1).head(tile.rows).cwiseSqrt();
        workers.checkpoint(1);
    });
    return result;
}

}  // namespace pyclust
