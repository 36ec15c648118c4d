#pragma once

#include <memory>

#include "sources/accelerators/nvidia/attribution.h"
#include "sources/accelerators/nvidia/board.h"
#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw::nvml {

// One board. Each is a source of its own, so that a GPU that hangs costs only its own series.
std::unique_ptr<Source> make_board_source(const Api& api, Board board, const WatchedJob& job,
                                          const LateAttribution& late);

}  // namespace fw::nvml
