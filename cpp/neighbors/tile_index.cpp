#include "neighbors/tile_index.hpp"

#include <utility>

#include "base/dispatch.hpp"
#include "neighbors/shortlist.hpp"

namespace pyclust {
namespace {

using Node = KdTree::Node;

constexpr Index group_size = 96;
constexpr Index blocks = group_size / lane_count;
constexpr Index rows_scanned_whole = 2 * group_size;
constexpr Index passed_per_batch = 32;
// A tile is three registers of queries by as many candidates as the other registers can hold.
constexpr Index tile_registers = 3;
template <class Lanes>
constexpr Index tile_candidates = Lanes::register_bytes == 64 ? 8 : 4;

// Stand-ins are rounded. These allow for that, as a share of a distance and as its least size.
constexpr double relative_slack = 1e-5;
constexpr double absolute_slack = 1e-30;

template <class Scalar>
struct Sides {
    const WidePoints<Scalar>& candidates;
    const WidePoints<Scalar>& queries;
    double squared_scale;
};

template <class Scalar>
class Searcher {
   public:
    Searcher(const TreeWalk& walk, const Sides<Scalar>& sides)
        : walk_(walk),
          sides_(sides),
          guide_terms_(Terms::euclidean(walk.tree.ordered.cols())),
          guides_(blocks, lane_count * walk.tree.ordered.cols()),
          sketches_(sides.queries.sketch_width() + 1, group_size),
          shortlists_(group_size, Shortlist(walk.request.lists.count)) {}

    Index search(Node group) {
        start(group);
        const Index met = with_lanes([&]<class Lanes>() PYCLUST_INLINE { return visit<Lanes>(); });
        for (Index query = 0; query < group.size(); ++query) {
            walk_.request.lists.write(walk_.line_of(group.begin + query), walk_.keys,
                                      shortlists_[query].keys(), 1);
        }
        return met;
    }

   private:
    static constexpr Index panel_rows = WidePoints<Scalar>::panel_rows;
    using PerQuery = std::array<double, group_size>;

    struct Postponed {
        PerQuery gaps;
        Index node;
    };

    struct Passed {
        Index first_query, position;
        std::uint32_t queries;  // a bit for each, from the first
    };

    void start(Node group) {
        group_ = group;
        transpose_group(walk_.queries.ordered, group, blocks, guides_.data());
        sketches_.setZero();
        for (Index query = 0; query < group.size(); ++query) {
            const float* sketch = sides_.queries.sketch(group.begin + query);
            sketches_(0, query) = 1;  // to meet the candidate's length
            for (Index column = 1; column < sketches_.rows(); ++column) {
                sketches_(column, query) = sketch[column * panel_rows];
            }
        }
        for (Index query = 0; query < group_size; ++query) {
            const bool is_spare = query >= group.size();
            shortlists_[query].clear();
            bounds_[query] = is_spare ? 0 : infinity;
            thresholds_[query] =
                is_spare ? std::numeric_limits<float>::max() : std::numeric_limits<float>::lowest();
            slacks_[query] = is_spare ? 0 : absolute_slack + 1e-15 * half_square(query);
        }
    }

    double half_square(Index query) const { return -*sides_.queries.sketch(group_.begin + query); }

    template <class Lanes>
    PYCLUST_INLINE Index visit() {
        Index met = 0;
        stack_.assign(1, {});
        while (!stack_.empty()) {
            const Node node = walk_.tree.nodes[stack_.back().node];
            const std::uint32_t wanting = blocks_wanting<Lanes>(stack_.back());
            stack_.pop_back();
            if (wanting == 0) continue;
            if (node.size() <= rows_scanned_whole) {
                scan<Lanes>(node, wanting);
                met += node.size();
                continue;
            }
            const double upper = postpone<Lanes>(node.first_child + 1);
            const double lower = postpone<Lanes>(node.first_child);
            if (upper < lower) std::swap(stack_.back(), stack_[stack_.size() - 2]);
        }
        return met;
    }

    // Returns the sum of the queries' gaps to the node.
    template <class Lanes>
    PYCLUST_INLINE double postpone(Index node) {
        Postponed& entry = stack_.emplace_back();
        entry.node = node;
        Lanes total = 0.0;
        for (Index block = 0; block < blocks; ++block) {
            const auto gaps = guide_terms_.gap<Lanes>(
                guides_.row(block).data(), walk_.tree.lows(node), walk_.tree.highs(node));
            const Lanes safe = max(gaps - Lanes::load(&slacks_[block * lane_count]), 0.0);
            (safe * ((1 - relative_slack) / sides_.squared_scale))
                .store(&entry.gaps[block * lane_count]);
            total = total + gaps;
        }
        return total.sum();
    }

