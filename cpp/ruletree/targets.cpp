#include "ruletree/targets.hpp"

#include <bit>
#include <cstring>

#include "base/dispatch.hpp"

namespace pyclust {
namespace {

using NarrowBlock = float __attribute__((vector_size(sizeof(float) * Targets::narrow_block)));
using WideBlock = float __attribute__((vector_size(sizeof(float) * Targets::wide_block)));

template <class Block>
PYCLUST_INLINE inline Block load(const float* source) {
    Block block;
    std::memcpy(&block, source, sizeof(Block));
    return block;
}

template <class Block>
PYCLUST_INLINE inline void add_block(const float* source, float* target) {
    const Block sum = load<Block>(source) + load<Block>(target);
    std::memcpy(target, &sum, sizeof(Block));
}

template <class PlaceOf>
void add_lines(const MatrixOf<float>& lines, std::span<const std::int32_t> node,
               const PlaceOf& place_of, MatrixOf<float>& result) {
    with_lanes([=, width = lines.cols(), first = lines.data(),
                sums = result.data()]<class Lanes>() PYCLUST_INLINE {
        constexpr Index narrow = Targets::narrow_block;
        constexpr Index wide = Targets::wide_block;
        if (width == narrow) {
            for (const Index row : node)
                add_block<NarrowBlock>(first + row * narrow, sums + place_of(row) * narrow);
        } else if (width == wide) {
            for (const Index row : node)
                add_block<WideBlock>(first + row * wide, sums + place_of(row) * wide);
        } else {
            for (const Index row : node) {
                float* target = sums + place_of(row) * width;
                for (Index i = 0; i < width; i += wide)
                    add_block<WideBlock>(first + row * width + i, target + i);
            }
        }
    });
}

Index padded(Index width) {
    return width <= Targets::narrow_block ? Targets::narrow_block
                                          : round_up(width, Targets::wide_block);
}

}  // namespace

Targets::Targets(const Eigen::Ref<const MatrixOf<float>>& values)
    : lines_(values.rows(), padded(values.cols() + 1)) {
    for (Index row = 0; row < rows(); ++row) {
        lines_(row, 0) = 1;
        lines_.row(row).segment(1, values.cols()) = values.row(row);
        lines_.row(row).tail(width() - values.cols() - 1).setZero();
    }
}

Sums Targets::sum(const RowList& node) const {
    constexpr Index rows_in_single_precision = 256;
    Sums total = Sums::Zero(width());
    MatrixOf<float> part(1, width());
    for (Index first = 0; first < std::ssize(node); first += rows_in_single_precision) {
        const Index count = std::min(rows_in_single_precision, std::ssize(node) - first);
        add_lines(
            lines_, std::span(node).subspan(first, count), [](Index) { return Index{0}; },
            part.setZero());
        total += part.cast<double>();
    }
    return total;
}

MatrixOf<float> Targets::sums_by_bin(const RowList& node, const BinnedColumn& column) const {
    MatrixOf<float> sums = MatrixOf<float>::Zero(column.bin_count, width());
    add_lines(
        lines_, node, [bins = column.bins.data()](Index row) { return Index{bins[row]}; }, sums);
    return sums;
}

float Targets::dot(Index row, const float* other) const {
    const float* line = &lines_(row, 0);
    if (width() == narrow_block)
        return line[0] * other[0] + line[1] * other[1] + line[2] * other[2] + line[3] * other[3];
    return with_lanes([&]<class Lanes>() PYCLUST_INLINE {
        WideBlock products{};
        for (Index i = 0; i < width(); i += wide_block)
            products += load<WideBlock>(line + i) * load<WideBlock>(other + i);
        const auto quarters = std::bit_cast<std::array<NarrowBlock, 4>>(products);
        const NarrowBlock folded = (quarters[0] + quarters[1]) + (quarters[2] + quarters[3]);
        return (folded[0] + folded[1]) + (folded[2] + folded[3]);
    });
}

}  // namespace pyclust
