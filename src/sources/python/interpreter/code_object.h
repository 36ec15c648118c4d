#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sources/python/interpreter/bytecode.h"
#include "sources/python/interpreter/evaluation_blocks.h"
#include "sources/python/interpreter/memory.h"
#include "sources/python/interpreter/runtime.h"

namespace fw::cpython {

// The fields of a code object that never change.
struct CodeObject {
  Address file = 0;
  Address name = 0;
  Address line_table = 0;
  Address names = 0;
  Address local_names = 0;
  Address cell_names = 0;
  Address free_names = 0;
  Address bytecode = 0;
  std::uint64_t units = 0;  // Of two bytes, in the bytecode.
  int first_line = 0;

  bool operator==(const CodeObject&) const = default;
};

// Nothing unless a code object lives at `address`.
std::optional<CodeObject> read_code_object(Memory& memory, const Runtime& runtime, Address address);

// 0 if unknown.
int read_line(Memory& memory, const Layout& layout, const CodeObject& code, std::uint32_t instruction);
InstructionMeaning read_meaning(Memory& memory, const Layout& layout, const CodeObject& code,
                                std::uint32_t instruction);
std::vector<InstructionRange> read_evaluation_blocks(Memory& memory, const Layout& layout,
                                                     const CodeObject& code);

}  // namespace fw::cpython