    // A bit for each block of eight queries in which one could find a neighbour in the node.
    template <class Lanes>
    PYCLUST_INLINE std::uint32_t blocks_wanting(const Postponed& entry) const {
        std::uint32_t wanting = 0;
        for (Index block = 0; block < blocks; ++block) {
            const Lanes keys = walk_.keys.of(Lanes::load(&entry.gaps[block * lane_count]),
                                             walk_.least_numbers[entry.node]);
            if (any_less(keys, Lanes::load(&bounds_[block * lane_count])))
                wanting |= 1U << static_cast<unsigned>(block);
        }
        return wanting;
    }

    template <class Lanes>
    PYCLUST_INLINE void scan(Node node, std::uint32_t wanting) {
        constexpr Index tile_queries = tile_registers * Lanes::register_bytes / sizeof(float);
        constexpr Index tile_blocks = divide_up(tile_queries, lane_count);
        for (Index query = 0; query < group_size; query += tile_queries) {
            const auto first_block = static_cast<unsigned>(query / lane_count);
            if (std::countr_zero(wanting >> first_block) >= tile_blocks) continue;
            for (Index first = node.begin; first < node.end; first += tile_candidates<Lanes>) {
                screen<Lanes>(query, first);
                if (passed_count_ >= passed_per_batch) measure_passed<Lanes>();
            }
        }
        measure_passed<Lanes>();
    }

    // |q - c|^2 < bound is the same as q.c - |c|^2 / 2 > (|q|^2 - bound) / 2, the threshold.
    template <class Lanes>
    PYCLUST_INLINE void screen(Index first_query, Index first) {
        using Floats = typename Register<float, Lanes::register_bytes>::Type;
        constexpr Index width = sizeof(Floats) / sizeof(float);
        constexpr Index count = tile_candidates<Lanes>;

        const float* panel = sides_.candidates.sketch(first);
        Floats products[tile_registers][count] = {};  // NOLINT(modernize-avoid-c-arrays)
        for (Index column = 0; column < sketches_.rows(); ++column, panel += panel_rows) {
#pragma GCC unroll 3
            for (Index part = 0; part < tile_registers; ++part) {
                Floats queries;
                std::memcpy(&queries, &sketches_(column, first_query + part * width),
                            sizeof(Floats));
#pragma GCC unroll 8
                for (Index i = 0; i < count; ++i) add_product(products[part][i], queries, panel[i]);
            }
        }

#pragma GCC unroll 3
        for (Index part = 0; part < tile_registers; ++part) {
            Floats thresholds;
            std::memcpy(&thresholds, &thresholds_[first_query + part * width], sizeof(Floats));
            Floats largest = products[part][0];
#pragma GCC unroll 8
            for (Index i = 1; i < count; ++i) {
                largest = largest > products[part][i] ? largest : products[part][i];
            }
            if (bits_where_less(thresholds, largest) == 0) continue;
#pragma GCC unroll 8
            for (Index i = 0; i < count; ++i) {
                const std::uint32_t queries = bits_where_less(thresholds, products[part][i]);
                passed_[passed_count_] = {first_query + part * width, first + i, queries};
                passed_count_ += queries != 0 ? 1 : 0;
            }
        }
    }

    // Measuring in batches lets the processor fetch one candidate while it measures another.
    template <class Lanes>
    PYCLUST_INLINE void measure_passed() {
        for (const Passed& passed : std::span(passed_).first(std::exchange(passed_count_, 0))) {
            for (std::uint32_t bits = passed.queries; bits != 0; bits &= bits - 1) {
                measure<Lanes>(passed.first_query + std::countr_zero(bits), passed.position);
            }
        }
    }

    template <class Lanes>
    PYCLUST_INLINE void measure(Index query, Index position) {
        if (walk_.is_own() && position == group_.begin + query) return;
        const MatrixOf<Scalar>& points = sides_.candidates.points;
        const double sum =
            squared_distance<Lanes>(sides_.queries.points.row(group_.begin + query).data(),
                                    points.row(position).data(), points.cols());
        Shortlist& shortlist = shortlists_[query];
        shortlist.offer<Lanes>(walk_.keys.of(sum, walk_.numbers[position]));
        bounds_[query] = shortlist.bound();
        const double reach = walk_.keys.sum(shortlist.bound()) * sides_.squared_scale;
        thresholds_[query] =
            std::max(static_cast<float>(half_square(query) - reach * (0.5 + relative_slack) -
                                        absolute_slack),
                     std::numeric_limits<float>::lowest());
    }

