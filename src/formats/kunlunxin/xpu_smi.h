#pragma once

#include <string_view>

#include "formats/devices/device_report.h"

namespace fw {

bool is_xpu_smi_line(std::string_view line);
// The lines of `xpu-smi -m`. Intel's tool of the same name gives no device.
ToolOutput parse_xpu_smi(std::string_view text);

}  // namespace fw
