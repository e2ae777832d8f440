// CAME (Cai and others, 2024): weighted k-modes on the labels that many partitions give each row.
// A partition weighs more the better the modes fit it.
#pragma once

#include "mcdc/counts.hpp"

namespace pyclust {

struct Consensus {
    Partition partition;           // some clusters may be empty
    MatrixOf<std::int32_t> modes;  // clusters x partitions
    Vector weights;                // per partition
};

Consensus find_consensus(const WeightedRows& rows, const std::vector<const Partition*>& partitions,
                         Index clusters, Workers& workers);

}  // namespace pyclust
