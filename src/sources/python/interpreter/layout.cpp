#include "sources/python/interpreter/layout.h"

#include <array>
#include <cstring>

namespace fw::cpython {
namespace {

constexpr Layout kPython39{
    .minor = 9,
    .runtime = {.main_interpreter = 40, .main_thread = 72, .gil_holder = 360, .gil_locked = 368},
    .threads_head = 8,
    .thread = {.next = 8, .interpreter = 16, .frame = 24, .id = 176},
    .frame = {.previous = 24, .code = 32, .instruction = 104, .function = 40, .globals = 48, .state = 116},
    .code = {.file = 104,
             .name = 112,
             .first_line = 40,
             .line_table = 120,
             .bytecode = 48,
             .names = 64,
             .local_names = 72,
             .cell_names = 88,
             .free_names = 80},
    .object = {},
    .string = {}};

constexpr Layout kPython310 = [] {
  Layout layout = kPython39;
  layout.minor = 10;
  layout.frame.instruction = 96;
  layout.frame.state = 108;
  return layout;
}();

constexpr Layout kPython311{
    .minor = 11,
    .runtime = {.main_interpreter = 48, .main_thread = 80, .gil_holder = 368, .gil_locked = 376},
    .threads_head = 16,
    .thread = {.next = 8, .interpreter = 16, .frame = 56, .cframe_frame = 8, .id = 152, .native_id = 160},
    .frame = {.previous = 48, .code = 32, .instruction = 56, .function = 0, .globals = 8, .state = 69},
    .code = {.file = 112,
             .name = 120,
             .first_line = 72,
             .line_table = 136,
             .bytecode = 184,
             .names = 32,
             .local_names = 96},
    .object = {},
    .string = {}};

constexpr Layout kPython312{
    .minor = 12,
    .runtime = {.main_interpreter = 48, .main_thread = 64},
    .threads_head = 72,
    .thread = {.next = 8, .interpreter = 16, .frame = 56, .id = 136, .native_id = 144, .active_bit = 196},
    .frame = {.previous = 8, .code = 0, .instruction = 56, .function = 16, .globals = 24, .state = 70},
    .code = {.file = 112,
             .name = 120,
             .first_line = 68,
             .line_table = 136,
             .bytecode = 192,
             .names = 32,
             .local_names = 96},
    .object = {},
    .string = {.ascii_data = 40, .compact_data = 56}};

// `_Py_DebugOffsets` is a row of 64-bit words in sections, which grow from version to version. Each starts
// with its struct's size. These are the words at which they start, and that of one field which moved.
struct DebugSections {
  std::size_t thread, thread_id, frame, code, object, tuple, bytes, string;
};
constexpr std::array<DebugSections, 3> kDebugSections{
    {{19, 24, 28, 34, 44, 50, 64, 67}, {22, 27, 31, 39, 50, 56, 74, 77}, {22, 30, 39, 47, 58, 68, 86, 89}}};
constexpr int kFirstWithDebugOffsets = 13;
static_assert(kFirstWithDebugOffsets + kDebugSections.size() == kNewestMinor + 1);

// What the table leaves out lies at a fixed distance from something that it has.
std::optional<Layout> from_debug_offsets(int minor, Memory& memory, Address runtime) {
  const auto words = memory.value<std::array<std::uint64_t, 96>>(runtime);
  if (!words || std::memcmp(words->data(), "xdebugpy", 8) != 0) return std::nullopt;
  const auto word = [&](std::size_t index) { return static_cast<Layout::Offset>((*words)[index] & 0xfffff); };
  const DebugSections& at = kDebugSections[static_cast<std::size_t>(minor - kFirstWithDebugOffsets)];
  const bool is_free_threaded = word(2) != 0;
  const bool has_copies = is_free_threaded && minor >= 14;
  return Layout{.minor = minor,
                .is_free_threaded = is_free_threaded,
                .runtime = {.main_interpreter = word(5) + 8, .main_thread = word(5) + 24},
                .threads_head = word(9),
                .thread = {.next = word(at.thread + 2),
                           .interpreter = word(at.thread + 3),
                           .frame = word(at.thread + 4),
                           .id = word(at.thread_id),
                           .native_id = word(at.thread_id + 1),
                           .active_bit = word(at.thread_id + 3) * 8 + 4},
                .frame = {.previous = word(at.frame + 1),
                          .code = word(at.frame + 2),
                          .instruction = word(at.frame + 3),
                          .function = word(at.frame + 1) + 8,
                          .globals = word(at.frame + 1) + 16,
                          .state = word(at.frame + 5),
                          .copy_index = has_copies ? word(at.frame + 7) : 0},
                .code = {.file = word(at.code + 1),
                         .name = word(at.code + 2),
                         .first_line = word(at.code + 5),
                         .line_table = word(at.code + 4),
                         .bytecode = word(at.code + 9),
                         .names = word(at.object) + 16,
                         .local_names = word(at.code + 7),
                         .copies = has_copies ? word(at.code + 10) : 0},
                .object = {.type = word(at.object + 1),
                           .size = word(at.tuple + 2),
                           .tuple_items = word(at.tuple + 1),
                           .bytes_data = word(at.bytes + 2)},
                .string = {.length = word(at.string + 2),
                           .kind_bit = word(at.string + 1) * 8 + (has_copies ? 8 : 2),
                           .ascii_data = word(at.string + 3),
                           .compact_data = word(at.string + 3) + 16}};
}

}  // namespace

std::optional<Layout> layout_of(int minor, Memory& memory, Address runtime) {
  for (const Layout& layout : {kPython39, kPython310, kPython311, kPython312})
    if (layout.minor == minor) return layout;
  if (minor < kFirstWithDebugOffsets || minor > kNewestMinor) return std::nullopt;
  return from_debug_offsets(minor, memory, runtime);
}

}  // namespace fw::cpython
