// The best cut of one node in each column.
#pragma once

#include "ruletree/targets.hpp"

namespace pyclust {

enum class Goal : std::uint8_t {
    least_squares,  // the gain is the fall in the targets' squared error
    least_left_sum  // the gain is minus the sum of the first target on the left
};

// Whatever the node lacks, be it blanks or a level, goes to the larger side of a cut.
class Splitter {
   public:
    // All three must outlive it. Each side of a cut gets at least `least_rows`.
    Splitter(const RuleColumns& columns, const Targets& targets, const RowList& node,
             Index least_rows, Goal goal);

    // Numbers are cut only between bins, and the threshold is still that bin's index.
    Cut rough_cut(Index column) const;

    // The best cut between any two values near a rough one.
    Cut exact_cut(const Cut& rough) const;

    // Exact cuts for the `count` best of the rough ones, the best first.
    std::vector<Cut> best_of(std::vector<Cut> rough, Index count) const;

    double gain(const Sums& left) const;

   private:
    struct Prefix;

    Cut cut_numbers(const MatrixOf<float>& sums) const;
    Cut cut_levels(const MatrixOf<float>& sums) const;
    Sums direction_of_levels(const Matrix& offsets, const Vector& counts) const;

    const RuleColumns* columns_;
    const Targets* targets_;
    const RowList* node_;
    double least_rows_;
    Goal goal_;
    Sums total_;
};

}  // namespace pyclust
