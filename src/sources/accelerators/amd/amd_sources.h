#pragma once

#include "sources/accelerators/amd/cards.h"
#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// Hands over a source for each card that is or may become the job's, so that one that hangs costs only its
// own series. For `is_main`, see DeviceList.
void discover_amd_sources(const AmdCards& found, bool is_main, const WatchedJob& job, Readings& out);

}  // namespace fw
