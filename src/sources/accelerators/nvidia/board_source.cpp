#include "sources/accelerators/nvidia/board_source.h"

#include "core/xid.h"

#include "os/process.h"
#include "sources/accelerators/nvidia/board_readings.h"
#include "sources/accelerators/nvidia/coverage.h"
#include "sources/accelerators/nvidia/gpm.h"
#include "sources/accelerators/nvidia/session.h"

namespace fw::nvml {
namespace {

constexpr int kFailedTicksBeforeEvent = 5;
constexpr int kXidsPerTick = 64;  // The rest wait for the next.

Labels labels_of(const Board& board, const WatchedJob& job, std::optional<unsigned> gpu_instance = {}) {
  Labels labels = job.node_labels();
  labels[label::kGpu] = std::to_string(board.index);
  if (!board.uuid.empty()) labels[label::kUuid] = board.uuid;
  if (gpu_instance) labels[label::kMig] = std::to_string(*gpu_instance);
  return labels;
}

class BoardSource : public Source {
 public:
  BoardSource(const Api& api, Board board, const WatchedJob& job, bool claims_by_process)
      : api_(api),
        board_(std::move(board)),
        job_(job),
        claims_by_process_(claims_by_process),
        labels_(labels_of(board_, job)),
        readings_(board_.handle, labels_) {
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
    if (claims_by_process_) claim_units(calls, out);
    if (std::all_of(board_.units.begin(), board_.units.end(),
                    [](const Unit& unit) { return unit.attribution.empty(); }))
      return;
    take_xids(calls, out);
    add_activity(calls, out);
    readings_.add_power_and_clocks(calls, out);
    if (const auto interval = health_.due(out.occasion)) {
      readings_.add_health(calls, *interval, out);
      ask_for_recovery(calls, out);
      look_for_other_users(calls, out);
      if (job_.is_whole_machine && in_host_pid_namespace()) list_processes(calls, out);
    }
    if (job_.is_whole_machine && out.occasion.ending) readings_.add_fitness(calls, out);
    report_trouble(calls, out);
    if (job_.dcgm_exporter) job_.nvml->note(out.tick);
  }

 private:
  struct UnitState {
    Labels labels;
    Gpm gpm;
    bool known_shared = false;
  };

  std::vector<unsigned> compute_pids(Calls& calls, Device device) const {
    const std::vector<unsigned> pids = calls.pids(api_.compute_processes, device);
    return pids.empty() && !api_.library.symbol("nvmlDeviceGetComputeRunningProcesses_v3")
               ? calls.pids(api_.old_compute_processes, device)
               : pids;
  }

  void claim_units(Calls& calls, Readings& out) {
    for (Unit& unit : board_.units) {
      if (!unit.attribution.empty()) continue;
      const auto any_ours = [&](const std::vector<unsigned>& pids) {
        return std::any_of(pids.begin(), pids.end(),
                           [&](unsigned pid) { return job_.owns(static_cast<pid_t>(pid)); });
      };
      if (any_ours(compute_pids(calls, unit.handle)) ||
          any_ours(calls.pids(api_.graphics_processes, unit.handle)) ||
          any_ours(calls.pids(api_.mps_processes, unit.handle))) {
        unit.attribution = "process";
        out.tick.documents.push_back(describe_unit(board_, unit, job_));
      }
    }
  }

  void look_for_other_users(Calls& calls, Readings& out) {
    for (std::size_t i = 0; claims_by_process_ && i < units_.size(); ++i) {
      if (board_.units[i].attribution.empty() || units_[i].known_shared) continue;
      for (const unsigned pid : compute_pids(calls, board_.units[i].handle))
        units_[i].known_shared |= job_.is_stranger(static_cast<pid_t>(pid));
      if (units_[i].known_shared)
        out.add_event(event_kind::kGpuShared, units_[i].labels, "Another job's process is on this GPU");
    }
  }

  void list_processes(Calls& calls, Readings& out) const {
    for (std::size_t i = 0; i < units_.size(); ++i)
      out.tick.gpu_processes.emplace_back(units_[i].labels, compute_pids(calls, board_.units[i].handle));
  }

  void add_activity(Calls& calls, Readings& out) {
    bool has_link_rates = false;
    for (std::size_t i = 0; i < units_.size(); ++i) {
      if (board_.units[i].attribution.empty()) continue;
      if (!board_.has_mig) readings_.add_utilization(calls, out);
      add_memory(calls, board_.units[i].handle, units_[i].labels, out);
      has_link_rates |= units_[i].gpm.sample(calls, units_[i].labels, out) && !board_.has_mig;
    }
    if (!has_link_rates) readings_.add_link_rates(calls, out);
  }

  // A GPU that refuses every question is told of as lost.
  std::optional<RecoveryAction> ask_for_recovery(Calls& calls, Readings& out) {
    const auto action = read_recovery_action(calls, board_.handle);
    if (action && !calls.fatal && std::exchange(recovery_, *action) != *action)
      out.tick.events.push_back(recovery_event(*action, out.occasion.time, labels_));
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
          where = board_.units[unit].attribution.empty() ? nullptr : &units_[unit].labels;
      }
      if (!where || event.type != kXidEvent) continue;  // Another tenant's slice.
      ++xid_count_;
      const auto code = static_cast<std::int64_t>(event.data);
      const auto recovery = ask_for_recovery(calls, out);
      out.tick.events.push_back(recovery ? xid_event(code, out.occasion.time, *where, *recovery)
                                         : xid_event(code, out.occasion.time, *where));
    }
    // The first reading is the counter's baseline, and must not hide what it found.
    out.add(labels_, "gpu_xid_errors", std::exchange(has_xid_baseline_, true) ? xid_count_ : 0);
  }

  void report_trouble(const Calls& calls, Readings& out) {
    if (calls.failed > 0) out.tick.losses[loss::kFailedRead] += calls.failed;
    if (calls.fatal && !lost_) {
      out.add_event(event_kind::kGpuLost, labels_,
                    *calls.fatal == kGpuIsLost ? "The driver has lost this GPU" : "This GPU needs a reset");
      out.tick.events.back().fault_class = "hardware";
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
  bool claims_by_process_;
  Labels labels_;
  BoardReadings readings_;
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
                                          bool claims_by_process) {
  return std::make_unique<BoardSource>(api, std::move(board), job, claims_by_process);
}

Document describe_unit(const Board& board, const Unit& unit, const WatchedJob& job) {
  Labels fields = {{"name", unit.name},
                   {"vendor", "NVIDIA"},
                   {"attribution", unit.attribution},
                   {"pci_address", board.pci_address}};
  if (unit.gpu_instance) fields["mig_uuid"] = unit.uuid;
  if (board.minor_number) fields["minor_number"] = std::to_string(*board.minor_number);
  return {document_kind::kGpu, labels_of(board, job, unit.gpu_instance), std::move(fields)};
}

}  // namespace fw::nvml
