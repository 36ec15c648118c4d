#pragma once

#include "formats/logs/log_parser.h"

namespace fw {

bool starts_json(std::string_view line);
// The JSON of amd-smi, rocm-smi and W&B, and Prometheus' replies of DCGM metrics.
std::unique_ptr<LogParser> make_json_parser();

}  // namespace fw
