#pragma once

#include <string>
#include <vector>

#include "query/report.h"

namespace fw {

// What a reader must know of the data: what is missing, what was assumed and what was dropped.
std::vector<std::string> gather_notes(const Report& report, const std::vector<Document>& documents);

}  // namespace fw
