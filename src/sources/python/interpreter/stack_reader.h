#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "sources/python/interpreter/code_cache.h"
#include "sources/python/interpreter/memory.h"
#include "sources/python/interpreter/python_process.h"
#include "sources/python/interpreter/runtime.h"

namespace fw::cpython {

// Reads the threads of one runtime while they run. A copy serves a fork.
class StackReader {
 public:
  StackReader(const Runtime& runtime, std::shared_ptr<CodeCache> cache)
      : runtime_(runtime), cache_(std::move(cache)), family_(cache_->new_family()) {}

  // As PythonProcess::read, but memory that cannot be read is kTorn.
  PythonStatus read(Memory& memory, PythonThreads which, std::vector<PythonThread>& threads);

  const Runtime& runtime() const { return runtime_; }
  // Whether `memory` has the interpreter and the main thread that were last read.
  bool recognises(Memory& memory) const;

 private:
  struct ThreadState {
    Address address = 0;
    Address next = 0;
    Address frame = 0;  // The innermost, or the cframe that holds it.
    std::uint64_t id = 0;
    std::optional<pid_t> native_id;
    bool holds_gil = false;
  };

  struct Stack {
    std::vector<const CodeFrame*> frames;  // Innermost first.
    const CodeFrame* calling = nullptr;  // The first with its callee, unless it was called by one that ended.
    std::uint64_t left_out = 0;
  };

  std::optional<ThreadState> thread_at(Memory& memory, Address address) const;
  std::vector<ThreadState> list_threads(Memory& memory) const;
  std::optional<ThreadState> main_thread(Memory& memory);
  std::optional<Address> top_frame(Memory& memory, const std::optional<ThreadState>& thread) const;
  std::optional<Stack> stack_of(Memory& memory, const FrameChain& chain) const;
  std::optional<PythonThread> try_thread(Memory& memory, const ThreadState& thread) const;
  std::optional<PythonThread> read_thread(Memory& memory, std::optional<ThreadState> thread) const;

  Runtime runtime_;
  std::shared_ptr<CodeCache> cache_;
  CodeCache::Family family_;
  RuntimeState state_;
  Address main_ = 0;
};

}  // namespace fw::cpython
