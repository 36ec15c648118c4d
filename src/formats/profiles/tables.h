#pragma once

#include <memory>

#include "formats/logs/log_parser.h"

namespace fw {

bool starts_profile_table(std::string_view line);

// The tables of `nsys stats`, aligned or as CSV, and the CSV of `ncu` and `rocprofv3`.
std::unique_ptr<LogParser> make_profile_table_parser();

}  // namespace fw
