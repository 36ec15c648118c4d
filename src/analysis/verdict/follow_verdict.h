#pragma once

#include <vector>

#include "analysis/verdict/verdict.h"

namespace fw {

// Each rule of findings and sizing sees one side of the job. This takes back what the whole picture refutes.
void follow_verdict(const Verdict& verdict, const std::optional<Training>& training,
                    std::vector<Finding>& findings, Sizing& sizing);

// Whether the verdict has said all that the finding says.
bool repeats_verdict(const Finding& finding, const Verdict& verdict);

}  // namespace fw
