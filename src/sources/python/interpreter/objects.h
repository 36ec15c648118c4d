#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sources/python/interpreter/layout.h"
#include "sources/python/interpreter/memory.h"

namespace fw::cpython {

// Reads the few kinds of object that a code object is made of.
class Objects {
 public:
  Objects(Memory& memory, const Layout& layout) : memory_(&memory), layout_(&layout) {}

  // As UTF-8. What is longer than any path, or than `characters`, is cut.
  std::optional<std::string> string(Address object) const;
  std::optional<std::string> string(Address object, std::uint64_t characters) const;
  // Of a tuple or a `bytes`.
  std::optional<std::uint64_t> size(Address object) const;
  std::optional<Address> item(Address tuple, std::uint64_t index) const;
  // Nothing for more than a megabyte, which no function's bytecode or line table comes near.
  std::optional<std::vector<std::uint8_t>> block(Address start, std::uint64_t length) const;
  std::optional<std::vector<std::uint8_t>> bytes(Address object) const;

 private:
  Memory* memory_;
  const Layout* layout_;
};

}  // namespace fw::cpython
