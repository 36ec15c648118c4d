#include "server/heap_keeper.h"

#include <malloc.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace fw {

HeapKeeper::HeapKeeper(std::function<void()> drop_stale) {
  // A long series is megabytes. Handing each back at once would cost more than reading the next.
  constexpr int kKeptByMalloc = 32 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kKeptByMalloc);
  ::mallopt(M_TRIM_THRESHOLD, kKeptByMalloc);
  // malloc_trim leaves that much in the heap of each further thread.
  ::mallopt(M_ARENA_MAX, 1);
  thread_ = std::jthread([drop_stale = std::move(drop_stale)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any pause;
    while (!pause.wait_for(lock, stop, std::chrono::seconds(2), [&] { return stop.stop_requested(); })) {
      drop_stale();
      ::malloc_trim(0);
    }
  });
}

}  // namespace fw
