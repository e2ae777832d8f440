// Counts, moments and extremes of every column, per group of rows, in one pass.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/table_view.hpp"
#include "base/workers.hpp"

namespace pyclust {

// Of the cells that are not blank. Each matrix is groups x numeric columns.
struct Moments {
    Moments(Index groups, Index columns);

    // Takes in the rows that `other` describes.
    void merge(const Moments& other);

    Matrix counts, means, squared_deviations, minima, maxima;
};

struct Summary {
    Summary(const TableView& table, Index groups);

    void merge(const Summary& other);

    Vector rows;
    Moments moments;
    std::vector<Matrix> level_counts;  // per categorical column: groups x (blank, then each level)
};

// Rows whose label is not below `groups`, or is negative, are left out. Without labels, all rows
// are group 0.
Summary summarise(const TableView& table, std::span<const std::int32_t> labels, Index groups,
                  Workers& workers);

}  // namespace pyclust
