// Cheap stand-ins for wide points. No distance between stand-ins is longer than the true one, so
// they can rule candidates out. How they are chosen changes the time of a search, not its result.
#pragma once

#include "neighbors/points.hpp"

namespace pyclust {

class Projection {
   public:
    template <class Scalar>
    Projection(const PointsOf<Scalar>& points, std::span<const Row> rows);

    struct StandIns {
        Matrix guides;             // the few main directions, for the tree
        MatrixOf<float> sketches;  // as many directions as pay, or all columns, for the tiles
    };

    template <class Scalar>
    StandIns apply(const PointsOf<Scalar>& points, std::span<const Row> rows,
                   Workers& workers) const;

    // Stand-ins are this many times as far apart as their points, to suit the range of floats.
    double scale() const { return scale_; }

   private:
    Eigen::RowVectorXd centre_;
    double scale_ = 1;
    Matrix directions_;  // orthonormal columns, the widest first
    bool sketches_all_columns_ = true;
};

}  // namespace pyclust
