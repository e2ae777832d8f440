#include "twostep/cf_tree.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <limits>
#include <utility>

namespace pyclust {
namespace {

constexpr Index no_child = -1;
constexpr double rounding_allowance = 1e-12;  // lets identical rows join at threshold 0
constexpr double least_growth = 1.1;
constexpr double least_threshold = 1e-9;

// Line i holds the distances from feature i to all of them.
Matrix pairwise_distances(const std::vector<ClusterFeature>& features, const Metric& metric) {
    const Index size = std::ssize(features);
    const FeatureSet set(metric, features);
    Matrix distances(size, size);
    Trial trial;
    for (Index i = 0; i < size; ++i) {
        set.try_merges(features[i], trial);
        distances.row(i) = trial.distances.head(size);
    }
    return distances;
}

}  // namespace

CfTree::CfTree(const Metric& metric, const TreeOptions& options, Workers& workers)
    : metric_(metric),
      options_(options),
      workers_(workers),
      row_features_{RowFeatures(metric), RowFeatures(metric)} {
    clear();
}

void CfTree::insert(const ClusterFeature& feature) {
    place(feature, nullptr);
    while (too_large()) rebuild();
}

void CfTree::insert(const Tile& tile, const TileLine& weights) {
    const ClusterFeature* feature = &row_features_[0].of(tile, 0, weights[0]);
    for (Index row = 1; row <= tile.rows; ++row) {
        const ClusterFeature* next =
            row < tile.rows ? &row_features_[row % 2].of(tile, row, weights[row]) : nullptr;
        place(*feature, next);
        while (too_large()) rebuild();
        feature = next;
    }
}

void CfTree::set_aside(std::vector<ClusterFeature> features) {
    std::ranges::move(features, std::back_inserter(noise_));
}

void CfTree::reclaim_noise() {
    std::erase_if(noise_, [&](const ClusterFeature& feature) {
        for (Index depth = 0; depth < height_; ++depth) descend(path_, depth, feature);
        if (!ends_near_an_entry()) return false;
        merge_along_path(feature, 0, height_);
        return true;
    });
}

std::vector<ClusterFeature> CfTree::entries() const {
    std::vector<ClusterFeature> result;
    for (const Node& node : nodes_) {
        if (node.children.empty()) std::ranges::move(entries_of(node), std::back_inserter(result));
    }
    return result;
}

void CfTree::clear() {
    nodes_.clear();
    root_ = add_node();
    entry_count_ = 0;
    height_ = 0;
    add_level();
}

Index CfTree::add_node() {
    nodes_.push_back({.entries = FeatureSet(metric_, options_.branching), .children = {}});
    return std::ssize(nodes_) - 1;
}

bool CfTree::too_large() const {
    return entry_count_ > options_.most_entries || height_ - 1 > options_.levels;
}

void CfTree::add_level() {
    ++height_;
    path_.resize(height_);
    next_path_.resize(height_);
}

void CfTree::descend(Path& path, Index depth, const ClusterFeature& feature) const {
    Step& step = path[depth];
    step.node = root_;
    if (depth > 0) step.node = nodes_[path[depth - 1].node].children[path[depth - 1].trial.nearest];
    nodes_[step.node].entries.try_merges(feature, step.trial);
}

bool CfTree::ends_near_an_entry() const {
    return path_.back().trial.least_distance() <= options_.threshold + rounding_allowance;
}

void CfTree::merge_along_path(const ClusterFeature& feature, Index first_depth, Index end_depth) {
    for (Index depth = first_depth; depth < end_depth; ++depth) {
        const Step& step = path_[depth];
        nodes_[step.node].entries.merge(step.trial.nearest, feature, step.trial);
    }
}

// Each step down waits for the one before, which leaves most of the processor idle. So while this
// feature takes the lower half of its way, the next one tries the upper half, where this one is
// merged already. Trying changes nothing, and is thrown away if the tree gains an entry.
void CfTree::place(const ClusterFeature& feature, const ClusterFeature* next) {
    const Index half = height_ / 2;
    for (Index depth = std::exchange(steps_tried_, 0); depth < half; ++depth)
        descend(path_, depth, feature);
    merge_along_path(feature, 0, half);
    for (Index depth = half; depth < height_; ++depth) {
        descend(path_, depth, feature);
        if (next != nullptr && depth < 2 * half) descend(next_path_, depth - half, *next);
    }

    if (ends_near_an_entry()) {
        merge_along_path(feature, half, height_);
        std::swap(path_, next_path_);
        if (next != nullptr) steps_tried_ = half;
    } else {
        merge_along_path(feature, half, height_ - 1);
        add_entry(height_ - 1, feature, no_child);
        ++entry_count_;
    }
}

void CfTree::add_entry(Index depth, const ClusterFeature& feature, Index child) {
    const Index node = path_[depth].node;
    if (nodes_[node].size < options_.branching) return append(node, feature, child);

    const Index sibling = split(node, feature, child);
    if (depth == 0) {
        root_ = add_node();
        append(root_, total_of(node), node);
        append(root_, total_of(sibling), sibling);
        add_level();
        return;
    }
    const Step& above = path_[depth - 1];
    nodes_[above.node].entries.vacate(above.trial.nearest);
    nodes_[above.node].entries.merge(above.trial.nearest, total_of(node));
    add_entry(depth - 1, total_of(sibling), sibling);
}

void CfTree::append(Index node, const ClusterFeature& feature, Index child) {
    nodes_[node].entries.merge(nodes_[node].size++, feature);
    if (child != no_child) nodes_[node].children.push_back(child);
}

// The two farthest entries found the two nodes, and the others go to the nearer of them.
Index CfTree::split(Index node, const ClusterFeature& extra, Index extra_child) {
    std::vector<ClusterFeature> features = entries_of(nodes_[node]);
    features.push_back(extra);
    std::vector<Index> children = std::exchange(nodes_[node].children, {});
    children.resize(features.size(), extra_child);

    const Matrix distances = pairwise_distances(features, metric_);
    Index first = 0, second = 1;
    for (Index i = 0; i < distances.rows(); ++i) {
        for (Index j = i + 1; j < distances.cols(); ++j) {
            if (distances(i, j) > distances(first, second))
                std::tie(first, second) = std::pair(i, j);
        }
    }

    nodes_[node] = {.entries = FeatureSet(metric_, options_.branching), .children = {}};
    const Index sibling = add_node();
    for (Index i = 0; i < distances.rows(); ++i) {
        const bool moves =
            i == second || (i != first && distances(i, second) < distances(i, first));
        append(moves ? sibling : node, features[i], children[i]);
    }
    return sibling;
}

std::vector<ClusterFeature> CfTree::entries_of(const Node& node) const {
    std::vector<ClusterFeature> features;
    features.reserve(node.size + 1);
    for (Index place = 0; place < node.size; ++place) features.push_back(node.entries.at(place));
    return features;
}

ClusterFeature CfTree::total_of(Index node) const {
    FeatureSet total(metric_, 1);
    for (const ClusterFeature& feature : entries_of(nodes_[node])) total.merge(0, feature);
    return total.at(0);
}

void CfTree::rebuild() {
    options_.threshold =
        std::max({median_sibling_distance(), least_growth * options_.threshold, least_threshold});
    std::vector<ClusterFeature> features = entries();
    std::ranges::stable_sort(features, std::greater{}, &ClusterFeature::count);
    const double least_count = options_.noise_share * features.front().count;

    clear();
    for (ClusterFeature& feature : features) {
        workers_.checkpoint();
        if (feature.count < least_count) {
            noise_.push_back(std::move(feature));
        } else {
            place(feature, nullptr);
        }
    }
    reclaim_noise();
}

double CfTree::median_sibling_distance() const {
    std::vector<double> nearest;
    for (const Node& node : nodes_) {
        if (!node.children.empty() || node.size < 2) continue;
        Matrix distances = pairwise_distances(entries_of(node), metric_);
        distances.diagonal().setConstant(std::numeric_limits<double>::infinity());
        for (const auto line : distances.rowwise()) nearest.push_back(line.minCoeff());
    }
    if (nearest.empty()) return 0;
    std::ranges::sort(nearest);
    return (nearest[(nearest.size() - 1) / 2] + nearest[nearest.size() / 2]) / 2;
}

}  // namespace pyclust
