#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "sources/accelerators/nvidia/board.h"

namespace fw::nvml {

// Empty for a board that a device cgroup hides. CUDA does not count those either.
using PendingBoard = std::shared_future<std::optional<Board>>;

// Asks for each board's identity on a thread of its own, and waits for as long as answers keep coming.
std::vector<PendingBoard> open_boards(const Api& api, unsigned count);

// The boards that we may open. One that has yet to answer keeps its place, and has no units.
std::vector<Board> known_boards(const std::vector<PendingBoard>& pending);

// Compute instances of one GPU instance share its memory and counters, so they are one unit.
void merge_compute_instances(Board& board);

std::string driver_version(const Api& api);

}  // namespace fw::nvml
