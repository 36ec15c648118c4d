#include "analysis/cost/job_usage.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/cost/outages.h"
#include "analysis/cost/patterns.h"
#include "analysis/gpu/gpu_means.h"
#include "core/base/text.h"

namespace fw {
namespace {

using Gpus = std::vector<const GpuAssessment*>;

// Cut at round times, so that a period's edge seldom falls inside one.
std::vector<UsageSlice> empty_slices(const JobAssessment& job, const Gpus& gpus) {
  constexpr Millis kSlicesUpTo = 200;
  std::vector<TimeRange> held, periods;
  for (const GpuAssessment* gpu : gpus) held.insert(held.end(), gpu->held_in.begin(), gpu->held_in.end());
  std::sort(held.begin(), held.end(), [](TimeRange a, TimeRange b) { return a.start < b.start; });
  for (const TimeRange span : held) {
    if (periods.empty() || span.start > periods.back().end) periods.push_back(span);
    periods.back().end = std::max(periods.back().end, span.end);
  }
  Millis step = 15 * kMinute;
  while (job.range.length() / step > kSlicesUpTo) step *= step < kHour ? 4 : step < kDay / 4 ? 6 : 2;
  std::vector<UsageSlice> slices;
  for (const TimeRange period : periods) {
    for (Millis from = period.start; from < period.end; from = slices.back().time.end)
      slices.push_back({{from, std::min(period.end, (from / step + 1) * step)}});
  }
  return slices;
}

struct Stretch {
  TimeRange time;
  std::optional<WasteId> pattern;  // Empty for useful work.
  double activity = 0, watts = 0;

  bool is(WasteKind kind) const { return pattern && (*pattern)->waste.kind == kind; }
};

class UsageMeter {
 public:
  UsageMeter(const JobAssessment& job, const Gpus& gpus, const Thresholds& limits, VerdictCause cause)
      : job_(job),
        limits_(limits),
        cause_(cause),
        fatal_fault_(time_of_fatal_fault(job)),
        slices_(empty_slices(job, gpus)),
        any_worked_(std::any_of(job.gpus.begin(), job.gpus.end(),
                                [](const GpuAssessment& gpu) { return gpu.did_work(); })) {}

  void take(const GpuAssessment& gpu) {
    is_estimate_ = gpu.energy && gpu.energy->is_estimate;
    for (const TimeRange held : gpu.held_in) add(held, {.held = 1});
    // The readings may be of another job's card.
    if (gpu.inventory.is_guessed()) return;
    const std::vector<Stretch> stretches = stretches_of(gpu);
    // A state's mean is known only for the whole run. It apportions the measured totals, and does not change
    // them.
    double seen = 0, activity = 0, joules = 0;
    for (const Stretch& stretch : stretches) {
      const double seconds = to_seconds(stretch.time.length());
      seen += seconds;
      activity += stretch.activity * seconds;
      joules += stretch.watts * seconds;
    }
    const double mean = mean_of_gpus(std::array{&gpu}, "gpu_utilization")
                            .value_or(gpu.metrics.mean("gpu_sm_active").value_or(0));
    const std::vector<TimeRange> outages = outages_of(gpu);
    for (const Stretch& stretch : stretches) {
      const bool has_joules = gpu.energy && joules > 0;
      add(stretch.time, {.measured = 1,
                         .active = mean * (activity > 0 ? stretch.activity * seen / activity : 1),
                         .joules = has_joules ? gpu.energy->joules * stretch.watts / joules : 0,
                         .with_joules = has_joules ? 1.0 : 0});
      divide(stretch, outages);
    }
    if (!gpu.energy || joules > 0 || gpu.held == 0) return;
    for (const TimeRange held : gpu.held_in)
      add(held, {.joules = gpu.energy->joules / to_seconds(gpu.held), .with_joules = 1});
  }

  DeviceUsage finish() {
    DeviceUsage usage{.slices = std::move(slices_)};
    for (const auto* times : {&idle_by_pattern_, &small_by_pattern_, &lost_by_pattern_}) {
      const auto most = std::max_element(times->begin(), times->end(),
                                         [](const auto& a, const auto& b) { return a.second < b.second; });
      if (most != times->end()) usage.patterns.emplace_back(most->first);
    }
    return usage;
  }

 private:
  static TimeRange common(TimeRange a, TimeRange b) {
    return {std::max(a.start, b.start), std::min(a.end, b.end)};
  }

  void take_work(TimeRange time) {
    if (!job_.workload.training) return;
    const std::vector<LostSteps>& all = job_.workload.training->lost;
    auto lost = std::partition_point(all.begin(), all.end(),
                                     [&](const LostSteps& one) { return one.time.end <= time.start; });
    for (; lost != all.end() && lost->time.start < time.end; ++lost) {
      const bool is_hardwares = was_lost_to_hardware(job_, *lost);
      add(common(time, lost->time), is_hardwares ? GpuTime{.hardware = 1} : GpuTime{.lost = 1});
      if (!is_hardwares)
        lost_by_pattern_[(lost->diverged ? WasteId("diverged") : WasteId("steps_redone")).name()] +=
            time.overlap(lost->time);
    }
  }

