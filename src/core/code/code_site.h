#pragma once

#include <compare>
#include <string>

namespace fw {

// A line of the user's own code.
struct CodeSite {
  std::string file;
  int line = 0;
  std::string function;

  auto operator<=>(const CodeSite&) const = default;
};

// "data/images.py:88 in __getitem__", with at most one folder.
std::string describe_site(const CodeSite& site);

}  // namespace fw
