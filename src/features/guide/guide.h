#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/conditions/condition.h"
#include "core/base/result.h"
#include "core/metrics/metric.h"

namespace fw {

// The answer behind `guide`.

struct Profiler {
  std::string_view id, title, shows;
  std::vector<std::string_view> command;
  std::vector<std::string_view> pitfalls;
};

struct Pattern {
  std::string_view id, title;
  Topic topic;               // None for a cause of the verdict that no condition tells of.
  std::string_view metrics;  // With spaces between.
  std::string_view signs;
  std::vector<std::string_view> causes, things_to_try;
  std::string_view profilers;  // The best first.
  std::string_view aliases;

  // Its aliases, and the states and findings of its topic.
  std::vector<std::string_view> other_names() const;
};

struct Guide {
  bool is_overview = false;
  std::vector<const Metric*> metrics;
  std::vector<const Pattern*> patterns;
  std::vector<const Profiler*> profilers;

  bool is_empty() const { return metrics.empty() && patterns.empty() && profilers.empty(); }
};

// A topic is a pattern, state, cause, finding, profiler, metric or group; or metrics, patterns, profilers or
// all. Other words are searched for. Without any, an overview.
Result<Guide> build_guide(const std::string& topic);

std::span<const Pattern> guide_patterns();
std::span<const Profiler> guide_profilers();
std::span<const std::string_view> profiling_pitfalls();
// Beyond its definition. Empty for most.
std::string_view how_to_read(const Metric& metric);

}  // namespace fw
