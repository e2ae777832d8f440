#include "neighbors/projection.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace pyclust {
namespace {

constexpr Index guide_width = 16;
constexpr Index most_directions = 96;
constexpr Index sample_size = 1024;
constexpr Index probe_count = 64;
// Fewer rows are searched in less time than it takes to find their directions.
constexpr Index least_rows_for_directions = 4096;

Eigen::RowVectorXd medians(Eigen::MatrixXd sample) {
    Eigen::RowVectorXd result(sample.cols());
    for (Index column = 0; column < sample.cols(); ++column) {
        const std::span values(sample.col(column).data(), sample.rows());
        std::ranges::nth_element(values, values.begin() + sample.rows() / 2);
        result[column] = values[sample.rows() / 2];
    }
    return result;
}

Matrix orthonormal(const Matrix& columns) {
    return Eigen::HouseholderQR<Eigen::MatrixXd>(columns).householderQ() *
           Eigen::MatrixXd::Identity(columns.rows(), columns.cols());
}

// Roughly the principal components, by one step of subspace iteration from some of the rows.
Matrix main_directions(const Matrix& sample) {
    const Index count = std::min(sample.cols(), most_directions);
    const Matrix some_rows = sample(Eigen::seqN(0, count, sample.rows() / count), Eigen::all);
    const Matrix start = orthonormal(some_rows.transpose());
    const Matrix basis = orthonormal(sample.transpose() * (sample * start));
    const Matrix projected = sample * basis;
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(projected.transpose() * projected);
    return basis * solver.eigenvectors().rowwise().reverse();
}

// Each direction makes the tiles dearer and lets fewer candidates through to be measured in full.
// Returns the cheapest count of directions, or 0 if the columns themselves are cheaper.
Index cheapest_width(const Matrix& sample, const Matrix& directions) {
    const Eigen::ArrayXXd projected = sample * directions;
    Vector passed = Vector::Zero(directions.cols() + 1);  // by count of directions
    for (Index probe = 0; probe < sample.rows(); probe += sample.rows() / probe_count) {
        Eigen::ArrayXd sums = (sample.rowwise() - sample.row(probe)).rowwise().squaredNorm();
        const double nearest = (sums > 0).select(sums, infinity).minCoeff();
        sums = (sums > 0).select(Eigen::ArrayXd::Zero(sums.size()), infinity);
        for (Index width = 1; width <= directions.cols(); ++width) {
            sums += (projected.col(width - 1) - projected(probe, width - 1)).square();
            passed[width] += static_cast<double>((sums <= nearest).count());
        }
    }

    // In units of one direction of one pair in a tile.
    const auto columns = static_cast<double>(sample.cols());
    const double cost_of_passing = (2000 + 25 * columns) / (probe_count * sample_size);
    double least_cost = columns + cost_of_passing * probe_count;
    Index cheapest = 0;
    for (Index width = std::min(guide_width, directions.cols()); width <= directions.cols();
         ++width) {
        const double cost = static_cast<double>(width) + cost_of_passing * passed[width];
        if (cost < least_cost) std::tie(least_cost, cheapest) = std::pair(cost, width);
    }
    return cheapest;
}

}  // namespace

template <class Scalar>
Projection::Projection(const PointsOf<Scalar>& points, std::span<const Row> rows) {
    Matrix sample(std::min(sample_size, std::ssize(rows)), points.cols());
    for (Index i = 0; i < sample.rows(); ++i) {
        sample.row(i) =
            points.row(rows[i * std::ssize(rows) / sample.rows()]).template cast<double>();
    }
    centre_ = medians(sample);
    sample.rowwise() -= centre_;
    const double usual_reach = medians(sample.cwiseAbs().rowwise().maxCoeff())[0];
    if (usual_reach > 0) scale_ = std::exp2(-std::ilogb(usual_reach));

    const Index guides = std::min(guide_width, points.cols());
    if (std::ssize(rows) < least_rows_for_directions) {
        directions_ = Matrix::Identity(points.cols(), guides);
        return;
    }
    // A wild row must neither overflow nor take a direction for itself.
    sample = (sample * scale_).cwiseMax(-16).cwiseMin(16);
    const Matrix directions = main_directions(sample);
    const Index width = cheapest_width(sample, directions);
    sketches_all_columns_ = width == 0;
    directions_ = directions.leftCols(std::max(width, guides));
}

template <class Scalar>
Projection::StandIns Projection::apply(const PointsOf<Scalar>& points, std::span<const Row> rows,
                                       Workers& workers) const {
    // Clamping moves no two points apart, and keeps the squares of floats finite.
    constexpr double farthest = 1e15;
    const Index guides = std::min(guide_width, points.cols());
    const Index sketched = sketches_all_columns_ ? points.cols() : directions_.cols();
    StandIns result{Matrix(std::ssize(rows), guides), MatrixOf<float>(std::ssize(rows), sketched)};
    workers.for_ranges(std::ssize(rows), 128, [&](Index begin, Index end) {
        Matrix block(end - begin, points.cols());
        for (Index i = begin; i < end; ++i)
            block.row(i - begin) = points.row(rows[i]).template cast<double>();
        const Matrix centred =
            ((block.rowwise() - centre_) * scale_).cwiseMax(-farthest).cwiseMin(farthest);
        const Matrix projected = centred * directions_;
        result.guides.middleRows(begin, end - begin) = projected.leftCols(guides);
        result.sketches.middleRows(begin, end - begin) =
            (sketches_all_columns_ ? centred : projected).template cast<float>();
    });
    return result;
}

template Projection::Projection(const PointsOf<float>&, std::span<const Row>);
template Projection::Projection(const PointsOf<double>&, std::span<const Row>);
template Projection::StandIns Projection::apply(const PointsOf<float>&, std::span<const Row>,
                                                Workers&) const;
template Projection::StandIns Projection::apply(const PointsOf<double>&, std::span<const Row>,
                                                Workers&) const;

}  // namespace pyclust
