#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/code/stack_profile.h"
#include "sources/python/interpreter/memory.h"

namespace fw::test {

// A process's memory, which is zero but for some words. As bytes, it is the address at which Python is
// mapped, and then pairs of an address and a word.
class Snapshot final : public cpython::Memory {
 public:
  explicit Snapshot(std::string_view bytes);
  // Only the words that the stacks and the uncaught exception of a resting process depend on.
  Snapshot(cpython::Memory& process, cpython::Address start);

  bool read(cpython::Address address, std::span<std::byte> out) override;
  std::string bytes() const;

  cpython::Address image = 0;
  std::map<cpython::Address, std::uint64_t> words;
};

// Of all threads. None if they cannot be read.
std::vector<std::vector<CodeFrame>> stacks_in(cpython::Memory& memory, cpython::Address image);

void python_memory(std::string_view bytes);

}  // namespace fw::test
