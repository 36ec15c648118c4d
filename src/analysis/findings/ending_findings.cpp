#include "analysis/findings/ending_findings.h"

#include <algorithm>

#include "analysis/failure/error_in_event.h"
#include "analysis/findings/finding_rules.h"
#include "core/job/ending_text.h"
#include "core/job/failure.h"

namespace fw {
namespace {

using namespace event_kind;
constexpr FindingId kProgramEndings[] = {kGpuOutOfMemory, kCudaError, kSharedMemory, kDiskFull,
                                         kException,      kSignal,    kInterrupted};
constexpr FindingId kSchedulerEndings[] = {kTimeLimit, kPreempted, kNodeFailure, kCancelled};

// Empty for a kind whose finding is made elsewhere, or that has none.
std::optional<FindingId> finding_of(FailureKind kind) {
  switch (kind) {
    case FailureKind::kException: return FindingId(kException);
    case FailureKind::kGpuOutOfMemory: return FindingId(kGpuOutOfMemory);
    case FailureKind::kSharedMemory: return FindingId(kSharedMemory);
    case FailureKind::kDiskFull: return FindingId(kDiskFull);
    case FailureKind::kCudaError: return FindingId(kCudaError);
    case FailureKind::kTimeLimit: return FindingId(kTimeLimit);
    case FailureKind::kPreempted: return FindingId(kPreempted);
    case FailureKind::kCancelled: return FindingId(kCancelled);
    case FailureKind::kInterrupted: return FindingId(kInterrupted);
    case FailureKind::kSignal: return FindingId(kSignal);
    default: return std::nullopt;
  }
}

// Of several nodes' errors of one kind, the one that the failure quotes.
const Event* telling_event(const JobAssessment& job, FindingId id) {
  const Event* found = nullptr;
  for (const Event& event : job.events) {
    if (event.kind != id.name()) continue;
    found = &event;
    if (job.failure && job.failure->rank && !job.failure->message.empty() &&
        event.text.ends_with(first_sentences(job.failure->message)))
      break;
  }
  return found;
}

std::optional<ProgramError> error_behind(const JobAssessment& job, FindingId id) {
  const Event* event = std::ranges::count(kProgramEndings, id) > 0 ? telling_event(job, id) : nullptr;
  return event ? error_in_event(*event) : std::nullopt;
}

// The error that the job ended in, as against one that a thread met or that a script outlived.
bool is_final_error(const JobAssessment& job, FindingId id) {
  const auto error = error_behind(job, id);
  return error && error->is_fatal && !error->precedes_closing;
}

// How often the scheduler ended the job in that way.
std::ptrdiff_t times_ended(const JobAssessment& job, FindingId id) {
  return std::ranges::count(kSchedulerEndings, id) > 0
             ? std::ranges::count(job.events, id.name(), &Event::kind)
             : 0;
}

// Each node's output has its own last error, and only one of them is the cause.
void follow_failure(const JobAssessment& job, const JobFailure& failure, std::vector<Finding>& findings) {
  const auto id = finding_of(failure.kind);
  const bool has_own = id && std::ranges::count(findings, *id, &Finding::id) > 0;
  if (has_own && std::ranges::count(kProgramEndings, *id) > 0)
    std::erase_if(findings, [&](const Finding& finding) {
      return is_final_error(job, finding.id) && finding.id != *id;
    });
  for (Finding& finding : findings) {
    if ((finding.id == id || is_final_error(job, finding.id)) && !failure.advice.empty())
      finding.advice = join(failure.advice, " ");
    if (finding.id == id && failure.advice.empty() && !failure.site)
      finding.advice = "Look at the output before its end.";
  }
}

}  // namespace

bool is_told_by_failure(const JobAssessment& job, const Finding& finding) {
  if (!job.failure) return false;
  const JobFailure& failure = *job.failure;
  if (finding.id == finding_of(failure.kind)) {
    const auto error = error_behind(job, finding.id);
    return !(error && error->is_in_thread) && times_ended(job, finding.id) <= 1;
  }
  if (failure.kind == FailureKind::kOutOfMemory && finding.id == FindingId(kOomKill)) return true;
  if (failure.kind == FailureKind::kHardware && finding.id == FindingId(kNodeFailure)) return true;
  return is_final_error(job, finding.id);
}

std::vector<Finding> find_endings(const JobAssessment& job) {
  std::vector<Finding> findings;
  const std::string& cancel_reason = job.job.ending.cancel_reason;
  if (!cancel_reason.empty())
    findings.push_back(
        {kCancelled,
         cancel_reason,
         {},
         Severity::kWarning,
         "Ask for GPUs only for the part of the work that uses them, and end a job that is done."});
  const auto add = [&](FindingId id) {
    const Event* event = telling_event(job, id);
    return event ? &findings.emplace_back(Finding{id, event->text + "."}) : nullptr;
  };
  for (const FindingId id : kProgramEndings) {
    Finding* finding = add(id);
    if (!finding) continue;
    // The program may have caught it, or a script gone on without it.
    const bool has_succeeded = job.job.state == JobState::kSucceeded;
    if (has_succeeded || !is_final_error(job, id))
      finding->severity = std::max(id->severity, Severity::kWarning);
    if (has_succeeded) finding->message += " The command still ended with status 0.";
  }
  for (const FindingId id : kSchedulerEndings) {
    const auto times = times_ended(job, id);
    Finding* finding = id == kCancelled && !cancel_reason.empty() ? nullptr : add(id);
    if (finding && times > 1) finding->message += fmt::format(" It happened {} times.", times);
  }
  if (job.failure) follow_failure(job, *job.failure, findings);
  return findings;
}

}  // namespace fw
