#include "cli/settings/settings.h"

#include <unistd.h>
#include "cli/settings/service.h"
#include "cli/settings/setting_table.h"
#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "formats/devices/device_report.h"
#include "formats/text/line_reader.h"
#include "os/files/files.h"
#include "os/files/limited_file.h"

namespace fw {
namespace {

constexpr const char* kAgentFolder = "/var/lib/flopwatch/agent";

// As an editor on any system may have saved it.
Result<std::string> read_text(const std::string& path) {
  const auto bytes = read_file(path, limit::kSettingsFile);
  if (!bytes) return bytes.error();
  auto text = decode_text(*bytes, limit::kSettingsFile);
  return text ? std::move(text) : fail("{}: {}", printable(path), text.error().message);
}

std::string under_home(const Environment& environment, const char* variable, const char* usual) {
  if (environment.text(variable).starts_with('/')) return environment.text(variable) + "/flopwatch";
  return environment.text("HOME").empty() ? ""
                                          : fmt::format("{}/{}/flopwatch", environment.text("HOME"), usual);
}

void override_with(std::string& setting, const std::string& value) {
  if (!value.empty()) setting = value;
}

// A group without digest.groups is led by whoever leads it in serve.leaders.
void settle_leaders(Settings& settings) {
  Leaders of_page;
  for (const auto& [leader, accounts] : settings.serve.leaders) {
    for (const std::string& account : accounts) of_page[account].push_back(leader);
  }
  settings.digest.leaders.merge(of_page);
}

void settle_engine(const Arguments& arguments, const Environment& environment, Settings& settings,
                   std::vector<std::string>& problems) {
  EngineOptions& engine = settings.engine;
  const auto take = [&](const char* what, std::string_view address, std::optional<Url>& url) {
    const auto parsed = Url::parse(address);
    if (parsed) url = *parsed;
    if (!parsed) problems.push_back(fmt::format("{}: {}", what, parsed.error().message));
  };
  if (settings.store.starts_with(kEngineScheme))
    take("the store", settings.store.substr(kEngineScheme.size()), engine.url);
  if (arguments.has("--remote-write"))
    take("--remote-write", arguments.text("--remote-write"), engine.write_url);
  if (engine.url && !engine.write_url) engine.write_url = engine.url;
  if (engine.write_url && (is_one_of(engine.write_url->target, {"", "/"}) ||
                           (engine.url && engine.write_url->target == engine.url->target)))
    engine.write_url = below(*engine.write_url, "/api/v1/write");
  engine.token = environment.text("FLOPWATCH_PROMETHEUS_TOKEN");
  if (const std::string state = under_home(environment, "XDG_STATE_HOME", ".local/state"); !state.empty())
    engine.spool_folder = state + "/unsent";
  if (const std::string cache = under_home(environment, "XDG_CACHE_HOME", ".cache"); !cache.empty())
    engine.cache_folder = cache + "/summaries";
}

}  // namespace

Result<void> check_gpu_list(std::string_view list) {
  if (is_one_of(list, {"all", "none"})) return {};
  for (const std::string_view entry : split(list, ',')) {
    if (parse_integer(trim(entry)) >= 0 || trim(entry).starts_with("GPU-") ||
        trim(entry).starts_with("MIG-") || !normal_pci_address(entry).empty())
      continue;
    return misuse("{} is not all, none, or a list of GPU indexes or UUIDs", quoted_excerpt(list));
  }
  return {};
}

Settings load_settings(const Arguments& arguments, const Environment& environment,
                       std::vector<std::string>& problems) {
  Settings settings;
  const std::string usual_store = settings.store = under_home(environment, "XDG_DATA_HOME", ".local/share");
  settings.agent.state_folder = ::geteuid() == 0 || path_exists(kAgentFolder)
                                    ? kAgentFolder
                                    : under_home(environment, "XDG_STATE_HOME", ".local/state");
  const std::string user_folder = under_home(environment, "XDG_CONFIG_HOME", ".config");
  std::vector<std::string> files = {"/etc/flopwatch/config.toml"};
  override_with(files[0], environment.text("FLOPWATCH_SITE_CONFIG"));
  if (!user_folder.empty()) files.push_back(user_folder + "/config.toml");
  std::erase_if(files, [](const std::string& path) { return !path_exists(path); });
  if (arguments.has("--config")) files.push_back(arguments.text("--config"));
  settings.files = files;
  for (const std::string& path : files) {
    const auto text = read_text(path);
    if (text) apply_settings_text(*text, path, settings, problems);
    if (!text) problems.push_back(text.error().message);
  }

  for (std::string& problem : check_settings_together(settings)) problems.push_back(std::move(problem));
  override_with(settings.store, environment.text("FLOPWATCH_STORE"));
  if (!environment.text("NO_COLOR").empty()) settings.color = "never";
  if (const std::string interval = environment.text("FLOPWATCH_INTERVAL"); !interval.empty()) {
    const auto schedule = Schedule::parse(interval);
    if (schedule) settings.recording.schedule = *schedule;
    if (!schedule) problems.push_back("FLOPWATCH_INTERVAL: " + schedule.error().message);
  }

  override_with(settings.store, arguments.text("--store"));
  override_with(settings.ledger, environment.text("FLOPWATCH_LEDGER"));
  override_with(settings.ledger, arguments.text("--ledger"));
  const bool names_store = arguments.has("--store") || !environment.text("FLOPWATCH_STORE").empty();
  const bool has_other_store = settings.store != usual_store;
  settle_service(arguments, environment, names_store, settings);
  if (names_store ||
      (has_other_store && settings.site_store == kUsualSiteStore && !path_exists(settings.site_store)))
    settings.site_store.clear();
  override_with(settings.host_root, arguments.text("--host-root"));
  override_with(settings.agent.state_folder, environment.text("FLOPWATCH_STATE_DIR"));
  if (arguments.has("--state-dir")) settings.agent.state_folder = arguments.text("--state-dir");
  settings.engine.sends_arguments = settings.shares_arguments |= arguments.has("--share-arguments");
  if (arguments.has("--no-color")) settings.color = "never";

  if (settings.store.starts_with("~/")) settings.store.replace(0, 1, environment.text("HOME"));
  while (settings.host_root.ends_with('/')) settings.host_root.pop_back();
  settle_leaders(settings);
  settle_engine(arguments, environment, settings, problems);
  if (settings.store.starts_with(kEngineScheme)) {
    settings.store = usual_store;
  } else if (contains(settings.store, "://")) {
    const auto server = Url::parse(settings.store);
    if (server) settings.server = *server;
    if (!server) problems.push_back("the store is no folder, and " + server.error().message);
    settings.store = usual_store;
  }
  return settings;
}

Result<double> parse_store_size(std::string_view text) {
  const auto size = parse_byte_size(text);
  if (!size || (parse_number(trim(text)) && *size != 0))
    return misuse("{} is not a size with a unit, such as 500M or 10G", quoted_excerpt(text));
  return *size;
}

Result<Millis> parse_prune_age(std::string_view text) {
  if (lower(trim(text)).ends_with('m'))
    return misuse("{} could be minutes or months. Write 30min or 90d", quoted_excerpt(text));
  return parse_number(trim(text)) ? misuse("{} needs a unit, as in 90d", quoted_excerpt(text))
                                  : parse_duration(text);
}

}  // namespace fw
