#pragma once

#include <memory>
#include <string>

#include "sources/accelerators/vendor_tools.h"
#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// Runs the vendor's tool at `path` once a tick, for all its devices. For `is_main`, see DeviceList.
std::unique_ptr<Source> make_tool_source(const VendorTool& tool, std::string path, bool is_main,
                                         const WatchedJob& job);

}  // namespace fw
