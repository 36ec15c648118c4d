#pragma once

#include <string>
#include <vector>

#include "formats/gpu_log/log_options.h"
#include "formats/gpu_log/row_table.h"

namespace fw {

// Brings every metric column to base units, deciding from the whole column what no single cell can
// tell. Impossible values are dropped and counted. What was assumed is added to `notes`.
Result<void> settle_values(RowTable& table, const LogOptions& options, std::vector<std::string>& notes);

}  // namespace fw
