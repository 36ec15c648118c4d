#pragma once

#include <optional>
#include <vector>

#include "formats/logs/parts/part.h"

namespace fw {

// Makes one log of all that was found in a file. `work` is what a job told of its own work. A part that
// failed is named in a note, unless the file is little else: then its error is the file's. An error that
// `is_absent` means that nothing was known for sure.
Result<GpuLog> merge_parts(std::vector<Part> parts, std::optional<GpuLog> work, const FileContext& around,
                           const LogOptions& options);

}  // namespace fw
