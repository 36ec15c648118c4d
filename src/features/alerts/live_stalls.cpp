#include "features/alerts/live_stalls.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "os/files/files.h"
#include "os/process/clock.h"
#include "store/folder/folder_store.h"

namespace fw {

Result<void> read_new_stacks(Store& store, const Job& job, TimeRange range, StallDetector& stacks) {
  // Nodes' samples reach the store at different times.
  constexpr Millis kLate = 2 * kMinute;
  if (const auto seen = stacks.last_seen()) range.start = std::max(range.start, *seen - kLate);
  return store.stacks(job, range, [&](const StackProfile& profile) { stacks.take(profile); });
}

bool LiveStalls::speaks_for_all(const std::string& launch) {
  if (!is_speaker_)
    is_speaker_ = static_cast<bool>(
        create_new_file(fmt::format("{}/watched-{}", shared_.folder, as_file_name(launch))));
  return *is_speaker_;
}

void LiveStalls::look_into_store(Millis now) {
  constexpr Millis kHistory = 30 * kMinute, kTimesItsCost = 50, kLooksInPatience = 6;
  if (now < next_look_ || is_speaker_ == false ||
      (!shared_.launch.empty() && !speaks_for_all(shared_.launch)))
    return;
  const Millis began = time_since_boot();
  FolderStore store = FolderStore::of_job_folder(shared_.folder, now);
  const JobPage page = store.jobs({}, {}).value_or({});
  if (!page.jobs.empty() && speaks_for_all(std::to_string(page.jobs[0].latest_launch)) &&
      read_new_stacks(store, page.jobs[0], {std::max(page.jobs[0].latest_launch, now - kHistory)}, whole_))
    alerts_.judge(whole_, page.jobs[0], now);
  // A long checkpoint must not become a load on the filesystem.
  const Millis pause =
      std::max(kTimesItsCost * (time_since_boot() - began), alerts_.patience() / kLooksInPatience - kSecond);
  next_look_ = now + std::min(pause, kMinute);
}

bool LiveStalls::take(const Tick& tick, const Job& job, const Thresholds& limits) {
  if (tick.stacks.empty() || !alerts_.is_on()) return false;
  for (const auto& profile : tick.stacks) own_.take(*profile);
  const bool was_firing = alerts_.is_firing();
  const Millis now = own_.last_seen().value_or(job.ending.time), still = own_.time_standing_still();
  // A stall cannot begin while these ranks move, nor end before they have.
  if (was_firing ? !is_own_affair_ && now - still < fired_at_ : still < alerts_.patience()) return false;
  if (!was_firing) {
    fired_at_ = now;
    // Commands that only share an id may each have a loader, and no ranks.
    const auto own = shared_.launch.empty() ? own_.stalls(job, now, limits) : std::vector<StalledRanks>();
    is_own_affair_ =
        shared_.folder.empty() || (!own.empty() && !own.back().is_over && own.back().waiting.empty());
  }
  if (is_own_affair_) {
    alerts_.judge(own_, job, now);
  } else {
    look_into_store(now);
  }
  return alerts_.is_firing() != was_firing;
}

void LiveStalls::finish(const Job& job) {
  if (alerts_.is_firing()) alerts_.judge(is_own_affair_ ? own_ : whole_, job, job.ending.time);
}

}  // namespace fw
