// Labels pass along directed edges: a row takes the label of its neighbours, each with a vote of
// 1 / rank. A tie goes to the nearest. Negative labels do not vote.
#pragma once

#include "neighbors/round_trips.hpp"

namespace pyclust {

struct Voters {
    Neighbors neighbors;
    Distances distances;
    Index reach;
    float horizon;  // neighbours this far away have nothing in common with the row, and do not vote
};

struct Votes {
    std::vector<Row> labels;    // -1 without a vote
    std::vector<float> shares;  // of the votes, for that label
};

// One vote for each line. A line with a label in `own` keeps it, and only gets its share.
Votes count_votes(const Voters& voters, std::span<const Row> labels, std::span<const Row> own,
                  Workers& workers);

// Unlabelled nodes vote in rounds, all at once, until no more get a label.
void spread_labels(const Voters& voters, std::span<Row> labels, Workers& workers);

}  // namespace pyclust
