#pragma once

#include <vector>

#include "analysis/code/code_assessment.h"
#include "core/job/job.h"
#include "render/sheet/answer.h"

namespace fw {

Sheet hot_lines_sheet(const std::vector<HotLine>& lines);
// Without `shows_all`, the table has the first few lines of each role.
Answer hot_lines_answer(const Job& job, const CodeAssessment& code, const Terminal& terminal, bool shows_all);

}  // namespace fw