  // One that the job left unused would have been idle anyway, unless it is the one that failed.
  std::vector<TimeRange> outages_of(const GpuAssessment& gpu) const {
    const bool has_failed = std::any_of(job_.events.begin(), job_.events.end(), [&](const Event& event) {
      return is_gpu(event.labels) && board_identity(event.labels) == board_identity(gpu.labels);
    });
    if (gpu.unused && !has_failed) return {};
    std::vector<TimeRange> outages = find_outages(job_, std::array{&gpu});
    if (!fatal_fault_) return outages;
    std::erase_if(outages, [&](TimeRange outage) { return outage.start >= *fatal_fault_; });
    for (TimeRange& outage : outages) outage.end = std::min(outage.end, *fatal_fault_);
    outages.push_back({*fatal_fault_, kForever});
    return outages;
  }

  void divide(const Stretch& stretch, const std::vector<TimeRange>& outages) {
    const auto add_own = [&](TimeRange time) {
      if (time.length() <= 0) return;
      if (!stretch.pattern) return take_work(time);
      const bool is_small = stretch.is(WasteKind::kSmallHours);
      add(time, is_small ? GpuTime{.small = 1} : GpuTime{.idle = 1});
      (is_small ? small_by_pattern_ : idle_by_pattern_)[stretch.pattern->name()] += time.length();
    };
    TimeRange rest = stretch.time;
    for (const TimeRange outage : outages) {
      // The work that goes on in the moments after a fault is still work.
      const bool is_stopped = stretch.is(WasteKind::kIdleHours) || outage.start == fatal_fault_;
      if (!is_stopped || rest.overlap(outage) == 0) continue;
      add_own({rest.start, outage.start});
      add(common(rest, outage), {.hardware = 1});
      rest.start = outage.end;
    }
    add_own(rest);
  }

  WasteId why_idle(const GpuAssessment& gpu) const {
    if (job_.job.kind == job_kind::kInteractive && !gpu.unused) return "interactive_left_open";
    if (gpu.unused) return "unused_gpus";
    if (job_.job.kind == job_kind::kServing) return "idle_server";
    return any_worked_ ? WasteId("pauses") : WasteId("never_used");
  }

  WasteId why_little(bool is_short_of_work) const {
    switch (cause_) {
      case VerdictCause::kDataLoading: return "starved";
      case VerdictCause::kCheckpointing: return "frequent_checkpoints";
      case VerdictCause::kHostCode:
      case VerdictCause::kSynchronization: return "host_code";
      case VerdictCause::kStraggler: return "straggler";
      default:
        return is_short_of_work && job_.job.kind != job_kind::kServing ? WasteId("starved")
                                                                       : WasteId("small_model");
    }
  }

  std::vector<Stretch> stretches_of(const GpuAssessment& gpu) const {
    std::vector<Stretch> stretches;
    // How much of the time kernels ran is then not known.
    if (!mean_of_gpus(std::array{&gpu}, "gpu_utilization") && !gpu.metrics.mean("gpu_sm_active"))
      return stretches;
    for (const auto& edge : {gpu.timeline.start_up, gpu.timeline.wind_down}) {
      if (edge)
        stretches.push_back({.time = *edge,
                             .pattern = why_idle(gpu),
                             .watts = gpu.metrics.get("gpu_power", &Statistics::min).value_or(0)});
    }
    for (const auto& [time, state] : gpu.timeline.spans) {
      if (state == GpuState::kUnknown) continue;
      const GpuActivity& usual = gpu.activity_by_state.at(state);
      Stretch stretch{.time = time,
                      .activity = usual.kernel_share().value_or(usual.sm.value_or(0)),
                      .watts = usual.power.value_or(0)};
      const bool is_idle = state == GpuState::kIdle && (gpu.unused || !gpu.has_trickle());
      const bool is_thin = (state == GpuState::kStarved || state == GpuState::kIdle) &&
                           stretch.activity < limits_.underfilled_utilization;
      if (is_idle || state == GpuState::kHung) {
        stretch.pattern = is_idle ? why_idle(gpu) : WasteId("hung");
      } else if (is_thin || state == GpuState::kUnderfilled) {
        stretch.pattern = why_little(is_thin);
      }
      stretches.push_back(stretch);
    }
    // A log's first sample covers a moment before the job.
    for (Stretch& stretch : stretches) {
      const Millis start = std::min(stretch.time.end, gpu.held_in.empty() ? kForever : gpu.held_in[0].start);
      stretch.time.start = std::max(stretch.time.start, start);
    }
    return stretches;
  }

