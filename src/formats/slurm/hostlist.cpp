#include "formats/slurm/hostlist.h"

#include <fmt/core.h>
#include <algorithm>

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

std::string compress_hostlist(const std::vector<std::string>& names) {
  constexpr std::size_t kMostDigits = 9;
  using Range = std::pair<std::string, std::string>;
  std::vector<std::pair<std::string, std::vector<Range>>> groups;
  for (const std::string& name : names) {
    if (name.empty() || !std::all_of(name.begin(), name.end(), [](char c) {
          return is_letter(c) || is_digit(c) || contains("-_.", {&c, 1});
        }))
      continue;
    const std::size_t split_at = name.find_last_not_of("0123456789") + 1;
    const bool has_number = split_at > 0 && split_at < name.size() && name.size() - split_at <= kMostDigits;
    const std::string prefix = has_number ? name.substr(0, split_at) : name,
                      number = name.substr(prefix.size());
    if (!has_number || groups.empty() || groups.back().first != prefix || groups.back().second.empty())
      groups.emplace_back(prefix, std::vector<Range>());
    std::vector<Range>& ranges = groups.back().second;
    if (!ranges.empty() && number == fmt::format("{:0{}}", *parse_integer(ranges.back().second) + 1,
                                                 ranges.back().first.size())) {
      ranges.back().second = number;
    } else if (has_number) {
      ranges.emplace_back(number, number);
    }
  }
  std::vector<std::string> parts;
  for (const auto& [prefix, ranges] : groups) {
    std::vector<std::string> numbers;
    numbers.reserve(ranges.size());
    for (const auto& [first, last] : ranges)
      numbers.push_back(first == last ? first : fmt::format("{}-{}", first, last));
    const std::string list = join(numbers, ",");
    parts.push_back(list.find_first_of(",-") == std::string::npos ? prefix + list
                                                                  : fmt::format("{}[{}]", prefix, list));
  }
  return join(parts, ",");
}

}  // namespace fw
