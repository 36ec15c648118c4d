#include "sources/python/interpreter/stack_reader.h"

#include <algorithm>

#include "sources/python/interpreter/frame_chain.h"

namespace fw::cpython {
namespace {

// Readings tear where calls are short, so to skip torn ones would hide such code. A try microseconds later
// finds the same part of the program.
constexpr int kTriesOfAThread = 32;
constexpr std::size_t kThreadsListed = 1024;

}  // namespace

std::optional<StackReader::ThreadState> StackReader::thread_at(Memory& memory, Address address) const {
  const Layout::Thread& at = runtime_.layout.thread;
  const Fields fields(memory, address, {at.next, at.id, at.native_id});
  if (!fields || fields.at(at.interpreter) != state_.interpreter) return std::nullopt;
  const auto native_id = at.native_id != 0 ? fields.at<pid_t>(at.native_id) : 0;
  return ThreadState{
      .address = address,
      .next = fields.at(at.next),
      .frame = fields.at(at.frame),
      .id = fields.at(at.id),
      .native_id = native_id > 0 ? std::optional(native_id) : std::nullopt,
      .holds_gil = at.active_bit != 0
                       ? (fields.at<std::uint8_t>(at.active_bit / 8) >> at.active_bit % 8 & 1) != 0
                       : address == state_.gil_holder};
}

std::vector<StackReader::ThreadState> StackReader::list_threads(Memory& memory) const {
  std::vector<ThreadState> threads;
  Address address = memory.value<Address>(state_.interpreter + runtime_.layout.threads_head).value_or(0);
  while (threads.size() < kThreadsListed &&
         std::ranges::find(threads, address, &ThreadState::address) == threads.end()) {
    const auto thread = thread_at(memory, address);
    if (!thread) break;
    threads.push_back(*thread);
    address = thread->next;
  }
  return threads;
}

std::optional<StackReader::ThreadState> StackReader::main_thread(Memory& memory) {
  if (const auto thread = thread_at(memory, main_); thread && thread->id == state_.main_thread) return thread;
  // The list starts with the newest. One that is being started has its starter's id for a moment.
  std::optional<ThreadState> oldest;
  for (const ThreadState& thread : list_threads(memory))
    if (thread.id == state_.main_thread) oldest = thread;
  main_ = oldest && oldest->next == 0 ? oldest->address : 0;
  return oldest;
}

std::optional<Address> StackReader::top_frame(Memory& memory,
                                              const std::optional<ThreadState>& thread) const {
  if (!thread) return std::nullopt;
  if (!runtime_.layout.has_cframe()) return thread->frame;
  return memory.value<Address>(thread->frame + runtime_.layout.thread.cframe_frame);
}

std::optional<StackReader::Stack> StackReader::stack_of(Memory& memory, const FrameChain& chain) const {
  using Position = CodeCache::Position;
  Stack stack;
  stack.left_out = chain.left_out;
  stack.frames.reserve(chain.frames.size());
  bool is_top = !chain.top_has_returned;
  for (const RawFrame& frame : chain.frames) {
    const Position position = stack.frames.empty()             ? Position::kInnermost
                              : &frame == &chain.frames.back() ? Position::kOutermost
                                                               : Position::kBetween;
    const auto place = cache_->place_of({memory, runtime_, family_}, frame, position);
    if (!place) return std::nullopt;
    // From 3.11 on a frame that has returned stays where it was, with its link to its caller.
    const bool has_ended = stack.frames.empty() && place->is_return && !runtime_.layout.has_frame_objects();
    if (place->frame && !has_ended) {
      if (is_top) stack.calling = place->calling;
      stack.frames.push_back(place->frame);
    }
    is_top = false;
  }
  return stack;
}

// The thread runs on between the reading of where its top frame is and that of the frames. What counts is the
// moment at which their page was copied: frames that had returned by then are dropped, and deeper ones are
// looked for where the top is just afterwards.
std::optional<PythonThread> StackReader::try_thread(Memory& memory, const ThreadState& thread) const {
  PagedMemory& pages = cache_->pages();
  pages.start(memory);
  const auto before = top_frame(memory, thread);
  FrameChain chain;
  if (!before || !read_chain(pages, runtime_.layout, *before, chain)) return std::nullopt;
  // Without the GIL a thread calls nothing.
  const auto after = thread.holds_gil ? top_frame(memory, thread_at(memory, thread.address)) : before;
  if (!after) return std::nullopt;
  FrameChain later;
  const bool has_later =
      after != before && pages.holds(*after) && read_chain(pages, runtime_.layout, *after, later);
  auto stack = stack_of(memory, chain);
  if (!stack) return std::nullopt;
  if (after != before) {
    auto other = has_later ? stack_of(memory, later) : std::nullopt;
    if (other && other->frames.size() > stack->frames.size()) stack = std::move(other);
  } else if (stack->calling) {
    stack->frames.front() = stack->calling;
  }
  std::ranges::reverse(stack->frames);
  return PythonThread{.is_main = false,
                      .native_id = thread.native_id,
                      .holds_gil = thread.holds_gil,
                      .frames = std::move(stack->frames),
                      .frames_left_out = stack->left_out};
}

std::optional<PythonThread> StackReader::read_thread(Memory& memory,
                                                     std::optional<ThreadState> thread) const {
  for (int tries = 0; thread && tries < kTriesOfAThread; ++tries) {
    if (auto read = try_thread(memory, *thread)) return read;
    thread = thread_at(memory, thread->address);
  }
  return std::nullopt;
}

PythonStatus StackReader::read(Memory& memory, PythonThreads which, std::vector<PythonThread>& threads) {
  threads.clear();
  const auto state = read_state(memory, runtime_);
  if (!state) return PythonStatus::kTorn;
  state_ = *state;
  const auto main = state_.interpreter != 0 ? main_thread(memory) : std::nullopt;
  if (!main) return PythonStatus::kNotStarted;
  cache_->start_reading();
  auto first = read_thread(memory, main);
  if (!first) return PythonStatus::kTorn;
  first->is_main = true;
  threads.push_back(std::move(*first));
  if (which == PythonThreads::kMain) return PythonStatus::kRead;
  for (const ThreadState& listed : list_threads(memory)) {
    if (listed.address == main->address || listed.frame == 0) continue;
    auto other = read_thread(memory, thread_at(memory, listed.address));
    if (other && !other->frames.empty()) threads.push_back(std::move(*other));
    if (cache_->pages().is_spent()) break;
  }
  return PythonStatus::kRead;
}

bool StackReader::recognises(Memory& memory) const {
  // A thread's id is an address that each `exec` draws anew.
  const auto state = read_state(memory, runtime_);
  return state && state_.interpreter != 0 && state->interpreter == state_.interpreter &&
         state->main_thread == state_.main_thread;
}

}  // namespace fw::cpython
