#include "neighbors/descent.hpp"

#include <random>
#include <utility>

#include "base/dispatch.hpp"
#include "base/ordering.hpp"
#include "neighbors/round_trips.hpp"

namespace pyclust {
namespace {

constexpr Index tree_count = 4;
constexpr Index rows_per_task = 4096;
// Each task of a round needs scratch space for every row, so there are few.
constexpr Index task_count = 64;

bool contains(std::span<const Row> rows, Row row) { return std::ranges::count(rows, row) > 0; }

// A random-projection tree that needs only distances: rows go to whichever of two random ones they
// are nearer to, as far as halving allows. Appends the leaves, which hold at least `least` rows.
void halve(const NeighborIndex& index, std::span<Row> rows, Index least, std::mt19937_64& random,
           std::vector<std::span<const Row>>& leaves, Workers& workers) {
    if (std::ssize(rows) < 2 * least) {
        leaves.emplace_back(rows);
        return;
    }
    workers.checkpoint();
    {
        std::vector<double> to_first(rows.size());
        std::vector<double> to_second(rows.size());
        index.measure(rows[random() % rows.size()], rows, to_first.data());
        index.measure(rows[random() % rows.size()], rows, to_second.data());
        std::vector<std::uint64_t> entries(rows.size());
        for (Index i = 0; i < std::ssize(rows); ++i) {
            entries[i] =
                pair_of(ordered_bits(static_cast<float>(to_first[i] - to_second[i])), rows[i]);
        }
        select_smallest(entries, std::ssize(rows) / 2);
        std::ranges::transform(entries, rows.begin(),
                               [](std::uint64_t it) { return static_cast<Row>(it); });
    }
    halve(index, rows.first(rows.size() / 2), least, random, leaves, workers);
    halve(index, rows.subspan(rows.size() / 2), least, random, leaves, workers);
}

}  // namespace

Descent::Descent(const NeighborIndex& index, Index width, std::uint64_t seed, Workers& workers)
    : index_(index),
      coder_(index.size()),
      keys_(Matrix::Constant(index.size(), width, infinity)),
      links_{MatrixOf<Row>(size(), 0), std::vector<Row>(size()), std::vector<Row>(size())} {
    std::vector<std::vector<Row>> orders(tree_count, all_rows(size()));
    std::vector<std::vector<std::span<const Row>>> trees(tree_count);
    workers.for_each(tree_count, [&](Index tree) {
        std::mt19937_64 random(seed * tree_count + tree);
        halve(index, orders[tree], width + 1, random, trees[tree], workers);
    });
    for (const auto& leaves : trees) {
        workers.for_ranges(std::ssize(leaves), 16, [&](Index begin, Index end) {
            for (Index leaf = begin; leaf < end; ++leaf) compare_all(leaves[leaf]);
        });
    }
}

void Descent::compare_all(std::span<const Row> rows) {
    const Index count = std::ssize(rows);
    Matrix sums = Matrix::Constant(count, count, infinity);
    Shortlist shortlist(width());
    for (Index i = 0; i + 1 < count; ++i)
        index_.measure(rows[i], rows.subspan(i + 1), &sums(i, i + 1));
    sums.triangularView<Eigen::StrictlyLower>() = sums.transpose();
    for (Index i = 0; i < count; ++i)
        offer(rows[i], rows, {sums.row(i).data(), rows.size()}, shortlist);
}

void Descent::offer(Row row, std::span<const Row> candidates, std::span<const double> sums,
                    Shortlist& shortlist) {
    shortlist.restart_from(keys_.row(row).data());
    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        for (Index i = 0; i < std::ssize(sums); ++i) {
            const double key = coder_.of(sums[i], candidates[i]);
            if (candidates[i] != row && key < shortlist.bound() && !shortlist.has<Lanes>(key))
                shortlist.offer<Lanes>(key);
        }
    });
    std::copy_n(shortlist.keys(), width(), keys_.row(row).data());
}

void Descent::link(Index breadth, Workers& workers) {
    Links links{MatrixOf<Row>(size(), 2 * breadth),
                std::vector<Row>(size(), static_cast<Row>(breadth)), std::vector<Row>(size())};
    links.rows.leftCols(breadth) =
        keys_.leftCols(breadth).unaryExpr([&](double key) { return coder_.row(key); });
    const MatrixOf<Rank> mutual = round_trip_ranks(points_of(links.rows), breadth, workers);
    // A few ranks at a time, so that a row to which many lead keeps those that rank it highest.
    for (Index first = 0; first < breadth; first += lane_count) {
        workers.checkpoint();
        for (Row row = 0; row < size(); ++row) {
            for (Index rank = first; rank < std::min(first + lane_count, breadth); ++rank) {
                const Row target = links.rows(row, rank);
                if (mutual(row, rank) == 0 && links.counts[target] < 2 * breadth)
                    links.rows(target, links.counts[target]++) = row;
            }
        }
    }
    workers.for_ranges(size(), rows_per_task, [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
            const std::span linked(links.rows.row(row).data(), links.counts[row]);
            const auto old = std::partition(linked.begin(), linked.end(),
                                            [&](Row it) { return !contains(links_.all(row), it); });
            links.fresh_counts[row] = static_cast<Row>(old - linked.begin());
        }
    });
    links_ = std::move(links);
}

// The rows one or two links away, unless the row has them or has been that way before.
void Descent::collect(Row row, std::vector<Row>& last_seen_by, std::vector<Row>& candidates) const {
    last_seen_by[row] = row;
    for (const double key : keys_.row(row)) last_seen_by[coder_.row(key)] = row;

    candidates.resize(links_.rows.cols() * (links_.rows.cols() + 1));
    Index count = 0;
    const auto add = [&](std::span<const Row> others) {
        for (const Row other : others) {
            candidates[count] = other;
            count += std::exchange(last_seen_by[other], row) == row ? 0 : 1;
        }
    };
    add(links_.fresh(row));
    for (const Row via : links_.fresh(row)) add(links_.all(via));
    for (const Row via : links_.all(row).subspan(links_.fresh_counts[row])) add(links_.fresh(via));
    candidates.resize(count);
}

Index Descent::improve(Index breadth, Workers& workers) {
    link(breadth, workers);
    std::atomic<Index> pairs = 0;
    workers.expect_steps(size());
    workers.for_ranges(size(), divide_up(size(), task_count), [&](Index begin, Index end) {
        std::vector<Row> last_seen_by(size(), -1);
        std::vector<Row> candidates;
        std::vector<double> sums;
        Shortlist shortlist(width());
        for (auto row = static_cast<Row>(begin); row < end; ++row) {
            collect(row, last_seen_by, candidates);
            sums.resize(candidates.size());
            index_.measure(row, candidates, sums.data());
            offer(row, candidates, sums, shortlist);
            pairs += std::ssize(candidates);
            workers.checkpoint(1);
        }
    });
    return pairs;
}

void Descent::write(std::span<const Row> positions, const NeighborLists& lists) const {
    for (Index line = 0; line < std::ssize(positions); ++line) {
        lists.write(line, coder_, keys_.row(positions[line]).data(), 1);
    }
}

}  // namespace pyclust
