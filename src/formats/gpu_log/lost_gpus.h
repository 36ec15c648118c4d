#pragma once

#include "formats/gpu_log/devices.h"

namespace fw {

// The worst that a row's cells say in place of a value.
SmiError smi_error_in(const std::vector<std::string_view>& cells);

// Takes the line that nvidia-smi prints in place of a lost GPU's row. False for any other.
bool take_lost_gpu_line(std::string_view line, RowTable& table);

// An event for each GPU that was lost. Rows have their final times.
std::vector<Event> lost_gpu_events(const RowTable& table, const std::vector<LoggedDevice>& devices);

}  // namespace fw
