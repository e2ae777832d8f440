#pragma once

#include "neighbors/points.hpp"

namespace pyclust {

struct DistinctRows {
    std::vector<Row> examples;  // a row for each distinct point, in the order of their values
    std::vector<Row> of_row;    // which of those each row equals
};

template <class Scalar>
DistinctRows find_distinct_rows(const PointsOf<Scalar>& points);

}  // namespace pyclust
