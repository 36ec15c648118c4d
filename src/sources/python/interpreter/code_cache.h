#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/code/stack_profile.h"
#include "sources/python/interpreter/code_object.h"
#include "sources/python/interpreter/frame_chain.h"
#include "sources/python/interpreter/memory.h"
#include "sources/python/interpreter/runtime.h"

namespace fw {

// Turns frames into files, functions and lines, and remembers the answers.
class CodeCache {
 public:
  // A process and its forks have their code at the same addresses.
  using Family = std::uint64_t;

  struct Process {
    cpython::Memory& memory;
    const cpython::Runtime& runtime;
    Family family = 0;
  };

  struct Place {
    const CodeFrame* frame = nullptr;  // Null for a frame of the interpreter's own.
    const CodeFrame* calling =
        nullptr;  // The same with its callee. This and the next only for an innermost one.
    bool is_return = false;
  };

  enum class Position { kInnermost, kBetween, kOutermost };

  Family new_family() { return ++families_; }
  // Frames that were given out before may be gone after it.
  void start_reading();
  // Nothing if the frame makes no sense, as when it was overwritten while being read.
  std::optional<Place> place_of(const Process& process, const cpython::RawFrame& frame, Position position);

  // One buffer serves all processes.
  cpython::PagedMemory& pages() { return pages_; }
  std::size_t bytes() const { return bytes_; }

 private:
  using Key = std::pair<Family, cpython::Address>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const { return key.first + key.second; }
  };

  struct KnownPlace {
    std::uint32_t instruction = 0;
    Place place;
  };

  struct Code {
    const CodeFrame* start = nullptr;  // Its file and name.
    std::vector<KnownPlace> places;    // In order.
    std::vector<cpython::InstructionRange> evaluation_blocks;
    std::array<std::uint64_t, 4> owners{};  // That it was last found under.
    std::uint64_t last_reading = 0;
    std::uint64_t checked_reading = 0;
    std::uint32_t readings = 0;  // That have found it.
    std::uint32_t next_check = 0;
    bool is_fleeting = false;
    bool is_lasting = false;
    bool is_shim = false;
    cpython::CodeObject object;
  };

  Code* code_of(const Process& process, const cpython::RawFrame& frame, Position position);
  Code* load(const Process& process, cpython::Address address);
  std::optional<std::uint32_t> instruction_of(const Process& process, const cpython::RawFrame& frame,
                                              const Code& code);
  const CodeFrame* intern(CodeFrame frame);

  std::unordered_map<Key, Code, KeyHash> codes_;
  std::set<CodeFrame> frames_;
  cpython::PagedMemory pages_;
  std::size_t bytes_ = 0;
  std::uint64_t reading_ = 0;
  Family families_ = 0;
};

}  // namespace fw
