#include "sources/accelerators/nvidia/driver_source.h"

#include <array>

#include "core/text.h"
#include "os/process.h"
#include "sources/accelerators/nvidia/attribution.h"
#include "sources/accelerators/nvidia/board_source.h"

namespace fw::nvml {
namespace {

constexpr unsigned kMostDevices = 256;

template <class... Arguments>
std::string text_from(const auto& function, Arguments... arguments) {
  std::array<char, kTextSize + 1> text{};
  return function(arguments..., text.data(), kTextSize) == kSuccess ? text.data() : "";
}

std::vector<Unit> list_slices(const Api& api, const Board& board) {
  std::vector<Unit> slices;
  unsigned most = 0;
  if (api.most_slices(board.handle, &most) != kSuccess) return slices;
  for (unsigned i = 0; i < std::min(most, kMostDevices); ++i) {
    Device handle = nullptr;
    unsigned instance = 0;
    if (api.slice_at(board.handle, i, &handle) != kSuccess || api.gpu_instance(handle, &instance) != kSuccess)
      continue;
    const std::string name = text_from(api.name, handle);
    slices.push_back({handle, text_from(api.uuid, handle), name.empty() ? board.name : name, instance});
  }
  return slices;
}

// Empty for a board that a device cgroup hides. CUDA does not count those either.
std::optional<Board> open_board(const Api& api, unsigned index) {
  Board board{.index = index};
  const Status status = api.device_at(index, &board.handle);
  if (status == kNoPermission || status == kOperatingSystem) return std::nullopt;
  board.answers = status == kSuccess;
  if (board.answers) {
    board.uuid = text_from(api.uuid, board.handle);
    board.name = text_from(api.name, board.handle);
    if (unsigned minor = 0; api.minor_number(board.handle, &minor) == kSuccess) board.minor_number = minor;
    if (PciInfo pci{}; api.pci_info(board.handle, &pci) == kSuccess)
      board.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
    unsigned current = 0, pending = 0;
    board.has_mig = api.mig_mode(board.handle, &current, &pending) == kSuccess && current != 0;
  }
  board.units =
      board.has_mig ? list_slices(api, board) : std::vector<Unit>{{board.handle, board.uuid, board.name}};
  return board;
}

// Compute instances of one GPU instance share its memory and counters, so they are one unit.
void merge_compute_instances(Board& board) {
  std::vector<Unit> merged;
  for (Unit& unit : board.units) {
    const auto same = std::find_if(merged.begin(), merged.end(), [&](const Unit& other) {
      return other.gpu_instance == unit.gpu_instance;
    });
    if (same == merged.end()) {
      merged.push_back(std::move(unit));
    } else if (same->attribution.empty() && !unit.attribution.empty()) {
      *same = std::move(unit);
    }
  }
  board.units = std::move(merged);
}

class DriverSource : public Source {
 public:
  explicit DriverSource(WatchedJob job) : job_(std::move(job)) {}
  std::string name() const override { return "the NVIDIA driver"; }
  Labels subject() const override { return job_.node_labels(); }

  void sample(Readings& out) override {
    out.source_is_done = true;
    const auto library = job_.gpus == "none" ? Result<Library>(Error{}) : Library::open("libnvidia-ml.so.1");
    if (!library) return;
    const Api api{*library};
    unsigned count = 0;
    Status status = api.init();
    if (status == kSuccess) status = api.device_count(&count);
    if (status == kSuccess) {
      discover(api, std::min(count, kMostDevices), out);
    } else if (status != kDriverNotLoaded) {
      out.add_event(
          event_kind::kDriverError, subject(),
          status == kVersionMismatch
              ? "The NVIDIA library and kernel module differ in version, as after an upgrade without a reboot"
              : fmt::format("The NVIDIA driver did not start (NVML error {})", static_cast<int>(status)));
    }
  }

 private:
  void discover(const Api& api, unsigned count, Readings& out) const {
    std::vector<Board> boards;
    for (unsigned index = 0; index < count; ++index) {
      if (auto board = open_board(api, index)) boards.push_back(std::move(*board));
    }
    Labels driver = {{"vendor", "NVIDIA"},
                     {"version", text_from(api.driver_version)},
                     {"gpus", std::to_string(boards.size())}};
    if (int cuda = 0; api.cuda_version(&cuda) == kSuccess)
      driver["cuda_version"] = fmt::format("{}.{}", cuda / 1000, cuda % 1000 / 10);
    out.tick.documents.push_back({document_kind::kDriver, subject(), std::move(driver)});

    std::vector<std::string> notes;
    const bool by_process =
        attribute_units(boards, job_.gpus, job_.environment, in_host_pid_namespace(), notes);
    for (std::string& text : notes) out.tick.documents.push_back(note(std::move(text)));
    for (Board& board : boards) {
      merge_compute_instances(board);
      bool any_attributed = false;
      for (const Unit& unit : board.units) {
        if (unit.attribution.empty()) continue;
        any_attributed = true;
        out.tick.documents.push_back(describe_unit(board, unit, job_));
      }
      if (any_attributed || (by_process && board.answers))
        out.discovered.push_back(make_board_source(api, std::move(board), job_, by_process));
    }
  }

  WatchedJob job_;
};

}  // namespace
}  // namespace fw::nvml

namespace fw {

std::unique_ptr<Source> make_nvidia_source(const WatchedJob& job) {
  return std::make_unique<nvml::DriverSource>(job);
}

}  // namespace fw
