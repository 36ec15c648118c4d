#include "formats/gpu_log/column.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.h"
#include "formats/gpu_log/column_units.h"
#include "formats/nvidia/dcgm_fields.h"

namespace fw {
namespace {

using Meanings = std::map<std::string, Column, std::less<>>;

Meanings collect_meanings() {
  Meanings meanings;
  std::size_t rank = 0;
  for (const auto& [role, names] : role_names()) {
    ++rank;
    for (const auto name : words(names)) meanings.emplace(name, Column{.role = role, .rank = rank});
  }
  for (const MetricNames& row : metric_names()) {
    const Metric& metric = row.key.metric();
    const Column column{"",    Role::kMetric, ++rank,  &metric, unit_scale(row.unit, metric.unit),
                        false, row.bit,       row.adds};
    for (const auto name : words(row.names)) meanings.emplace(name, column);
  }
  for (const Metric& metric : catalogue()) {
    if (metric.per != Per::kGpu || metric.kind == Kind::kDerived) continue;
    const bool values_tell =
        metric.unit == Unit::kRatio || metric.unit == Unit::kBytes || metric.unit == Unit::kHertz;
    meanings.emplace(metric.key,
                     Column{"", Role::kMetric, 0, &metric, values_tell ? std::nullopt : std::optional(1.0)});
  }
  return meanings;
}

const Meanings& meanings() {
  static const Meanings all = collect_meanings();
  return all;
}

// "power.draw [W]", "Power (W)" and "gpu_power:mW" state a unit; "GPU %" does too.
std::string_view stated_unit(std::string_view title) {
  const std::size_t open = title.find_last_of("[(:");
  if (open == std::string_view::npos) return contains(title, "%") ? "%" : "";
  const std::string_view unit = title.substr(open + 1);
  return trim(unit.substr(0, unit.find_first_of("])")));
}

std::string without_prefixes(std::string name) {
  for (const std::string_view prefix : {"dcgm_fi_dev_", "dcgm_fi_prof_"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  for (const std::string_view family : {"clocks_throttle_", "clocks_event_"}) {
    if (name.starts_with(fmt::format("{}reasons_", family))) name.erase(0, family.size());
  }
  return name;
}

// Turns "gpu0_util" or "gpu_0_util" into "gpu_util", and returns the index.
std::string take_gpu_index(std::string& name) {
  const std::size_t word = name.find("gpu");
  if (word == std::string::npos) return "";
  const std::size_t first = word + 3 + (name[word + 3] == '_' ? 1 : 0);
  std::size_t end = first;
  while (end < name.size() && is_digit(name[end])) ++end;
  std::string index = name.substr(first, end - first);
  if (!index.empty()) name.erase(word + 3, end - word - 3);
  return index;
}

const Column* look_up(std::string_view name) {
  auto found = meanings().find(name);
  if (found == meanings().end() && name.starts_with("gpu_")) {
    found = meanings().find(name.substr(4));
    if (found != meanings().end() && found->second.role != Role::kMetric) return nullptr;
  }
  return found == meanings().end() ? nullptr : &found->second;
}

Column with_unit(Column column, std::string_view unit) {
  if (unit.empty()) return column;
  if (column.role == Role::kGpu && unit_scale(unit, Unit::kRatio)) column = *look_up("gpu_util");  // "GPU %"
  if (column.role != Role::kMetric && column.role != Role::kTime) return column;
  const auto scale = unit_scale(unit, column.metric ? column.metric->unit : Unit::kSeconds);
  // "Memory used (%)" is not an amount of memory, nor "Temp (F)" a temperature that we read.
  if (!scale) return column.metric ? Column{} : column;
  column.scale = scale;
  column.unit_is_stated = true;
  return column;
}

std::optional<Column> dcgm_column(std::string_view title) {
  const DcgmField* field = find_dcgm_field(trim(title));
  using enum DcgmField::Use;
  if (!field || (field->use != kPlain && field->use != kPercentOrRatio)) return std::nullopt;
  const FieldRule& rule = field->rule;
  const bool is_plain = field->use == kPlain;
  return Column{"",
                Role::kMetric,
                static_cast<std::size_t>(field - dcgm_fields().data()),
                &rule.key.metric(),
                is_plain ? std::optional(rule.scale) : std::nullopt,
                true,
                rule.bit,
                rule.adds};
}

Column recognise(std::string_view title) {
  if (const auto column = dcgm_column(title)) return *column;
  std::string name = without_prefixes(normal_title(title));
  const std::string gpu = take_gpu_index(name);
  // The longest known start wins, and what is left must be a unit: "mem_used" + "mib".
  for (std::size_t end = name.size(); end != std::string::npos && end > 0; end = name.rfind('_', end - 1)) {
    const Column* known = look_up(std::string_view(name).substr(0, end));
    const std::string suffix = end < name.size() ? name.substr(end + 1) : "";
    if (!known || (!suffix.empty() && !is_unit(suffix))) continue;
    Column column = with_unit(*known, suffix.empty() ? stated_unit(title) : suffix);
    if (!gpu.empty() && column.role != Role::kMetric) return {};
    if (!suffix.empty() && column.role != Role::kMetric && column.role != Role::kTime) return {};
    column.gpu = gpu;
    // nvidia-smi's dotted names are in MiB even when a script wrote the header.
    if (!column.scale && title.starts_with("memory.")) column.scale = kMiB;
    return column;
  }
  return {};
}

// amd-smi's short titles mean something only beside its others, and its energy is in joules.
void apply_amd_smi_conventions(Column& column, bool is_monitor) {
  const std::string name = normal_title(column.title);
  const std::map<std::string_view, const char*> meanings = {
      {"gfx", "gfx_activity"},
      {"mem", is_monitor ? "umc_activity" : "memory_temperature"},
      {"width", "pcie_link_width"},
      {"total_energy_consumption", "energy"}};
  const auto meaning = meanings.find(name);
  if (meaning == meanings.end()) return;
  const std::string title = column.title;
  column = with_unit(*look_up(meaning->second), stated_unit(title));
  column.title = title;
}

// DCGM and nvidia-smi dmon share some names, in different units.
void apply_tool_conventions(Column& column, bool is_dmon) {
  const std::string name = normal_title(column.title);
  if (is_dmon && name == "mem") {
    column = with_unit(*look_up("utilization_memory"), stated_unit(column.title));
    column.title = name;
  }
  if (column.role != Role::kMetric || column.unit_is_stated) return;
  if (column.metric->unit == Unit::kRatio && !column.scale) {
    if (is_dmon || name.starts_with("dcgm_fi_dev_")) column.scale = 0.01;
    if (name.starts_with("dcgm_fi_prof_")) column.scale = 1;
  }
  if (is_dmon && is_one_of(name, {"pcitx", "pcirx", "nvltx", "nvlrx"})) column.scale = kMiB;
}

}  // namespace

std::string normal_title(std::string_view title) {
  std::string name;
  char previous = 0;
  for (const char c : title.substr(0, title.find_first_of("[(:"))) {
    const bool starts_word =
        c >= 'A' && c <= 'Z' && previous >= 'a' && previous <= 'z' && !contains(title, "_");
    if ((starts_word || !(is_letter(c) || is_digit(c))) && !name.empty() && name.back() != '_') name += '_';
    if (is_letter(c) || is_digit(c)) name += c;
    previous = c;
  }
  if (name.ends_with('_')) name.pop_back();
  return lower(name);
}

std::vector<Column> recognise_columns(const std::vector<std::string>& titles) {
  const bool is_dmon = std::any_of(titles.begin(), titles.end(), [](const std::string& title) {
    return is_one_of(lower(title), {"sm", "gtemp", "pclk", "rxpci", "smutil", "mmaact"});
  });
  const bool is_amd = is_amd_smi_header(titles);
  const bool is_monitor = std::none_of(titles.begin(), titles.end(), [](const std::string& title) {
    return normal_title(title) == "hotspot";
  });
  std::vector<Column> columns;
  for (const std::string& title : titles) {
    // Splitting camel case reads "gpuUtil"; not splitting reads "Memory Used MiB".
    Column column = recognise(title);
    if (column.role == Role::kIgnored) column = recognise(lower(title));
    column.title = title;
    apply_tool_conventions(column, is_dmon);
    if (is_amd) apply_amd_smi_conventions(column, is_monitor);
    columns.push_back(std::move(column));
  }
  return columns;
}

std::vector<std::string> known_column_names() {
  std::vector<std::string> names;
  for (const auto& [name, meaning] : meanings()) names.push_back(name);
  return names;
}

bool is_amd_smi_header(const std::vector<std::string>& titles) {
  return std::any_of(titles.begin(), titles.end(), [](const std::string& title) {
    return is_one_of(normal_title(title), {"socket_power", "gfx_activity", "gfx_0_clk", "gfx_clk",
                                           "gfx_clock", "hotspot", "hotspot_temperature", "used_vram"});
  });
}

}  // namespace fw
