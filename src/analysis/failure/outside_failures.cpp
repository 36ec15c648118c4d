#include "analysis/failure/outside_failures.h"

#include <algorithm>
#include <csignal>

#include "analysis/failure/failure_words.h"
#include "analysis/findings/finding_rules.h"
#include "analysis/health/blame.h"
#include "core/base/units.h"
#include "core/hardware/xid.h"
#include "core/job/ending_text.h"
#include "core/job/event_text.h"
#include "core/job/failure.h"

namespace fw {
namespace {

std::string without_stop(std::string_view sentence) {
  return std::string(sentence.substr(0, sentence.find_last_not_of('.') + 1));
}

// The last fault of the hardware before the end.
const Event* last_fault(const JobAssessment& job) {
  const auto last =
      std::ranges::find(job.events.rbegin(), job.events.rend(), FaultClass::kHardware, &Event::fault_class);
  return last == job.events.rend() ? nullptr : &*last;
}

// A log has no status. There a fault counts only beside an error that it can cause.
bool may_come_of_fault(const ProgramError& error) {
  return error.kind == CrashKind::kCudaError || error.kind == CrashKind::kCollectiveTimeout ||
         error.kind == CrashKind::kLostPeer || error.kind == CrashKind::kSignal ||
         contains_any(error.message, {"NCCL", "CUDA"});
}

std::string why_hardware(const EndEvidence& end) {
  const JobAssessment& job = end.job;
  if (const Event* notice = end.notice(event_kind::kNodeFailure)) return notice->text;
  if (const auto blame = blame_for(job, {}); blame && blame->party == "hardware") return blame->reason;
  if (const Event* fault = last_fault(job);
      fault && !end.has_failed() && end.error && may_come_of_fault(*end.error))
    return event_text(*fault, job.vendor()) +
           (is_gpu(fault->labels) ? " (" + name_gpus(job, {fault->labels}) + ")" : "");
  const bool ended_itself = (job.job.state == JobState::kFailed || job.job.state == JobState::kKilled) &&
                            !job.was_oom_killed() && job.job.ending.scheduler_state != "PREEMPTED";
  const std::vector<Labels> gpus = ended_itself ? gpus_with_memory_errors(job) : std::vector<Labels>();
  return gpus.empty() ? "" : name_gpus(job, gpus) + " had uncorrectable memory errors";
}

JobFailure scheduled_end(const EndEvidence& end, FailureKind kind, const Event* notice,
                         std::string headline) {
  JobFailure failure{.kind = kind,
                     .message = notice ? notice->text : end.job.job.ending.scheduler_state,
                     .headline = std::move(headline)};
  if (notice) failure.evidence.push_back(notice->text + ".");
  if (notice && !end.job.job.from_log) failure.time = notice->time;
  return failure;
}

const WorkerAssessment* worker_killed(const JobAssessment& job) {
  for (const WorkerAssessment* worker : job.latest_workers()) {
    if (job.had_oom_kill(worker->labels) || job.workers.size() == 1) return worker;
  }
  return nullptr;
}

}  // namespace

JobFailure hardware_failure(const std::string& reason) {
  return {
      .kind = FailureKind::kHardware,
      .message = without_stop(reason),
      .retry = true,
      .headline = "The hardware probably ended it, not your code.",
      .evidence = {without_stop(reason) + "."},
      .advice = {
          "Run it again from the last checkpoint, on another node, and tell the machine's administrators."}};
}

std::optional<JobFailure> failure_of_hardware(const EndEvidence& end) {
  const std::string reason = why_hardware(end);
  if (reason.empty()) return std::nullopt;
  JobFailure failure = hardware_failure(reason);
  if (const Event* fault = last_fault(end.job)) failure.node = label_value(fault->labels, label::kNode);
  if (end.error && weight_of(*end.error) >= ErrorWeight::kCause) {
    const ProgramError& error = *end.error;
    failure.rank = error.kind == CrashKind::kCollectiveTimeout ? std::nullopt : error.number();
    const std::string_view words = error.message.empty() ? error.type : first_sentences(error.message);
    failure.evidence.push_back(fmt::format("{} failed{}{}{}.", capitalised(subject_of(end.job, error)),
                                           at_site(error.site), words.empty() ? "" : ": ", words));
  }
  return failure;
}

std::optional<JobFailure> failure_by_scheduler(const EndEvidence& end) {
  const Job& job = end.job.job;
  const std::string& state = job.ending.scheduler_state;
  // The scheduler's own record outranks a line in the output.
  const auto is = [&](const char* kind, std::initializer_list<std::string_view> states) {
    return state.empty() || state == "FAILED" ? end.notice(kind) != nullptr : is_one_of(state, states);
  };
  JobFailure failure;
  if (is(event_kind::kTimeLimit, {"TIMEOUT", "DEADLINE"}) || job.state == JobState::kTimeout) {
    failure = scheduled_end(end, FailureKind::kTimeLimit, end.notice(event_kind::kTimeLimit),
                            "Out of time: the job reached its time limit.");
    failure.retry = false;
    failure.advice.emplace_back(add_final_stall(end.job, failure)
                                    ? "More time would not have helped: it had stopped moving."
                                    : "Work since the last checkpoint is lost. Ask for more time, or save "
                                      "one before the limit (sbatch --signal) and resume from it.");
  } else if (is(event_kind::kPreempted, {"PREEMPTED", "REQUEUED", "REVOKED", "Evicted"})) {
    const Event* told = end.notice(event_kind::kPreempted);
    failure = scheduled_end(end, FailureKind::kPreempted, told ? told : end.notice(event_kind::kEviction),
                            "Preempted: the scheduler stopped the job before it finished.");
    failure.retry = true;
    failure.advice.emplace_back(
        "Run it again from the last checkpoint. Work since then is lost, so save them often.");
  } else if (is(event_kind::kCancelled, {"CANCELLED"}) || job.state == JobState::kCancelled) {
    failure = scheduled_end(end, FailureKind::kCancelled, end.notice(event_kind::kCancelled),
                            "Cancelled before it finished.");
    add_final_stall(end.job, failure);
    if (!job.ending.cancel_reason.empty()) {
      failure.message = job.ending.cancel_reason;
      failure.evidence = {job.ending.cancel_reason};
      failure.retry = false;
      failure.advice.emplace_back(
          "Ask for GPUs only for the part of the work that uses them, and end a job that is done.");
    } else if (job.scheduler != kKubernetes) {
      failure.advice.emplace_back("sacct --format=State%30 shows who cancelled it.");
    }
  } else {
    return std::nullopt;
  }
  return failure;
}

std::optional<JobFailure> failure_by_oom_kill(const EndEvidence& end) {
  const JobAssessment& job = end.job;
  const Event* kill = end.notice(event_kind::kOomKill);
  const bool saw_death = end.error && end.error->signal == SIGKILL;
  // The kernel's log also has the kills of other jobs, while a scheduler speaks only of this one.
  const bool is_told = kill && (saw_death || (!end.has_failed() && !kill->text.starts_with("The kernel")));
  if (!job.was_oom_killed() && !is_told) return std::nullopt;

  JobFailure failure{
      .kind = FailureKind::kOutOfMemory, .message = kill ? kill->text : "OUT_OF_MEMORY", .retry = false};
  const bool is_named = saw_death && (end.error->number() || end.error->is_in_loader_worker);
  failure.headline = fmt::format("Out of memory: {} was killed when memory ran out.",
                                 is_named ? subject_of(job, *end.error) : "a process of the job");
  if (is_named) failure.rank = end.error->number();
  failure.node = kill && !kill->labels.empty() ? label_value(kill->labels, label::kNode)
                 : saw_death                   ? end.error->node
                                               : "";
  if (kill && !job.job.from_log) failure.time = kill->time;
  if (kill && job.job.from_log) failure.evidence.push_back(kill->text + ".");

  const WorkerAssessment* worker = worker_killed(job);
  const auto peak = worker ? worker->memory_peak() : std::nullopt;
  if (peak && worker->memory_capacity())
    failure.evidence.push_back(fmt::format("The highest reading was {} of its {}.", byte_size(*peak),
                                           byte_size(*worker->memory_capacity())));
  if (worker && worker->memory_growth) {
    failure.evidence.push_back(
        fmt::format("Its memory grew steadily, by {} a minute.", byte_size(*worker->memory_growth * 60)));
    failure.advice.emplace_back("Look for what is kept from step to step. More memory only puts it off.");
  } else {
    failure.advice.emplace_back("Ask for more memory, or use less: fewer loader workers, smaller batches.");
  }
  if (!saw_death || !end.error->is_in_loader_worker) add_last_seen(job, failure);
  return failure;
}

}  // namespace fw
