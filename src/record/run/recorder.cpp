#include "record/run/recorder.h"

#include <unistd.h>

#include <cstring>
#include <functional>

#include "core/code/stack_notes.h"
#include "core/job/document.h"
#include "core/job/run_notes.h"
#include "core/limits/recording.h"
#include "os/process/process.h"
#include "os/process/tool.h"
#include "record/run/final_summary.h"
#include "record/run/job_output.h"
#include "record/run/signal_witness.h"
#include "record/run/workload_plan.h"
#include "record/sampling/sampler.h"
#include "sources/all_sources.h"
#include "sources/host/node/topology.h"
#include "sources/schedulers/unseen_work.h"
#include "store/folder/layout.h"

namespace fw {
namespace {

// The last leaves room for the summary within the supervisor's limit.
constexpr Millis kWaitForSources = 500, kWaitForLastLines = 750;

Tick opening_tick(const RunPlan& plan, std::optional<int> crash_signal) {
  Tick tick;
  if (crash_signal) {
    tick.events.push_back(
        {plan.clock.now(),
         event_kind::kRecorderCrashed,
         plan.job.node_labels(),
         *crash_signal,
         {},
         fmt::format("The recorder crashed ({}). A new one went on without GPU readings or Python stacks",
                     strsignal(*crash_signal))});
    if (plan.job.stacks.choice == StackOptions::Choice::kOn)
      tick.documents.push_back(to_document(StacksUnavailable{
          plan.job.worker_labels(), "The recorder crashed, and the one that took over read no stacks."}));
    return tick;
  }
  limit::kCommandLine.count(tick.losses, plan.command_left_out);
  if (plan.options.model != ModelSpec()) tick.documents.push_back(to_document(plan.options.model));
  if (plan.options.attach_to) tick.documents.push_back(to_document(Attached{}));
  if (auto unseen = describe_unseen_work(plan.options.command, plan.job.environment))
    tick.documents.push_back(std::move(*unseen));
  if (const auto restarts = plan.job.environment.integer("SLURM_RESTART_COUNT");
      restarts > 0 && !plan.options.attach_to) {
    tick.events.push_back({plan.facts.start,
                           event_kind::kRestart,
                           {},
                           restarts,
                           FaultClass::kUnknown,
                           fmt::format("Slurm requeued the job; this is attempt {}", *restarts + 1)});
  }
  return tick;
}

bool is_empty(const Tick& tick) {
  return tick.batches.empty() && tick.events.empty() && tick.documents.empty() && tick.losses.empty() &&
         tick.stacks.empty();
}

// Empty if how the job ended will never be known.
std::optional<Ending> sample_until_end(const RunPlan& plan, const JobLink& link, JobOutput& output,
                                       bool is_first_recorder) {
  WatchedJob job = plan.job;
  job.tree.outsiders.push_back(::getpid());
  job.stacks.open_as_ancestor = link.open_memory;
  if (!is_first_recorder) {
    // Either may have been the cause.
    job.gpus = "none";
    if (job.stacks.choice == StackOptions::Choice::kOn) job.stacks.choice = StackOptions::Choice::kNotOffered;
    // The first one has read these.
    for (auto* files : {&job.workload.logs, &job.workload.step_files})
      std::for_each(files->begin(), files->end(), std::mem_fn(&GrowingFile::skip_to_end));
    job.workload.folders.clear();
  }
  Sampler sampler(make_sources(job), plan.clock);
  const Schedule& schedule = plan.facts.schedule;
  const Millis start = plan.facts.start;
  const auto take_sample = [&](const SampleRequest& request) {
    const Millis next = schedule.next_after(request.time - start);
    const Millis patience =
        request.ending ? kWaitForLastLines : std::min(kWaitForSources, schedule.interval_at(next) / 2);
    Tick tick = sampler.sample(request, patience);
    add_topology(tick.documents, job);
    if (!request.is_between_ticks || !is_empty(tick)) output.write(tick);
  };

  Millis last = is_first_recorder ? start : plan.clock.now();
  take_sample({last, is_first_recorder ? 0 : schedule.interval_at(last - start)});
  const auto next_due = [&] { return schedule.next_after(std::max(last, plan.clock.now()) - start); };
  Millis due = next_due();
  for (bool has_started = false;;) {
    // A look that would come just before a tick is left to it.
    constexpr Millis kClose = 100;
    const Millis look = sampler.next_look() < start + due - kClose ? sampler.next_look() : kForever;
    const auto news = link.wait(std::min(look, start + due) - plan.clock.now());
    if (!news) return std::nullopt;
    if (const std::optional<Ending>& ending = *news) {
      take_sample({std::max(ending->time, last + 1), schedule.interval_at(due), ending});
      return ending;
    }
    if (const Millis now = plan.clock.now(); now < start + due) {
      if (now >= look)
        take_sample({.time = now, .interval = schedule.interval_at(due), .is_between_ticks = true});
      continue;
    }
    last = plan.clock.now();
    take_sample({last, schedule.interval_at(due)});
    due = next_due();
    // What starting needed is not needed again.
    if (!std::exchange(has_started, true)) release_code_pages();
  }
}

}  // namespace

bool record_job(const RunPlan& plan, const JobLink& link, std::optional<int> crash_signal) {
  JobOutput output(plan, [&](const std::string& text) { link.print(fmt::format("flopwatch: {}\n", text)); });
  link.ready(output.id());
  if (!output.is_open()) return false;
  output.write(opening_tick(plan, crash_signal));
  const auto ending = sample_until_end(plan, link, output, !crash_signal);
  stop_tools();
  if (ending && ending->largest_resident) {
    output.write(
        {.documents = {to_document(LargestProcess{plan.job.worker_labels(), ending->largest_resident})}});
  }
  if (const auto request = last_request_to_end(); request && ending && ending->failed())
    output.write({.documents = {to_document(*request)}});
  if (ending && !output.finish(*ending)) return false;

  auto stored =
      ending && plan.options.summarise ? job_to_summarise(plan, output.folder(), *ending) : std::nullopt;
  if (stored)
    link.print(plan.options.summarise(stored->store, stored->job,
                                      output.store() == plan.options.store ? "" : output.store()));
  output.close();
  output.wait_for_delivery(ending);
  remove_abandoned_step_files(plan, !ending);
  // With many recordings, the first list works the summary out.
  if (!ending || !plan.options.keep_summary || recordings_in(output.folder()).size() > 1) return true;
  stored = read_back(plan, output.folder());
  if (stored) plan.options.keep_summary(stored->store, stored->job);
  return true;
}

}  // namespace fw
