// The smallest keys seen so far. Both kinds keep them sorted without a branch on their values.
#pragma once

#include "neighbors/points.hpp"

namespace pyclust {

// For one query, where candidates come one at a time.
class Shortlist {
   public:
    explicit Shortlist(Index count) : count_(count), keys_(round_up(count, lane_count) + 1) {
        clear();
    }

    void clear() {
        std::ranges::fill(keys_, infinity);
        keys_[0] = 0;
    }

    void restart_from(const double* sorted) {
        std::fill(std::copy_n(sorted, count_, keys_.begin() + 1), keys_.end(), infinity);
    }

    // A key must be below this to get in.
    double bound() const { return keys_[count_]; }
    const double* keys() const { return keys_.data() + 1; }

    template <class Lanes>
    PYCLUST_INLINE bool has(double key) const {
        Lanes matches = 0.0;
        for (Index first = 1; first < std::ssize(keys_); first += lane_count) {
            matches = where_equal(Lanes::load(&keys_[first]), key, key, matches);
        }
        return any_less(Lanes(0.0), matches);
    }

    template <class Lanes>
    PYCLUST_INLINE void offer(double key) {
        if (key >= bound()) return;
        for (Index first = std::ssize(keys_) - lane_count; first > 0; first -= lane_count) {
            double* place = &keys_[first];
            min(max(Lanes::load(place - 1), key), Lanes::load(place)).store(place);
        }
    }

   private:
    Index count_;
    std::vector<double> keys_;  // after a zero, which stands before the first
};

// For eight queries that meet the same candidates, one query in each lane. Candidates wait until
// there is a batch of them for a sorting network.
class LaneShortlists {
   public:
    static constexpr Index batch = 16;
    using Lines = Eigen::Matrix<double, Eigen::Dynamic, lane_count, Eigen::RowMajor>;

    explicit LaneShortlists(Index count)
        : count_(count),
          kept_(round_up(count, batch), lane_count),
          waiting_(2 * batch, lane_count) {}

    void clear() { kept_.setConstant(infinity); }

    const double* bounds() const { return kept_.row(count_ - 1).data(); }
    const double* keys(Index lane) const { return kept_.data() + lane; }

    // The caller fills these places and counts them, which keeps the count in a register.
    double* waiting(Index place) { return waiting_.row(place).data(); }

    // Takes in the last batch of the `count` waiting candidates, and returns how many still wait.
    Index take_batch(Index count);

   private:
    Index count_;
    Lines kept_, waiting_;
};

}  // namespace pyclust
