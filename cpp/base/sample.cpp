#include "base/sample.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <tuple>

#include "base/dispatch.hpp"
#include "base/scramble.hpp"

namespace pyclust {
namespace {

constexpr Index block_rows = 1024;
constexpr Index blocks_per_task = 16;
constexpr Index checkpoint_rows = 1 << 16;
constexpr Hash golden_ratio = 0x9E3779B97F4A7C15;

void hash_block(const TableView& table, const std::vector<std::vector<Hash>>& level_hashes,
                Index first_row, std::span<Hash> hashes) {
    alignas(64) std::array<Hash, block_rows> states{};
    alignas(64) std::array<double, block_rows> values{};
    alignas(64) std::array<Hash, block_rows> levels{};
    std::array<std::int32_t, block_rows> positions{};

    with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        using Bits = typename Lanes::Bits;
        const auto mix_in = [&](Index row, const Bits& cell) PYCLUST_INLINE {
            scramble((Bits::load(&states[row]) + golden_ratio) ^ cell).store(&states[row]);
        };
        for (const NumberColumn& column : table.numbers) {
            column.read(first_row, std::span(values).first(hashes.size()));
            for (Index row = 0; row < block_rows; row += lane_count) {
                // Equal values need equal bits: adding 0 turns -0 into 0, and NaNs come in kinds.
                const Lanes value = Lanes::load(&values[row]) + 0.0;
                const Lanes cell = value.where_not_nan(value, std::numeric_limits<double>::max());
                mix_in(row, cell.template as<Hash>());
            }
        }
        for (std::size_t column = 0; column < table.categories.size(); ++column) {
            table.categories[column].read(first_row, std::span(positions).first(hashes.size()));
            const Hash* hash_at = level_hashes[column].data();
            for (Index row = 0; row < std::ssize(hashes); ++row) {
                levels[row] = hash_at[positions[row]];
            }
            for (Index row = 0; row < block_rows; row += lane_count) {
                mix_in(row, Bits::load(&levels[row]));
            }
        }
    });
    std::copy_n(states.begin(), hashes.size(), hashes.begin());
}

// Keeps the distinct rows with the least keys, in memory for twice as many.
class LeastKeys {
   public:
    LeastKeys(Index size, double ceiling)
        : size_(size),
          ceiling_(ceiling),
          places_(std::bit_ceil(static_cast<std::size_t>(4 * size)), vacant) {}

    bool admits(double key) const { return key <= ceiling_; }

    void add(const SampledRow& row) {
        Index& place = place_of(row.hash);
        if (place != vacant) {
            rows_[place].copies += row.copies;
            return;
        }
        place = std::ssize(rows_);
        rows_.push_back(row);
        if (std::ssize(rows_) == 2 * size_) prune();
    }

    std::vector<SampledRow> sorted() && {
        if (std::ssize(rows_) > size_) prune();
        std::ranges::sort(rows_, precedes);
        return std::move(rows_);
    }

   private:
    static constexpr Index vacant = -1;
    static constexpr auto precedes = [](const SampledRow& a, const SampledRow& b) {
        return std::tie(a.key, a.hash) < std::tie(b.key, b.hash);
    };

    // Open addressing: a table that is mostly duplicates looks up nearly every row.
    Index& place_of(Hash hash) {
        for (Hash probe = hash;; ++probe) {
            Index& place = places_[probe & (places_.size() - 1)];
            if (place == vacant || rows_[place].hash == hash) return place;
        }
    }

    void prune() {
        std::ranges::nth_element(rows_, rows_.begin() + size_ - 1, precedes);
        rows_.resize(size_);
        ceiling_ = rows_.back().key;
        std::ranges::fill(places_, vacant);
        for (Index i = 0; i < size_; ++i) place_of(rows_[i].hash) = i;
    }

    Index size_;
    double ceiling_;
    std::vector<SampledRow> rows_;
    std::vector<Index> places_;
};

}  // namespace

void hash_rows(const TableView& table, const std::vector<std::vector<Hash>>& level_hashes,
               std::span<Hash> hashes, Workers& workers) {
    constexpr Index task_rows = block_rows * blocks_per_task;
    workers.expect_steps(table.rows);
    workers.for_each(divide_up(table.rows, task_rows), [&](Index task) {
        const Index end = std::min(table.rows, (task + 1) * task_rows);
        for (Index row = task * task_rows; row < end; row += block_rows) {
            const Index rows = std::min(block_rows, end - row);
            hash_block(table, level_hashes, row, hashes.subspan(row, rows));
            workers.checkpoint(rows);
        }
    });
}

void count_buckets(std::span<const Hash> hashes, std::span<std::uint32_t> bucket_counts,
                   Workers& workers) {
    workers.expect_steps(std::ssize(hashes) / checkpoint_rows + 1);
    for (Index row = 0; row < std::ssize(hashes); ++row) {
        if (row % checkpoint_rows == 0) workers.checkpoint(1);
        ++bucket_counts[hashes[row] & (bucket_counts.size() - 1)];
    }
}

std::vector<SampledRow> select_rows(std::span<const Hash> hashes, std::span<const double> copies,
                                    std::span<const std::uint32_t> expected_copies, Index size,
                                    KeyBounds bounds, Hash seed, Workers& workers) {
    const Hash salt = scramble(seed + golden_ratio);
    LeastKeys kept(std::clamp<Index>(std::ssize(hashes), 1, size), bounds.ceiling);
    workers.expect_steps(std::ssize(hashes) / checkpoint_rows + 1);
    for (Index row = 0; row < std::ssize(hashes); ++row) {
        if (row % checkpoint_rows == 0) workers.checkpoint(1);
        const Hash hash = hashes[row];
        const auto draw = static_cast<std::int64_t>(scramble(hash ^ salt) >> 11);
        const double uniform = static_cast<double>(draw) * 0x1p-53;
        // The buckets do not fit in the cache, and most rows would lose in any of them.
        if (!kept.admits(uniform / bounds.most_expected)) continue;
        const double key = uniform / expected_copies[hash & (expected_copies.size() - 1)];
        if (!kept.admits(key)) continue;
        kept.add(
            {.hash = hash, .key = key, .row = row, .copies = copies.empty() ? 1 : copies[row]});
    }
    return std::move(kept).sorted();
}

}  // namespace pyclust
