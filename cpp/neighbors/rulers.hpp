// A ruler holds a band of consecutive rows. It is aimed at any one row, and then gives the sums of
// terms between that row and the band's, a tile at a time.
#pragma once

#include "neighbors/points.hpp"
#include "neighbors/sparse_index.hpp"

namespace pyclust {

// Four of the widest registers, so that one sum need not wait for another.
template <class Scalar>
inline constexpr Index tile_rows = 256 / sizeof(Scalar);

struct Band {
    Index begin, end;

    Index size() const { return end - begin; }
};

// A line per tile, which holds its rows column by column.
template <class Scalar, class Rows>
MatrixOf<Scalar> tiles_of(const Rows& rows) {
    constexpr Index count = tile_rows<Scalar>;
    MatrixOf<Scalar> tiles =
        MatrixOf<Scalar>::Zero(divide_up(rows.rows(), count), count * rows.cols());
    for (Index row = 0; row < rows.rows(); ++row) {
        for (Index column = 0; column < rows.cols(); ++column) {
            tiles(row / count, column * count + row % count) =
                static_cast<Scalar>(rows(row, column));
        }
    }
    return tiles;
}

// For any terms.
class TermRuler {
   public:
    using Scalar = double;

    TermRuler(const Points& points, const Terms& terms, Band band)
        : points_(points),
          terms_(terms),
          tiles_(tiles_of<double>(points.middleRows(band.begin, band.size()))) {}

    void aim(Index row) { target_ = points_.row(row).data(); }

    template <class Tile>
    PYCLUST_INLINE Tile sums(Index tile) const {
        const double* values = tiles_.row(tile).data();
        Tile sum = 0.0;
        terms_.each<Tile>([&](Index column, const auto& term) PYCLUST_INLINE {
            sum = sum + term(Tile::load(values + column * tile_rows<double>), target_[column]);
        });
        return sum;
    }

   private:
    const Points& points_;
    const Terms& terms_;
    Matrix tiles_;
    const double* target_ = nullptr;
};

// For squared differences alone, in single precision.
//
// Values are rounded after the mean of the band's cluster is taken off. No row is farther from that
// mean than from the cluster's rows on average, so the rounding is small beside the mean distances,
// wherever the clusters lie.
class ShortRuler {
   public:
    using Scalar = float;

    // Whether the squares of differences stay within the range of a float.
    static bool suits(const Points& points) {
        const auto sizes = points.array().abs();
        return (sizes < 1e15 && (sizes > 1e-12 || sizes == 0)).all();
    }

    ShortRuler(const Points& points, const Eigen::RowVectorXd& mean, Band band)
        : points_(points),
          mean_(mean),
          tiles_(tiles_of<float>(points.middleRows(band.begin, band.size()).rowwise() - mean)),
          target_(points.cols()) {}

    PYCLUST_INLINE void aim(Index row) {
        const double* values = points_.row(row).data();
        for (Index column = 0; column < target_.size(); ++column) {
            target_[column] = static_cast<float>(values[column] - mean_[column]);
        }
    }

    template <class Tile>
    PYCLUST_INLINE Tile sums(Index tile) const {
        const float* values = tiles_.row(tile).data();
        const Index columns = target_.size();
        Tile sum = 0.0F;
#pragma GCC unroll 2
        for (Index column = 0; column < columns; ++column) {
            const Tile difference =
                Tile::load(values + column * tile_rows<float>) - target_[column];
            sum = sum + difference * difference;
        }
        return sum;
    }

   private:
    const Points& points_;
    Eigen::RowVectorXd mean_;
    MatrixOf<float> tiles_;
    Eigen::VectorXf target_;
};

// For squared differences of sparse rows, as |a|^2 + |b|^2 - 2 a.b.
class SparseRuler {
   public:
    using Scalar = double;

    SparseRuler(const SparsePoints& points, const Vector& squares, Band band)
        : points_(points),
          squares_(squares),
          band_(band),
          by_column_(points.middleRows(band.begin, band.size())),
          sums_(Vector::Zero(round_up(band.size(), tile_rows<double>))) {}

    void aim(Index row) {
        sums_.head(band_.size()) =
            squares_.segment(band_.begin, band_.size()).array() + squares_[row];
        for (SparsePoints::InnerIterator cell(points_, row); cell; ++cell) {
            for (decltype(by_column_)::InnerIterator other(by_column_, cell.col()); other;
                 ++other) {
                sums_[other.index()] -= 2 * cell.value() * other.value();
            }
        }
        // Below this, cancellation has left too few digits.
        const double least = 1e-8 * squares_[row];
        for (Index i = 0; i < band_.size(); ++i) {
            if (sums_[i] < least) {
                sums_[i] = (points_.row(row) - points_.row(band_.begin + i)).squaredNorm();
            }
        }
    }

    template <class Tile>
    PYCLUST_INLINE Tile sums(Index tile) const {
        return Tile::load(sums_.data() + tile * tile_rows<double>);
    }

   private:
    const SparsePoints& points_;
    const Vector& squares_;  // of the rows' lengths
    Band band_;
    Eigen::SparseMatrix<double, Eigen::ColMajor> by_column_;
    Vector sums_;
};

}  // namespace pyclust
