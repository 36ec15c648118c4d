#include "analysis/failure/find_failure.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "analysis/failure/outside_failures.h"
#include "analysis/failure/own_failures.h"
#include "analysis/workload/rank_places.h"
#include "core/hardware/xid.h"
#include "core/job/event_text.h"

namespace fw {
namespace {

// One rank can die and leave the others waiting until somebody, or the time limit, ends them.
bool came_before_scheduler(const EndEvidence& end) {
  if (!end.error || end.error->follows_scheduler || !end.error->is_fatal || end.error->precedes_closing ||
      weight_of(*end.error) < ErrorWeight::kCause || end.error->kind == CrashKind::kInterrupted)
    return false;
  return !end.error->time || (!end.job.job.from_log && *end.error->time < end.job.job.ending.time - kMinute);
}

// Once it is asked to end, a program fails in all sorts of ways.
bool came_after_request(const EndEvidence& end) {
  if (!end.request || end.error->signal == end.request->signal || end.error->kind == CrashKind::kInterrupted)
    return false;
  return weight_of(*end.error) < ErrorWeight::kCause || end.error->time >= end.request->time;
}

// An error that was only logged does not explain a signal that came later.
bool was_survived(const EndEvidence& end) { return !end.error->is_fatal && end.job.job.ending.signal; }

std::optional<JobFailure> choose_failure(const EndEvidence& end) {
  if (auto hardware = failure_of_hardware(end)) return hardware;
  if (auto scheduled = failure_by_scheduler(end)) {
    if (!came_before_scheduler(end)) return scheduled;
    JobFailure failure = failure_of_error(end, *end.error);
    failure.evidence.push_back(fmt::format("The rest of the job stayed until {}.",
                                           scheduled->kind == FailureKind::kTimeLimit ? "its time limit"
                                           : scheduled->kind == FailureKind::kCancelled
                                               ? "it was cancelled"
                                               : "it was preempted"));
    return failure;
  }
  if (auto killed = failure_by_oom_kill(end);
      killed && !(end.error && end.error->kind == CrashKind::kGpuOutOfMemory))
    return killed;
  if (end.error && !came_after_request(end) && !was_survived(end)) return failure_of_error(end, *end.error);
  return end.has_failed() ? std::optional(failure_of_status(end)) : std::nullopt;
}

// What the driver saw of an error that programs and GPUs can both cause.
void add_drivers_view(const JobAssessment& job, JobFailure& failure) {
  const bool may_be_gpus =
      failure.kind == FailureKind::kCudaError || failure.kind == FailureKind::kCollectiveTimeout ||
      (!failure.site && (failure.kind == FailureKind::kException || failure.kind == FailureKind::kUnknown));
  const auto own =
      std::ranges::find(job.events.rbegin(), job.events.rend(), FaultClass::kUser, &Event::fault_class);
  if (own != job.events.rend() && own->time >= job.job.ending.time - kMinute &&
      failure.kind != FailureKind::kHardware) {
    failure.evidence.push_back(fmt::format("The driver reported a fault that programs usually cause: {}.",
                                           event_text(*own, job.vendor())));
  } else if (may_be_gpus && !job.gpus.empty() && !job.job.from_log && !job.gpus_were_hidden()) {
    failure.evidence.push_back(job.vendor().phrase("No fault of its GPUs was seen."));
  }
}

void add_place_and_time(const EndEvidence& end, JobFailure& failure) {
  const JobAssessment& job = end.job;
  if (failure.node.empty() && failure.rank)
    failure.node = RankPlaces(job).of_rank(std::to_string(*failure.rank)).node;
  if (failure.node.empty() && job.nodes.size() == 1 && job.node_count() == 1)
    failure.node = job.nodes[0].node;
  if (!failure.time) failure.time = job.job.ending.time;
  if (!job.job.dated) failure.time.reset();
  const auto step = end.error && end.error->step ? end.error->step
                    : job.workload.training      ? job.workload.training->last_step
                                                 : std::nullopt;
  if (step) failure.evidence.push_back(fmt::format("The last step that it logged was {:.0f}.", *step));
}

}  // namespace

std::optional<JobFailure> find_failure(const JobAssessment& job, const std::vector<Document>& documents,
                                       PointSpan gpu_memory) {
  const JobState state = job.job.state;
  if (state == JobState::kRunning || state == JobState::kSucceeded || state == JobState::kDetached ||
      job.lived.end < job.job.ending.time)
    return std::nullopt;
  const EndEvidence end(job, documents, gpu_memory);
  auto failure = choose_failure(end);
  if (!failure) return std::nullopt;
  add_drivers_view(job, *failure);
  add_place_and_time(end, *failure);
  return failure;
}

std::optional<JobFailure> find_accounted_failure(const JobAssessment& job,
                                                 const std::optional<Blame>& blame) {
  auto failure = find_failure(job, {});
  if (!failure || !blame || blame->party != "hardware") return failure;
  JobFailure broken = hardware_failure(blame->reason);
  broken.time = failure->time;
  return broken;
}

const GpuAssessment* fullest_gpu(const JobAssessment& job) {
  const auto fullness = [](const GpuAssessment& gpu) {
    return gpu.metrics.max("gpu_memory_used").value_or(0) /
           std::max(1.0, gpu.metrics.max("gpu_memory_total").value_or(1));
  };
  const auto fullest = std::ranges::max_element(job.gpus, {}, fullness);
  return fullest == job.gpus.end() || fullness(*fullest) == 0 ? nullptr : &*fullest;
}

std::string_view failure_kind_name(FailureKind kind) {
  constexpr std::array<std::string_view, 14> kNames = {
      "exception",  "gpu_out_of_memory",  "out_of_memory", "shared_memory", "disk_full",
      "cuda_error", "collective_timeout", "hardware",      "time_limit",    "preempted",
      "cancelled",  "interrupted",        "signal",        "unknown"};
  return kNames[static_cast<std::size_t>(kind)];
}

}  // namespace fw
