#include "query/series/series_names.h"

#include <fmt/core.h>

#include <cstddef>
#include <set>
#include <utility>

#include "core/base/text.h"

namespace fw {

std::vector<std::string> series_names(const std::string& key, const std::vector<Labels>& subjects) {
  // The labels that people know come first, so that a UUID is only a last resort.
  std::vector<std::string> candidates = {label::kNode, label::kWorker, label::kGpu,  label::kMig,
                                         label::kRank, label::kMount,  label::kPort, label::kOperation};
  std::set<std::string> present;
  for (const Labels& labels : subjects) {
    for (const auto& [name, value] : labels) present.insert(name);
  }
  candidates.insert(candidates.end(), present.begin(), present.end());

  const auto distinct = [](const std::vector<std::string>& all) {
    return std::set(all.begin(), all.end()).size();
  };
  std::vector<std::string> names(subjects.size(), printable(key));
  for (const std::string& candidate : candidates) {
    std::vector<std::string> longer = names;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      if (const std::string value = label_value(subjects[i], candidate); !value.empty())
        longer[i] += printable(fmt::format("/{}={}", candidate, value));
    }
    if (distinct(longer) > distinct(names)) names = std::move(longer);
  }
  return names;
}

}  // namespace fw
