#pragma once

#include <memory>

#include "sources/accelerators/nvidia/board.h"
#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw::nvml {

// One board. Each is a source of its own, so that a GPU that hangs costs only its own series.
// With `claims_by_process`, a unit becomes the job's when one of its processes appears there.
std::unique_ptr<Source> make_board_source(const Api& api, Board board, const WatchedJob& job,
                                          bool claims_by_process);

// The inventory entry of a unit that is the job's.
Document describe_unit(const Board& board, const Unit& unit, const WatchedJob& job);

}  // namespace fw::nvml
