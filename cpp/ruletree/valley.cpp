#include "ruletree/valley.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace pyclust {
namespace {

constexpr Index grid_points = 256, least_peak_steps = 5;

// Even steps. In a large sample they shorten towards the ends, where small groups lie.
std::vector<Index> grid_of(Index count) {
    const Index step = divide_up(count, grid_points);
    std::vector<Index> grid;
    for (Index position = 0; position < count; position += step) grid.push_back(position);
    if (step <= 2 * least_peak_steps) return grid;
    for (Index offset = 0; offset < 2 * step; offset += 1 + offset / 4) {
        grid.insert(grid.end(), {offset, count - 1 - offset});
    }
    std::ranges::sort(grid);
    grid.erase(std::unique(grid.begin(), grid.end()), grid.end());
    return grid;
}

// Confidence bounds on how many rows belong in a window that spans so many steps between rows.
struct Bounds {
    Index steps = 0;
    double lower = 0, upper = 0;

    static Bounds of(Index steps, Index count, const ValleyOptions& options) {
        const auto rows = static_cast<double>(steps);
        const double span = rows / options.repeats;
        const double deviations = std::sqrt(2 * (1 + std::log(static_cast<double>(count) / rows))) +
                                  0.05 * std::log(static_cast<double>(options.columns));
        const auto bound = [&](double sign) {
            const double root =
                std::max(0.0, 1 - 1 / (9 * span) + sign * deviations / (3 * std::sqrt(span)));
            return span * root * root * root;
        };
        // The approximation fails for less than one draw.
        const double upper = span >= 1 ? bound(1) : std::numeric_limits<double>::infinity();
        return {steps, span >= least_peak_steps ? bound(-1) : 0, upper};
    }
};

struct Window {
    Index first, last;  // grid points
    double least_density, most_density;
};

struct Windows {
    std::vector<Window> windows;  // the narrowest first
    // The greatest density that is certain somewhere before each grid point, and after it.
    std::vector<double> peaks_before, peaks_after;

    Windows(std::span<const double> sorted, const std::vector<Index>& grid,
            const ValleyOptions& options) {
        const Index count = std::ssize(sorted);
        const Index points = std::ssize(grid);

        peaks_before.resize(points);
        peaks_after.resize(points);
        Bounds bounds;
        for (Index span = 1; span < points; span *= 2) {
            for (Index first = 0, last = span; last < points; ++first, ++last) {
                const Index steps = grid[last] - grid[first];
                const double width = sorted[grid[last]] - sorted[grid[first]];
                if (steps != bounds.steps) bounds = Bounds::of(steps, count, options);
                if (width <= 0) continue;
                peaks_before[last] = std::max(peaks_before[last], bounds.lower / width);
                peaks_after[first] = std::max(peaks_after[first], bounds.lower / width);
                windows.push_back({first, last, bounds.lower / width, bounds.upper / width});
            }
        }
        for (Index i = 1; i < points; ++i) {
            peaks_before[i] = std::max(peaks_before[i], peaks_before[i - 1]);
            peaks_after[points - 1 - i] =
                std::max(peaks_after[points - 1 - i], peaks_after[points - i]);
        }
    }
};

// Halves the window towards its sparsest part.
double sparsest_point(std::span<const double> sorted, Index first, Index last) {
    while (last - first > 1) {
        const Index steps = divide_up(last - first, 2);
        Index widest = first;
        for (Index start = first + 1; start + steps <= last; ++start) {
            if (sorted[start + steps] - sorted[start] > sorted[widest + steps] - sorted[widest])
                widest = start;
        }
        first = widest;
        last = widest + steps;
    }
    return (sorted[first] + sorted[last]) / 2;
}

}  // namespace

Valley find_valley(std::span<const double> sorted, const ValleyOptions& options) {
    const Index count = std::ssize(sorted);
    if (count < 2 * options.least_rows) return {};
    const std::vector<Index> grid = grid_of(count);
    const auto [windows, peaks_before, peaks_after] = Windows(sorted, grid, options);

    Valley valley;
    const Window* deepest = nullptr;
    double density_there = 0;
    for (const Window& window : windows) {
        const Index first = grid[window.first];
        const Index last = grid[window.last];
        if (first + 1 < options.least_rows || count - last < options.least_rows) continue;
        if (options.through) {
            if (*options.through < sorted[first] || *options.through > sorted[last]) continue;
            // A wide window can be sparse for a gap elsewhere. The narrower ones, which came
            // before, show that.
            density_there = std::max(density_there, window.least_density);
            if (window.most_density < density_there) continue;
        }
        const double peak = std::min(peaks_before[window.first], peaks_after[window.last]);
        if (window.most_density < valley.purity * peak) {
            valley.purity = window.most_density / peak;
            deepest = &window;
        }
    }
    if (deepest != nullptr)
        valley.cut = sparsest_point(sorted, grid[deepest->first], grid[deepest->last]);
    return valley;
}

}  // namespace pyclust
