#pragma once

#include <string>

#include "analysis/host/host_load.h"
#include "analysis/rules/thresholds.h"

namespace fw {

// What held a worker's processes back.
enum class HostLimit { kNone, kCpuQuota, kAllCores, kIo, kOneProcess, kOtherPrograms };

HostLimit find_host_limit(const HostLoad& load, const Thresholds& limits);

// Then advice on reading files would be beside the point.
bool mostly_writes(const HostLoad& load);
inline constexpr const char* kAdviceOnWrites =
    "It mostly wrote. Save checkpoints and other output less often, in the background, or to a local disk.";

// One sentence with the figures that show it.
std::string describe_host_limit(HostLimit limit, const HostLoad& load);

}  // namespace fw
