#include "roundtrip/votes.hpp"

#include <numeric>

#include "roundtrip/density.hpp"

namespace pyclust {
namespace {

class Ballot {
   public:
    Ballot(const Voters& voters, std::span<const Row> labels) : voters_(voters), labels_(labels) {}

    void collect(Index line) {
        tallies_.clear();
        total_ = 0;
        for (Index place = 0;
             place < voters_.reach && voters_.distances(line, place) < voters_.horizon; ++place) {
            const Row label = labels_[voters_.neighbors(line, place)];
            if (label < 0) continue;
            auto tally = std::ranges::find(tallies_, label, &Tally::label);
            if (tally == tallies_.end()) tally = tallies_.insert(tally, {label, 0});
            tally->votes += 1 / static_cast<double>(place + 1);
            total_ += 1 / static_cast<double>(place + 1);
        }
    }

    Row winner() const {
        return tallies_.empty() ? -1 : std::ranges::max(tallies_, {}, &Tally::votes).label;
    }

    float share(Row label) const {
        const auto tally = std::ranges::find(tallies_, label, &Tally::label);
        return tally == tallies_.end() ? 0 : static_cast<float>(tally->votes / total_);
    }

   private:
    struct Tally {
        Row label;
        double votes;
    };

    const Voters& voters_;
    std::span<const Row> labels_;
    std::vector<Tally> tallies_;  // nearest first
    double total_ = 0;
};

}  // namespace

Votes count_votes(const Voters& voters, std::span<const Row> labels, std::span<const Row> own,
                  Workers& workers) {
    Votes votes{std::vector<Row>(own.size()), std::vector<float>(own.size())};
    workers.for_ranges(std::ssize(own), nodes_per_task, [&](Index begin, Index end) {
        Ballot ballot(voters, labels);
        for (Index line = begin; line < end; ++line) {
            ballot.collect(line);
            votes.labels[line] = own[line] < 0 ? ballot.winner() : own[line];
            votes.shares[line] = ballot.share(votes.labels[line]);
        }
    });
    return votes;
}

void spread_labels(const Voters& voters, std::span<Row> labels, Workers& workers) {
    std::vector<Row> voting;
    for (Row node = 0; node < std::ssize(labels); ++node) {
        if (labels[node] < 0) voting.push_back(node);
    }

    // After the first round, only a node whose neighbour has just got a label needs to vote again.
    std::vector<std::pair<Row, Row>>
        listeners;  // a neighbour without a label, and who waits for it
    for (bool is_first = true; !voting.empty(); is_first = false) {
        std::vector<Row> winners(voting.size());
        workers.for_ranges(std::ssize(voting), nodes_per_task, [&](Index begin, Index end) {
            Ballot ballot(voters, labels);
            for (Index i = begin; i < end; ++i) {
                ballot.collect(voting[i]);
                winners[i] = ballot.winner();
            }
        });
        for (Index i = 0; i < std::ssize(voting); ++i) {
            labels[voting[i]] = winners[i];
            if (!is_first || winners[i] >= 0) continue;
            for (const Row other : voters.neighbors.row(voting[i]).head(voters.reach)) {
                listeners.emplace_back(other, voting[i]);
            }
        }
        if (is_first) std::ranges::sort(listeners);

        std::vector<Row> next;
        for (const Row node : voting) {
            if (labels[node] < 0) continue;
            for (const auto& [_, listener] :
                 std::ranges::equal_range(listeners, node, {}, &std::pair<Row, Row>::first)) {
                if (labels[listener] < 0) next.push_back(listener);
            }
        }
        std::ranges::sort(next);
        voting.assign(next.begin(), std::ranges::unique(next).begin());
    }
}

}  // namespace pyclust
