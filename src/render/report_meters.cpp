#include "render/report_meters.h"

#include "core/text.h"

namespace fw {
namespace {

constexpr std::size_t kLabelWidth = 18, kBarWidth = 20, kColumnWidth = kLabelWidth + kBarWidth + 9;

class Meters {
 public:
  explicit Meters(const Terminal& terminal) : terminal_(terminal) {}

  void add(std::string_view label, std::optional<double> part, std::optional<double> whole = 1) {
    if (!part || !(whole > 0.0)) return;
    cells_.push_back(fmt::format("{}{} {:>5}", pad_right(std::string(label) + " ", kLabelWidth),
                                 terminal_.meter(*part / *whole, kBarWidth), percent(*part / *whole)));
  }

  std::string render() const {
    const std::size_t columns = terminal_.width >= 2 * kColumnWidth ? 2 : 1;
    std::string out;
    for (std::size_t i = 0; i < cells_.size(); i += columns) {
      out += "  " +
             (columns == 2 && i + 1 < cells_.size() ? pad_right(cells_[i], kColumnWidth) + cells_[i + 1]
                                                    : cells_[i]) +
             "\n";
    }
    return out;
  }

 private:
  const Terminal& terminal_;
  std::vector<std::string> cells_;
};

std::string amounts(const Report& report) {
  const JobTotals& totals = report.totals;
  std::vector<std::string> parts;
  if (totals.energy)
    parts.push_back(fmt::format("GPU energy {}{}{}", totals.energy->is_partial ? "at least " : "",
                                format_value(totals.energy->joules, Unit::kJoules),
                                totals.energy->is_estimate ? " (estimate from power)" : ""));
  if (totals.gpu_hours >= 0.01) parts.push_back(short_number(*totals.gpu_hours) + " GPU-hours");
  if (totals.cpu_seconds) parts.push_back("CPU time " + format_value(*totals.cpu_seconds, Unit::kSeconds));
  if (totals.memory_peak)
    parts.push_back(
        fmt::format("Peak memory {} ({})", byte_size(*totals.memory_peak),
                    totals.memory_peak_is_lower_bound ? "sampled: a lower bound" : "page cache included"));
  return join(parts, " · ");
}

}  // namespace

std::string report_meters(const Report& report, const Terminal& terminal) {
  if (report.unseen_work) return "";
  const JobTotals& totals = report.totals;
  const auto mean = [&](Key key) {
    const auto found = totals.gpu_means.find(key.name());
    return found == totals.gpu_means.end() ? std::nullopt : std::optional(found->second);
  };
  Meters meters(terminal);
  const auto add = [&](Key key) { meters.add(key.metric().title, mean(key)); };
  add(mean("gpu_utilization") || !(mean("gpu_engine_active") > 0.0) ? Key("gpu_utilization")
                                                                    : Key("gpu_engine_active"));
  add("gpu_sm_active");
  add("gpu_tensor_active");
  add(mean("gpu_dram_active") ? Key("gpu_dram_active") : Key("gpu_memory_busy"));
  meters.add("Peak GPU memory", totals.gpu_memory_peak, totals.gpu_memory_size);
  meters.add("Power, of limit", mean("gpu_power"), mean("gpu_power_limit"));
  // Over a moment, the kernel's 10 ms steps of CPU time say nothing.
  if (totals.core_capacity && report.lived.length() >= kSecond)
    meters.add("CPU, of " + format_value(*totals.core_capacity, Unit::kCores), totals.cores,
               totals.core_capacity);
  if (totals.memory_capacity)
    meters.add("RAM, of " + byte_size(*totals.memory_capacity), totals.memory_used, totals.memory_capacity);
  const std::string text = amounts(report);
  return meters.render() + (text.empty() ? "" : terminal.wrap("  ", text));
}

}  // namespace fw
