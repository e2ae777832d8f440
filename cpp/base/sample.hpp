// A sample of distinct rows that depends only on the rows' values, not on their order or batches.
//
// This is priority sampling (Duffield, Lund and Thorup, 2007) with a hash for the random number. A
// first pass counts rows per hash bucket, which reveals the rows that have many copies. A second
// keeps the rows with the least key = uniform(hash) / expected copies, and counts their copies.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/table_view.hpp"
#include "base/workers.hpp"

namespace pyclust {

using Hash = std::uint64_t;

// `level_hashes` has, per categorical column, a hash for the blank and then one for each level.
void hash_rows(const TableView& table, const std::vector<std::vector<Hash>>& level_hashes,
               std::span<Hash> hashes, Workers& workers);

// Adds the rows to `bucket_counts`, whose length is a power of two.
void count_buckets(std::span<const Hash> hashes, std::span<std::uint32_t> bucket_counts,
                   Workers& workers);

struct SampledRow {
    Hash hash;
    double key;
    Index row;  // of its first copy
    double copies;
};

// Bounds that let most rows be passed over quickly.
struct KeyBounds {
    double ceiling;        // no higher key is wanted
    double most_expected;  // of the expected copies
};

// The `size` distinct rows with the least keys, in key order. `copies` says how many rows each
// hash stands for, and is empty if each stands for one.
std::vector<SampledRow> select_rows(std::span<const Hash> hashes, std::span<const double> copies,
                                    std::span<const std::uint32_t> expected_copies, Index size,
                                    KeyBounds bounds, Hash seed, Workers& workers);

}  // namespace pyclust
