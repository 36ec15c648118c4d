#pragma once

#include <string_view>

#include "formats/devices/device_report.h"

namespace fw {

bool starts_smi_table(std::string_view line);
// The boxed table of plain `nvidia-smi`. MIG slices are not told apart.
ToolOutput parse_smi_table(std::string_view text);

}  // namespace fw
