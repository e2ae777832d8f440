#include "neighbors/sparse_index.hpp"

#include <utility>

#include "base/dispatch.hpp"
#include "neighbors/shortlist.hpp"

namespace pyclust {
namespace {

// Each task needs scratch space for every row, so there are few.
constexpr Index task_count = 64;
// What |a|^2 + |b|^2 - 2 a.b may lose to cancellation, as a share of the first two.
constexpr double cancellation = 1e-10;

}  // namespace

class SparseIndex::Searcher {
   public:
    Searcher(const SparseIndex& index, const SparsePoints& queries, const NeighborLists& lists)
        : index_(index),
          queries_(queries),
          lists_(lists),
          shortlist_(lists.count),
          products_(index.size()),
          is_met_(index.size()),
          met_(index.size() + 1) {}

    Index search(Row query) {
        const std::span<const Row> met = meet(query);
        const double square = queries_.row(query).squaredNorm();
        const Row own = &queries_ == &index_.points_ ? query : -1;
        const Keys& keys = index_.keys_;
        shortlist_.clear();
        with_lanes([&]<class Lanes>() PYCLUST_INLINE {
            for (const Row row : met) {
                const double least =
                    (square + index_.squares_[row]) * (1 - cancellation) - 2 * products_[row];
                if (row == own || keys.of(std::max(least, 0.0), row) >= shortlist_.bound())
                    continue;
                const double sum = (queries_.row(query) - index_.points_.row(row)).squaredNorm();
                shortlist_.offer<Lanes>(keys.of(sum, row));
            }
            Index strangers = 0;
            for (const Row row : index_.shortest_first_) {
                if (row == own || is_met_[row] != 0) continue;
                shortlist_.offer<Lanes>(keys.of(square + index_.squares_[row], row));
                if (++strangers == lists_.count) break;
            }
        });
        lists_.write(query, keys, shortlist_.keys(), 1);
        for (const Row row : met) products_[row] = is_met_[row] = 0;
        return std::ssize(met);
    }

   private:
    std::span<const Row> meet(Row query) {
        std::size_t count = 0;
        for (SparsePoints::InnerIterator cell(queries_, query); cell; ++cell) {
            for (decltype(by_column_)::InnerIterator other(index_.by_column_, cell.col()); other;
                 ++other) {
                const Row row = other.index();
                products_[row] += cell.value() * other.value();
                met_[count] = row;
                count += 1 - std::exchange(is_met_[row], 1);
            }
        }
        return std::span(met_).first(count);
    }

    const SparseIndex& index_;
    const SparsePoints& queries_;
    const NeighborLists& lists_;
    Shortlist shortlist_;
    std::vector<double> products_;
    std::vector<std::uint16_t> is_met_;  // not bytes, as a store to those could change anything
    std::vector<Row> met_;
};

SparseIndex::SparseIndex(const SparsePoints& points)
    : points_(points),
      by_column_(points),
      keys_(points.rows()),
      squares_(points.rows()),
      order_(all_rows(points.rows())),
      shortest_first_(order_) {
    for (const Row row : order_) squares_[row] = points_.row(row).squaredNorm();
    std::ranges::sort(shortest_first_, {}, [&](Row row) { return keys_.of(squares_[row], row); });
}

Index SparseIndex::search_own(const Request& request, Workers& workers) const {
    return search(points_, request, workers);
}

Index SparseIndex::search(const SparsePoints& queries, const Request& request,
                          Workers& workers) const {
    std::atomic<Index> pairs = 0;
    workers.expect_steps(queries.rows());
    workers.for_ranges(queries.rows(), divide_up(queries.rows(), task_count),
                       [&](Index begin, Index end) {
                           Searcher searcher(*this, queries, request.lists);
                           for (Index query = begin; query < end; ++query) {
                               pairs += searcher.search(static_cast<Row>(query));
                               workers.checkpoint(1);
                           }
                       });
    return pairs;
}

void SparseIndex::measure(Row position, std::span<const Row> others, double* sums) const {
    for (const Row other : others)
        *sums++ = (points_.row(position) - points_.row(other)).squaredNorm();
}

}  // namespace pyclust
