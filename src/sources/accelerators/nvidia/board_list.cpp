#include "sources/accelerators/nvidia/board_list.h"

#include <algorithm>
#include <array>
#include <system_error>
#include <thread>
#include <utility>
#include "os/process/task_limit.h"

#include "core/limits/devices.h"

namespace fw::nvml {
namespace {

constexpr std::chrono::seconds kPatience{1};
constexpr unsigned kAbsurdSlices = 256;  // No card has more than 8.

template <class... Arguments>
std::string text_from(const auto& function, Arguments... arguments) {
  std::array<char, kTextSize + 1> text{};
  return function(arguments..., text.data(), kTextSize) == kSuccess ? text.data() : "";
}

std::vector<Unit> list_slices(const Api& api, const Board& board) {
  std::vector<Unit> slices;
  unsigned most = 0;
  if (api.most_slices(board.handle, &most) != kSuccess) return slices;
  for (unsigned i = 0; i < std::min(most, kAbsurdSlices); ++i) {
    Device handle = nullptr;
    unsigned instance = 0;
    if (api.slice_at(board.handle, i, &handle) != kSuccess || api.gpu_instance(handle, &instance) != kSuccess)
      continue;
    const std::string name = text_from(api.name, handle);
    slices.push_back({handle, text_from(api.uuid, handle), name.empty() ? board.name : name, instance});
  }
  return slices;
}

std::optional<Board> open_board(const Api& api, unsigned index) {
  Board board{.index = index};
  const Status status = api.device_at(index, &board.handle);
  if (status == kNoPermission || status == kOperatingSystem) return std::nullopt;
  board.answers = status == kSuccess;
  board.needs_reset = status == kResetRequired;
  if (board.answers) {
    board.uuid = text_from(api.uuid, board.handle);
    board.name = text_from(api.name, board.handle);
    if (unsigned minor = 0; api.minor_number(board.handle, &minor) == kSuccess) board.minor_number = minor;
    if (PciInfo pci{}; api.pci_info(board.handle, &pci) == kSuccess)
      board.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
    unsigned current = 0, pending = 0;
    board.has_mig = api.mig_mode(board.handle, &current, &pending) == kSuccess && current != 0;
    if (unsigned node = 0; !board.has_mig && api.memory_numa_node(board.handle, &node) == kSuccess)
      board.memory_numa_node = node;
  }
  board.units =
      board.has_mig ? list_slices(api, board) : std::vector<Unit>{{board.handle, board.uuid, board.name}};
  return board;
}

bool has_answered(const PendingBoard& board) {
  return board.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace

std::vector<PendingBoard> open_boards(const Api& api, unsigned count) {
  std::vector<PendingBoard> pending;
  for (unsigned index = 0; index < std::min<std::uint64_t>(count, limit::kNodeGpus.most); ++index) {
    const auto task = std::make_shared<std::packaged_task<std::optional<Board>()>>(
        [api, index] { return open_board(api, index); });
    pending.emplace_back(task->get_future());
    try {
      if (index < spare_threads()) {
        std::thread([task] { (*task)(); }).detach();
      } else {
        (*task)();
      }
    } catch (const std::system_error&) {
      (*task)();
    }
  }
  for (std::ptrdiff_t before = -1, answered = 0; answered > before;) {
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    for (const PendingBoard& board : pending) board.wait_until(deadline);
    before = std::exchange(answered, std::ranges::count_if(pending, has_answered));
  }
  return pending;
}

std::vector<Board> known_boards(const std::vector<PendingBoard>& pending) {
  std::vector<Board> boards;
  for (unsigned index = 0; index < pending.size(); ++index) {
    if (!has_answered(pending[index])) {
      boards.push_back({.index = index, .answers = false, .is_pending = true});
    } else if (pending[index].get()) {
      boards.push_back(*pending[index].get());
    }
  }
  return boards;
}

void merge_compute_instances(Board& board) {
  std::vector<Unit> merged;
  for (Unit& unit : board.units) {
    const auto same = std::ranges::find(merged, unit.gpu_instance, &Unit::gpu_instance);
    if (same == merged.end()) {
      merged.push_back(std::move(unit));
    } else if (!same->attribution && unit.attribution) {
      *same = std::move(unit);
    }
  }
  board.units = std::move(merged);
}

std::string driver_version(const Api& api) { return text_from(api.driver_version); }

}  // namespace fw::nvml
