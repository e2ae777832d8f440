#include "neighbors/silhouette.hpp"

#include <utility>

#include "base/dispatch.hpp"
#include "neighbors/rulers.hpp"

namespace pyclust {
namespace {

// A band should stay in the first cache, and yet be long enough to repay aiming at a row.
constexpr Index band_bytes = 24'576, least_band_rows = 128, most_band_rows = 512;
// Each band that is under way holds a sum for every row.
constexpr Index bands_at_once = 32;
// Sums in single precision are moved into doubles after so many rows.
constexpr Index rows_per_run = 128;

template <class Scalar>
Index band_rows_for(Index columns) {
    const Index fitting = band_bytes / (columns * Index{sizeof(Scalar)});
    return round_up(std::clamp(fitting, least_band_rows, most_band_rows), tile_rows<Scalar>);
}

class Sweep {
   public:
    Sweep(const Grouping& grouping, bool takes_root, Workers& workers)
        : grouping_(grouping),
          rows_(std::ssize(grouping.clusters)),
          takes_root_(takes_root),
          workers_(workers),
          means_{std::vector(rows_, 0.0), std::vector(rows_, infinity),
                 std::vector<Row>(rows_, -1)} {}

    template <class RulerFor>
    MeanDistances run(Index band_rows, const RulerFor& ruler_for) {
        const std::vector<Band> bands = cut(band_rows);
        Matrix to_bands(std::min(bands_at_once, std::ssize(bands)), rows_);
        Vector to_cluster = Vector::Zero(rows_);
        for (Index first = 0; first < std::ssize(bands); first += bands_at_once) {
            const Index count = std::min(bands_at_once, std::ssize(bands) - first);
            workers_.for_each(count, [&](Index i) {
                auto ruler = ruler_for(bands[first + i]);
                scan(ruler, bands[first + i], to_bands.row(i).data());
            });
            for (Index i = 0; i < count; ++i) {
                const Band band = bands[first + i];
                to_cluster.tail(rows_ - band.begin) += to_bands.row(i).tail(rows_ - band.begin);
                if (band.end == cluster_end(band.begin)) close_cluster(band.begin, to_cluster);
            }
        }
        return std::move(means_);
    }

   private:
    Index cluster_end(Index row) const {
        const auto clusters = grouping_.clusters;
        return std::ranges::upper_bound(clusters, clusters[row]) - clusters.begin();
    }

    std::vector<Band> cut(Index band_rows) {
        std::vector<Band> bands;
        Index pairs = 0;
        for (Index begin = 0; begin < rows_; begin = bands.back().end) {
            bands.push_back({begin, std::min(begin + band_rows, cluster_end(begin))});
            pairs += bands.back().size() * (rows_ - begin);
        }
        workers_.expect_steps(pairs);
        return bands;
    }

    // The mean for the row's own cluster comes in parts, and that for another comes whole.
    void record(Index row, Row cluster, double mean) {
        if (cluster == grouping_.clusters[row]) {
            means_.own[row] += mean;
        } else if (std::pair(mean, cluster) < std::pair(means_.other[row], means_.nearest[row])) {
            means_.other[row] = mean;
            means_.nearest[row] = cluster;
        }
    }

    void close_cluster(Index member, Vector& to_cluster) {
        const Row cluster = grouping_.clusters[member];
        const auto first = std::ranges::lower_bound(grouping_.clusters, cluster);
        for (Index row = first - grouping_.clusters.begin(); row < rows_; ++row) {
            record(row, cluster, std::exchange(to_cluster[row], 0));
        }
    }

    // Records the means from the band's rows to all later rows. Writes to `to_band` the weighted
    // sums the other way, from its own rows and the later ones.
    template <class Ruler>
    void scan(Ruler& ruler, Band band, double* to_band) {
        using Scalar = typename Ruler::Scalar;
        using Line = Eigen::Vector<Scalar, Eigen::Dynamic>;
        // The spare places of the last tile have no share.
        Line shares = Line::Zero(round_up(band.size(), tile_rows<Scalar>));
        for (Index i = 0; i < band.size(); ++i) {
            shares[i] = static_cast<Scalar>(grouping_.shares[band.begin + i]);
        }
        Line to_run(shares.size());
        const auto meet_run = [&](Band run) {
            to_run.setZero();
            meet(ruler, run, std::span<const Scalar>(shares.data(), shares.size()), to_run.data(),
                 to_band);
        };

        meet_run(band);  // every pair in it is met from both ends, so `to_band` has it all
        workers_.checkpoint(band.size() * band.size());
        Vector to_cluster = Vector::Zero(band.size());
        for (Index begin = band.end; begin < rows_;) {
            const Index end = cluster_end(begin);
            for (Index first = begin; first < end; first += rows_per_run) {
                const Band run{first, std::min(first + rows_per_run, end)};
                meet_run(run);
                to_cluster += to_run.head(band.size()).template cast<double>();
                workers_.checkpoint(band.size() * run.size());
            }
            for (Index i = 0; i < band.size(); ++i) {
                record(band.begin + i, grouping_.clusters[begin], std::exchange(to_cluster[i], 0));
            }
            begin = end;
        }
    }

    template <class Ruler, class Scalar>
    void meet(Ruler& ruler, Band run, std::span<const Scalar> shares, Scalar* to_run,
              double* to_band) const {
        with_lanes([&]<class Eight>() PYCLUST_INLINE {
            constexpr Index count = tile_rows<Scalar>;
            using Tile = Lanes<Eight::register_bytes, Scalar, count>;
            for (Index row = run.begin; row < run.end; ++row) {
                ruler.aim(row);
                const Tile share = static_cast<Scalar>(grouping_.shares[row]);
                Tile total = Scalar{0};
                for (Index tile = 0; tile < std::ssize(shares) / count; ++tile) {
                    Tile distances = ruler.template sums<Tile>(tile);
                    if (takes_root_) distances = sqrt(distances);
                    total = total + distances * Tile::load(&shares[tile * count]);
                    (distances * share).add_to(to_run + tile * count);
                }
                to_band[row] = total.sum();
            }
        });
    }

    const Grouping& grouping_;
    Index rows_;
    bool takes_root_;
    Workers& workers_;
    MeanDistances means_;
};

}  // namespace

MeanDistances mean_distances(const Points& points, const Terms& terms, const Grouping& grouping,
                             Workers& workers) {
    Sweep sweep(grouping, terms.takes_root, workers);
    if (terms.squared_end < points.cols() || !ShortRuler::suits(points)) {
        return sweep.run(band_rows_for<double>(points.cols()),
                         [&](Band band) { return TermRuler(points, terms, band); });
    }
    Matrix means = Matrix::Zero(grouping.clusters.back() + 1, points.cols());
    for (Index row = 0; row < points.rows(); ++row) {
        means.row(grouping.clusters[row]) += grouping.shares[row] * points.row(row);
    }
    return sweep.run(band_rows_for<float>(points.cols()), [&](Band band) {
        return ShortRuler(points, means.row(grouping.clusters[band.begin]), band);
    });
}

MeanDistances mean_distances(const SparsePoints& points, bool takes_root, const Grouping& grouping,
                             Workers& workers) {
    Vector squares(points.rows());
    for (Index row = 0; row < points.rows(); ++row) squares[row] = points.row(row).squaredNorm();
    return Sweep(grouping, takes_root, workers).run(most_band_rows, [&](Band band) {
        return SparseRuler(points, squares, band);
    });
}

}  // namespace pyclust
