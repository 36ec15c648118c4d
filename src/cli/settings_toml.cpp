// The only file that includes toml++.
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

#include "cli/settings.h"
#include "core/text.h"

namespace fw {
namespace {

constexpr std::size_t kMostDots = 64;

std::vector<std::string> known_keys() {
  std::vector<std::string> keys = {"store", "color", "host_root", "run.interval", "run.gpus"};
  for (const ThresholdSetting& setting : threshold_settings())
    keys.push_back(fmt::format("thresholds.{}", setting.key));
  return keys;
}

Result<void> set_threshold(const ThresholdSetting& setting, const toml::node& node, Thresholds& thresholds) {
  constexpr double kLongestSeconds = 1e7, kFastestRate = 1e15;
  const double most = setting.unit == Unit::kRatio     ? 1
                      : setting.unit == Unit::kSeconds ? kLongestSeconds
                                                       : kFastestRate;
  const auto value = node.is_number() ? node.value<double>() : std::nullopt;
  if (!(value >= 0.0 && value <= most))
    return fail("must be a number from 0 to {:g} ({})", most, unit_name(setting.unit));
  thresholds.*setting.value = *value;
  return {};
}

Result<void> set(const std::string& key, const toml::node& node, Settings& settings) {
  for (const ThresholdSetting& setting : threshold_settings()) {
    if (key == fmt::format("thresholds.{}", setting.key))
      return set_threshold(setting, node, settings.thresholds);
  }
  const std::vector<std::string> keys = known_keys();
  if (std::count(keys.begin(), keys.end(), key) == 0)
    return fail("is no setting.{}", did_you_mean(key, keys));
  const bool seconds_will_do = key == "run.interval" && node.is_number();
  if (!node.is_string() && !seconds_will_do) return fail("must be text in quotes");
  const std::string text =
      seconds_will_do ? fmt::format("{}", node.value_or(0.0)) : node.value_or(std::string());
  if (key == "run.interval") {
    const auto schedule = Schedule::parse(text);
    if (!schedule) return fail("is wrong: {}", schedule.error().message);
    settings.schedule = *schedule;
  } else if (key == "run.gpus") {
    if (auto checked = check_gpu_list(text); !checked) return fail("is wrong: {}", checked.error().message);
    settings.gpus = text;
  } else if (key == "color") {
    if (!is_one_of(text, {"auto", "always", "never"})) return fail("must be auto, always or never");
    settings.color = text;
  } else {
    (key == "store" ? settings.store : settings.host_root) = text;
  }
  return {};
}

void apply_table(const toml::table& table, const std::string& prefix, const std::string& path,
                 Settings& settings, std::vector<std::string>& problems) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table()) {
      apply_table(*node.as_table(), key + ".", path, settings, problems);
    } else if (auto applied = set(key, node, settings); !applied) {
      problems.push_back(fmt::format("{}: line {}: {} {}", printable(path), node.source().begin.line,
                                     quoted_excerpt(key), applied.error().message));
    }
  }
}

}  // namespace

void apply_settings_text(std::string_view text, const std::string& path, Settings& settings,
                         std::vector<std::string>& problems) {
  // Each dot of a key nests a table, and toml++ walks them by recursion.
  const auto lines = split(text, '\n');
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (trim(lines[i]).starts_with('#') ||
        static_cast<std::size_t>(std::count(lines[i].begin(), lines[i].end(), '.')) <= kMostDots)
      continue;
    problems.push_back(
        fmt::format("{}: line {}: more than {} dots in one line", printable(path), i + 1, kMostDots));
    return;
  }
  const toml::parse_result parsed = toml::parse(text);
  if (parsed) {
    apply_table(parsed.table(), "", path, settings, problems);
  } else {
    problems.push_back(fmt::format("{}: line {}: {}", printable(path), parsed.error().source().begin.line,
                                   printable(parsed.error().description())));
  }
}

}  // namespace fw
