#include "features/alerts/store_watchdog.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/base/text.h"
#include "features/alerts/rules/outage_alerts.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "store/folder/store_marker.h"

namespace fw {
namespace {

constexpr Millis kSlowestAnswer = 5 * kSecond;  // Of a sound store, however short the step.
constexpr const char* kMarker = "marker";

}  // namespace

StoreFolderCheck::StoreFolderCheck(Folder folder)
    : folder_(std::move(folder)), sign_(read_file(folder_.memory).value_or("")) {}

Result<void> StoreFolderCheck::run() {
  const std::string& root = folder_.root;
  if (root.empty()) return {};
  const bool is_marked = is_marked_store(root);
  if (is_marked || (sign_ != kMarker && path_exists(root + "/jobs"))) {
    const std::string sign = is_marked ? kMarker : "jobs";
    if (std::exchange(sign_, sign) != sign && !folder_.is_dry_run)
      static_cast<void>(replace_file(folder_.memory, sign, Durability::kSynced));
    return {};
  }
  if (sign_.empty() && !folder_.is_sites) return {};
  if (const auto names = list_directory(root); !names) return names.error();
  if (sign_ == kMarker) return lacks_marker(root);
  return fail("{} holds no store: it is not mounted, or nothing has been recorded", printable(root));
}

StoreWatchdog::StoreWatchdog(std::string name, const AlertSettings& settings,
                             std::shared_ptr<Dispatcher> dispatcher)
    : labels_{{label::kStore, std::move(name)}}, settings_(settings), dispatcher_(std::move(dispatcher)) {
  for (const Alert& alert : dispatcher_->firing()) {
    if (alert.labels != labels_) continue;
    tracker_.resume(alert);
    absent_since_ = alert.start - settings_.patience();
  }
  if (clockid_t reader{}; ::pthread_getcpuclockid(::pthread_self(), &reader) == 0)
    thread_ = std::thread([this, reader] { watch_for_hangs(reader); });
}

StoreWatchdog::~StoreWatchdog() {
  {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }
  closed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void StoreWatchdog::judge(const std::optional<std::string>& failure, Millis since) {
  const Millis now = wall_time();
  if (failure) {
    absent_since_ = std::min(since, absent_since_.value_or(since));
    const Outage outage{outage_kind::kStoreAbsent, labels_, "It cannot be read: " + *failure, *absent_since_};
    judge_outages({&outage, 1}, now, settings_, tracker_);
  } else {
    absent_since_.reset();
    resolve_other_outages({}, now, tracker_);
  }
  dispatcher_->update(tracker_.alerts());
  tracker_.forget_ended_before(kForever);
}

void StoreWatchdog::begin_round() {
  const std::lock_guard lock(mutex_);
  is_in_round_ = true;
}

void StoreWatchdog::end_round(const Result<void>& outcome, bool is_last) {
  const std::lock_guard lock(mutex_);
  is_in_round_ = false;
  judge(outcome ? std::nullopt : std::optional(outcome.error().message),
        wall_time() - (is_last ? settings_.patience() : 0));
}

bool StoreWatchdog::was_absent() {
  const std::lock_guard lock(mutex_);
  return absent_since_.has_value();
}

// A large store takes long too, but only a reader that hangs uses no CPU time at all.
void StoreWatchdog::watch_for_hangs(clockid_t reader) {
  timespec used{};
  Millis last_progress = wall_time();
  std::unique_lock lock(mutex_);
  while (!closed_.wait_for(lock, std::chrono::milliseconds(settings_.step / 2), [&] { return is_closed_; })) {
    const timespec before = used;
    ::clock_gettime(reader, &used);
    if (!is_in_round_ || used.tv_sec != before.tv_sec || used.tv_nsec != before.tv_nsec)
      last_progress = wall_time();
    if (wall_time() - last_progress >= std::max(settings_.patience(), kSlowestAnswer))
      judge("it does not answer", last_progress);
  }
}

}  // namespace fw
