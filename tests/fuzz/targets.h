#pragma once

#include <span>
#include <string_view>

namespace fw::test {

// Each feeds any bytes to a family of parsers, and what they accept to the code that relies on it.
struct FuzzTarget {
  std::string_view name;
  void (*run)(std::string_view bytes);
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace fw::test
