#pragma once

#include <cstdint>
#include <vector>

#include "sources/python/interpreter/layout.h"
#include "sources/python/interpreter/memory.h"

namespace fw::cpython {

struct RawFrame {
  Address code = 0;
  std::uint64_t instruction = 0;  // Until 3.10 a count of units, and then an address.
  std::uint64_t owner = 0;        // A hash of the addresses of its function and globals.
  std::uint32_t copy_index = 0;
};

struct FrameChain {
  std::vector<RawFrame> frames;   // Innermost first, without the interpreter's own.
  std::uint64_t left_out = 0;     // From the middle of a deep stack.
  bool top_has_returned = false;  // The frames from the one asked for up to the first of these had ended.
};

// False if what is at `top` is no whole stack.
bool read_chain(Memory& memory, const Layout& layout, Address top, FrameChain& chain);

}  // namespace fw::cpython
