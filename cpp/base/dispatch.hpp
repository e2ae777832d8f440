// Runs one kernel template on the widest instruction set that the processor has.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "base/lanes.hpp"

namespace pyclust {

enum class SimdPath : std::uint8_t { baseline, avx2, avx512 };

// The paths that this processor can run, narrowest first.
inline std::vector<SimdPath> supported_simd_paths() {
    std::vector paths{SimdPath::baseline};
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        paths.push_back(SimdPath::avx2);
    }
    if (__builtin_cpu_supports("avx512dq")) paths.push_back(SimdPath::avx512);
#endif
    return paths;
}

inline std::atomic<SimdPath> active_simd_path{SimdPath::baseline};

#ifdef __x86_64__
template <class Kernel>
[[gnu::target("avx2,fma")]] auto run_on_avx2(const Kernel& kernel) {
    return kernel.template operator()<Lanes<32>>();
}

template <class Kernel>
[[gnu::target("avx512f,avx512dq")]] auto run_on_avx512(const Kernel& kernel) {
    return kernel.template operator()<Lanes<64>>();
}
#endif

template <class Kernel>
[[gnu::noinline]] auto run_on_baseline(const Kernel& kernel) {
    return kernel.template operator()<Lanes<16>>();
}

// Call as: with_lanes([&]<class Lanes>() PYCLUST_INLINE { ... });
template <class Kernel>
auto with_lanes(const Kernel& kernel) {
#ifdef __x86_64__
    const SimdPath path = active_simd_path.load(std::memory_order_relaxed);
    if (path == SimdPath::avx512) return run_on_avx512(kernel);
    if (path == SimdPath::avx2) return run_on_avx2(kernel);
#endif
    return run_on_baseline(kernel);
}

}  // namespace pyclust
