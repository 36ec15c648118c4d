#pragma once

#include <cstdint>
#include <optional>

#include "sources/python/interpreter/memory.h"

namespace fw::cpython {

// Offsets into CPython's structs, which are the same on x86-64 and aarch64. tests/e2e/python/offsets.c names
// the field behind each. One that a version lacks is 0.
struct Layout {
  using Offset = std::uint32_t;

  int minor = 0;
  bool is_free_threaded = false;

  struct Runtime {
    Offset main_interpreter = 0;
    Offset main_thread = 0;
    Offset gil_holder = 0;  // These two until 3.11.
    Offset gil_locked = 0;
  } runtime;
  Offset threads_head = 0;
  struct Thread {
    Offset next = 0;
    Offset interpreter = 0;
    Offset frame = 0;
    Offset cframe_frame = 0;  // In 3.11 and 3.12 `frame` leads to a struct that holds the frame here.
    Offset id = 0;
    Offset native_id = 0;
    Offset active_bit = 0;
  } thread;
  struct Frame {
    Offset previous = 0;
    Offset code = 0;
    Offset instruction = 0;
    Offset function = 0;  // Until 3.10 a frame has none, and this is its builtins.
    Offset globals = 0;
    Offset state = 0;  // Until 3.10 whether it runs, and then who owns it.
    Offset copy_index = 0;
  } frame;
  struct Code {
    Offset file = 0;
    Offset name = 0;
    Offset first_line = 0;
    Offset line_table = 0;
    Offset bytecode = 0;  // Until 3.10 of a pointer to a `bytes`, and then of the bytecode itself.
    Offset names = 0;
    Offset local_names = 0;
    Offset cell_names = 0;  // These two until 3.10.
    Offset free_names = 0;
    Offset copies = 0;  // From 3.14t on, each thread runs a copy of the bytecode.
  } code;
  struct Object {
    Offset type = 8;
    Offset size = 16;
    Offset tuple_items = 24;
    Offset bytes_data = 32;
  } object;
  struct String {
    Offset length = 16;
    Offset kind_bit = 258;  // Three bits for the kind, then one each for "compact" and "ASCII".
    Offset ascii_data = 48;
    Offset compact_data = 72;
  } string;

  bool has_frame_objects() const { return minor <= 10; }
  bool has_cframe() const { return minor == 11 || minor == 12; }
};

inline constexpr int kOldestMinor = 9;
inline constexpr int kNewestMinor = 15;

// From 3.13 on `_PyRuntime` starts with a table of offsets, which is read from `runtime`.
std::optional<Layout> layout_of(int minor, Memory& memory, Address runtime);

}  // namespace fw::cpython
