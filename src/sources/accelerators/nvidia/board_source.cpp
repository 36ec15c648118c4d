#include "sources/accelerators/nvidia/board_source.h"

#include <algorithm>
#include <utility>

#include "core/hardware/gpu_info.h"
#include "core/hardware/gpu_model.h"
#include "core/hardware/xid.h"
#include "core/job/document.h"
#include "os/process/process.h"
#include "sources/accelerators/nvidia/board_memory.h"
#include "sources/accelerators/nvidia/board_readings.h"
#include "sources/accelerators/nvidia/coverage.h"
#include "sources/accelerators/nvidia/device_users.h"
#include "sources/accelerators/nvidia/gpm.h"
#include "sources/accelerators/nvidia/jetson/jetson_sensors.h"
#include "sources/accelerators/nvidia/nvml/session.h"
#include "sources/accelerators/nvidia/processes.h"
#include "sources/accelerators/nvidia/unit_document.h"

namespace fw::nvml {
namespace {

constexpr int kFailedTicksBeforeEvent = 5;
constexpr int kXidsPerTick = 64;  // The rest wait for the next.

class BoardSource : public Source {
 public:
  BoardSource(const Api& api, Board board, const WatchedJob& job, LateAttribution late)
      : api_(api),
        board_(std::move(board)),
        job_(job),
        late_(std::move(late)),
        labels_(labels_of(board_, job)),
        readings_(board_, labels_),
        memory_(board_, job.host_root) {
    if (!late_.device_file.empty()) device_users_.emplace(late_.device_file, job.tree);
    if (names_device(board_.name, "Thor"))
      jetson_.emplace(job.host_root, job.host_root + "/sys/class/devfreq/gpu-gpc-0");
    for (const Unit& unit : board_.units)
      units_.push_back({labels_of(board_, job, unit.gpu_instance), Gpm(board_.handle, unit.gpu_instance)});
  }
  BoardSource(const BoardSource&) = delete;
  BoardSource& operator=(const BoardSource&) = delete;
  // An event set keeps a device file open.
  ~BoardSource() override {
    if (!api_.session->hold().is_released) return;
    if (xids_) api_.free_event_set(xids_);
    for (const UnitState& unit : units_) unit.gpm.free_samples(api_);
  }

  std::string name() const override { return "the GPU driver"; }
  Labels subject() const override { return labels_; }

  void sample(Readings& out) override {
    out.source_is_done = api_.session->hold().is_released;
    if (out.source_is_done) return;
    Calls calls(api_);
    if (!board_.answers) calls.fatal = board_.needs_reset ? kResetRequired : kGpuIsLost;
    claim_units(calls, out);
    if (std::ranges::all_of(board_.units, [](const Unit& unit) { return !unit.attribution; })) return;
    take_xids(calls, out);
    add_activity(calls, out);
    readings_.add_power_and_clocks(calls, out);
    if (jetson_) jetson_->fill_in(labels_, job_.node_labels(), out);
    if (const auto interval = health_.due(out.request)) {
      readings_.add_health(calls, *interval, out);
      ask_for_recovery(calls, out);
      look_for_other_users(calls, out);
      if (job_.is_whole_machine && in_host_pid_namespace()) list_processes(calls, out);
    }
    if (job_.is_whole_machine && out.request.ending) readings_.add_fitness(calls, out);
    report_trouble(calls, out);
    if (job_.dcgm_exporter) job_.nvml->note(out.tick);
  }

 private:
  struct UnitState {
    Labels labels;
    Gpm gpm;
    ArrivalWatch arrivals;
    bool known_shared = false;
  };

  // Empty while none of the job's processes is on it.
  std::optional<Attribution> attribution_by_list(Calls& calls, Device device) {
    const auto any_ours = [&](const ProcessList& list) {
      return std::ranges::any_of(list.processes, [&](const ProcessInfo& process) {
        return job_.owns(static_cast<pid_t>(process.pid));
      });
    };
    const ProcessList compute = compute_processes(calls, device);
    board_.lists_processes = compute.status != kNotSupported;
    if (!board_.lists_processes)
      return late_.takes_unlisted ? std::optional(Attribution::kVisible) : std::nullopt;
    return any_ours(compute) || any_ours(calls.processes(api_.graphics_processes, device)) ||
                   any_ours(calls.processes(api_.mps_processes, device))
               ? std::optional(Attribution::kProcess)
               : std::nullopt;
  }

  void claim_units(Calls& calls, Readings& out) {
    const bool has_opened_device = device_users_ && device_users_->includes_job(out.request);
    if (has_opened_device) device_users_.reset();
    for (std::size_t i = 0; i < units_.size(); ++i) {
      Unit& unit = board_.units[i];
      if (unit.attribution) continue;
      if (has_opened_device) {
        unit.attribution = late_.gpus_behind_file == 1 ? Attribution::kProcess : Attribution::kGuessed;
      } else if (late_.by_process_list &&
                 units_[i].arrivals.is_worth_listing(calls, unit.handle, out.request)) {
        unit.attribution = attribution_by_list(calls, unit.handle);
      }
      if (unit.attribution) add_unit_to_job(board_, unit, job_, out);
    }
  }

