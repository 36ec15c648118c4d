// The only file that includes toml++.
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

#include "cli/operation_settings.h"
#include "cli/settings.h"
#include "cli/site_settings.h"
#include "core/text.h"
#include "store/ledger/database.h"

namespace fw {
namespace {

constexpr std::size_t kMostDots = 64;
constexpr std::pair<const char*, double ScoreRule::*> kScoreLimits[] = {
    {"healthy_min", &ScoreRule::healthy_min},
    {"healthy_max", &ScoreRule::healthy_max},
    {"act", &ScoreRule::act}};

using S = ServeOptions;
constexpr std::pair<const char*, std::string S::*> kServeTexts[] = {
    {"serve.listen", &S::listen},
    {"serve.base_path", &S::base_path},
    {"serve.tls_certificate", &S::tls_certificate},
    {"serve.tls_key", &S::tls_key},
    {"serve.user_header", &S::user_header}};
constexpr std::pair<const char*, std::vector<std::string> S::*> kServeLists[] = {
    {"serve.hosts", &S::hosts}, {"serve.trusted_proxies", &S::trusted_proxies}, {"serve.admins", &S::admins}};
constexpr std::pair<const char*, double S::*> kServeNumbers[] = {
    {"serve.allowance", &S::allowance}, {"serve.refill_per_second", &S::refill_per_second}};

using J = JobstatsRules;
constexpr std::pair<const char*, double J::*> kJobstatsNumbers[] = {
    {"jobstats.sampling_period", &J::sampling_period},
    {"jobstats.min_runtime_seconds", &J::min_runtime_seconds},
    {"jobstats.max_jobname_len", &J::max_jobname_len},
    {"jobstats.gpu_util_red", &J::gpu_util_red},
    {"jobstats.gpu_util_black", &J::gpu_util_black},
    {"jobstats.cpu_util_red", &J::cpu_util_red},
    {"jobstats.cpu_util_black", &J::cpu_util_black},
    {"jobstats.time_efficiency_red", &J::time_efficiency_red},
    {"jobstats.time_efficiency_black", &J::time_efficiency_black},
    {"jobstats.min_memory_usage", &J::min_memory_usage}};

std::map<std::string, std::string*> plain_texts(Settings& settings) {
  AgentOptions& agent = settings.agent;
  return {{"store", &settings.store},
          {"color", &settings.color},
          {"host_root", &settings.host_root},
          {"site_store", &settings.site_store},
          {"ledger", &settings.ledger},
          {"agent.listen", &settings.agent_listen},
          {"agent.state_dir", &agent.state_folder},
          {"agent.node", &agent.node},
          {"agent.cluster", &agent.cluster},
          {"agent.gpu_order", &agent.gpu_order},
          {"slurm.dcgm_mapping", &agent.dcgm_mapping},
          {"slurm.jobstats_mapping", &agent.jobstats_mapping},
          {"slurm.database", &settings.slurm_database},
          {"jobstats.database", &settings.jobstats.database},
          {"agent.scheduler", &agent.scheduler},
          {"kubernetes.api_server", &agent.kubernetes.api_server},
          {"kubernetes.token_file", &agent.kubernetes.token_file},
          {"kubernetes.ca_file", &agent.kubernetes.ca_file},
          {"kubernetes.pod_resources", &agent.kubernetes.pod_resources},
          {"kubernetes.job_label", &agent.kubernetes.job_label},
          {"prometheus.token_file", &settings.engine.token_file},
          {"prometheus.ca_file", &settings.engine.ca_file},
          {"prometheus.tenant", &settings.engine.tenant},
          {"prometheus.tenant_header", &settings.engine.tenant_header}};
}

std::vector<std::string> known_keys() {
  std::vector<std::string> keys = {"agent.interval",
                                   "agent.compat",
                                   "agent.max_spool",
                                   "jobstats.prometheus",
                                   "jobstats.write",
                                   "jobstats.notes",
                                   "jobstats.gpu_exporter_jobid",
                                   "run.interval",
                                   "run.gpus",
                                   "run.dcgm_exporter",
                                   "prune.older_than",
                                   "prune.max_size",
                                   "report.columns",
                                   "report.notes",
                                   "training.patterns",
                                   "alerts.rules",
                                   "kubernetes.all_pods",
                                   "prometheus.write_url",
                                   "prometheus.history",
                                   "prometheus.timeout",
                                   "prometheus.max_samples",
                                   "prometheus.max_spool"};
  Settings any;
  for (const auto& [key, field] : plain_texts(any)) keys.push_back(key);
  for (const auto& [key, target] : operation_settings(any)) keys.push_back(key);
  for (const auto& [key, field] : kJobstatsNumbers) keys.emplace_back(key);
  for (const auto& [key, field] : kServeTexts) keys.emplace_back(key);
  for (const auto& [key, field] : kServeLists) keys.emplace_back(key);
  for (const auto& [key, field] : kServeNumbers) keys.emplace_back(key);
  for (const ScoreRule& rule : default_score_rules()) {
    for (const auto& [name, limit] : kScoreLimits)
      keys.push_back(fmt::format("scorecard.{}.{}", rule.id, name));
  }
  for (const ThresholdSetting& setting : threshold_settings())
    keys.push_back(fmt::format("thresholds.{}", setting.key));
  return keys;
}

Result<void> set_number(const toml::node& node, Unit unit, double& target) {
  constexpr double kLongestSeconds = 1e7, kFastestRate = 1e15, kLargestFactor = 100;
  const bool is_factor = unit == Unit::kNumber;
  const double least = is_factor ? 1 : 0;
  const double most = is_factor                ? kLargestFactor
                      : unit == Unit::kRatio   ? 1
                      : unit == Unit::kSeconds ? kLongestSeconds
                                               : kFastestRate;
  const auto value = node.is_number() ? node.value<double>() : std::nullopt;
  if (!(value >= least && value <= most))
    return fail("must be a number from {:g} to {:g} ({})", least, most, unit_name(unit));
  target = *value;
  return {};
}

template <class Value, class Target>
Result<void> assign(const Result<Value>& value, Target& target) {
  if (!value) return fail("is wrong: {}", value.error().message);
  target = *value;
  return {};
}

Result<void> set_text(const std::string& key, const std::string& text, Settings& settings) {
  if (key == "run.interval") return assign(Schedule::parse(text), settings.schedule);
  if (key == "run.dcgm_exporter") return assign(Url::parse(text), settings.dcgm_exporter);
  if (key == "jobstats.prometheus") return assign(Url::parse(text), settings.jobstats.prometheus);
  if (key == "prometheus.write_url") return assign(Url::parse(text), settings.engine.write_url);
  if (key == "prometheus.history") return assign(parse_prune_age(text), settings.engine.history);
  if (key == "prometheus.timeout") return assign(parse_duration(text), settings.engine.time_limit);
  if (key == "prometheus.max_spool") return assign(parse_store_size(text), settings.engine.largest_spool);
  if (key == "agent.scheduler" && !is_one_of(text, {"slurm", kKubernetes}))
    return fail("must be slurm or kubernetes");
  if (key == "agent.interval") return assign(parse_duration(text), settings.agent.interval);
  if (key == "agent.max_spool") return assign(parse_store_size(text), settings.agent.largest_spool);
  if (key == "prune.max_size") return assign(parse_store_size(text), settings.prune.max_size);
  if (key == "prune.older_than") return assign(parse_prune_age(text), settings.prune.older_than);
  if (key == "run.gpus") {
    const auto checked = check_gpu_list(text);
    return assign(checked ? Result(text) : checked.error(), settings.gpus);
  }
  for (const auto& [name, field] : kServeTexts) {
    if (key == name) return assign(Result(text), settings.serve.*field);
  }
  if (key == "color" && !is_one_of(text, {"auto", "always", "never"}))
    return fail("must be auto, always or never");
  if (key == "agent.gpu_order" && !is_one_of(text, {"auto", "minor", "pci"}))
    return fail("must be auto, minor or pci");
  if (key.ends_with(".database") && !is_mysql_address(text)) return fail("must start with mysql://");
  *plain_texts(settings).at(key) = text;
  return {};
}

Result<void> set_list(const toml::node& node, std::vector<std::string>& list) {
  const toml::array* items = node.as_array();
  if (!items || !(items->empty() || items->is_homogeneous(toml::node_type::string)))
    return fail(R"(must be a list of texts, such as ["a", "b"])");
  list.clear();
  for (const toml::node& item : *items) list.push_back(item.value_or(std::string()));
  return {};
}

// Empty for a key that is plain text, or none of these.
std::optional<Result<void>> set_for_jobstats(const std::string& key, const toml::node& node,
                                             JobstatsOptions& options) {
  constexpr std::string_view kClusters = "jobstats.clusters.";
  if (key.starts_with(kClusters))
    return node.is_string()
               ? assign(Result(node.value_or(std::string())), options.clusters[key.substr(kClusters.size())])
               : fail("must be text in quotes");
  for (const auto& [name, field] : kJobstatsNumbers) {
    if (key == name) return set_number(node, Unit::kCount, options.*field);
  }
  if (is_one_of(key, {"jobstats.notes", "jobstats.gpu_exporter_jobid"}))
    return node.is_boolean() ? assign(Result(node.value_or(false)),
                                      key == "jobstats.notes" ? options.notes : options.gpu_exporter_jobid)
                             : fail("must be true or false");
  if (key != "jobstats.write") return std::nullopt;
  const auto listed = set_list(node, options.write);
  const auto unknown = std::erase_if(options.write, [](const std::string& place) {
    return !is_one_of(place, {JobstatsOptions::kAdminComment, JobstatsOptions::kDatabase});
  });
  return unknown > 0 ? fail("may hold only admin_comment and database") : listed;
}

std::optional<Result<void>> set_for_clusters(const std::string& key, const toml::node& node,
                                             Settings& settings) {
  if (key == "prometheus.max_samples") return set_number(node, Unit::kCount, settings.engine.most_samples);
  if (key == "kubernetes.all_pods")
    return node.is_boolean() ? assign(Result(node.value_or(false)), settings.agent.kubernetes.all_pods)
                             : fail("must be true or false");
  constexpr std::string_view kLabels = "prometheus.labels.";
  if (!key.starts_with(kLabels)) return std::nullopt;
  const std::string name = key.substr(kLabels.size());
  if (name.empty() || !is_letter(name[0]) ||
      !std::all_of(name.begin(), name.end(), [](char c) { return is_letter(c) || is_digit(c) || c == '_'; }))
    return fail("must be named with letters, digits and _");
  return node.is_string() ? assign(Result(node.value_or(std::string())), settings.engine.labels[name])
                          : fail("must be text in quotes");
}

Result<void> set_target(const SettingTarget& target, const toml::node& node) {
  const auto unless_wrong = [](const Result<void>& outcome) {
    return outcome ? outcome : fail("is wrong: {}", outcome.error().message);
  };
  if (const auto* flag = std::get_if<bool*>(&target))
    return node.is_boolean() ? assign(Result(node.value_or(false)), **flag) : fail("must be true or false");
  if (const auto* number = std::get_if<Bounded>(&target)) {
    const auto value = node.is_number() ? node.value<double>() : std::nullopt;
    return value >= number->least && value <= number->most
               ? std::visit([&](auto* place) { return assign(Result(*value), *place); }, number->value)
               : fail("must be a number from {:g} to {:g}", number->least, number->most);
  }
  if (const auto* text = std::get_if<TextSetter>(&target))
    return node.is_string() ? unless_wrong((*text)(node.value_or(std::string())))
                            : fail("must be text in quotes");
  std::vector<std::string> texts = {node.value_or(std::string())};
  const auto listed = node.is_string() ? Result<void>() : set_list(node, texts);
  return listed ? unless_wrong(std::get<ListSetter>(target)(texts)) : listed;
}

Result<void> set(const std::string& key, const toml::node& node, Settings& settings) {
  if (const auto targets = operation_settings(settings); targets.contains(key))
    return set_target(targets.at(key), node);
  if (const auto target = named_setting(key, settings)) return set_target(*target, node);
  if (auto outcome = set_for_jobstats(key, node, settings.jobstats)) return *outcome;
  if (auto outcome = set_for_clusters(key, node, settings)) return *outcome;
  if (key == "agent.compat") return set_list(node, settings.agent_compat);
  constexpr std::string_view kLeaders = "serve.leaders.";
  if (key.starts_with(kLeaders)) return set_list(node, settings.serve.leaders[key.substr(kLeaders.size())]);
  for (const auto& [name, field] : kServeLists) {
    if (key == name) return set_list(node, settings.serve.*field);
  }
  for (const auto& [name, field] : kServeNumbers) {
    if (key == name)
      return node.value_or(0.0) >= 0.001 ? set_number(node, Unit::kCount, settings.serve.*field)
                                         : fail("must be a number of 0.001 or more");
  }
  for (const ThresholdSetting& setting : threshold_settings()) {
    if (key == fmt::format("thresholds.{}", setting.key))
      return set_number(node, setting.unit, settings.rules.*setting.value);
  }
  for (ScoreRule& rule : settings.rules.scorecard) {
    for (const auto& [name, limit] : kScoreLimits) {
      if (key == fmt::format("scorecard.{}.{}", rule.id, name))
        return set_number(node, rule.unit == Unit::kNumber ? Unit::kCount : rule.unit, rule.*limit);
    }
  }
  const std::vector<std::string> keys = known_keys();
  if (std::count(keys.begin(), keys.end(), key) == 0)
    return fail("is no setting.{}", did_you_mean(key, keys));
  const bool seconds_will_do = key.ends_with(".interval") && node.is_number();
  if (!node.is_string() && !seconds_will_do) return fail("must be text in quotes");
  return set_text(key, seconds_will_do ? fmt::format("{}", node.value_or(0.0)) : node.value_or(std::string()),
                  settings);
}

SettingsEntry entry_of(const toml::table& table, const std::string& path) {
  SettingsEntry entry{path, table.source().begin.line};
  for (const auto& [name, node] : table)
    entry.values[std::string(name.str())] = {node.source().begin.line, node.value_exact<std::string>(),
                                             node.value_exact<bool>()};
  return entry;
}

// A file's columns replace those of the files before it. Its notes and patterns join theirs.
void apply_entries(const std::string& key, const toml::node& node, const std::string& path,
                   Settings& settings, std::vector<std::string>& problems) {
  constexpr std::size_t kMostEntries = 200;
  const toml::array* entries = node.as_array();
  if (!entries || !(entries->empty() || entries->is_array_of_tables()) || entries->size() > kMostEntries) {
    problems.push_back(fmt::format("{}: line {}: write each entry under its own [[{}]], and no more than {}",
                                   printable(path), node.source().begin.line, key, kMostEntries));
    return;
  }
  const auto keep = [&](auto entry, auto& all) {
    if (entry) all.push_back(std::move(*entry));
    if (!entry) problems.push_back(entry.error().message);
  };
  Rules& rules = settings.rules;
  if (key == "report.columns") rules.columns.clear();
  for (const toml::node& one : *entries) {
    const SettingsEntry entry = entry_of(*one.as_table(), path);
    if (key == "report.columns") keep(read_column(entry, rules.columns), rules.columns);
    if (key == "report.notes") keep(read_note(entry), rules.notes);
    if (key == "training.patterns") keep(read_pattern(entry), settings.patterns);
    if (key == "alerts.rules") keep(read_alert_rule(entry, settings.alerts.rules), settings.alerts.rules);
  }
}

void apply_table(const toml::table& table, const std::string& prefix, const std::string& path,
                 Settings& settings, std::vector<std::string>& problems) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (is_one_of(key, {"report.columns", "report.notes", "training.patterns", "alerts.rules"})) {
      apply_entries(key, node, path, settings, problems);
    } else if (node.is_table()) {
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
