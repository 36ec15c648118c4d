#include "formats/output/endings.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "core/base/text.h"
#include "core/job/document.h"
#include "core/job/ending_text.h"
#include "core/job/failure.h"
#include "formats/output/error_lines.h"
#include "formats/output/error_signs.h"
#include "formats/training/lines/line_fields.h"

namespace fw {
namespace {

constexpr auto kNotFound = std::string_view::npos;
// Other ranks finish the step that they are in.
constexpr std::int64_t kStepsAfter = 2;
// Launchers and loggers have their last words.
constexpr std::int64_t kLinesAfterAny = 200, kLinesAfterKnown = 2000;

struct Sign {
  std::string_view text;
  const char* kind;
  const char* sentence = "";
};

// What follows "CANCELLED AT", in lower case.
constexpr Sign kSlurmsReasons[] = {
    {"due to time limit", event_kind::kTimeLimit, "Slurm ended the job at its time limit"},
    {"due to preemption", event_kind::kPreempted, "Slurm preempted the job"},
    {"due to job requeue", event_kind::kPreempted, "Slurm requeued the job"},
    {"due to node failure", event_kind::kNodeFailure, "Slurm ended the job, since a node failed"},
    {"due to task failure", nullptr},
    {"", event_kind::kCancelled, "The job was cancelled in Slurm"}};

constexpr const char* kSlurmsOomKill = "Slurm says that the kernel killed a process for lack of memory";
constexpr Sign kSchedulersSigns[] = {
    {"oom_kill event", event_kind::kOomKill, kSlurmsOomKill},
    {"oom-kill event", event_kind::kOomKill, kSlurmsOomKill},
    {": Out Of Memory", event_kind::kOomKill, kSlurmsOomKill},
    {"Exceeded job memory limit", event_kind::kOomKill, "Slurm ended the job for passing its memory limit"},
    {"PBS: job killed: walltime", event_kind::kTimeLimit, "PBS ended the job at its time limit"},
    {"PBS: job killed: mem", event_kind::kOomKill, "PBS ended the job for passing its memory limit"},
    {"TERM_RUNLIMIT: ", event_kind::kTimeLimit, "LSF ended the job at its time limit"},
    {"TERM_MEMLIMIT: ", event_kind::kOomKill, "LSF ended the job for passing its memory limit"},
    {"TERM_OWNER: ", event_kind::kCancelled, "The job was cancelled in LSF"}};

const char* event_kind_of(CrashKind kind) {
  switch (kind) {
    case CrashKind::kGpuOutOfMemory: return event_kind::kGpuOutOfMemory;
    case CrashKind::kSharedMemory: return event_kind::kSharedMemory;
    case CrashKind::kDiskFull: return event_kind::kDiskFull;
    case CrashKind::kCudaError: return event_kind::kCudaError;
    case CrashKind::kInterrupted: return event_kind::kInterrupted;
    case CrashKind::kSignal: return event_kind::kSignal;
    default: return event_kind::kException;
  }
}

Event event_of(const ProgramError& error) {
  std::string text(error.is_in_thread       ? "A background thread failed"
                   : error.precedes_closing ? "An error stands shortly before the output's closing lines"
                                            : kEndsInError);
  if (error.step) text += fmt::format(", after step {:.0f}", *error.step);
  if (error.number()) text += fmt::format(", in {} {}", error.rank ? "rank" : "task", *error.number());
  if (!error.node.empty()) text += ", on " + error.node;
  if (!error.site.file.empty())
    text += fmt::format(", at {}:{}", base_name(error.site.file), error.site.line);
  return {.kind = event_kind_of(error.kind),
          .text = fmt::format("{}: {}", text, first_sentences(error.message))};
}

// An error that is logged or that C++ dies of, with no traceback. Only a known kind can be told from chatter.
std::optional<ProgramError> bare_error(std::string_view text) {
  const std::string_view name = dotted_name(text), type = is_named_like_error(name) ? name : "";
  const std::size_t watchdog = text.find("Watchdog caught collective operation timeout");
  // A warning may speak of the same, and so may a line of code in a traceback.
  if (type.empty() && watchdog == kNotFound && !reports_error(text)) return std::nullopt;
  ProgramError error = error_told_by(text.substr(watchdog == kNotFound ? 0 : watchdog), type);
  error.is_fatal = text.starts_with("what():") || watchdog != kNotFound;
  if (error.is_fatal) error.rank = integer_after(text, "Rank ");
  return error.is_fatal || weight_of(error) == ErrorWeight::kKnownCause ? std::optional(error) : std::nullopt;
}

std::optional<int> small_number(std::optional<std::int64_t> number) {
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

}  // namespace

std::vector<std::string_view> Endings::cues() const {
  std::vector<std::string_view> all = {" CANCELLED AT ", "what():", "Watchdog caught"};
  for (const Sign& sign : kSchedulersSigns) all.push_back(sign.text);
  for (const auto& more : {Tracebacks::cues(), ExitLines::cues()})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

bool Endings::take_schedulers(const OutputLine& line) {
  constexpr std::string_view kMark = " CANCELLED AT ";
  const auto found_in = [](std::string_view text) {
    return [text](const Sign& sign) { return contains(text, sign.text); };
  };
  const Sign* sign = std::ranges::find_if(kSchedulersSigns, found_in(line.text));
  std::string when;
  if (const std::size_t at = line.text.find(kMark); at != kNotFound && contains(line.text, "*** ")) {
    const std::string_view rest = line.text.substr(at + kMark.size());
    sign = std::ranges::find_if(kSlurmsReasons, found_in(lower(rest)));
    // srun also cancels a step in which a task failed.
    if (!sign->kind || (sign->text.empty() && !contains(line.text, "*** JOB "))) return true;
    if (has_shape(rest, "0000-00-00T00:00:00"))
      when = fmt::format(", on {} at {}", rest.substr(0, 10), rest.substr(11, 8));
  } else if (sign == std::end(kSchedulersSigns) ||
             (sign->text.starts_with(':') && !contains(line.text, "srun: "))) {
    return false;
  }
  // Each step and node says so. A job that was started again may meet the same end twice.
  const auto [told, is_new] = told_.try_emplace(sign->kind, progress_.steps);
  if (is_new || progress_.steps > told->second + kStepsAfter)
    events_.push_back({.kind = sign->kind, .text = sign->sentence + when});
  told->second = progress_.steps;
  if (error_ &&
      (weight_of(error_->cause.error) < ErrorWeight::kCause || error_->cause.error.signal == SIGKILL))
    error_->cause.error.follows_scheduler = true;
  return true;
}

bool Endings::has_gone_on(std::int64_t line) const {
  const bool is_sure = error_->is_fatal || weight_of(error_->cause.error) == ErrorWeight::kKnownCause;
  return progress_.steps > error_->steps + kStepsAfter ||
         line > error_->last_line + (is_sure ? kLinesAfterKnown : kLinesAfterAny);
}

// Standard output is buffered, and may be read apart from the errors, so steps can come out after the error
// that ended them. A job that was started again counts some of them anew.
bool Endings::may_precede_held_output(std::int64_t line) const {
  return error_->is_fatal && line <= error_->last_line + kLinesAfterKnown &&
         (progress_.run_start < error_->steps || progress_.run_start == 0);
}

// After an error that ended its program, a closing line is the script's.
bool Endings::was_outlived() const {
  constexpr int kOrdinaryLines = 5;
  return !error_->is_fatal && (error_->sequels.has_closed || error_->sequels.ordinary >= kOrdinaryLines);
}

bool Endings::take_first(const OutputLine& line) {
  const bool is_in_traceback = tracebacks_.is_reading(line.number);
  if (auto printed = is_in_traceback ? tracebacks_.take_plain(line) : std::nullopt) {
    take_error(line, std::move(*printed));
    return false;
  }
  const bool has_error = error_ && !has_gone_on(line.number);
  wants_first_look = has_error || is_in_traceback;
  if (!has_error) return false;
  Sequels& sequels = error_->sequels;
  // A line with a prefix comes a second time without it, and only then shows its writer.
  if (std::exchange(line_looked_at_, line.number) == line.number) sequels = before_that_line_;
  before_that_line_ = sequels;
  if (sequels.is_over || !line.writer.may_be(error_->writer)) return false;
  const Sequel sequel = sequel_of(line.text);
  sequels.ordinary += sequel == Sequel::kOrdinary ? 1 : 0;
  sequels.has_closed |= sequel == Sequel::kClosing;
  sequels.is_over = sequel == Sequel::kEpilogue;
  return false;
}

void Endings::join_cascade(const OutputLine& line, PrintedError printed) {
  PrintedError& cause = error_->cause;
  const auto is_ordinary = [](const PrintedError& one) {
    return one.chain != 0 && one.error.kind == CrashKind::kException && !one.error.is_in_thread;
  };
  if (printed.chain != 0 && printed.chain == cause.chain) {
    printed.error.alike = std::move(cause.error.alike);
    printed.error.followers = std::move(cause.error.followers);
    printed.error.time = cause.error.time;
    cause = std::move(printed);
  } else if (line.writer.id == error_->writer && is_ordinary(cause) && is_ordinary(printed)) {
    // A process dies only once.
    if (line.writer.id == 0 && cause.error.is_fatal && !error_->replaced) error_->replaced = cause;
    cause = std::move(printed);
  } else if (fold_error(cause.error, std::move(printed.error))) {
    cause.chain = printed.chain;
    error_->writer = line.writer.id;
    error_->steps = progress_.steps;
    error_->first_line = line.number;
    error_->replaced.reset();
  }
}

void Endings::take_error(const OutputLine& line, PrintedError printed) {
  if (error_ && weight_of(printed.error) < ErrorWeight::kCause && may_precede_held_output(line.number))
    error_->steps = progress_.steps;
  if (error_ && (has_gone_on(line.number) || was_outlived())) error_.reset();
  ProgramError& error = printed.error;
  // What a launcher says of a rank stands behind the launcher's own prefix.
  if (line.writer.rank) error.rank = small_number(line.writer.rank);
  if (!error.task) error.task = small_number(line.writer.task);
  if (!line.writer.node.empty()) error.node = kept_text(line.writer.node);
  error.step = progress_.last_step;
  // A job that the scheduler is ending fails in all sorts of ways.
  error.follows_scheduler = std::ranges::any_of(
      told_, [&](const auto& told) { return progress_.steps <= told.second + kStepsAfter; });

  const bool is_fatal = error.is_fatal || (error_ && error_->is_fatal);
  const bool is_in_thread = error.is_in_thread && (!error_ || error_->is_in_thread);
  if (!error_) {
    error_ = {std::move(printed), line.writer.id, progress_.steps, line.number};
  } else if (!error.follows_scheduler || error_->cause.error.follows_scheduler) {
    join_cascade(line, std::move(printed));
  }
  error_->last_line = line.number;
  error_->is_fatal = is_fatal;
  error_->is_in_thread = is_in_thread;
  error_->sequels = before_that_line_ = {};
  wants_first_look = true;
}

bool Endings::take_exit(const OutputLine& line) {
  auto [is_ours, exit, is_first_to_fail] = exits_.take(trim(line.text));
  if (!exit) return is_ours;
  if (exit->rank && exit->exit_code) tracebacks_.expect_rank(*exit->rank);  // torchrun may quote one.
  if (error_ && exit->rank && !has_gone_on(line.number)) {
    if (error_->replaced) error_->cause = *std::exchange(error_->replaced, {});
    ProgramError& cause = error_->cause.error;
    const bool is_its_end =
        exit->exit_code ? !cause.signal || cause.is_in_loader_worker : exit->signal == SIGABRT;
    if (is_first_to_fail && is_its_end && !cause.rank && cause.kind != CrashKind::kChildFailed)
      cause.rank = exit->rank;
    if (cause.rank == exit->rank && cause.node.empty()) cause.node = exit->node;
  }
  take_error(line, {std::move(*exit)});
  return true;
}

bool Endings::take(const OutputLine& line) {
  if (take_schedulers(line)) return true;
  if (auto [is_ours, printed, forget_after] = tracebacks_.take(line); is_ours) {
    if (printed) take_error(line, std::move(*printed));
    if (forget_after && error_ && !error_->is_fatal && error_->first_line > *forget_after) error_.reset();
    wants_first_look = true;
    return true;
  }
  if (take_exit(line)) return true;
  auto error = bare_error(trim(line.text));
  if (error) take_error(line, {std::move(*error)});
  return error.has_value();
}

void Endings::mark_time(Millis time) {
  if (error_ && !error_->cause.error.time) error_->cause.error.time = time;
}

Endings::Told Endings::drain(bool is_over, std::int64_t lines, std::optional<Millis> failed_at) {
  constexpr Millis kEndingTakes = 10 * kSecond;
  Told told{.events = std::exchange(events_, {})};
  if (!is_over) return told;
  for (const auto& [kind, steps] : told_) {
    if (progress_.steps > steps + kStepsAfter) told.documents.push_back(to_document(OutlivedNotice{kind}));
  }
  if (error_ && failed_at && error_->cause.error.time >= *failed_at - kEndingTakes &&
      may_precede_held_output(lines))
    error_->steps = progress_.steps;
  if (error_ && !has_gone_on(lines) && !was_outlived()) {
    ProgramError& error = error_->cause.error;
    error.is_fatal = error_->is_fatal;
    error.is_in_thread = error_->is_in_thread;
    error.precedes_closing = error_->sequels.has_closed;
    told.documents.push_back(to_document(error));
    // NCCL's lines have a finding of their own.
    const bool is_watchdogs = error.kind == CrashKind::kCollectiveTimeout && error.type.empty();
    if (!is_watchdogs && (!error.follows_scheduler || weight_of(error) == ErrorWeight::kKnownCause))
      told.events.push_back(event_of(error));
  }
  error_.reset();
  return told;
}

}  // namespace fw
