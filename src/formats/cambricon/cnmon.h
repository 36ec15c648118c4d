#pragma once

#include <string_view>

#include "formats/devices/device_report.h"

namespace fw {

// The title of the table, or the first card of `cnmon info`.
bool starts_cnmon(std::string_view line);
// The table of plain `cnmon`, or the outline of `cnmon info`.
ToolOutput parse_cnmon(std::string_view text);

}  // namespace fw
