#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/event.h"
#include "store/recording/file_copy.h"
#include "store/stacks/stack_frames.h"

namespace fw {

// Where a file's blocks of stacks lie, so that compaction can keep their number bounded while it holds only
// two of them in memory.
class StackArchive {
 public:
  struct Change {
    std::vector<ByteRange> removed;  // In order.
    std::string added;               // Frames.
    Losses losses;
  };

  // Makes blocks of the frames that were appended to `path`. Discard this object unless the change is made.
  Change take(std::string_view appended, const std::string& path);
  // Says where in the changed file the added frames are.
  void place(const Change& change, std::uint64_t offset);

 private:
  struct Piece {
    TimeRange time;
    bool is_full = false;
    ByteRange extent;
    std::string unwritten;  // Its frame, until that is in the file.
  };

  void take_out(std::size_t index, const std::string& path, CountedStacks& stacks, Change& change);
  void put(std::size_t index, const CountedStacks& stacks);
  void merge_to_fit(const std::string& path, Change& change);

  std::vector<Piece> pieces_;  // In order of time.
};

}  // namespace fw