  void add(TimeRange time, GpuTime each_second) {
    if (is_estimate_) each_second.estimated_joules = each_second.joules;
    auto slice = std::partition_point(slices_.begin(), slices_.end(),
                                      [&](const UsageSlice& one) { return one.time.end <= time.start; });
    for (; slice != slices_.end() && slice->time.start < time.end; ++slice)
      slice->gpu.add(each_second, to_seconds(slice->time.overlap(time)));
  }

  const JobAssessment& job_;
  const Thresholds& limits_;
  VerdictCause cause_;
  std::optional<Millis> fatal_fault_;
  std::vector<UsageSlice> slices_;
  bool any_worked_;
  bool is_estimate_ = false;  // Of the current GPU's energy.
  std::map<std::string_view, Millis> idle_by_pattern_, small_by_pattern_, lost_by_pattern_;
};

// Only where it had every core of every node, so that no other job can have been there.
std::optional<double> node_joules_of(const JobAssessment& job) {
  constexpr double kEnoughCoverage = 0.9;
  std::map<std::string, double> cores;
  for (const WorkerAssessment& worker : job.workers)
    cores[label_value(worker.labels, label::kNode)] +=
        worker.metrics.get("cpu_request", &Statistics::min).value_or(0);
  double joules = 0;
  for (const NodeReport& node : job.nodes) {
    const auto coverage = node.metrics.get("node_power", &Statistics::coverage), all = node.host.cores;
    if (!(coverage >= kEnoughCoverage) || !all || cores[node.node] < *all) return std::nullopt;
    joules += *node.metrics.mean("node_power") * *coverage * to_seconds(job.range.length());
  }
  return joules > 0 && job.nodes.size() == job.node_count() ? std::optional(joules) : std::nullopt;
}

std::vector<DeviceUsage> measure_devices(const JobAssessment& job, const Thresholds& limits,
                                         VerdictCause cause) {
  std::map<std::pair<std::string, std::optional<double>>, Gpus> alike;
  for (const GpuAssessment& gpu : job.gpus) alike[{gpu.inventory.name, gpu.share}].push_back(&gpu);
  std::vector<DeviceUsage> devices;
  for (const auto& [kind, gpus] : alike) {
    UsageMeter meter(job, gpus, limits, cause);
    std::set<std::string> nodes;
    for (const GpuAssessment* gpu : gpus) {
      if (!job.unseen_work) meter.take(*gpu);
      nodes.insert(label_value(gpu->labels, label::kNode));
    }
    DeviceUsage& usage = devices.emplace_back(meter.finish());
    std::tie(usage.name, usage.share) = kind;
    usage.nodes.assign(nodes.begin(), nodes.end());
  }
  if (devices.empty()) devices.emplace_back();
  return devices;
}

void add_node_energy(const JobAssessment& job, std::vector<DeviceUsage>& devices) {
  double held = 0;
  for (const DeviceUsage& device : devices) held += device.total().held;
  const auto joules = held > 0 ? node_joules_of(job) : std::nullopt;
  if (!joules) return;
  for (DeviceUsage& device : devices) {
    for (UsageSlice& slice : device.slices) {
      slice.gpu.node_joules = *joules * slice.gpu.held / held;
      slice.gpu.with_node_joules = slice.gpu.held;
    }
  }
}

bool spreads_needlessly(const JobAssessment& job) {
  std::set<std::string> nodes;
  for (const GpuAssessment& gpu : job.gpus) nodes.insert(label_value(gpu.labels, label::kNode));
  const auto node_size = job.nodes.empty() ? std::nullopt : job.nodes[0].driver.gpus;
  return job.job.latest_launch <= job.job.start && job.job.scheduler == "slurm" &&
         is_spread(static_cast<double>(job.gpus.size()), static_cast<double>(nodes.size()),
                   node_size.value_or(0));
}

}  // namespace

JobUsage measure_usage(const JobAssessment& job, const std::vector<Finding>& findings,
                       const std::optional<Blame>& blame, const Thresholds& limits, VerdictCause cause) {
  JobUsage usage{.devices = measure_devices(job, limits, cause), .cause = blame ? blame->party : ""};
  add_node_energy(job, usage.devices);
  if (job.workload.training) usage.productive_share = job.workload.training->productive_share;
  // A session or a server delivers as it goes, and is meant to run until it is stopped.
  if (is_one_of(job.job.kind, {job_kind::kInteractive, job_kind::kServing})) {
    usage.traits.push_back(job.job.kind);
  } else if (!job.job.endless) {
    usage.end = attempt_end(job.job.state, job.job.ending.scheduler_state, usage.cause);
  }
  for (const Finding& finding : findings) {
    if (finding.id->waste.is_habit()) usage.traits.emplace_back(WasteId(*finding.id).name());
  }
  if (spreads_needlessly(job)) usage.traits.emplace_back(WasteId("spread_over_nodes").name());
  return usage;
}

}  // namespace fw
