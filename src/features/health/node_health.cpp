#include "features/health/node_health.h"

#include <algorithm>
#include <thread>

#include "analysis/conditions/condition_table.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/hardware/gpu_info.h"
#include "core/hardware/health.h"
#include "core/job/document.h"
#include "core/limits/cluster.h"
#include "formats/nvidia/diagnostic.h"
#include "os/files/files.h"
#include "os/files/kernel_file.h"
#include "os/process/clock.h"
#include "os/process/tool.h"
#include "sources/host/node/node_services.h"
#include "sources/schedulers/slurm/slurm_tools.h"

namespace fw {
namespace {

using enum HealthCheck::Status;

std::string kind_in_history(const HealthCheck& check) {
  if (!check.event_kind.empty()) return check.event_kind;
  return check.id->history.empty() ? "health" : std::string(check.id->history);
}

HealthCheck tool_failure(const std::string& why) { return judge_diagnostic({.message = why}); }

}  // namespace

Inspection inspection_of(const Tick& tick, bool has_kernel_log, Millis now) {
  Inspection node{.time = now,
                  .events = tick.events,
                  .links = read_all<LinkStatus>(tick.documents),
                  .has_kernel_log = has_kernel_log};
  std::map<std::string, InspectedGpu> boards;
  for (const Document& document : tick.documents) {
    if (!is_a<GpuInfo>(document) && !is_a<GpuFitness>(document)) continue;
    InspectedGpu& gpu = boards[board_identity(document.labels)];
    gpu.labels = document.labels;
    gpu.labels.erase(label::kMig);
    if (auto fitness = read_as<GpuFitness>(document)) gpu.fitness = std::move(*fitness);
    if (is_a<GpuInfo>(document)) fill_in(gpu.inventory, document.fields);
  }
  for (const Batch& batch : tick.batches) {
    const auto gpu = is_gpu(batch.labels) ? boards.find(board_identity(batch.labels)) : boards.end();
    if (gpu == boards.end()) continue;
    for (const Reading& reading : batch.readings)
      gpu->second.readings[std::string(reading.metric->key)] = reading.value;
  }
  for (auto& [identity, gpu] : boards) node.gpus.push_back(std::move(gpu));
  std::ranges::sort(node.gpus, [](const InspectedGpu& a, const InspectedGpu& b) {
    return subject_less(a.labels, b.labels);
  });
  return node;
}

ServiceChecks::ServiceChecks(const HealthSettings& settings, const std::string& host_root)
    : deadline_(time_since_boot() + settings.time_limit) {
  // Not std::async, which would wait for a thread that hangs in a dead mount.
  const auto start = [&](HealthCheck check, std::function<Result<void>()> attempt) {
    std::packaged_task<Result<void>()> task(std::move(attempt));
    pending_.emplace_back(std::move(check), task.get_future());
    std::thread(std::move(task)).detach();
  };
  for (const std::string& path : settings.mounts)
    start({"mount", {{label::kMount, path}}, kOk, "it can be written"},
          [path, host_root] { return try_mount(path, host_root); });
  for (const std::string& name : settings.services)
    start({"service", {}, kOk, name + " runs"},
          [name, host_root, limit = settings.time_limit] { return find_service(name, host_root, limit); });
}

HealthChecks ServiceChecks::finish() {
  HealthChecks checks;
  for (auto& [check, outcome] : pending_) {
    const bool has_answered = outcome.wait_for(std::chrono::milliseconds(deadline_ - time_since_boot())) ==
                              std::future_status::ready;
    if (const auto tried = has_answered ? outcome.get() : fail("it did not answer in time"); !tried)
      std::tie(check.status, check.detail) = std::pair(kFault, tried.error().message);
    checks.push_back(check);
  }
  return checks;
}

Result<void> check_node_is_free(const Tick& tick, const std::string& node, const std::string& own_job) {
  constexpr double kBusy = 0.05;
  for (const auto& [gpu, pids] : tick.gpu_processes) {
    if (!pids.empty()) return fail("process {} is on GPU {}", pids[0], gpu_display_name(gpu));
  }
  // In a container, processes cannot be listed.
  for (const Batch& batch : tick.batches) {
    for (const auto& [metric, value] : batch.readings) {
      if ((metric->key == "gpu_utilization" && value > kBusy) ||
          (metric->key == "gpu_memory_used" && value > kGiB))
        return fail("GPU {} is in use", gpu_display_name(batch.labels));
    }
  }
  const auto jobs =
      ask_slurm({"squeue", "--noheader", "--states=RUNNING,SUSPENDED", "--nodelist=" + node, "--format=%A"},
                10 * kSecond);
  if (!jobs)
    return jobs.error().is_absent()
               ? Result<void>()
               : fail("Slurm cannot say whether it has a job here ({})", jobs.error().message);
  for (const std::string_view job : words(*jobs)) {
    if (job != own_job) return fail("Slurm's job {} runs here", printable(job));
  }
  return {};
}

HealthChecks run_diagnostic(int level) {
  constexpr Millis kLimits[] = {2 * kMinute, 20 * kMinute, 2 * kHour, 6 * kHour};
  const std::string tool = find_tool("dcgmi", {"/usr/bin", "/usr/local/dcgm/bin"});
  if (tool.empty()) return {tool_failure("dcgmi is not installed")};
  std::string output;
  const ToolRun run = run_tool({tool, "diag", "-r", std::to_string(level), "-j"},
                               {kLimits[level - 1], {}, [&](std::string_view piece) {
                                  output += piece;
                                  return output.size() > limit::kReply.most
                                             ? fail("printed {}", limit::kReply.refusal().message)
                                             : Result<void>();
                                }});
  const auto tests = read_dcgm_diagnostic(output);
  if (!tests)
    return {tool_failure(fmt::format(
        "{}{}{}", run.failure.empty() ? "" : "it " + run.failure + ", and ", tests.error().message,
        trim(run.output).empty() ? "" : " " + quoted_excerpt(trim(run.output))))};
  HealthChecks checks = judge_documents(*tests);
  const bool says_why = std::ranges::any_of(
      checks, [](const HealthCheck& check) { return check.is_tool_failure || check.is_fault(); });
  if (!run.failure.empty() && !says_why)
    checks.push_back({"diagnostic",
                      {},
                      kWarning,
                      fmt::format("dcgmi {}, though no test failed", run.failure),
                      "Run it again."});
  return checks;
}

bool has_passed(const HealthChecks& diagnostic) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(diagnostic, holds); };
  return any([](const HealthCheck& check) { return check.status == kOk; }) &&
         !any([](const HealthCheck& check) { return check.status >= kWarning || check.is_tool_failure; });
}

