#pragma once

#include <string>

#include "query/jobs/comparison.h"
#include "render/sheet/answer.h"

namespace fw {

std::string hidden_figures_note(std::int64_t count, const Terminal& terminal);

std::string comparison_json(const Comparison& comparison);
// Figures that hardly changed are shown only with `all_rows`.
Answer comparison_answer(const Comparison& comparison, const Terminal& terminal, bool all_rows);

}  // namespace fw
