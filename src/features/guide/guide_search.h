#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fw {

// What someone typed to search the guide. web/src/guide_search.ts has the same rule, for saved pages.
class GuideSearch {
 public:
  explicit GuideSearch(std::string_view typed);

  // Whether each word starts one in the text. Case, punctuation and endings do not count, so "data loaders"
  // and "dataloader" both find "data-loader" and "DataLoader".
  bool finds(std::string_view text) const;

 private:
  std::vector<std::string> stems_;
};

}  // namespace fw
