#include "record/agent/agent.h"
#include "cli/options/agent_options.h"
#include "cli/options/job_options.h"
#include "cli/options/listen_address.h"
#include "cli/options/recording_options.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"

namespace fw {
namespace {

constexpr const char* kUsualMetricsPort = "9642";

Result<AgentOptions::Listener> listener_at(std::string_view text) {
  auto address = parse_listen_address(text);
  if (!address) return address.error();
  if (address->port.empty()) address->port = kUsualMetricsPort;
  return AgentOptions::Listener{*address};
}

// A name set is served with our own, or alone at the address after its '='.
Result<std::vector<AgentOptions::Listener>> parse_listeners(const std::string& address,
                                                            const std::vector<std::string>& name_sets) {
  std::vector<AgentOptions::Listener> listeners;
  if (!address.empty()) {
    const auto own = listener_at(address);
    if (!own) return own.error();
    listeners.push_back({own->address, {.own = true}});
  }
  for (const std::string& entry : name_sets) {
    const std::string name = lower(entry.substr(0, entry.find('=')));
    const bool has_address = name.size() < entry.size();
    if (!is_one_of(name, {"jobstats", "jobstats-cgroup", "jobstats-gpu", "dcgm"}))
      return misuse("--compat is jobstats, jobstats-cgroup, jobstats-gpu or dcgm, not {}",
                    quoted_excerpt(name));
    if (!has_address && address.empty())
      return misuse("--compat {0} needs --listen, or an address of its own: {0}=HOST:PORT", name);
    if (has_address) {
      const auto apart = listener_at(entry.substr(name.size() + 1));
      if (!apart) return apart.error();
      listeners.push_back(*apart);
    }
    NameSets& names = (has_address ? listeners.back() : listeners.front()).names;
    names.jobstats_cgroup |= is_one_of(name, {"jobstats", "jobstats-cgroup"});
    names.jobstats_gpu |= is_one_of(name, {"jobstats", "jobstats-gpu"});
    names.dcgm |= name == "dcgm";
  }
  return listeners;
}

Result<void> agent(Context& context, const AgentSettings& own, const RecordingSettings& recording,
                   const AlertingSettings& alerting) {
  constexpr Millis kFastest = 100, kSlowest = 10 * kMinute;
  const Arguments& arguments = context.arguments;
  if (const auto folder = context.store_folder();
      !folder && !context.settings.engine.url && context.settings.agents_store().empty())
    return folder.error();
  AgentOptions options = complete_agent_options(context, own);
  options.engine = context.settings.engine;
  if (options.engine.url || arguments.has("--scrape-only")) options.store.clear();
  if (arguments.has("--scrape-only")) options.engine.write_url.reset();
  if (arguments.has("--kubernetes")) options.scheduler = kKubernetes;
  const auto interval = duration_option(context, "--interval");
  if (!interval) return interval.error();
  options.interval = interval->value_or(options.interval);
  if (options.interval < kFastest || options.interval > kSlowest)
    return misuse("the agent's interval is from {} to {}", format_duration(kFastest),
                  format_duration(kSlowest));
  const auto sources = parse_source_options(context, recording);
  if (!sources) return sources.error();
  options.dcgm_exporter = sources->dcgm_exporter;
  if (arguments.has("--node")) options.node = arguments.text("--node");
  if (arguments.has("--cluster")) options.cluster = arguments.text("--cluster");
  auto listeners = parse_listeners(arguments.has("--listen") ? arguments.text("--listen") : own.listen,
                                   arguments.has("--compat") ? arguments.list("--compat") : own.compat);
  if (!listeners) return listeners.error();
  if (listeners->empty() && arguments.has("--scrape-only")) return misuse("--scrape-only needs --listen");
  options.listeners = std::move(*listeners);
  options.start_alerts = [&, configured = options] {
    return start_agent_alerts(alerting, context.settings.rules, context.settings, configured);
  };
  return run_agent(std::move(options));
}

}  // namespace

Command agent_command() {
  return {"agent",
          "Record this node and every Slurm job or pod on it, and answer Prometheus",
          {},
          std::vector<Option>{
              {"--listen", "ADDRESS", "Serve /metrics here, such as 0.0.0.0:9642 (default: nowhere)"},
              {"--compat", "SETS",
               "Also others' metric names: jobstats, jobstats-cgroup, jobstats-gpu or dcgm; NAME=ADDRESS "
               "gives one its own port"},
              {"--interval", "DURATION", "The time between samples (default: 10s)"},
              {"--scrape-only", "", "Keep and send nothing, and only answer /metrics"},
              {"--kubernetes", "", "Record this node's pods, and not Slurm's jobs"},
              {"--node", "NAME", "This node's name in the scheduler, where it cannot be found"},
              {"--cluster", "NAME", "Slurm's ClusterName, where it cannot be found"}} +
              agent_state_options() + source_options() + sending_options(),
          "  flopwatch agent\n  flopwatch agent --listen 0.0.0.0:9642 --compat jobstats,dcgm",
          [](Context& context, const Settings& all) {
            return agent(context, all.agent, all.recording, all.alerting());
          }};
}

}  // namespace fw
