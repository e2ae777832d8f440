// Threads, progress and cancellation for one call into the core.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "base/matrix.hpp"

namespace pyclust {

class Workers {
   public:
    // Gets the share of the work that is done, on the thread that made the Workers, some twenty
    // times a second. It cancels the work by throwing.
    using Monitor = std::function<void(double)>;

    // Zero threads means all that OpenMP offers.
    Workers(int threads, Monitor monitor);

    // Runs task(0) to task(count - 1) in any order. Each task must write only its own results, and
    // `count` must not depend on the thread count: then no result does either.
    void for_each(Index count, const std::function<void(Index)>& task);

    // Runs task(begin, end) on consecutive ranges of `size` that cover 0 to `count`.
    void for_ranges(Index count, Index size, const std::function<void(Index, Index)>& task);

    [[nodiscard]] int threads() const { return threads_; }

    void expect_steps(Index steps);

    // Long loops call this from any thread. It throws once the work is cancelled.
    void checkpoint(Index steps_done = 0);

   private:
    using Clock = std::chrono::steady_clock;

    int threads_;
    Monitor monitor_;
    std::thread::id owner_ = std::this_thread::get_id();
    Clock::time_point last_report_ = Clock::now();
    Index steps_expected_ = 1;
    std::atomic<Index> steps_done_ = 0;
    std::atomic<bool> cancelled_ = false;
};

}  // namespace pyclust