std::vector<Event> news_among(const HealthChecks& checks, const std::string& node, HealthState& memory,
                              Millis now) {
  std::erase_if(memory.reported, [&](const auto& entry) { return entry.second < now - kDay; });
  std::vector<Event> events;
  for (const HealthCheck& check : checks) {
    const std::string fault =
        fmt::format("{} {} {}", check.id.name(), check.subject(), check.code.value_or(0));
    if (!check.is_hardware || !memory.reported.try_emplace(fault, now).second) continue;
    Labels labels = check.labels;
    labels[label::kNode] = node;
    events.push_back(
        {now, kind_in_history(check), std::move(labels), check.code, FaultClass::kHardware,
         check.labels.contains(label::kPort) ? check.subject() + ": " + check.detail : check.detail});
  }
  return events;
}

HealthState load_health_memory(const std::string& path) {
  Fields memory;
  const std::string text = read_or_empty(path);
  for (const std::string_view line : split(text, '\n')) {
    if (const auto cells = split(line, '\t'); cells.size() == 2) memory.emplace(cells[0], cells[1]);
  }
  return from_fields<HealthState>(memory);
}

Result<void> save_health_memory(const std::string& path, const HealthState& memory) {
  std::string text;
  for (const auto& [name, value] : to_fields(memory)) text += fmt::format("{}\t{}\n", printable(name), value);
  if (auto made = make_directories(path.substr(0, path.rfind('/'))); !made) return made;
  const auto saved = replace_file(path, text, Durability::kCacheOnly);
  return saved ? Result<void>() : saved.error();
}

}  // namespace fw
