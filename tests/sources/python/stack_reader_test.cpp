#include "sources/python/interpreter/stack_reader.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "fuzz/python_memory.h"
#include "os/files/files.h"
#include "support/files.h"

namespace fw::test {
namespace {

using cpython::Address;

// Each snapshot is `python_probe snapshot` of this, as job.py:
//    1  import threading, time
//    2  def größe(wait):
//    3      yield time.sleep(wait if wait else 1)
//    4  def step():
//    5      list(größe(600))
//    6  threading.Thread(target=step).start()
//    7  step()
const std::vector<CodeFrame> kPlanted{
    {"job.py", "<module>", 7, ""}, {"job.py", "step", 5, ""}, {"job.py", "größe", 3, "time.sleep"}};

// The top frame points at itself until it has been read `tears` times.
class TearingMemory final : public cpython::Memory {
 public:
  TearingMemory(Snapshot& whole, Address link, Address top, int tears)
      : whole_(whole), torn_(whole), link_(link), tears_(tears) {
    torn_.words[link] = top;
  }

  bool read(Address address, std::span<std::byte> out) override {
    const bool is_torn = link_ - address < out.size() && tears_-- > 0;
    return (is_torn ? torn_ : whole_).read(address, out);
  }

 private:
  Snapshot& whole_;
  Snapshot torn_;
  Address link_;
  int tears_;
};

class PythonSnapshot : public testing::TestWithParam<const char*> {
 protected:
  Address word(Address address) { return memory_.value<Address>(address).value_or(0); }

  Address top_frame() {
    const cpython::Layout& layout = runtime_.layout;
    Address thread = word(read_state(memory_, runtime_)->interpreter + layout.threads_head);
    while (word(thread + layout.thread.next) != 0) thread = word(thread + layout.thread.next);
    const Address frame = word(thread + layout.thread.frame);
    return layout.has_cframe() ? word(frame + layout.thread.cframe_frame) : frame;
  }

  Address top_code() { return word(top_frame() + runtime_.layout.frame.code) & ~Address{3}; }

  PythonStatus read(cpython::Memory& memory) { return reader_.read(memory, PythonThreads::kMain, threads_); }

  Snapshot memory_{*read_file(source_path(std::string("tests/fuzz/cases/python_memory/") + GetParam()))};
  cpython::Runtime runtime_ = *cpython::find_runtime(memory_, memory_.image);
  cpython::StackReader reader_{runtime_, make_code_cache()};
  std::vector<PythonThread> threads_;
};

TEST_P(PythonSnapshot, HasItsTwoThreads) {
  const auto stacks = stacks_in(memory_, memory_.image);
  ASSERT_EQ(stacks.size(), 2U);
  EXPECT_EQ(stacks[0], kPlanted);
  EXPECT_EQ(stacks[1].back(), kPlanted.back());
}

TEST_P(PythonSnapshot, ATornReadingIsTriedAgainButNotForEver) {
  const Address link = top_frame() + runtime_.layout.frame.previous;
  TearingMemory briefly(memory_, link, top_frame(), 5);
  ASSERT_EQ(read(briefly), PythonStatus::kRead);
  EXPECT_EQ(threads_[0].frames.size(), kPlanted.size());
  TearingMemory always(memory_, link, top_frame(), 1000);
  EXPECT_EQ(read(always), PythonStatus::kTorn);
}

TEST_P(PythonSnapshot, AGeneratorThatHasYieldedIsNoWholeStack) {
  const cpython::Layout& layout = runtime_.layout;
  memory_.words[top_frame() + layout.frame.previous] = 0;
  // Until 3.10 "suspended", and then "owned by a generator".
  const Address state = top_frame() + layout.frame.state;
  memory_.words[state - state % 8] = std::uint64_t{layout.has_frame_objects() ? 0xffU : 1U}
                                     << 8 * (state % 8);
  EXPECT_EQ(read(memory_), PythonStatus::kTorn);
}

TEST_P(PythonSnapshot, NoNameIsTakenFromWhatIsNoLiveCodeObject) {
  if (runtime_.layout.is_free_threaded)
    memory_.words[top_code() + runtime_.layout.object.type] += 8;
  else
    memory_.words[top_code()] = 0x7f12'3456'7890;
  EXPECT_EQ(read(memory_), PythonStatus::kTorn);
}

TEST_P(PythonSnapshot, ALongKnownCodeObjectThatIsReplacedIsSoonNoticed) {
  for (int i = 0; i < 40; ++i) ASSERT_EQ(read(memory_), PythonStatus::kRead);
  const cpython::Layout::Code& at = runtime_.layout.code;
  memory_.words[top_code() + at.name] = word(top_code() + at.file);
  for (int i = 0; i < 6; ++i) ASSERT_EQ(read(memory_), PythonStatus::kRead);
  EXPECT_EQ(threads_[0].frames.back()->function, "job.py");
}

TEST_P(PythonSnapshot, OneUnderAnotherFunctionIsNoticedAtOnce) {
  for (int i = 0; i < 300; ++i) ASSERT_EQ(read(memory_), PythonStatus::kRead);
  const cpython::Layout& layout = runtime_.layout;
  memory_.words[top_code() + layout.code.name] = word(top_code() + layout.code.file);
  memory_.words[top_frame() + layout.frame.globals] += 64;
  ASSERT_EQ(read(memory_), PythonStatus::kRead);
  EXPECT_EQ(threads_[0].frames.back()->function, "job.py");
}

TEST_P(PythonSnapshot, ANewerVersionIsNamed) {
  const auto symbol = cpython::ElfImage::of_mapping(memory_, memory_.image)->address_of("Py_Version");
  ASSERT_EQ(symbol.has_value(), runtime_.layout.minor >= 11);
  if (!symbol) return;
  memory_.words[*symbol] = 0x031000f0;
  EXPECT_EQ(cpython::find_runtime(memory_, memory_.image).error().message,
            "The job runs Python 3.16, and stacks are read from Python 3.9 to 3.15.");
  memory_.words[*symbol] = 0x030f00a1;
  EXPECT_EQ(cpython::find_runtime(memory_, memory_.image).error().message,
            "The job runs an alpha or beta of Python 3.15, and stacks are read from Python 3.9 to 3.15.");
}

TEST_P(PythonSnapshot, TheCacheStaysSmallHoweverManyProcessesComeAndGo) {
  const auto cache = make_code_cache();
  std::size_t largest = 0;
  std::size_t before = 0;
  while (cache->bytes() >= before && largest < 3 << 20) {
    before = cache->bytes();
    ASSERT_EQ(cpython::StackReader(runtime_, cache).read(memory_, PythonThreads::kAll, threads_),
              PythonStatus::kRead);
    largest = std::max(largest, cache->bytes());
  }
  EXPECT_LT(largest, 3U << 20);
  EXPECT_EQ(*threads_[0].frames.back(), kPlanted.back());
}

INSTANTIATE_TEST_SUITE_P(Versions, PythonSnapshot,
                         testing::Values("3.9", "3.10", "3.11", "3.12", "3.13", "3.14t", "3.15"));

}  // namespace
}  // namespace fw::test
