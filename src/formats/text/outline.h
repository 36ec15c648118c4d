#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fw {

// Follows indented "key : value" lines, in which keys repeat under different headings.
class Outline {
 public:
  struct Entry {
    std::string path;  // In lower case: "fb memory usage/used".
    std::string_view value;
  };

  // Empty for a blank line. A heading has no value.
  std::optional<Entry> take(std::string_view line);

 private:
  std::vector<std::pair<std::size_t, std::string>> open_;  // Each heading's indentation and path.
};

}  // namespace fw
