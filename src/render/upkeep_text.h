#pragma once

#include <string>
#include <vector>

#include "core/check.h"
#include "query/prune_plan.h"
#include "render/terminal.h"

namespace fw {

std::string checks_text(const std::vector<Check>& checks, const Terminal& terminal);
std::string prune_text(const PrunePlan& plan, const Terminal& terminal);

}  // namespace fw
