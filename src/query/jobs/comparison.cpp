#include "query/jobs/comparison.h"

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

void add_figure(Comparison& comparison, Difference figure, double least) {
  constexpr double kUsualSpread = 0.05;
  figure.is_notable =
      figure.a && figure.b && std::abs(*figure.b - *figure.a) > std::max(least, kUsualSpread * *figure.a);
  if (figure.a || figure.b) comparison.figures.push_back(std::move(figure));
}

std::vector<Finding> only_in(const Report& one, const Report& other) {
  std::vector<Finding> findings = one.findings;
  std::erase_if(findings, [&](const Finding& finding) {
    return std::any_of(other.findings.begin(), other.findings.end(),
                       [&](const Finding& same) { return same.id == finding.id; });
  });
  return findings;
}

std::string headline_of(const Comparison& comparison) {
  const Report &a = comparison.a, &b = comparison.b;

  std::string text;
  const auto step = std::find_if(comparison.figures.begin(), comparison.figures.end(),
                                 [](const Difference& figure) { return figure.key == "step_seconds"; });
  if (step != comparison.figures.end() && step->change()) {
    text = !step->is_notable
               ? "B's steps took about as long as A's."
               : fmt::format("B's steps took {} {} time than A's.", percent(std::abs(*step->change())),
                             *step->change() < 0 ? "less" : "more");
  } else if (a.assessment.job.state != JobState::kSucceeded ||
             b.assessment.job.state != JobState::kSucceeded) {
    text = "Not both runs were seen to finish, so their lengths say nothing of speed.";
  } else if (const Difference& length = comparison.figures[0]; !length.is_notable || !length.change()) {
    text = "B took about as long as A.";
  } else {
    const auto change = length.change();
    text = *change < 0 ? fmt::format("B took {} less time than A.", percent(-*change))
                       : fmt::format("B took {} more time than A.", percent(*change));
  }
  if (a.verdict.cause != b.verdict.cause && a.verdict.cause != VerdictCause::kUnknown &&
      b.verdict.cause != VerdictCause::kUnknown && a.verdict.state == b.verdict.state)
    return fmt::format("A's time went to {}, and B's to {}. {}", cause_in_words(a.verdict.cause),
                       cause_in_words(b.verdict.cause), text);
  return a.verdict.state == b.verdict.state
             ? fmt::format("The verdict is {} in both. {}", a.verdict.state, text)
             : fmt::format("The verdict went from {} to {}. {}", a.verdict.state, b.verdict.state, text);
}

}  // namespace

Comparison compare_reports(Report a, Report b) {
  Comparison result{std::move(a), std::move(b)};
  const Vendor& vendor = &result.a.assessment.vendor() == &result.b.assessment.vendor()
                             ? result.a.assessment.vendor()
                             : vendor::kNvidia;
  for (const SetupField& field : kSetup) {
    SetupChange change{field.key, vendor.phrase(field.title), field.value(result.a), field.value(result.b)};
    if (change.a != change.b) result.setup.push_back(std::move(change));
  }
  for (const TotalField& field : kTotals)
    add_figure(
        result,
        {field.key, vendor.phrase(field.title), field.unit, field.value(result.a), field.value(result.b)},
        least_change(field.unit));
  constexpr double kOnePoint = 0.01;
  for (const TotalField& field : kWorkload)
    add_figure(result, {field.key, field.title, field.unit, field.value(result.a), field.value(result.b)},
               field.unit == Unit::kRatio ? kOnePoint : 0);
  for (const Key key : kMeans) {
    const auto mean = [&](const Report& report) {
      return job_statistic(report.assessment, key.metric(), *find_statistic("mean"));
    };
    add_figure(result,
               {std::string(key.name()), vendor.phrase(key.metric().title), key.metric().unit, mean(result.a),
                mean(result.b)},
               least_change(key.metric().unit));
  }
  for (const PhaseInfo& one : kPhases)
    add_figure(result,
               {fmt::format("phase_{}", one.key), fmt::format("Phase: {}", one.title), Unit::kRatio,
                phase_share(result.a, one.phase), phase_share(result.b, one.phase)},
               least_change(Unit::kRatio));
  result.code_change = describe_code_change(result.a, result.b);
  result.gain = find_expected_gain(result.a, result.b);
  result.gone = only_in(result.a, result.b);
  result.added = only_in(result.b, result.a);
  result.headline = headline_of(result);
  return result;
}

}  // namespace fw
