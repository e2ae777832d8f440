#include "roundtrip/votes.hpp"

#include "neighbors/kd_tree.hpp"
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

void vote_at_once(const Voters& voters, std::span<const Row> nodes, std::span<Row> labels,
                  Workers& workers) {
    std::vector<Row> winners(nodes.size());
    workers.for_ranges(std::ssize(nodes), nodes_per_task, [&](Index begin, Index end) {
        Ballot ballot(voters, labels);
        for (Index i = begin; i < end; ++i) {
            ballot.collect(nodes[i]);
            winners[i] = ballot.winner();
        }
    });
    for (Index i = 0; i < std::ssize(nodes); ++i) labels[nodes[i]] = winners[i];
}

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
    std::vector<Row> voting = all_rows(std::ssize(labels));
    std::erase_if(voting, [&](Row node) { return labels[node] >= 0; });
    vote_at_once(voters, voting, labels, workers);

    // From now on a node votes again only when one of its neighbours has just got a label.
    using Wait = std::pair<Row, Row>;  // that neighbour, and the node
    std::vector<Wait> waits;
    for (const Row node : voting) {
        if (labels[node] >= 0) continue;
        for (const Row other : voters.neighbors.row(node).head(voters.reach))
            waits.emplace_back(other, node);
    }
    std::ranges::sort(waits);

    while (!voting.empty()) {
        std::erase_if(voting, [&](Row node) { return labels[node] < 0; });
        std::vector<Row> next;
        for (const Row node : voting) {
            auto wait = std::ranges::lower_bound(waits, node, {}, &Wait::first);
            for (; wait != waits.end() && wait->first == node; ++wait) {
                if (labels[wait->second] < 0) next.push_back(wait->second);
            }
        }
        std::ranges::sort(next);
        voting.assign(next.begin(), std::unique(next.begin(), next.end()));
        vote_at_once(voters, voting, labels, workers);
    }
}

}  // namespace pyclust
