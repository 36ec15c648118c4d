#include "features/doctor/engine_diagnosis.h"

#include <algorithm>

#include "core/base/text.h"
#include "formats/inference/server_page.h"
#include "formats/prometheus/remote_write.h"
#include "store/prometheus/jobs/foreign.h"
#include "store/prometheus/names.h"
#include "store/prometheus/write/delivery.h"

namespace fw {
namespace {

using enum Check::Status;

struct Sign {
  const char *id, *title, *name, *gives;
};
constexpr Sign kSigns[] = {
    {"engine_records", "Remote write", engine_name::kRecord,
     "names, events and exit status, from agent or run with --remote-write"},
    {"engine_agent", "Scraped agents", "flopwatch_agent_samples_total",
     "every job with its GPUs, cores and memory, from agent --listen"},
    {"engine_dcgm_profiling", "DCGM profiling", "DCGM_FI_PROF_SM_ACTIVE DCGM_FI_PROF_SM_UTIL_RATIO",
     "what limits a busy GPU, once DCGM_FI_PROF_SM_ACTIVE, PIPE_TENSOR_ACTIVE and DRAM_ACTIVE are in the "
     "exporter's counters"},
    {"engine_jobstats_cgroup", "Jobstats cgroups", "cgroup_cpu_total_seconds",
     "the user, CPU and memory of Slurm jobs, which tell a starved GPU"},
    {"engine_jobstats_gpu", "Jobstats GPUs", "nvidia_gpu_duty_cycle", "the GPUs of Slurm jobs"},
    {"engine_node_exporter", "node_exporter", "node_uname_info",
     "each node's CPU, memory, disks and network"},
    {"engine_cadvisor", "cAdvisor", "container_cpu_usage_seconds_total",
     "the CPU, memory, throttling, disk and network of pods, which tell a starved GPU"},
    {"engine_state_metrics", "kube-state-metrics", "kube_pod_owner",
     "pods grouped into workloads, with requests, limits, restarts and OOM kills"},
};

Check presence(const char* id, const char* title, bool is_there, const char* gives) {
  return {id, title, is_there ? kOk : kAbsent,
          fmt::format("{} {}.", is_there ? "Found. It gives" : "Not found. It would give", gives)};
}

Check check_dcgm(Engine& engine) {
  const std::vector<std::string> markers = dcgm_markers(engine);
  Check check = presence("engine_dcgm", "dcgm-exporter", !markers.empty(), "the GPUs of Slurm jobs and pods");
  const auto is_labelled = [&](const char* matchers) {
    return std::ranges::any_of(markers, [&](const std::string& marker) {
      return !first_seen(engine, engine.selector({marker}, matchers), "", {engine.now() - kDay, engine.now()})
                  .empty();
    });
  };
  if (markers.empty() || is_labelled(R"(,hpc_job!="")") || is_labelled(R"(,exported_pod!="")") ||
      is_labelled(R"(,pod!="",pod!~".*dcgm-exporter.*")"))
    return check;
  return {check.id, check.title, kLimited,
          "Found, but in the last day none of its series named a job or a pod.",
          "Under Slurm, give it --hpc-job-mapping-dir and set slurm.dcgm_mapping. Under Kubernetes, give it "
          "--kubernetes."};
}

Check check_writing(const EngineOptions& options, Millis now) {
  constexpr Millis kToleratedSkew = kMinute;
  const Delivery probe = deliver(options, WriteRequest().compressed());
  if (probe.outcome == Delivery::Outcome::kTryAgain)
    return {
        "engine_write", "Writing", kLimited, probe.cause,
        "Prometheus needs --web.enable-remote-write-receiver. For another engine, set prometheus.write_url."};
  if (const Millis skew = std::abs(probe.server_time.value_or(now) - now); skew > kToleratedSkew)
    return {"engine_write", "Writing", kFault,
            fmt::format("The engine's clock and this machine's differ by {}.", format_duration(skew)),
            "Set them by NTP."};
  return {"engine_write", "Writing", kOk,
          fmt::format("{} takes remote write.", options.write_url->authority())};
}

}  // namespace

std::vector<Check> diagnose_engine(const EngineOptions& options, Millis now) {
  std::vector<Check> checks;
  if (options.write_url) checks.push_back(check_writing(options, now));
  if (!options.url) return checks;
  Engine engine(options, now);
  const std::set<std::string> names = engine.names();
  checks.insert(checks.begin(),
                {"engine", "Engine", kOk,
                 fmt::format("{} has {} from the last {}.", options.url->authority(),
                             counted(std::ssize(names), "metric"), format_duration(options.history))});
  checks.push_back(check_dcgm(engine));
  if (const auto outcome = engine.take_outcome(); !outcome)
    return {{"engine", "Engine", kFault, outcome.error().message,
             "Check the store's address, and the settings under [prometheus]."}};
  for (const Sign& sign : kSigns) {
    const auto spellings = words(sign.name);
    const bool is_there = std::ranges::any_of(
        spellings, [&](std::string_view name) { return names.contains(std::string(name)); });
    checks.push_back(presence(sign.id, sign.title, is_there, sign.gives));
  }
  checks.push_back(presence("engine_servers", "Inference servers",
                            std::ranges::any_of(names, is_server_metric),
                            "latency, queue and cache of vLLM or SGLang, by namespace and pod"));
  return checks;
}

}  // namespace fw
