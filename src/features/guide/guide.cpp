#include "features/guide/guide.h"

#include <algorithm>
#include <initializer_list>

#include "analysis/conditions/condition_table.h"
#include "core/base/text.h"
#include "core/metrics/catalogue.h"
#include "features/guide/guide_search.h"

namespace fw {
namespace {

template <class Item, class Predicate>
std::vector<const Item*> those(std::span<const Item> items, Predicate holds) {
  std::vector<const Item*> chosen;
  for (const Item& item : items) {
    if (holds(item)) chosen.push_back(&item);
  }
  return chosen;
}

std::vector<std::string> topic_names() {
  std::vector<std::string> names = {"metrics", "patterns", "profilers", "all"};
  for (const Pattern& pattern : guide_patterns()) {
    names.emplace_back(pattern.id);
    for (const std::string_view name : pattern.other_names()) names.emplace_back(name);
  }
  for (const Profiler& profiler : guide_profilers()) names.emplace_back(profiler.id);
  for (const auto& more : {metric_keys(), metric_groups()})
    names.insert(names.end(), more.begin(), more.end());
  return names;
}

Guide entries_named(const std::string& name) {
  const auto asks_for = [&](std::string_view part) { return name.empty() || name == "all" || name == part; };
  Guide guide{name.empty()};
  guide.metrics = those(catalogue(), [&](const Metric& metric) {
    return name.empty() ? metric.shown_by_default
                        : asks_for("metrics") || metric.key == name || metric.group == name;
  });
  guide.patterns = those(guide_patterns(), [&](const Pattern& pattern) {
    return asks_for("patterns") || pattern.id == name ||
           std::ranges::count(pattern.other_names(), name) > 0 ||
           std::ranges::count(words(pattern.metrics), name) > 0;
  });
  guide.profilers = those(guide_profilers(), [&](const Profiler& profiler) {
    return asks_for("profilers") || profiler.id == name;
  });
  return guide;
}

std::string as_one_text(std::initializer_list<std::vector<std::string_view>> parts) {
  std::string text;
  for (const auto& lines : parts) {
    for (const std::string_view line : lines) text.append(line).append(" ");
  }
  return text;
}

Guide entries_found(const GuideSearch& search) {
  return {
      .metrics = those(catalogue(),
                       [&](const Metric& one) {
                         return search.finds(as_one_text({{one.key, one.title, one.help, how_to_read(one)}}));
                       }),
      .patterns = those(guide_patterns(),
                        [&](const Pattern& one) {
                          return search.finds(as_one_text({{one.id, one.title, one.metrics, one.signs},
                                                           one.other_names(),
                                                           one.causes,
                                                           one.things_to_try}));
                        }),
      .profilers = those(guide_profilers(), [&](const Profiler& one) {
        return search.finds(as_one_text({{one.id, one.title, one.shows}, one.command, one.pitfalls}));
      })};
}

// Each topic ends in what to run next.
void add_next_steps(Guide& guide) {
  for (const Pattern* pattern : guide.patterns) {
    for (const std::string_view id : words(pattern->profilers)) {
      const Profiler* profiler =
          those(guide_profilers(), [&](const Profiler& one) { return one.id == id; })[0];
      if (std::ranges::count(guide.profilers, profiler) == 0) guide.profilers.push_back(profiler);
    }
  }
}

}  // namespace

std::vector<std::string_view> Pattern::other_names() const {
  std::vector<std::string_view> names = words(aliases);
  for (const Condition& condition : kConditions) {
    if (topic != Topic::kNone && condition.topic == topic && condition.id != id)
      names.push_back(condition.id);
  }
  return names;
}

Result<Guide> build_guide(const std::string& topic) {
  const std::string name = lower(trim(topic));
  Guide guide = entries_named(replace_all(name, " ", "_"));
  if (guide.is_empty()) guide = entries_found(GuideSearch(name));
  add_next_steps(guide);
  if (guide.is_empty())
    return misuse("the guide has no topic {}.{} 'flopwatch guide' lists them.", quoted_excerpt(topic),
                  did_you_mean(name, topic_names()));
  return guide;
}

}  // namespace fw
