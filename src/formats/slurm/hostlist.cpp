#include "formats/slurm/hostlist.h"

#include <fmt/core.h>

#include "core/text.h"

namespace fw {
namespace {

constexpr std::size_t kMostNames = 100'000, kLongestName = 255;

// Empty if it is malformed.
std::vector<std::string> expand_item(std::string_view item) {
  std::vector<std::string> names = {""};
  while (!item.empty()) {
    const std::size_t open = std::min(item.find('['), item.size()), close = item.find(']');
    const bool has_group = open < item.size();
    if (has_group != (close != std::string_view::npos) || close < open ||
        names[0].size() + open > kLongestName)
      return {};
    const auto numbers =
        has_group ? expand_numbers(item.substr(open + 1, close - open - 1)) : std::vector<std::string>{""};
    if (numbers.empty() || names.size() * numbers.size() > kMostNames) return {};
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& number : numbers)
        longer.push_back(fmt::format("{}{}{}", name, item.substr(0, open), number));
    }
    names = std::move(longer);
    item.remove_prefix(has_group ? close + 1 : open);
  }
  return names;
}

}  // namespace

std::vector<std::string> expand_numbers(std::string_view ranges) {
  constexpr std::size_t kMostDigits = 18;
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const auto bounds = split(range, '-');
    if (bounds.empty() || bounds.size() > 2 || std::max(bounds[0].size(), bounds.back().size()) > kMostDigits)
      return {};
    const auto low = parse_integer(bounds[0]), high = parse_integer(bounds.back());
    if (!(low >= 0 && high >= low) || numbers.size() + (*high - *low) >= kMostNames) return {};
    for (std::int64_t number = *low; number <= *high; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, bounds[0].size()));
  }
  return numbers;
}

std::optional<std::vector<std::string>> expand_hostlist(std::string_view list) {
  std::vector<std::string> hosts;
  bool in_brackets = false;
  for (std::size_t start = 0, at = 0; at <= list.size(); ++at) {
    if (at < list.size()) {
      in_brackets = list[at] == '[' || (in_brackets && list[at] != ']');
      if (in_brackets || (list[at] != ',' && !is_space(list[at]))) continue;
    }
    if (at > start) {
      const auto names = expand_item(list.substr(start, at - start));
      if (names.empty() || hosts.size() + names.size() > kMostNames) return std::nullopt;
      hosts.insert(hosts.end(), names.begin(), names.end());
    }
    start = at + 1;
  }
  return hosts;
}

}  // namespace fw
