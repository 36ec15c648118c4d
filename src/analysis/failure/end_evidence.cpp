#include "analysis/failure/end_evidence.h"

#include <algorithm>
#include <utility>

#include "analysis/code/code_assessment.h"
#include "analysis/failure/error_in_event.h"
#include "core/job/document.h"

namespace fw {
namespace {

std::optional<ProgramError> cause_among(std::vector<ProgramError> errors) {
  std::ranges::stable_sort(errors, {},
                           [](const ProgramError& error) { return error.time.value_or(kForever); });
  std::optional<ProgramError> cause;
  for (ProgramError& error : errors) {
    if (!cause) {
      cause = std::move(error);
    } else if (!error.follows_scheduler || cause->follows_scheduler) {
      fold_error(*cause, std::move(error));
    }
  }
  return cause;
}

}  // namespace

EndEvidence::EndEvidence(const JobAssessment& assessed, const std::vector<Document>& documents,
                         PointSpan memory)
    : job(assessed), gpu_memory(memory) {
  std::vector<ProgramError> errors;
  for (const Document& document : documents) {
    if (!job.job.from_log && document.valid.end < job.job.latest_launch) continue;
    if (auto one = read_as<ProgramError>(document)) errors.push_back(std::move(*one));
    if (const auto one = read_as<OutlivedNotice>(document)) outlived.insert(one->event_kind);
    if (const auto one = read_as<UnseenOutput>(document)) were_errors_unseen |= one->errors;
    // A program may take a signal as a call to save its work, and go on.
    constexpr Millis kWindingUp = 2 * kMinute;
    if (const auto one = read_as<RequestToEnd>(document);
        one && one->time >= job.job.ending.time - kWindingUp)
      request = one;
  }
  if (errors.empty()) {
    for (const Event& event : job.events) {
      if (auto one = event.time >= job.job.latest_launch ? error_in_event(event) : std::nullopt)
        errors.push_back(std::move(*one));
    }
  }
  // A thread's error does not end its program.
  std::erase_if(errors, [](const ProgramError& one) { return one.is_in_thread; });
  error = cause_among(std::move(errors));
}

const Event* EndEvidence::notice(std::string_view kind) const {
  const auto last = std::ranges::find(job.events.rbegin(), job.events.rend(), kind, &Event::kind);
  const bool stands = last != job.events.rend() && !outlived.contains(kind) &&
                      (job.job.from_log || last->time >= job.job.latest_launch);
  return stands ? &*last : nullptr;
}

bool EndEvidence::has_failed() const {
  const JobState state = job.job.state;
  return state == JobState::kFailed || state == JobState::kKilled || state == JobState::kCancelled ||
         state == JobState::kTimeout || job.job.ending.scheduler_state == "REQUEUED";
}

bool EndEvidence::ran_python() const {
  const std::vector<std::string_view> command = words(job.job.command);
  const std::string_view program = command.empty() ? "" : base_name(command[0]);
  return (job.code && job.code->samples > 0) || program.starts_with("python") || program.ends_with(".py") ||
         is_one_of(program, {"torchrun", "accelerate", "deepspeed"});
}

}  // namespace fw
