#include "cli/operation_settings.h"

#include <algorithm>

namespace fw {
namespace {

using Texts = std::vector<std::string>;

TextSetter plain(std::string& target) {
  return [&target](const std::string& text) {
    target = text;
    return Result<void>();
  };
}

ListSetter plain(Texts& target) {
  return [&target](const Texts& texts) {
    target = texts;
    return Result<void>();
  };
}

TextSetter duration(Millis& target, Millis least, Millis most) {
  return [&target, least, most](const std::string& text) -> Result<void> {
    const auto value = parse_duration(text);
    if (!value) return value.error();
    if (*value < least || *value > most)
      return fail("it must be from {} to {}", format_duration(least), format_duration(most));
    target = *value;
    return {};
  };
}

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

TextSetter checked(std::string& target, Result<void> (*check)(const std::string&)) {
  return [&target, check](const std::string& text) {
    auto outcome = check(text);
    if (outcome) target = text;
    return outcome;
  };
}

ListSetter addresses(Texts& target) {
  return [&target](const Texts& texts) -> Result<void> {
    for (const std::string& text : texts) {
      if (auto outcome = check_address(text); !outcome) return outcome;
    }
    target = texts;
    return {};
  };
}

}  // namespace

std::map<std::string, SettingTarget> operation_settings(Settings& settings) {
  constexpr double kMany = 1e9;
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
          {"alerts.mail_to", addresses(targets.mail_to)},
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

std::optional<SettingTarget> named_setting(const std::string& key, Settings& settings) {
  constexpr std::string_view kModels = "prices.models.", kGroups = "digest.groups.";
  if (key.starts_with(kModels))
    return Bounded{&settings.rules.tariff.models[key.substr(kModels.size())], 0, 1e9};
  if (!key.starts_with(kGroups)) return std::nullopt;
  return ListSetter(
      [&leaders = settings.digest.leaders[key.substr(kGroups.size())]](const Texts& texts) -> Result<void> {
        for (const std::string& text : texts) {
          if (!is_mail_address(text) && !is_mail_address(text + "@example.org")) return check_address(text);
        }
        leaders = texts;
        return {};
      });
}

std::vector<std::string> check_operation_settings(const Settings& settings) {
  std::vector<std::string> problems, names = {"scorecard"};
  for (const BuiltInAlert& rule : built_in_alerts()) names.emplace_back(rule.id);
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
