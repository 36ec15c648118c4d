#include "os/process/bulk_memory.h"

#include <sys/mman.h>

#include <cstddef>
#include <future>
#include <utility>
#include <vector>

namespace fw {
namespace {

class BulkMemory : public std::pmr::memory_resource {
  static constexpr std::size_t kHugePage = 2 << 20, kSmallPage = 4096;
  static constexpr std::size_t kChunk = 4 * kHugePage, kSmallPiece = 4096;

  struct Chunk {
    Chunk() {
      ::madvise(bytes, kChunk, MADV_HUGEPAGE);
      for (std::size_t at = 0; at < kChunk; at += kSmallPage) bytes[at] = {};
    }
    alignas(kHugePage) std::byte bytes[kChunk];
  };

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    asked_ += bytes;
    if (bytes > kSmallPiece || asked_ < kChunk) return usual_.allocate(bytes, alignment);
    while (!std::align(alignment, bytes, free_, left_)) take_chunk();
    left_ -= bytes;
    return std::exchange(free_, static_cast<std::byte*>(free_) + bytes);
  }
  void do_deallocate(void* /*memory*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  void take_chunk() {
    const auto make = [] { return std::make_unique<Chunk>(); };
    free_ = chunks_.emplace_back(next_.valid() ? next_.get() : make())->bytes;
    left_ = kChunk;
    next_ = std::async(std::launch::async | std::launch::deferred, make);
  }

  std::pmr::monotonic_buffer_resource usual_;
  std::size_t asked_ = 0, left_ = 0;
  void* free_ = nullptr;
  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::future<std::unique_ptr<Chunk>> next_;
};

}  // namespace

std::unique_ptr<std::pmr::memory_resource> make_bulk_memory() { return std::make_unique<BulkMemory>(); }

}  // namespace fw
