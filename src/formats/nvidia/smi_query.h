#pragma once

#include <string_view>

#include "formats/devices/device_report.h"

namespace fw {

// One run of `nvidia-smi -q`, as text or with -x as XML. GPUs are numbered in the order that they appear.
bool starts_smi_query_text(std::string_view line);
ToolOutput parse_smi_query_text(std::string_view text);

bool starts_smi_query_xml(std::string_view line);
ToolOutput parse_smi_query_xml(std::string_view text);

}  // namespace fw
