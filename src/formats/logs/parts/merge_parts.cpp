#include "formats/logs/parts/merge_parts.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/hardware/health.h"
#include "core/job/document.h"
#include "core/job/note.h"
#include "formats/logs/parts/one_clock.h"
#include "formats/logs/parts/same_gpus.h"

namespace fw {
namespace {

constexpr std::size_t kMomentsOfATimeSeries = 3;

bool has_time_series(const Part& part) { return !part.log->series.empty(); }

// nvidia-smi before and after a program, or before each of several, shows the GPUs when nothing runs.
bool shows_only_moments(const Part& part) {
  const std::size_t moments = moments_in(*part.log);
  const bool is_between_runs =
      part.amid_steps == 0 && part.between_runs > 0 && std::cmp_less_equal(moments, part.between_runs + 2);
  return !part.log->is_workload && !part.sums_up_a_run &&
         (moments < kMomentsOfATimeSeries || is_between_runs);
}

// Such a part keeps its events, and the names of the GPUs that other parts have readings of.
void set_moments_aside(const std::vector<Part*>& parts, bool is_job_output, const FileContext& around,
                       std::vector<Document>& notes) {
  constexpr std::int64_t kLinesOfALongOutput = 30;
  const bool any_time_series = std::ranges::any_of(parts, [](const Part* part) {
    return !part->log->is_workload && has_time_series(*part) && !shows_only_moments(*part);
  });
  std::set<std::string_view> told;
  for (Part* part : parts) {
    const bool heads_long_output =
        !part->tells_of_health &&
        around.unknown_lines - part->unknown_lines_before_end >= kLinesOfALongOutput;
    if (!shows_only_moments(*part) || !(is_job_output || any_time_series || heads_long_output)) continue;
    if (has_time_series(*part) && told.insert(part->name).second)
      notes.push_back(note(fmt::format(
          "The readings of {} at line {} were left out: {}.", part->name, part->first_line,
          moments_in(*part->log) == 1 ? "one moment says nothing of a run"
                                      : "they are of a few moments, and say nothing of the run")));
    GpuLog rest = GpuLog::of_documents(std::move(part->log->documents));
    std::erase_if(rest.documents, [](const Document& document) { return !is_a<GpuInfo>(document); });
    rest.events = std::move(part->log->events);
    part->log = std::move(rest);
  }
}

void drop_gpus_without_readings(GpuLog& log) {
  std::set<std::string> read;
  for (const Series& series : log.series) read.insert(subject_identity(series.info.labels));
  std::erase_if(log.documents, [&](const Document& document) {
    return is_a<GpuInfo>(document) && !read.contains(subject_identity(document.labels));
  });
}

template <class Item>
void append(std::vector<Item>& all, std::vector<Item>& more) {
  std::ranges::move(more, std::back_inserter(all));
}

// A kernel log reaches far beyond a job, so it sets the span only where nothing else does.
void settle_span(const std::vector<GpuLog*>& logs, GpuLog& all) {
  const bool any_series = std::ranges::any_of(logs, [](const GpuLog* log) { return !log->series.empty(); });
  const bool any_dated = std::ranges::any_of(logs, [](const GpuLog* log) { return log->dated; });
  bool is_first = true;
  for (const GpuLog* log : logs) {
    if (any_series ? log->series.empty() : log->dated != any_dated) continue;
    all.span = is_first ? log->span
                        : TimeRange{std::min(all.span.start, log->span.start),
                                    std::max(all.span.end, log->span.end)};
    all.interval = is_first ? log->interval : std::min(all.interval, log->interval);
    all.dated |= log->dated;
    is_first = false;
  }
}

GpuLog join_logs(const std::vector<GpuLog*>& logs) {
  GpuLog all = GpuLog::of_documents({});
  settle_span(logs, all);
  for (GpuLog* log : logs) {
    // What has no place in time is put at the end, where it is not mistaken for something long past.
    if (log->series.empty() && !(log->dated && all.dated)) {
      for (Event& event : log->events)
        event.time = std::clamp(event.time + all.span.end - log->span.end, all.span.start, all.span.end);
    }
    all.is_workload &= log->is_workload;
    append(all.series, log->series);
    append(all.events, log->events);
    append(all.documents, log->documents);
    add_losses(all.losses, log->losses);
  }
  std::ranges::stable_sort(all.events, {}, &Event::time);
  return all;
}

// The error of the part with the most lines, among those that are surely what they seemed if there are any.
const Part* worst_failure(const std::vector<Part>& parts) {
  const Part* worst = nullptr;
  const auto weight = [](const Part& part) { return std::pair(!part.log.error().is_absent(), part.lines); };
  for (const Part& part : parts) {
    if (!part.log && part.has_failed() && (!worst || weight(part) > weight(*worst))) worst = &part;
  }
  return worst;
}

void note_failures(const std::vector<Part>& parts, GpuLog& log) {
  std::set<std::string_view> told;
  for (const Part& part : parts) {
    if (part.log || part.log.error().is_absent()) continue;
    const std::string& cause = part.log.error().message;
    if (told.insert(part.name).second)
      log.documents.push_back(note(fmt::format("The readings of {} were passed over: {}{}", part.name, cause,
                                               cause.ends_with('.') || cause.ends_with('?') ? "" : ".")));
    log.losses[loss::kUnreadLine] += std::max<std::int64_t>(1, part.lines);
  }
}

}  // namespace

Result<GpuLog> merge_parts(std::vector<Part> parts, std::optional<GpuLog> work, const FileContext& around,
                           const LogOptions& options) {
  std::vector<Part*> read;
  std::int64_t lines_read = 0;
  for (Part& part : parts) {
    part.count_end(around.progress);
    // Libraries stamp their lines as the kernel does.
    if (!part.log ||
        (work && part.log->events.empty() && std::ranges::any_of(part.log->documents, is_a<KernelLogInfo>)))
      continue;
    read.push_back(&part);
    lines_read += part.lines;
  }
  const Part* const failed = worst_failure(parts);
  if (read.empty() && !work)
    return failed ? failed->log.error() : absent("line 1: the file is empty, or ends before its first row");
  const bool has_run = (work && !work->series.empty()) || std::ranges::any_of(read, [](const Part* part) {
                         return moments_in(*part->log) >= kMomentsOfATimeSeries;
                       });
  const bool has_results = work && !(work->documents.empty() && work->events.empty());
  if (failed && !failed->log.error().is_absent() && !has_run && !has_results &&
      failed->lines >= lines_read / 4)
    return failed->log.error();

  GpuLog steps = work ? std::move(*work) : GpuLog::of_documents({});
  std::vector<Event> endings = std::exchange(steps.events, {});
  const std::size_t notes = steps.documents.size();
  set_moments_aside(read, work.has_value(), around, steps.documents);
  const bool any_aside = steps.documents.size() > notes;
  label_alike(read, steps.documents);
  std::vector<Part*> with_series;
  std::ranges::copy_if(read, std::back_inserter(with_series),
                       [](const Part* part) { return has_time_series(*part); });
  put_on_one_clock(with_series, steps, options);

  std::vector<GpuLog*> logs;
  logs.reserve(read.size() + 1);
  for (Part* part : read) logs.push_back(&*part->log);
  if (work) logs.push_back(&steps);
  GpuLog log = logs.size() == 1 ? std::move(*logs[0]) : join_logs(logs);
  if (!work) append(log.documents, steps.documents);
  if (read.size() > 1) keep_each_figure_once(log);
  const bool any_lost = std::ranges::count(log.events, event_kind::kGpuLost, &Event::kind) > 0;
  if (any_aside || (work && any_lost)) drop_gpus_without_readings(log);
  for (Event& ending : endings) ending.time = log.span.end;
  append(log.events, endings);
  note_failures(parts, log);
  if (!log.dated && (logs.size() > 1 || (work && options.start))) {
    log.shift(options.start.value_or(0) - log.span.start);
    log.dated = options.start.has_value();
  }
  return log;
}

}  // namespace fw
