#include "record/summary_duty.h"

#include "os/files.h"

namespace fw {
namespace {

constexpr Millis kLongestWaitForRanks = 600;  // Leaves room for the summary within the supervisor's limit.
constexpr Millis kPollInterval = 40;

std::optional<StoredJob> read_part(const RunPlan& plan, const std::string& folder, RecordingFilter filter) {
  FolderStore store = FolderStore::of_job_folder(folder, plan.clock.now(), std::move(filter));
  auto page = store.jobs({}, {});
  if (!page || page->jobs.empty()) return std::nullopt;
  return StoredJob{std::move(store), std::move(page->jobs[0])};
}

std::optional<StoredJob> read_launch(const RunPlan& plan, const std::string& folder) {
  if (!plan.launch.rank || !plan.options.id.empty()) return read_back(plan, folder);
  return read_part(plan, folder, [&ours = plan.facts](const RecordingFacts& facts) {
    return ours.launch.empty() ? facts.recording == ours.recording : facts.launch == ours.launch;
  });
}

// Two that end together both see a finished job. Only one can create the file.
std::optional<StoredJob> if_last_to_end(const RunPlan& plan, const std::string& folder) {
  auto stored = read_launch(plan, folder);
  if (!stored || stored->job.state == JobState::kRunning) return std::nullopt;
  if (stored->job.recordings == 1) return stored;
  return create_new_file(fmt::format("{}/shown-{}", folder, stored->job.latest_launch)) ? std::move(stored)
                                                                                        : std::nullopt;
}

}  // namespace

std::optional<StoredJob> read_back(const RunPlan& plan, const std::string& folder) {
  return read_part(plan, folder, {});
}

std::optional<StoredJob> job_to_summarise(const RunPlan& plan, const std::string& folder,
                                          const Ending& ending) {
  const Launch& launch = plan.launch;
  if (!launch.rank) return if_last_to_end(plan, folder);
  // Until this exists, a thousand ranks need not each read a thousand files.
  const std::string handed_on = fmt::format("{}/unshown-{}", folder, as_file_name(launch.launch_id));
  if (*launch.rank != 0) return path_exists(handed_on) ? if_last_to_end(plan, folder) : std::nullopt;

  auto stored = read_launch(plan, folder);
  const auto others_run = [&] {
    return stored && launch.ranks > 1 && stored->job.state == JobState::kRunning;
  };
  const auto others_are_due = [&] { return stored && stored->job.ended_in_latest_launch < launch.ranks; };
  for (const Millis until = plan.clock.now() + kLongestWaitForRanks;
       (others_run() || others_are_due()) && plan.clock.now() < until;) {
    sleep_for(kPollInterval);
    stored = read_launch(plan, folder);
  }
  // After a failure the launcher kills the rest, and they may get no chance.
  if (others_run() && ending.succeeded() && create_new_file(handed_on)) return if_last_to_end(plan, folder);
  return stored;
}

}  // namespace fw
