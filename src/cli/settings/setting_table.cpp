#include "cli/settings/setting_table.h"

#include <algorithm>

#include "core/base/text.h"
#include "store/ledger/database.h"

namespace fw {
namespace {

using namespace setting;

constexpr double kMany = 1e9, kHuge = 1e15;

ListSetter urls(std::vector<Url>& target) {
  return [&target](const Texts& texts) -> Result<void> {
    target.clear();
    for (const std::string& text : texts) {
      const auto url = Url::parse(text);
      if (!url) return url.error();
      target.push_back(*url);
    }
    return {};
  };
}

Result<void> check_address(const std::string& text) {
  return is_mail_address(text) ? Result<void>()
                               : fail("{} is no mail address such as ada@example.org", quoted_excerpt(text));
}

Result<void> check_page(const std::string& text) {
  return Url::parse(text) && text.starts_with("http") ? Result<void>()
                                                      : fail("it must be like https://gpu.example.org/");
}

Result<void> check_leader(const std::string& text) {
  return is_mail_address(text + "@example.org") ? Result<void>() : check_address(text);
}

Result<void> check_database(const std::string& text) {
  return is_mysql_address(text) ? Result<void>() : fail("it must start with mysql://");
}

Result<void> check_folder(const std::string& text) {
  return contains(text, "://")
             ? fail("it must be a folder, and not a URL. A server or an engine goes in store")
             : Result<void>();
}

// The later file wins, be it with a folder or a server.
TextSetter site_store(StoreSettings& settings) {
  return [&settings](const std::string& text) -> Result<void> {
    if (contains(text, "://") && !text.starts_with("http"))
      return fail(
          "it must be a folder, or the address of a flopwatch server. An engine goes in store or "
          "service.store");
    settings.service.url.reset();
    if (contains(text, "://")) return parsed(settings.service.url, Url::parse)(text);
    settings.site_store = text;
    return {};
  };
}

Result<void> check_service_store(const std::string& text) {
  return text.starts_with('/') || text.starts_with(kEngineScheme)
             ? Result<void>()
             : fail(
                   "it must be a folder's whole path, or an engine such as prometheus+http://localhost:8428");
}

Bounded in_unit(double& target, Unit unit) {
  constexpr double kPlausibleSeconds = 1e7, kPlausibleFactor = 100;
  if (unit == Unit::kNumber) return {&target, 1, kPlausibleFactor, unit_name(unit)};
  const double most = unit == Unit::kSeconds ? kPlausibleSeconds : kHuge;
  return {&target, 0, unit == Unit::kRatio ? 1 : most, unit_name(unit)};
}

SettingTable own_settings(Settings& settings) {
  constexpr double kLeastAllowance = 0.001;
  ServeOptions& serve = settings.serve;
  return {{"store", plain(settings.store)},
          {"site_store", site_store(settings)},
          {"service.user", plain(settings.service.user)},
          {"service.store", checked(settings.service.store, check_service_store)},
          {"service.ca_file", plain(settings.service.ca_file)},
          {"service.munge_socket", plain(settings.service.munge_socket)},
          {"ledger", plain(settings.ledger)},
          {"share_arguments", &settings.shares_arguments},
          {"color", checked(settings.color, one_of({"auto", "always", "never"}))},
          {"host_root", plain(settings.host_root)},
          {"run.interval", IntervalSetter{parsed(settings.recording.schedule, Schedule::parse)}},
          {"run.gpus", checked(settings.recording.gpus, check_gpu_list)},
          {"run.dcgm_exporter", parsed(settings.recording.dcgm_exporter, Url::parse)},
          {"run.stacks", &settings.recording.reads_stacks},
          {"prune.older_than", parsed(settings.prune.older_than, parse_prune_age)},
          {"prune.max_size", parsed(settings.prune.max_size, parse_store_size)},
          {"serve.listen", plain(serve.listen)},
          {"serve.base_path", plain(serve.base_path)},
          {"serve.tls_certificate", plain(serve.tls_certificate)},
          {"serve.tls_key", plain(serve.tls_key)},
          {"serve.user_header", plain(serve.user_header)},
          {"serve.munge", &serve.uses_munge},
          {"serve.link_lifetime", duration(serve.link_lifetime, kSecond, kHour)},
          {"serve.session_lifetime", duration(serve.session_lifetime, kSecond, 30 * kDay)},
          {"serve.hosts", plain(serve.hosts)},
          {"serve.trusted_proxies", plain(serve.trusted_proxies)},
          {"serve.admins", plain(serve.admins)},
          {"serve.allowance", Bounded{&serve.allowance, kLeastAllowance, kHuge}},
          {"serve.refill_per_second", Bounded{&serve.refill_per_second, kLeastAllowance, kHuge}}};
}

SettingTable cluster_settings(Settings& settings) {
  AgentOptions& agent = settings.agent;
  EngineOptions& engine = settings.engine;
  return {{"agent.listen", plain(settings.agent.listen)},
          {"agent.compat", plain(settings.agent.compat)},
          {"agent.state_dir", checked(agent.state_folder, check_folder)},
          {"agent.node", plain(agent.node)},
          {"agent.cluster", plain(agent.cluster)},
          {"agent.gpu_order", checked(agent.gpu_order, one_of({"auto", "minor", "pci"}))},
          {"agent.scheduler", checked(agent.scheduler, one_of({"slurm", std::string(kKubernetes)}))},
          {"agent.interval", IntervalSetter{parsed(agent.interval, parse_duration)}},
          {"agent.stacks", &agent.reads_stacks},
          {"agent.max_spool", parsed(agent.largest_spool, parse_store_size)},
          {"slurm.dcgm_mapping", plain(agent.dcgm_mapping)},
          {"slurm.jobstats_mapping", plain(agent.jobstats_mapping)},
          {"slurm.database", checked(settings.slurm_database, check_database)},
          {"kubernetes.api_server", plain(agent.kubernetes.api_server)},
          {"kubernetes.token_file", plain(agent.kubernetes.token_file)},
          {"kubernetes.ca_file", plain(agent.kubernetes.ca_file)},
          {"kubernetes.pod_resources", plain(agent.kubernetes.pod_resources)},
          {"kubernetes.job_label", plain(agent.kubernetes.job_label)},
          {"kubernetes.all_pods", &agent.kubernetes.all_pods},
          {"prometheus.token_file", plain(engine.token_file)},
          {"prometheus.ca_file", plain(engine.ca_file)},
          {"prometheus.tenant", plain(engine.tenant)},
          {"prometheus.tenant_header", plain(engine.tenant_header)},
          {"prometheus.write_url", parsed(engine.write_url, Url::parse)},
          {"prometheus.history", parsed(engine.history, parse_prune_age)},
          {"prometheus.timeout", parsed(engine.time_limit, parse_duration)},
          {"prometheus.max_samples", Bounded{&engine.most_samples, 0, kHuge}},
          {"prometheus.max_spool", parsed(engine.largest_spool, parse_store_size)}};
}

SettingTable jobstats_settings(JobstatsOptions& options) {
  return {{"jobstats.prometheus", parsed(options.prometheus, Url::parse)},
          {"jobstats.token_file", plain(options.token_file)},
          {"jobstats.ca_file", plain(options.ca_file)},
          {"jobstats.tenant", plain(options.tenant)},
          {"jobstats.database", checked(options.database, check_database)},
          {"jobstats.write",
           checked(options.write, one_of({JobstatsOptions::kAdminComment, JobstatsOptions::kDatabase}))},
          {"jobstats.notes", &options.notes},
          {"jobstats.gpu_exporter_jobid", &options.gpu_exporter_jobid},
          {"jobstats.sampling_period", Bounded{&options.sampling_period, 0, kHuge}},
          {"jobstats.min_runtime_seconds", Bounded{&options.min_runtime_seconds, 0, kHuge}},
          {"jobstats.max_jobname_len", Bounded{&options.max_jobname_len, 0, kHuge}},
          {"jobstats.gpu_util_red", Bounded{&options.gpu_util_red, 0, kHuge}},
          {"jobstats.gpu_util_black", Bounded{&options.gpu_util_black, 0, kHuge}},
          {"jobstats.cpu_util_red", Bounded{&options.cpu_util_red, 0, kHuge}},
          {"jobstats.cpu_util_black", Bounded{&options.cpu_util_black, 0, kHuge}},
          {"jobstats.time_efficiency_red", Bounded{&options.time_efficiency_red, 0, kHuge}},
          {"jobstats.time_efficiency_black", Bounded{&options.time_efficiency_black, 0, kHuge}},
          {"jobstats.min_memory_usage", Bounded{&options.min_memory_usage, 0, kHuge}}};
}

SettingTable rule_settings(Rules& rules) {
  SettingTable table;
  for (const ThresholdSetting& threshold : threshold_settings())
    table[fmt::format("thresholds.{}", threshold.key)] = in_unit(rules.*threshold.value, threshold.unit);
  for (ScoreRule& rule : rules.scorecard) {
    const Unit unit = rule.unit == Unit::kNumber ? Unit::kCount : rule.unit;
    table[fmt::format("scorecard.{}.healthy_min", rule.id)] = in_unit(rule.healthy_min, unit);
    table[fmt::format("scorecard.{}.healthy_max", rule.id)] = in_unit(rule.healthy_max, unit);
    table[fmt::format("scorecard.{}.act", rule.id)] = in_unit(rule.act, unit);
  }
  return table;
}

SettingTable operation_settings(Settings& settings) {
  AlertSettings& alerts = settings.alerts;
  AlertTargets& targets = settings.alert_targets;
  HealthSettings& health = settings.health;
  Tariff& tariff = settings.rules.tariff;
  IdleSettings& idle = settings.idle;
  return {{"alerts.step", duration(alerts.step, 100, 10 * kMinute)},
          {"alerts.drop", Bounded{&alerts.drop, 0.01, 0.99}},
          {"alerts.drop_for", duration(alerts.drop_for, 100, 6 * kHour)},
          {"alerts.baseline", duration(alerts.baseline, kSecond, kDay)},
          {"alerts.idle_for", duration(alerts.idle_for, 100, kDay)},
          {"alerts.enable", plain(alerts.enable)},
          {"alerts.disable", plain(alerts.disable)},
          {"alerts.alertmanager", urls(targets.alertmanagers)},
          {"alerts.webhook", urls(targets.webhooks)},
          {"alerts.slack", urls(targets.slacks)},
          {"alerts.mail_to", checked(targets.mail_to, check_address)},
          {"alerts.mail_owner", &targets.mails_owner},
          {"alerts.terminal", &targets.uses_terminal},
          {"alerts.in_run", &targets.is_on_in_run},
          {"mail.server", checked(settings.mail.server, check_mail_server)},
          {"mail.from", checked(settings.mail.from, check_address)},
          {"mail.domain", plain(settings.mail.domain)},
          {"mail.password_file", plain(settings.mail.password_file)},
          {"mail.ca_file", plain(settings.mail.ca_file)},
          {"health.gpus", Bounded{&health.gpus, 0, kMany}},
          {"health.infiniband_ports", Bounded{&health.infiniband_ports, 0, kMany}},
          {"health.infiniband_gbps", Bounded{&health.infiniband_gbps, 0, kMany}},
          {"health.corrected_errors", Bounded{&health.corrected_errors, 1, kMany}},
          {"health.retired_pages", Bounded{&health.retired_pages, 1, kMany}},
          {"health.timeout", duration(health.time_limit, 1500, 10 * kMinute)},
          {"health.mounts", plain(health.mounts)},
          {"health.services", plain(health.services)},
          {"health.ignore_ports", plain(health.ignored_ports)},
          {"prices.currency", plain(tariff.currency)},
          {"prices.gpu_hour", Bounded{&tariff.gpu_hour, 0, kMany}},
          {"prices.kwh", Bounded{&tariff.kilowatt_hour, 0, kMany}},
          {"prices.shards_per_gpu", Bounded{&tariff.shards_per_gpu, 1, kMany}},
          {"prices.mps_per_gpu", Bounded{&tariff.mps_per_gpu, 1, kMany}},
          {"energy.pue", Bounded{&tariff.pue, 1, 10}},
          {"energy.carbon_grams_per_kwh", Bounded{&tariff.carbon_grams_per_kwh, 0, 5000}},
          {"power.cap", Bounded{&settings.power_cap, 1, 1e5}},
          {"digest.users", &settings.digest.mails_users},
          {"digest.skip_users", plain(settings.digest.skipped_users)},
          {"digest.page", checked(settings.digest.page, check_page)},
          {"idle.warn_after", duration(idle.warn_after, kSecond, 7 * kDay)},
          {"idle.cancel_after", duration(idle.cancel_after, kSecond, 7 * kDay)},
          {"idle.cancel", &idle.cancels},
          {"idle.dry_run", &idle.is_dry_run},
          {"idle.max_cancels", Bounded{&idle.most_cancelled, 0, kMany}},
          {"idle.exempt_users", plain(idle.exempt_users)},
          {"idle.exempt_accounts", plain(idle.exempt_accounts)},
          {"idle.exempt_partitions", plain(idle.exempt_partitions)},
          {"idle.exempt_qos", plain(idle.exempt_qos)},
          {"idle.exempt_reservations", plain(idle.exempt_reservations)},
          {"drain.enabled", &settings.drain.is_enabled},
          {"drain.dry_run", &settings.drain.is_dry_run},
          {"drain.max_nodes", Bounded{&settings.drain.most_nodes, 0, kMany}}};
}

TextSetter label_setter(const std::string& name, Labels& labels) {
  return [name, &labels](const std::string& text) -> Result<void> {
    const auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
    if (name.empty() || !is_letter(name[0]) || !std::all_of(name.begin(), name.end(), is_allowed))
      return fail("it must be named with letters, digits and _");
    labels[name] = text;
    return {};
  };
}

}  // namespace

SettingTable setting_table(Settings& settings) {
  SettingTable table = own_settings(settings);
  table.merge(cluster_settings(settings));
  table.merge(jobstats_settings(settings.jobstats));
  table.merge(rule_settings(settings.rules));
  table.merge(operation_settings(settings));
  return table;
}

std::optional<Target> named_setting(const std::string& key, Settings& settings) {
  std::string name;
  const auto is_under = [&](std::string_view prefix) {
    if (key.starts_with(prefix)) name = key.substr(prefix.size());
    return key.starts_with(prefix);
  };
  if (is_under("prices.models.")) return Bounded{&settings.rules.tariff.models[name], 0, kMany};
  if (is_under("digest.groups.")) return checked(settings.digest.leaders[name], check_leader);
  if (is_under("serve.leaders.")) return plain(settings.serve.leaders[name]);
  if (is_under("jobstats.clusters.")) return plain(settings.jobstats.clusters[name]);
  if (is_under("prometheus.labels.")) return label_setter(name, settings.engine.labels);
  return std::nullopt;
}

std::vector<std::string> check_settings_together(const Settings& settings) {
  std::vector<std::string> problems, names = {"scorecard"};
  for (const AlertId id : AlertId::all()) names.emplace_back(id.name());
  for (const AlertRule& rule : settings.alerts.rules) names.push_back(rule.name);
  for (const auto& [key, list] :
       {std::pair("enable", &settings.alerts.enable), {"disable", &settings.alerts.disable}}) {
    for (const std::string& name : *list) {
      if (std::count(names.begin(), names.end(), name) == 0)
        problems.push_back(fmt::format("alerts.{}: no rule is called {}.{}", key, quoted_excerpt(name),
                                       did_you_mean(name, names)));
    }
  }
  const AlertTargets& targets = settings.alert_targets;
  if ((targets.mails_owner || !targets.mail_to.empty()) &&
      (settings.mail.server.empty() || settings.mail.from.empty()))
    problems.emplace_back("alerts by mail need mail.server and mail.from");
  if (settings.idle.cancels && settings.idle.cancel_after <= settings.idle.warn_after)
    problems.emplace_back("idle.cancel_after must be longer than idle.warn_after");
  if (targets.mails_owner && settings.mail.domain.empty())
    problems.emplace_back("alerts.mail_owner needs mail.domain");
  return problems;
}

}  // namespace fw
