#include "formats/gpu_log/rows/row_values.h"

#include <cmath>

#include "core/base/text.h"
#include "core/hardware/gpu_flags.h"
#include "formats/devices/fields.h"
#include "formats/gpu_log/rows/misleading_columns.h"

namespace fw {
namespace {

struct Spread {
  double largest = 0;  // With the rare garbage value left out.
  double middle = 0;
  bool has_fractions = false;
};

Spread spread_of(const std::vector<double>& values) {
  std::vector<double> positive;
  std::copy_if(values.begin(), values.end(), std::back_inserter(positive),
               [](double value) { return value > 0; });
  if (positive.empty()) return {};
  const auto high = positive.end() - 1 - std::ssize(positive) / 50;
  std::nth_element(positive.begin(), high, positive.end());
  const double largest = *high;
  const auto middle = positive.begin() + std::ssize(positive) / 2;
  std::nth_element(positive.begin(), middle, positive.end());
  return {largest, *middle,
          std::ranges::any_of(positive, [](double value) { return value != std::floor(value); })};
}

std::optional<double> scale_from_values(const ColumnValues& column, std::vector<std::string>& notes) {
  const auto [largest, middle, has_fractions] = spread_of(column.values);
  const Metric& metric = *column.column.metric;
  const std::string title = quoted_excerpt(column.column.title);
  const std::string override_hint =
      fmt::format("--columns '{}={}[UNIT]'", printable(column.column.title), metric.key);
  if (largest == 0) return 1;
  if (metric.unit == Unit::kHertz) return largest > 1e6 ? 1 : largest > 20 ? 1e6 : 1e9;
  if (metric.unit == Unit::kWatts) {
    constexpr double kBeyondAnyGpu = 2500;
    if (middle < kBeyondAnyGpu) return 1;
    const bool is_micro = middle > 1000 * kBeyondAnyGpu;
    notes.push_back(
        fmt::format("{} has no unit and is too large for watts, so it was read as {}. Set it with {}.", title,
                    is_micro ? "microwatts" : "milliwatts", override_hint));
    return is_micro ? 1e-6 : 1e-3;
  }
  if (metric.unit == Unit::kRatio) {
    if (largest > 1) return 0.01;
    if (has_fractions && metric.key.ends_with("_active")) return 1;  // As DCGM gives them.
    notes.push_back(
        fmt::format("{} has no unit and stays within 0 to 1, so it was read as {}. Set it with {}.", title,
                    has_fractions ? "a ratio" : "percent", override_hint));
    return has_fractions ? 1 : 0.01;
  }
  if (largest > 4 * kMiB) return 1;
  if (largest <= 100 || (has_fractions && largest < 200)) {
    notes.push_back(fmt::format("{} was not read: it may be in GiB or percent. Set its unit with {}.", title,
                                override_hint));
    return std::nullopt;
  }
  notes.push_back(fmt::format("{} has no unit, and was read as MiB. Set it with {}.", title, override_hint));
  return kMiB;
}

// GPU-Z logs NVAPI's reasons. Those for voltage, 4 and 8, have no like among NVML's.
void convert_perf_cap_reasons(std::vector<double>& values) {
  constexpr std::pair<std::uint64_t, std::uint64_t> kReasons[] = {{1, throttle::kPowerCap},
                                                                  {2, throttle::kSoftwareThermal},
                                                                  {16, throttle::kIdle},
                                                                  {32, throttle::kSyncBoost}};
  for (double& value : values) {
    std::uint64_t bits = 0;
    for (const auto& [theirs, ours] : kReasons) bits |= to_bits(value) & theirs ? ours : 0;
    if (!std::isnan(value)) value = static_cast<double>(bits);
  }
}

// To base units. Returns how many were dropped as impossible.
std::ptrdiff_t convert_values(ColumnValues& column, double scale, RowTable& table) {
  const Metric& metric = *column.column.metric;
  std::ptrdiff_t impossible = 0;
  const Scaler in_base_units(scale);
  double least_possible = INFINITY, most_possible = -INFINITY;  // What lies between them is possible too.
  for (double& value : column.values) {
    if (std::isnan(value)) continue;
    value =
        column.column.bit ? (value != 0 ? static_cast<double>(column.column.bit) : 0) : in_base_units(value);
    if (value >= least_possible && value <= most_possible) continue;
    if (is_possible(metric, value)) {
      least_possible = std::min(least_possible, value);
      most_possible = std::max(most_possible, value);
      continue;
    }
    const bool no_sensor = metric.unit == Unit::kCelsius && value == 0;
    ++table.losses[no_sensor ? loss::kBlankMarker : loss::kImpossibleValue];
    impossible += !no_sensor;
    value = NAN;
  }
  return impossible;
}

}  // namespace

Result<void> settle_decimal_mark(RowTable& table, const LogOptions& options) {
  if (table.first_doubtful_line == 0) return {};
  char mark = options.decimal_mark;
  if (!mark && table.proves_decimal_comma != table.proves_decimal_point)
    mark = table.proves_decimal_comma ? ',' : '.';
  if (!mark && table.delimiter == ',') mark = '.';
  if (!mark) {
    return fail(
        "line {}: {} may be a fraction or a number in thousands. Say which with --decimal-mark point or "
        "comma",
        table.first_doubtful_line, quoted_excerpt(table.first_doubtful_text));
  }
  for (ColumnValues& column : table.columns) {
    for (const std::uint32_t row : mark == '.' ? column.doubtful_commas : column.doubtful_points) {
      column.values[row] = std::round(column.values[row] * 1000);
    }
  }
  return {};
}

void settle_values(RowTable& table, std::vector<std::string>& notes) {
  for (ColumnValues& column : table.columns) {
    if (column.values.empty()) continue;
    column.values.resize(table.rows.size(), NAN);
    if (column.column.role != Role::kMetric) continue;
    if (normal_title(lower(column.column.title)) == "perfcap_reason" ||
        normal_title(column.column.title) == "perf_cap_reason")
      convert_perf_cap_reasons(column.values);
    const auto scale = column.column.scale ? column.column.scale : scale_from_values(column, notes);
    if (!scale) column.values.clear();
    if (std::ranges::any_of(column.values, [](double value) { return value > 1; }))
      column.column.scale = scale;
    const std::ptrdiff_t impossible = convert_values(column, scale.value_or(1), table);
    const auto is_value = [](double value) { return !std::isnan(value); };
    if (column.column.is_guessed && impossible > 0 &&
        impossible > std::ranges::count_if(column.values, is_value)) {
      notes.push_back(fmt::format("{} was not read: most of its values cannot be one GPU's.",
                                  quoted_excerpt(column.column.title)));
      column.values.clear();
    }
  }
  drop_misleading_columns(table, notes);
}

}  // namespace fw
