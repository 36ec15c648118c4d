#include "record/recorder.h"

#include <unistd.h>

#include <cstring>

#include "core/text.h"

#include "record/job_output.h"
#include "record/sampler.h"
#include "record/summary_duty.h"
#include "sources/all_sources.h"
#include "sources/schedulers/unseen_work.h"
#include "store/folder/layout.h"

namespace fw {
namespace {

// Leaves room for the summary within the supervisor's limit.
constexpr Millis kLongestWaitForSources = 500;

void send_text(const Channel& supervisor, std::string_view text) {
  for (; !text.empty(); text.remove_prefix(std::min(text.size(), Channel::kLargestMessage)))
    supervisor.send(text.substr(0, Channel::kLargestMessage));
}

Tick opening_tick(const RunPlan& plan, std::optional<int> crash_signal) {
  Tick tick;
  if (crash_signal) {
    tick.events.push_back(
        {plan.clock.now(), event_kind::kRecorderCrashed, plan.job.node_labels(), *crash_signal, "",
         fmt::format("The recorder crashed ({}), probably in the GPU driver. It went on without GPU readings",
                     strsignal(*crash_signal))});
    return tick;
  }
  if (auto unseen = describe_unseen_work(plan.options.command, plan.options.environment))
    tick.documents.push_back(std::move(*unseen));
  if (const auto restarts = plan.options.environment.integer("SLURM_RESTART_COUNT"); restarts > 0) {
    tick.events.push_back({plan.facts.start,
                           event_kind::kRestart,
                           {},
                           restarts,
                           "",
                           fmt::format("Slurm requeued the job; this is attempt {}", *restarts + 1)});
  }
  return tick;
}

// Empty if the supervisor was killed: how the job ended is then unknown.
std::optional<Ending> sample_until_end(const RunPlan& plan, Channel& supervisor, JobOutput& output,
                                       bool is_first_recorder) {
  WatchedJob job = plan.job;
  job.tree.outsiders.push_back(::getpid());
  Sampler sampler(make_sources(job, is_first_recorder), plan.clock);
  const Schedule& schedule = plan.facts.schedule;
  const Millis start = plan.facts.start;
  const auto take_sample = [&](Occasion occasion) {
    const Millis next = schedule.next_after(occasion.time - start);
    const Millis patience = occasion.ending
                                ? kLongestWaitForSources
                                : std::min(kLongestWaitForSources, schedule.interval_at(next) / 2);
    output.write(sampler.sample(occasion, patience));
  };

  Millis last = is_first_recorder ? start : plan.clock.now();
  take_sample({last, is_first_recorder ? 0 : schedule.interval_at(last - start)});
  while (true) {
    const Millis due = schedule.next_after(std::max(last, plan.clock.now()) - start);
    const auto ending = supervisor.receive_value<Ending>(start + due - plan.clock.now());
    if (ending) {
      take_sample({std::max(ending->time, last + 1), schedule.interval_at(due), ending});
      return ending;
    }
    if (!supervisor.is_open()) return std::nullopt;
    if (plan.clock.now() < start + due) continue;
    last = plan.clock.now();
    take_sample({last, schedule.interval_at(due)});
  }
}

}  // namespace

void record_job(const RunPlan& plan, Channel& supervisor, std::optional<int> crash_signal) {
  JobOutput output(
      plan, [&](const std::string& text) { send_text(supervisor, fmt::format("flopwatch: {}\n", text)); });
  supervisor.send(kRecorderReady);
  if (!output.is_open()) return;
  output.write(opening_tick(plan, crash_signal));
  const auto ending = sample_until_end(plan, supervisor, output, !crash_signal);
  if (ending && !output.finish(*ending)) return;
  auto stored = ending ? job_to_summarise(plan, output.folder(), *ending) : std::nullopt;
  if (stored && plan.options.summarise) {
    send_text(supervisor, plan.options.summarise(stored->store, stored->job,
                                                 output.store() == plan.options.store ? "" : output.store()));
  }
  output.close();
  // With many recordings, the first list works the summary out.
  if (!stored || !plan.options.keep_summary || recordings_in(output.folder()).size() > 1) return;
  stored = read_back(plan, output.folder());
  if (stored) plan.options.keep_summary(stored->store, stored->job);
}

}  // namespace fw
