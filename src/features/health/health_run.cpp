#include "features/health/health_run.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "analysis/conditions/condition_table.h"
#include "core/base/text.h"
#include "core/hardware/health.h"
#include "core/job/document.h"
#include "features/drain/node_repairs.h"
#include "features/health/node_health.h"
#include "os/files/kernel_file.h"
#include "os/process/clock.h"
#include "os/process/process.h"
#include "record/sampling/inspection.h"
#include "sources/schedulers/slurm/slurm_tools.h"

namespace fw {
namespace {

constexpr int kThoroughLevel = 3;

// Asking Slurm takes time, so that waits until the name matters.
enum class NameSource : std::uint8_t { kHost, kSlurm };

std::string node_name(const AgentOptions& agent, NameSource source) {
  for (const std::string& given : {agent.node, agent.environment.text("SLURMD_NODENAME")}) {
    if (!given.empty()) return given;
  }
  if (agent.scheduler == kKubernetes) return host_name();
  if (source == NameSource::kSlurm) return SlurmSite::find(agent.environment, agent.host_root).node;
  const std::string host = read_word_file(agent.host_root + "/proc/sys/kernel/hostname"),
                    name = host.empty() ? host_name() : host;
  return name.substr(0, name.find('.'));
}

// The kernel's clock strays from ours, so the mark is set by its own latest line.
void accept_logged_xids(const Inspection& node, HealthState& memory) {
  constexpr Millis kJitter = 2 * kSecond;
  memory.xids_cleared.reset();
  for (const Event& event : node.events) {
    if (is_from_kernel_log(event))
      memory.xids_cleared = std::max(memory.xids_cleared.value_or(0), event.time + kJitter);
  }
}

Result<HealthChecks> diagnose(const AgentOptions& agent, int level) {
  if (level < kThoroughLevel) return level == 0 ? HealthChecks() : run_diagnostic(level);
  const std::string node = node_name(agent, NameSource::kSlurm);
  const auto is_free = check_node_is_free(look_at_machine(node, agent.host_root, 10 * kSecond).tick, node,
                                          agent.environment.text("SLURM_JOB_ID"));
  return is_free ? Result(run_diagnostic(level))
                 : fail("level {} takes every GPU for a long time, and {}", level, is_free.error().message);
}

Result<std::string> drain_or_resume(const HealthRun& run, const std::string& node,
                                    const HealthChecks& checks) {
  const DrainSettings settings = run.is_dry_run ? run.drain.as_preview() : run.drain;
  const auto broken = std::ranges::find_if(checks, &HealthCheck::is_hardware);
  const bool drains = broken != checks.end() && (settings.is_enabled || run.drains);
  if (!drains && !run.resumes) return std::string();
  if (!drains && std::ranges::any_of(checks, [](const HealthCheck& check) {
        return check.is_fault() || check.is_tool_failure;
      }))
    return fmt::format("{} is not resumed, since not every check passed.", node);
  const auto drainer = make_drainer(settings, run.stores, run.agent);
  if (!drainer) return drainer.error();
  return drains ? (*drainer)->drain(
                      node, (broken->subject().empty() ? "" : broken->subject() + ": ") + broken->detail)
                : (*drainer)->resume(node);
}

}  // namespace

Result<NodeHealth> check_this_node(const HealthRun& run) {
  const AgentOptions& agent = run.agent;
  const int level = run.diagnostic_level;
  const auto diagnostic = diagnose(agent, level);
  if (!diagnostic) return diagnostic.error();
  ServiceChecks services(run.settings, agent.host_root);
  std::string node = node_name(agent, NameSource::kHost);
  const MachineSample look = look_at_machine(node, agent.host_root, run.settings.time_limit);
  const Inspection inspection = inspection_of(look.tick, look.has_kernel_log, wall_time());

  const std::string memory_file = agent.state_folder + "/health";
  HealthState memory = run.clears ? cleared_memory(inspection) : load_health_memory(memory_file);
  std::vector<Event> news;
  const auto add_news = [&](const char* kind, std::optional<std::int64_t> code, std::string text) {
    news.push_back({inspection.time - 1, kind, {}, code, FaultClass::kInfo, std::move(text)});
  };
  if (run.clears) add_news(event_kind::kCleared, {}, "Cleared by " + user_name(agent.environment));
  if (level >= kThoroughLevel && has_passed(*diagnostic))
    add_news(event_kind::kDiagnosticPassed, level, fmt::format("It passed a level {} diagnostic", level));
  if (!news.empty()) {
    accept_logged_xids(inspection, memory);
    memory.reported.clear();
  }
  HealthChecks checks = check_node(inspection, run.settings, memory);
  for (const HealthChecks& more : {services.finish(), *diagnostic})
    checks.insert(checks.end(), more.begin(), more.end());

  if (!news.empty() || run.resumes || std::ranges::any_of(checks, &HealthCheck::is_hardware))
    node = node_name(agent, NameSource::kSlurm);
  for (Event& event : news) event.labels[label::kNode] = node;
  HealthState told = memory;
  for (Event& event : news_among(checks, node, told, inspection.time)) news.push_back(std::move(event));
  // The drain comes first: the store may be on a filesystem that hangs.
  auto action = drain_or_resume(run, node, checks);
  if (!run.is_dry_run) {
    const auto added = record_node_events(run.stores, node, news);
    if (!added) agent.on_message("warning: the node's history lacks this: " + added.error().message);
    if (const auto saved = save_health_memory(memory_file, added ? told : memory); !saved)
      agent.on_message("warning: " + saved.error().message);
  }
  return NodeHealth{node, std::move(checks), std::move(action)};
}

Result<HealthChecks> judge_saved_output(const std::vector<Document>& documents,
                                        const std::vector<Event>& events) {
  HealthChecks checks = judge_documents(documents);
  for (const Event& event : standing_events(events)) checks.push_back(judge_event(event));
  const bool has_kernel_log = std::ranges::any_of(documents, is_a<KernelLogInfo>);
  if (has_kernel_log && checks.empty())
    checks.push_back({"xid", {}, HealthCheck::Status::kOk, "the kernel log holds no Xid"});
  if (checks.empty())
    return fail(
        "there is nothing here to check. health reads kernel logs, dcgmi diag's JSON, UFM's CSV, mlxlink, "
        "perfquery and ibstat; report reads GPU logs");
  return checks;
}

Result<void> health_outcome(const HealthChecks& checks) {
  const auto fault = std::ranges::find_if(checks, &HealthCheck::is_fault);
  if (fault != checks.end())
    return Error{.message = printable(fmt::format("{}{}{}", fault->subject(),
                                                  fault->subject().empty() ? "" : ": ", fault->detail)),
                 .kind = ErrorKind::kFault};
  const auto failure = std::ranges::find_if(checks, &HealthCheck::is_tool_failure);
  return failure == checks.end() ? Result<void>() : fail("{}", printable(failure->detail));
}

}  // namespace fw
