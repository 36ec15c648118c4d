#pragma once

#include <memory>

#include "formats/logs/log_parser.h"

namespace fw {

bool starts_kineto_trace(std::string_view line);

// A trace of the PyTorch profiler. It holds one event at a time, and the start and end of each kernel.
std::unique_ptr<LogParser> make_kineto_parser();

}  // namespace fw
