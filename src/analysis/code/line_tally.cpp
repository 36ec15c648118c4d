#include "analysis/code/line_tally.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace fw {
namespace {

HotLine as_hot_line(const CodeSite& site, const LineTally::Line& line, ThreadRole role, double of_seconds) {
  const auto callee =
      std::ranges::max_element(line.by_callee, {}, [](const auto& one) { return one.second; });
  return {site,         line.phase, role, line.seconds / of_seconds, {line.ranks.begin(), line.ranks.end()},
          callee->first};
}

}  // namespace

void LineTally::add(const StackCount& count, const StackMeaning& meaning, double starved) {
  seconds += count.seconds;
  while_starved += count.seconds * starved;
  if (meaning.activity == Activity::kFileAccess) in_files += count.seconds;
  if (count.state == ThreadState::kSleeping || count.state == ThreadState::kDiskWait)
    blocked += count.seconds;
  if (!meaning.site || count.seconds <= 0) return;
  Line& line = lines_[*meaning.site];
  line.seconds += count.seconds;
  line.while_starved += count.seconds * starved;
  line.ranks.insert(count.rank);
  line.by_callee[meaning.calling] += count.seconds;
  line.phase = meaning.phase;
}

std::optional<HotLine> LineTally::hottest(const Score& score) const {
  std::map<std::pair<std::string_view, std::string_view>, double> by_function;
  for (const auto& [site, line] : lines_)
    by_function[{site.file, site.function}] += std::max(0.0, score(line));
  const auto best = std::ranges::max_element(lines_, {}, [&](const auto& one) {
    return std::pair(by_function[{one.first.file, one.first.function}], score(one.second));
  });
  if (best == lines_.end() || score(best->second) <= 0) return std::nullopt;
  return as_hot_line(best->first, best->second, ThreadRole::kMain, seconds);
}

std::vector<HotLine> LineTally::lines(ThreadRole role, double of_seconds) const {
  std::vector<HotLine> all;
  all.reserve(lines_.size());
  for (const auto& [site, line] : lines_) all.push_back(as_hot_line(site, line, role, of_seconds));
  return all;
}

}  // namespace fw
