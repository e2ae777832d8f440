// Rows as points, and the distance between two of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/lanes.hpp"
#include "base/workers.hpp"

namespace pyclust {

using Row = std::int32_t;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Scalar>
using PointsOf = Eigen::Map<const MatrixOf<Scalar>>;
using Points = PointsOf<double>;

template <class Scalar>
PointsOf<Scalar> points_of(const MatrixOf<Scalar>& matrix) {
    return {matrix.data(), matrix.rows(), matrix.cols()};
}

template <class Scalar>
void copy_rows(const PointsOf<Scalar>& points, std::span<const Row> rows, Scalar* target,
               Workers& workers) {
    const Index width = points.cols();
    workers.for_ranges(std::ssize(rows), 8192, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            std::copy_n(points.row(rows[i]).data(), width, target + i * width);
        }
    });
}

// A distance is a sum with a term per column, or the root of that sum. Columns come in the order of
// the kinds below. The first two kinds have their weights in their values.
struct Terms {
    Index squared_end = 0;      // (a - b)^2
    Index absolute_end = 0;     // |a - b|
    Index relative_end = 0;     // weight * |a - b| / max(|a|, |b|)
    Index categorical_end = 0;  // weight, unless a equals b
    std::vector<double> weights;
    bool takes_root = true;

    static Terms euclidean(Index columns) { return {columns, columns, columns, columns, {}, true}; }

    bool is_categorical(Index column) const { return column >= relative_end; }

    // Calls add(column, term), where term(a, b) gives that column's term.
    template <class Lanes, class Add>
    PYCLUST_INLINE void each(const Add& add) const {
        Index column = 0;
        for (; column < squared_end; ++column) {
            add(column, [](Lanes a, Lanes b) PYCLUST_INLINE { return (a - b) * (a - b); });
        }
        for (; column < absolute_end; ++column) {
            add(column, [](Lanes a, Lanes b) PYCLUST_INLINE { return abs(a - b); });
        }
        for (; column < relative_end; ++column) {
            add(column, [weight = weights[column]](Lanes a, Lanes b) PYCLUST_INLINE {
                const Lanes larger = max(max(abs(a), abs(b)), std::numeric_limits<double>::min());
                return abs(a - b) / larger * weight;
            });
        }
        for (; column < categorical_end; ++column) {
            add(column, [weight = weights[column]](Lanes a, Lanes b)
                            PYCLUST_INLINE { return where_equal(a, b, 0.0, weight); });
        }
    }

    // From eight queries, stored column by column, to anywhere in a box: the least sum of terms.
    // This needs no triangle inequality, only terms that do not fall as b moves away from a.
    template <class Lanes>
    PYCLUST_INLINE Lanes gap(const double* queries, const double* lows, const double* highs) const {
        Lanes sum = 0.0;
        each<Lanes>([&](Index column, const auto& term) PYCLUST_INLINE {
            const Lanes query = Lanes::load(queries + column * lane_count);
            Lanes least = term(query, min(max(query, lows[column]), highs[column]));
            if (column >= absolute_end && column < relative_end) {
                // Across zero a relative term rises above its weight and falls back towards it.
                least = min(least, weights[column]) * (1 - 1e-15);
            }
            sum = sum + least;
        });
        return sum;
    }
};

template <class Lanes, class Scalar>
PYCLUST_INLINE inline double squared_distance(const Scalar* a, const Scalar* b, Index width) {
    Lanes sums = 0.0;
    Index column = 0;
    for (; column + lane_count <= width; column += lane_count) {
        const Lanes difference = Lanes::load(a + column) - Lanes::load(b + column);
        sums = sums + difference * difference;
    }
    double sum = sums.sum();
    for (; column < width; ++column) {
        const double difference = static_cast<double>(a[column]) - b[column];
        sum += difference * difference;
    }
    return sum;
}

}  // namespace pyclust
