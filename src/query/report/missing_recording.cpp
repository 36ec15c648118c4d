#include "query/report/missing_recording.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/hardware/xid.h"
#include "store/ledger/node_history.h"

namespace fw {
namespace {

// The first folder on the way to the job's recording that is closed to us.
std::optional<std::string> closed_folder(const std::string& store, const Job& job) {
  const std::string owner = fmt::format("{}/jobs/{}", store, as_file_name(job.user)),
                    day = fmt::format("{}/{}", owner, format_utc_date(job.start));
  for (const std::string& folder : {store, store + "/jobs", owner, day, fmt::format("{}/{}", day, job.id)}) {
    if (::access(folder.c_str(), R_OK | X_OK) != 0)
      return errno == EACCES ? std::optional(folder) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

// For a recording that is out of sight, and left no note.
void MissingRecordings::add_fault_from_ledger(const Job& job, Accounting& accounting) {
  if (job.state == JobState::kSucceeded) return;
  if (!ledger_) ledger_.emplace(Ledger::open(places_.ledger, Access::kRead));
  if (!*ledger_) return;
  const TimeRange lately{std::max(job.start, job.ending.time - kHour), job.ending.time + kMinute};
  for (const NodeEvent& event : read_node_events((*ledger_)->database(), lately).value_or({})) {
    if (event.job != job.id || event.fault_class != FaultClass::kHardware) continue;
    accounting.blamed_party = "hardware";
    accounting.blamed_reason = fmt::format("{} ({}).", event.text, event.node);
    return;
  }
}

void MissingRecordings::explain(const Job& job, Accounting& accounting) {
  for (const std::string& store : places_.stores) {
    if (const auto pruned = pruned_.find(store, job)) {
      accounting.missing = MissingRecording::kPruned;
      accounting.blamed_party = pruned->party;
      accounting.blamed_reason = pruned->reason;
      return;
    }
  }
  if (!places_.reader.empty() && !job.user.empty() && job.user != places_.reader) {
    accounting.missing = MissingRecording::kOtherUser;
  } else if (!places_.absent_site_store.empty()) {
    accounting.missing = MissingRecording::kNoStore;
    accounting.place = places_.absent_site_store;
  }
  for (const std::string& store : places_.stores) {
    const auto closed = closed_folder(store, job);
    if (!closed) continue;
    if (!accounting.missing) accounting.missing = MissingRecording::kUnreadable;
    if (accounting.place.empty()) accounting.place = *closed;
  }
  if (accounting.headline.empty()) return;
  // It was measured, and nothing else hides its recording.
  if (!accounting.missing) accounting.missing = MissingRecording::kPruned;
  add_fault_from_ledger(job, accounting);
}

}  // namespace fw
