#pragma once

#include "formats/gpu_log/log_options.h"
#include "formats/gpu_log/row_table.h"

namespace fw {

// Leaves in each row's `time` the one reading that fits the whole log. A row that does not fit is
// damaged: it gets kNoTime and is counted. Rows of a log without times get 0.
Result<void> settle_times(RowTable& table, const LogOptions& options);

}  // namespace fw
