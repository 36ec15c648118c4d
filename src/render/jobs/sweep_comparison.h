#pragma once

#include <string>

#include "query/jobs/sweep_comparison.h"
#include "render/sheet/answer.h"

namespace fw {

std::string sweep_json(const SweepComparison& sweep);
Answer sweep_answer(const SweepComparison& sweep, const Terminal& terminal, bool all_rows);

}  // namespace fw
