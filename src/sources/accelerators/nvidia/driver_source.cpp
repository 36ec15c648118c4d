#include "sources/accelerators/nvidia/driver_source.h"

#include <algorithm>

#include "core/hardware/gpu_model.h"
#include "core/hardware/node_info.h"
#include "core/job/document.h"
#include "core/limits/devices.h"
#include "os/process/process.h"
#include "sources/accelerators/nvidia/attribution.h"
#include "sources/accelerators/nvidia/board_list.h"
#include "sources/accelerators/nvidia/board_source.h"
#include "sources/accelerators/nvidia/coverage.h"
#include "sources/accelerators/nvidia/jetson/jetson_sensors.h"
#include "sources/accelerators/nvidia/jetson/nvgpu_source.h"
#include "sources/accelerators/nvidia/nvml/library.h"
#include "sources/accelerators/nvidia/nvml/session.h"
#include "sources/accelerators/nvidia/unit_document.h"
#include "sources/host/node/wsl.h"

namespace fw::nvml {
namespace {

std::vector<Board> boards_of_machine(const std::vector<PendingBoard>& pending, const std::string& host_root) {
  std::vector<Board> boards = known_boards(pending);
  const bool is_under_windows = is_wsl(host_root);
  for (Board& board : boards) {
    if (is_under_windows) board.driver = KernelDriver::kWindows;
    if (names_device(board.name, "nvgpu")) board.driver = KernelDriver::kNvgpu;
  }
  return boards;
}

// Hands over a source for the board, if it is or may become the job's.
void hand_over(const Api& api, Board board, const WatchedJob& job, const LateAttribution& late,
               Readings& out) {
  merge_compute_instances(board);
  bool any_attributed = false;
  for (const Unit& unit : board.units) {
    if (!unit.attribution) continue;
    any_attributed = true;
    add_unit_to_job(board, unit, job, out);
  }
  if (any_attributed || (late.is_possible() && board.answers))
    out.discovered.push_back(make_board_source(api, std::move(board), job, late));
}

// Waits for a board that was slow to say what it is, so that the others need not.
class LateBoardSource : public Source {
 public:
  LateBoardSource(const Api& api, std::vector<PendingBoard> pending, unsigned index, WatchedJob job)
      : api_(api), pending_(std::move(pending)), index_(index), job_(std::move(job)) {}
  std::string name() const override { return "the GPU driver"; }
  Labels subject() const override {
    return {{label::kNode, job_.node}, {label::kGpu, std::to_string(index_)}};
  }

  void sample(Readings& out) override {
    out.source_is_done = true;
    pending_[index_].wait();
    std::vector<Board> boards = boards_of_machine(pending_, job_.host_root);
    std::vector<std::string> told_before;
    const LateAttribution late = attribute_units(boards, job_, in_host_pid_namespace(), told_before);
    for (Board& board : boards) {
      if (board.index == index_) hand_over(api_, board, job_, late, out);
    }
  }

 private:
  Api api_;
  std::vector<PendingBoard> pending_;
  unsigned index_;
  WatchedJob job_;
};

class DriverSource : public Source {
 public:
  DriverSource(WatchedJob job, std::shared_ptr<DriverHold> hold)
      : job_(std::move(job)), hold_(std::move(hold)) {}
  std::string name() const override { return "the GPU driver"; }
  Labels subject() const override { return {{label::kNode, job_.node}, {label::kDriver, "nvidia"}}; }

  void sample(Readings& out) override {
    out.source_is_done = true;
    if (session_) {
      out.source_is_done = hold_->is_released;
      return;
    }
    if (hold_->is_released) return job_.nvml->settle(/*has_driver=*/true, {});
    auto [api, status] = start_nvml();
    unsigned count = 0;
    if (api) {
      api->session = std::make_shared<Session>(*api, hold_);
      // The agent must be able to let go of a driver that shows no GPU, too.
      if (job_.is_whole_machine) session_ = api->session;
      out.source_is_done = !session_;
      status = api->device_count(&count);
    }
    if (status != kSuccess && discover_jetson("", out)) return;
    if (status == kSuccess) {
      discover(*api, count, out);
      return;
    }
    job_.nvml->settle(status != kDriverNotLoaded, {});
    if (status != kDriverNotLoaded) {
      out.add_event(
          event_kind::kDriverError, subject(),
          status == kVersionMismatch
              ? "The NVIDIA library and kernel module differ in version, as after an upgrade without a reboot"
              : fmt::format("The NVIDIA driver did not start (NVML error {})", static_cast<int>(status)));
    }
  }

 private:
  bool discover_jetson(const std::string& version, Readings& out) const {
    const std::string folder = find_nvgpu(job_.host_root);
    if (folder.empty()) return false;
    job_.nvml->settle(/*has_driver=*/true, {});
    discover_nvgpu(folder, version, job_, out);
    return true;
  }

  void discover(const Api& api, unsigned count, Readings& out) const {
    const std::vector<PendingBoard> pending = open_boards(api, count);
    limit::kNodeGpus.count(out.tick.losses, std::int64_t{count} - std::ssize(pending));
    std::vector<Board> boards = boards_of_machine(pending, job_.host_root);
    const auto is_nvgpu = [](const Board& board) { return board.driver == KernelDriver::kNvgpu; };
    if (std::ranges::all_of(boards, is_nvgpu) && discover_jetson(driver_version(api), out)) return;
    std::set<std::string> uuids;
    for (const Board& board : boards) uuids.insert(board.uuid);
    job_.nvml->settle(/*has_driver=*/true, std::move(uuids));
    DriverInfo driver{.labels = job_.node_labels(),
                      .vendor = "NVIDIA",
                      .version = driver_version(api),
                      .gpus = boards.size()};
    if (int cuda = 0; api.cuda_version(&cuda) == kSuccess)
      driver.cuda_version = fmt::format("{}.{}", cuda / 1000, cuda % 1000 / 10);
    out.tick.documents.push_back(to_document(driver, EvenIfEmpty{&driver.version}));

    std::vector<std::string> problems;
    const LateAttribution late = attribute_units(boards, job_, in_host_pid_namespace(), problems);
    for (Board& board : boards) {
      if (board.is_pending) {
        problems.clear();  // It may be the one that was asked for.
        out.discovered.push_back(std::make_unique<LateBoardSource>(api, pending, board.index, job_));
      } else {
        hand_over(api, std::move(board), job_, late, out);
      }
    }
    for (std::string& text : problems)
      out.add_event(event_kind::kGpuNotFound, job_.node_labels(), std::move(text));
  }

  WatchedJob job_;
  std::shared_ptr<DriverHold> hold_;
  std::shared_ptr<Session> session_;
};

}  // namespace
}  // namespace fw::nvml

namespace fw {

std::unique_ptr<Source> make_nvidia_source(const WatchedJob& job, std::shared_ptr<DriverHold> hold) {
  return std::make_unique<nvml::DriverSource>(job, std::move(hold));
}

}  // namespace fw
