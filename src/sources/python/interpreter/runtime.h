#pragma once

#include <cstdint>
#include <optional>

#include "core/base/result.h"
#include "sources/python/interpreter/elf_image.h"
#include "sources/python/interpreter/layout.h"
#include "sources/python/interpreter/memory.h"

namespace fw::cpython {

// `_PyRuntime`, from which all of an interpreter's state is reached.
struct Runtime {
  Address address = 0;
  Address code_type = 0;  // `PyCode_Type`.
  Layout layout;
};

struct RuntimeState {
  Address interpreter = 0;        // The main one. 0 before Python has started and after it has ended.
  std::uint64_t main_thread = 0;  // A `pthread_t`.
  Address gil_holder = 0;         // Until 3.11: the thread that holds the GIL, or 0.
};

bool is_python(const ElfImage& image);

// In the file that is mapped at `start`. The error `is_absent` if that is no loaded Python; otherwise it is a
// sentence about the version.
Result<Runtime> find_runtime(Memory& memory, Address start);

std::optional<RuntimeState> read_state(Memory& memory, const Runtime& runtime);

}  // namespace fw::cpython
