#include "render/openmetrics.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace fw {
namespace {

// Empty for a plain count.
std::string_view unit_suffix(Unit unit) {
  switch (unit) {
    case Unit::kBytesPerSecond: return "bytes_per_second";
    case Unit::kPerSecond: return "per_second";
    case Unit::kNumber:
    case Unit::kCount:
    case Unit::kReasons:
    case Unit::kStatus:
    case Unit::kState: return "";
    default: return unit_name(unit);
  }
}

std::string as_name(std::string_view text) {
  std::string name(text);
  std::replace_if(name.begin(), name.end(), [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  return name.empty() || is_digit(name[0]) ? "_" + name : name;
}

std::string escaped(std::string_view text) {
  return replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\"");
}

}  // namespace

std::string openmetrics_family(std::string_view key, const Metric* metric) {
  if (metric && metric->kind == Kind::kCounter && key.ends_with("_total"))
    key.remove_suffix(std::string_view("_total").size());
  const std::string_view unit = metric ? unit_suffix(metric->unit) : "";
  return "flopwatch_" + as_name(key) + (unit.empty() || key.ends_with(unit) ? "" : fmt::format("_{}", unit));
}

// Prometheus keeps the label "job" for itself.
OpenMetricsWriter::OpenMetricsWriter(const Job& job)
    : job_labels_{{"job_id", job.id}, {"job_name", job.name}} {
  if (job.simulated) job_labels_["simulated"] = "true";
}

std::string OpenMetricsWriter::lines(const SampleRun& run) {
  const std::string family = openmetrics_family(run.key, run.metric);
  const bool is_counter = run.metric && run.metric->kind == Kind::kCounter;
  std::string out;
  if (std::exchange(family_, family) != family) {
    out = fmt::format("# TYPE {} {}\n", family, is_counter ? "counter" : "gauge");
    if (run.metric && !unit_suffix(run.metric->unit).empty())
      out += fmt::format("# UNIT {} {}\n", family, unit_suffix(run.metric->unit));
    if (run.metric) out += fmt::format("# HELP {} {}\n", family, escaped(run.metric->help));
  }
  Labels labels = job_labels_;
  labels.insert(run.labels.begin(), run.labels.end());
  std::vector<std::string> pairs;
  for (const auto& [name, value] : labels)
    pairs.push_back(fmt::format("{}=\"{}\"", as_name(name), escaped(value)));
  const std::string series = fmt::format("{}{}{{{}}}", family, is_counter ? "_total" : "", join(pairs, ","));
  for (std::size_t i = 0; i < run.points.size(); ++i) {
    const Point& point = run.points[i];
    // A series may have one value at a time.
    if (i + 1 == run.points.size() || run.points[i + 1].time != point.time)
      out += fmt::format("{} {} {:.3f}\n", series, point.value, to_seconds(point.time));
  }
  return out;
}

}  // namespace fw
