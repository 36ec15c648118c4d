#pragma once

#include <string>

#include "query/job_summary.h"
#include "render/requests.h"
#include "render/terminal.h"

namespace fw {

std::string summary_text(const Summary& summary, Platform platform, const Terminal& terminal, bool all_rows);

}  // namespace fw
