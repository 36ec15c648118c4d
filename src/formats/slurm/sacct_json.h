#pragma once

#include <functional>

#include "core/result.h"
#include "formats/slurm/sacct_row.h"

namespace fw {

bool is_sacct_json(std::string_view start);
// `sacct --json` of Slurm 21.08 and later. Each job comes with its steps added.
Result<void> read_sacct_json(std::string_view text, const std::function<void(SacctRow)>& take);

}  // namespace fw
