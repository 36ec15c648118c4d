#pragma once

#include <string_view>

#include "formats/devices/device_report.h"

namespace fw {

bool starts_npu_smi(std::string_view line);
// The table of `npu-smi info`: a device for each chip, in the order in which programs number them.
ToolOutput parse_npu_smi(std::string_view text);

}  // namespace fw