  void look_for_other_users(Calls& calls, Readings& out) {
    for (std::size_t i = 0; late_.by_process_list && i < units_.size(); ++i) {
      if (!board_.units[i].attribution || units_[i].known_shared) continue;
      for (const unsigned pid : compute_processes(calls, board_.units[i].handle).pids())
        units_[i].known_shared |= job_.is_stranger(static_cast<pid_t>(pid));
      if (units_[i].known_shared)
        out.add_event(event_kind::kGpuShared, units_[i].labels, "Another job's process is on this GPU");
    }
  }

  void list_processes(Calls& calls, Readings& out) const {
    for (std::size_t i = 0; i < units_.size(); ++i)
      out.tick.gpu_processes.emplace_back(units_[i].labels,
                                          compute_processes(calls, board_.units[i].handle).pids());
  }

  void add_activity(Calls& calls, Readings& out) {
    bool has_link_rates = false;
    for (std::size_t i = 0; i < units_.size(); ++i) {
      if (!board_.units[i].attribution) continue;
      if (!board_.has_mig) readings_.add_utilization(calls, out);
      memory_.add(calls, board_.units[i].handle, units_[i].labels, out);
      has_link_rates |= units_[i].gpm.sample(calls, units_[i].labels, out) && !board_.has_mig;
    }
    if (!has_link_rates) readings_.add_link_rates(calls, out);
  }

  // A GPU that refuses every question is told of as lost.
  std::optional<RecoveryAction> ask_for_recovery(Calls& calls, Readings& out) {
    const auto action = read_recovery_action(calls, board_.handle);
    if (action && !calls.fatal && std::exchange(recovery_, *action) != *action)
      out.tick.events.push_back(recovery_event(*action, out.request.time, labels_));
    return action;
  }

  void take_xids(Calls& calls, Readings& out) {
    if (!asked_for_xids_) {
      asked_for_xids_ = true;
      if (!calls.ok(api_.create_event_set, &xids_)) xids_ = nullptr;
      if (xids_ && !calls.ok(api_.register_events, board_.handle, kXidEvent, xids_))
        api_.free_event_set(std::exchange(xids_, nullptr));
    }
    if (!xids_) return;
    // Asked directly: the Xid that explains a lost GPU may still be waiting.
    EventData event{};
    for (int i = 0; i < kXidsPerTick && api_.wait_for_event(xids_, &event, 0) == kSuccess; ++i) {
      const Labels* where = &labels_;
      for (std::size_t unit = 0; unit < units_.size(); ++unit) {
        if (board_.units[unit].gpu_instance == event.gpu_instance)
          where = board_.units[unit].attribution ? &units_[unit].labels : nullptr;
      }
      if (!where || event.type != kXidEvent) continue;  // Another tenant's slice.
      ++xid_count_;
      const auto code = static_cast<std::int64_t>(event.data);
      const auto recovery = ask_for_recovery(calls, out);
      out.tick.events.push_back(recovery ? xid_event(code, out.request.time, *where, *recovery)
                                         : xid_event(code, out.request.time, *where));
    }
    // The first reading is the counter's baseline, and must not hide what it found.
    out.add(labels_, "gpu_xid_errors", std::exchange(has_xid_baseline_, true) ? xid_count_ : 0);
  }

  void report_trouble(const Calls& calls, Readings& out) {
    if (calls.failed > 0) out.tick.losses[loss::kFailedRead] += calls.failed;
    if (calls.fatal && !lost_) {
      out.add_event(event_kind::kGpuLost, labels_,
                    *calls.fatal == kGpuIsLost ? "The driver has lost this GPU" : "This GPU needs a reset");
      out.tick.events.back().fault_class = FaultClass::kHardware;
    }
    lost_ = calls.fatal.has_value();
    const bool needs_reset = calls.fatal == kResetRequired || is_reset(recovery_);
    if (std::exchange(needs_reset_, needs_reset) != needs_reset)
      api_.session->hold().gpus_needing_reset += needs_reset ? 1 : -1;
    failed_ticks_ = calls.failed > calls.succeeded ? failed_ticks_ + 1 : 0;
    if (failed_ticks_ == kFailedTicksBeforeEvent)
      out.add_event(event_kind::kDriverError, labels_, "The driver keeps failing queries about this GPU");
  }

  Api api_;
  Board board_;
  WatchedJob job_;
  LateAttribution late_;
  Labels labels_;
  BoardReadings readings_;
  BoardMemory memory_;
  std::optional<DeviceUsers> device_users_;  // Until the job is among them.
  std::optional<JetsonSensors> jetson_;
  std::vector<UnitState> units_;
  EventSet xids_ = nullptr;
  bool asked_for_xids_ = false, has_xid_baseline_ = false, lost_ = false, needs_reset_ = false;
  RecoveryAction recovery_ = RecoveryAction::kNone;
  double xid_count_ = 0;
  int failed_ticks_ = 0;
  SlowReading health_;
};

}  // namespace

std::unique_ptr<Source> make_board_source(const Api& api, Board board, const WatchedJob& job,
                                          const LateAttribution& late) {
  return std::make_unique<BoardSource>(api, std::move(board), job, late);
}

}  // namespace fw::nvml
