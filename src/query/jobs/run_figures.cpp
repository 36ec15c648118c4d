#include "query/jobs/run_figures.h"

#include <algorithm>
#include <cmath>

#include "core/hardware/node_info.h"
#include "query/jobs/code_comparison.h"
#include "query/report/site_report.h"

namespace fw {
namespace {

using R = const Report&;
using Figure = std::optional<double>;

HostInfo first_host(R report) {
  return report.assessment.nodes.empty() ? HostInfo() : report.assessment.nodes[0].host;
}
DriverInfo first_driver(R report) {
  return report.assessment.nodes.empty() ? DriverInfo() : report.assessment.nodes[0].driver;
}
std::string in_words(Figure value, Unit unit) { return value ? format_value(*value, unit) : ""; }

struct SetupField {
  const char* key;
  const char* title;
  std::string (*value)(const Report&);
};

struct TotalField {
  const char* key;
  const char* title;
  Unit unit;
  Figure (*value)(const Report&);
};

// clang-format off
constexpr SetupField kSetup[] = {
    {"command", "Command", [](R r) { return r.assessment.job.command; }},
    {"state", "Outcome", [](R r) { return std::string(job_state_name(r.assessment.job.state)); }},
    {"nodes", "Nodes", [](R r) { return std::to_string(r.assessment.node_count()); }},
    {"node", "First node", [](R r) { return r.assessment.nodes.empty() ? "" : r.assessment.nodes[0].node; }},
    {"gpus", "GPUs", [](R r) { return std::to_string(r.assessment.gpus.size()); }},
    {"gpu_model", "GPU model", [](R r) { return r.assessment.gpus.empty() ? "" : r.assessment.gpus[0].inventory.name; }},
    {"power_limit", "Power limit", [](R r) { return in_words(r.assessment.gpus.empty() ? Figure() : r.assessment.gpus[0].metrics.max("gpu_power_limit"), Unit::kWatts); }},
    {"cores", "Cores", [](R r) { return in_words(r.totals.core_capacity, Unit::kNumber); }},
    {"memory", "Memory reserved", [](R r) { return in_words(r.totals.memory_capacity, Unit::kBytes); }},
    {"cpu", "Processor", [](R r) { return first_host(r).cpu; }},
    {"driver_version", "Driver", [](R r) { return first_driver(r).version; }},
    {"cuda_version", "CUDA", [](R r) { return first_driver(r).cuda_version; }},
    {"kernel", "Linux", [](R r) { return first_host(r).kernel; }},
};

constexpr TotalField kTotals[] = {
    {"duration_seconds", "Length", Unit::kSeconds, [](R r) { return r.assessment.is_snapshot() ? Figure() : to_seconds(r.assessment.lived.length()); }},
    {"gpu_hours", "GPU-hours", Unit::kNumber, [](R r) { return r.assessment.gpus.empty() || r.assessment.is_snapshot() ? Figure() : r.totals.gpu_hours; }},
    // A lower bound cannot be compared.
    {"energy_joules", "GPU energy", Unit::kJoules, [](R r) { return r.totals.energy && !r.totals.energy->is_partial ? r.totals.energy->joules : Figure(); }},
    {"cpu_seconds", "CPU time", Unit::kSeconds, [](R r) { return r.totals.cpu_seconds; }},
    {"memory_peak_bytes", "Peak memory", Unit::kBytes, [](R r) { return r.totals.memory_peak; }},
    {"gpu_memory_peak_bytes", "Peak GPU memory", Unit::kBytes, [](R r) { return r.totals.gpu_memory_peak; }},
};

template <class Part>
Figure of(const std::optional<Part>& part, Figure Part::*field) {
  return part ? *part.*field : Figure();
}

Figure exact(const std::optional<Quantile>& quantile) { return quantile && !quantile->is_lower_bound ? quantile->seconds : Figure(); }

// The program's own figures, which have no floor of noise. An estimate of MFU is not compared with a count.
constexpr TotalField kWorkload[] = {
    {"step_seconds", "Step time", Unit::kSeconds, [](R r) { return of(r.assessment.workload.training, &Training::step_seconds); }},
    {"tokens_per_second", "Tokens", Unit::kPerSecond, [](R r) { return std::max(of(r.assessment.workload.training, &Training::tokens_per_second), of(r.assessment.workload.inference, &Inference::tokens_per_second)); }},
    {"samples_per_second", "Samples", Unit::kPerSecond, [](R r) { return of(r.assessment.workload.training, &Training::samples_per_second); }},
    {"loss", "Loss", Unit::kNumber, [](R r) { return of(r.assessment.workload.training, &Training::loss); }},
    {"data_wait", "Data wait", Unit::kRatio, [](R r) { return of(r.assessment.workload.training, &Training::data_wait); }},
    {"productive_share", "Productive steps", Unit::kRatio, [](R r) { return of(r.assessment.workload.training, &Training::productive_share); }},
    {"mfu", "MFU", Unit::kRatio, [](R r) { const auto& one = r.assessment.workload.training; return one && one->mfu && one->mfu->source != "estimate" ? one->mfu->value : Figure(); }},
    {"mfu_estimate", "MFU (estimate)", Unit::kRatio, [](R r) { return of(r.assessment.workload.training, &Training::estimated_mfu); }},
    {"tokens_per_joule", "Tokens per joule", Unit::kNumber, [](R r) { return of(r.assessment.workload.training, &Training::tokens_per_joule); }},
    {"ttft_mean_seconds", "First token, mean", Unit::kSeconds, [](R r) { return r.assessment.workload.inference ? r.assessment.workload.inference->ttft.mean : Figure(); }},
    {"ttft_p99_seconds", "First token, p99", Unit::kSeconds, [](R r) { return r.assessment.workload.inference ? exact(r.assessment.workload.inference->ttft.p99) : Figure(); }},
    {"itl_mean_seconds", "Between tokens, mean", Unit::kSeconds, [](R r) { return r.assessment.workload.inference ? r.assessment.workload.inference->itl.mean : Figure(); }},
    {"mbu", "MBU", Unit::kRatio, [](R r) { return of(r.assessment.workload.inference, &Inference::mbu); }},
    {"profile_idle", "Idle, in the profile", Unit::kRatio, [](R r) { return of(r.assessment.workload.profile, &Profile::idle); }},
};
// clang-format on

constexpr Key kMeans[] = {"gpu_utilization",
                          "gpu_sm_active",
                          "gpu_sm_occupancy",
                          "gpu_tensor_active",
                          "gpu_fp16_active",
                          "gpu_fp32_active",
                          "gpu_fp64_active",
                          "gpu_dram_active",
                          "gpu_memory_busy",
                          "gpu_power",
                          "gpu_sm_clock",
                          "gpu_temperature",
                          "gpu_thermal_throttled",
                          "gpu_pcie_rx",
                          "gpu_pcie_tx",
                          "gpu_nvlink_tx",
                          "rdma_tx",
                          "cpu_usage",
                          "cpu_throttled",
                          "cpu_pressure",
                          "io_pressure",
                          "file_read",
                          "disk_write",
                          "network_rx"};

// Under these, a change is noise, however large a share of next to nothing it is.
double least_change(Unit unit) {
  switch (unit) {
    case Unit::kRatio: return 0.05;
    case Unit::kNumber:
    case Unit::kCores:
    case Unit::kSeconds: return 0.1;
    case Unit::kBytes: return 16 * kMiB;
    case Unit::kBytesPerSecond: return 5e6;
    default: return 0;
  }
}

}  // namespace

bool RunFigure::differs_notably(std::optional<double> from, std::optional<double> to) const {
  constexpr double kUsualSpread = 0.05;
  return from && to && std::abs(*to - *from) > std::max(noise, kUsualSpread * std::abs(*from));
}

std::vector<RunSetting> settings_of_run(const Report& report) {
  std::vector<RunSetting> settings;
  for (const SetupField& field : kSetup) settings.push_back({field.key, field.title, field.value(report)});
  return settings;
}

std::vector<RunFigure> figures_of_run(const Report& report) {
  std::vector<RunFigure> figures;
  for (const TotalField& field : kTotals)
    figures.push_back({field.key, field.title, field.unit, field.value(report), least_change(field.unit)});
  constexpr double kOnePoint = 0.01;
  for (const TotalField& field : kWorkload)
    figures.push_back({field.key, field.title, field.unit, field.value(report),
                       field.unit == Unit::kRatio ? kOnePoint : 0});
  for (const Key key : kMeans) {
    const Metric& metric = key.metric();
    figures.push_back({std::string(key.name()), std::string(metric.title), metric.unit,
                       job_statistic(report.assessment, metric, *find_statistic("mean")),
                       least_change(metric.unit)});
  }
  for (const PhaseInfo& one : kPhases)
    figures.push_back({fmt::format("phase_{}", one.key), fmt::format("Phase: {}", one.title), Unit::kRatio,
                       phase_share(report, one.phase), least_change(Unit::kRatio)});
  return figures;
}

}  // namespace fw
