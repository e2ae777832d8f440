// Exact Euclidean search in many dimensions. A tree over the main directions rules out far regions,
// tiles of single-precision products rule out most other candidates, and the few that are left are
// measured in full.
#pragma once

#include "neighbors/index.hpp"
#include "neighbors/projection.hpp"

namespace pyclust {

// Points and their stand-ins, in the order of their tree.
template <class Scalar>
struct WidePoints {
    WidePoints(const PointsOf<Scalar>& given, std::span<const Row> rows,
               const Projection::StandIns& stand_ins, Workers& workers);

    static constexpr Index panel_rows = 8;

    // A position's entries in `panels` are panel_rows apart. The first is minus half the sketch's
    // squared length, shortened by what rounding could add to a distance. Its columns follow.
    const float* sketch(Index position) const {
        return panels.row(position / panel_rows).data() + position % panel_rows;
    }
    Index sketch_width() const { return panels.cols() / panel_rows - 1; }

    KdTree tree;
    MatrixOf<Scalar> points;
    MatrixOf<float> panels;
};

template <class Scalar>
class TileIndex : public NeighborIndex {
   public:
    TileIndex(const PointsOf<Scalar>& points, const std::vector<Row>& rows, Workers& workers);

    std::span<const Row> order() const override { return own_.tree.order; }
    Index search_own(const Request& request, Workers& workers) const override;
    void measure(Row position, std::span<const Row> others, double* sums) const override;

    void search(const PointsOf<Scalar>& queries, const Request& request, Workers& workers) const;
    const MatrixOf<Scalar>& points() const { return own_.points; }
    Index sketch_width() const { return own_.sketch_width(); }

   private:
    Projection projection_;
    WidePoints<Scalar> own_;
};

}  // namespace pyclust
