#include "base/workers.hpp"

#include <pthread.h>

#include <algorithm>
#include <exception>
#include <utility>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace pyclust {
namespace {

constexpr std::chrono::milliseconds report_interval{50};

// Unwinds the other threads after one has failed. It never leaves for_each.
struct Cancelled : std::exception {};

// OpenMP's threads do not survive a fork, and a child that waited for them would hang.
std::atomic<bool> forked = false;
[[maybe_unused]] const int fork_hook = pthread_atfork(nullptr, nullptr, [] { forked = true; });

int usable_threads([[maybe_unused]] int requested) {
#ifdef _OPENMP
    if (!forked) return requested > 0 ? requested : omp_get_max_threads();
#endif
    return 1;
}

}  // namespace

Workers::Workers(int threads, Monitor monitor)
    : threads_(usable_threads(threads)), monitor_(std::move(monitor)) {}

void Workers::for_each(Index count, const std::function<void(Index)>& task) {
    const int threads = static_cast<int>(std::min<Index>(threads_, count));
    if (threads <= 1) {
        for (Index i = 0; i < count; ++i) task(i);
        return;
    }

    std::atomic<Index> next = 0;
    std::atomic<Index> finished = 0;
    std::exception_ptr failure;
#pragma omp parallel num_threads(threads)
    {
        try {
            for (Index i = next++; i < count && !cancelled_; i = next++) {
                task(i);
                ++finished;
            }
            // Only the owner can hear Ctrl-C, so it must not fall asleep at the barrier.
            while (std::this_thread::get_id() == owner_ && finished < count) {
                checkpoint();
                std::this_thread::yield();
            }
        } catch (...) {
            if (!cancelled_.exchange(true)) failure = std::current_exception();
        }
    }
    if (failure) std::rethrow_exception(failure);
}

void Workers::for_ranges(Index count, Index size, const std::function<void(Index, Index)>& task) {
    for_each(divide_up(count, size), [&](Index range) {
        checkpoint();
        task(range * size, std::min(count, (range + 1) * size));
    });
}

void Workers::expect_steps(Index steps) {
    steps_expected_ = std::max<Index>(steps, 1);
    steps_done_ = 0;
}

void Workers::checkpoint(Index steps_done) {
    if (steps_done > 0) steps_done_ += steps_done;
    if (cancelled_) throw Cancelled{};
    if (std::this_thread::get_id() != owner_ || Clock::now() - last_report_ < report_interval) {
        return;
    }
    monitor_(static_cast<double>(steps_done_) / static_cast<double>(steps_expected_));
    last_report_ = Clock::now();
}

}  // namespace pyclust
