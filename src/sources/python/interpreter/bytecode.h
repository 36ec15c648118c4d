#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fw::cpython {

enum class NameTable { kNames, kLocals, kCells };

struct Bytecode {
  int minor = 0;
  std::span<const std::uint8_t> bytes;  // From the start, to a few units past the instruction asked about.
  std::function<std::optional<std::string>(NameTable, std::uint32_t index)> name;
};

struct InstructionMeaning {
  bool is_return = false;
  // For a call, "time.sleep", or ".item" after something without a name; "@" for a matrix product. Else
  // empty.
  std::string callee;
};

// `instruction` counts two-byte units. Only names are looked at, and never a constant or a value.
InstructionMeaning meaning_of(const Bytecode& code, std::uint32_t instruction);

struct LoadedName {
  std::uint32_t instruction = 0;
  std::string name;
  bool is_attribute = false;
};

// The variables and attributes that the code reads, in the order in which it is written.
std::vector<LoadedName> names_loaded(const Bytecode& code);

}  // namespace fw::cpython