    const TreeWalk& walk_;
    const Sides<Scalar>& sides_;
    Terms guide_terms_;
    Node group_{};
    Matrix guides_;
    Eigen::Matrix<float, Eigen::Dynamic, group_size, Eigen::RowMajor> sketches_;
    std::vector<Shortlist> shortlists_;
    PerQuery bounds_{}, slacks_{};
    std::array<float, group_size> thresholds_{};
    std::vector<Postponed> stack_;
    std::array<Passed, 2 * passed_per_batch> passed_{};
    Index passed_count_ = 0;
};

}  // namespace

template <class Scalar>
WidePoints<Scalar>::WidePoints(const PointsOf<Scalar>& given, std::span<const Row> rows,
                               const Projection::StandIns& stand_ins, Workers& workers)
    : tree(points_of(stand_ins.guides), Terms::euclidean(stand_ins.guides.cols()), group_size,
           workers),
      points(std::ssize(tree.order), given.cols()),
      panels(divide_up(points.rows(), panel_rows), (stand_ins.sketches.cols() + 1) * panel_rows) {
    // The spare places of the last panel pass no threshold.
    panels.bottomRows(1)
        .setZero()
        .leftCols(panel_rows)
        .setConstant(std::numeric_limits<float>::lowest());
    const double rounding =
        static_cast<double>(2 * sketch_width() + 16) * std::numeric_limits<float>::epsilon();
    workers.for_ranges(points.rows(), 1024, [&](Index begin, Index end) {
        for (Index position = begin; position < end; ++position) {
            const auto values = stand_ins.sketches.row(tree.order[position]);
            const double square = values.cast<double>().squaredNorm() * (1 - rounding);
            auto entries = Eigen::Map<MatrixOf<float>>(panels.row(position / panel_rows).data(),
                                                       values.size() + 1, panel_rows)
                               .col(position % panel_rows);
            entries << static_cast<float>(-square / 2), values.transpose();
        }
    });
    tree.rename(rows);
    copy_rows(given, tree.order, points.data(), workers);
}

template <class Scalar>
TileIndex<Scalar>::TileIndex(const PointsOf<Scalar>& points, const std::vector<Row>& rows,
                             Workers& workers)
    : projection_(points, rows),
      own_(points, rows, projection_.apply(points, rows, workers), workers) {}

template <class Scalar>
Index TileIndex<Scalar>::search_own(const Request& request, Workers& workers) const {
    const Sides<Scalar> sides{own_, own_, projection_.scale() * projection_.scale()};
    return TreeWalk(own_.tree, own_.tree, request).run<Searcher<Scalar>>(sides, 1, workers);
}

template <class Scalar>
void TileIndex<Scalar>::search(const PointsOf<Scalar>& queries, const Request& request,
                               Workers& workers) const {
    const std::vector<Row> rows = all_rows(queries.rows());
    const WidePoints<Scalar> groups(queries, rows, projection_.apply(queries, rows, workers),
                                    workers);
    const Sides<Scalar> sides{own_, groups, projection_.scale() * projection_.scale()};
    TreeWalk(own_.tree, groups.tree, request).run<Searcher<Scalar>>(sides, 1, workers);
}

template <class Scalar>
void TileIndex<Scalar>::measure(Row position, std::span<const Row> others, double* sums) const {
    const MatrixOf<Scalar>& points = own_.points;
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        constexpr Index rows_ahead = 4;
        for (Index i = 0; i < std::ssize(others); ++i) {
            if (i + rows_ahead < std::ssize(others)) {
                const Scalar* soon = points.row(others[i + rows_ahead]).data();
                for (Index column = 0; column < points.cols(); column += 64 / sizeof(Scalar)) {
                    __builtin_prefetch(soon + column);
                }
            }
            sums[i] = squared_distance<Lanes>(points.row(position).data(),
                                              points.row(others[i]).data(), points.cols());
        }
    });
}

template class TileIndex<float>;
template class TileIndex<double>;

}  // namespace pyclust
