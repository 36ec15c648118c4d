#pragma once

#include <optional>
#include <string>

#include "core/code/phase.h"
#include "query/jobs/comparison.h"

namespace fw {

// Empty for a run whose stacks do not show its steps.
std::optional<double> phase_share(const Report& report, Phase phase);

// "Data went from 58% of the time to 4%. In A most of it was at data.py:88 in __getitem__." Empty if no phase
// changed much.
std::string describe_code_change(const Report& a, const Report& b);

std::optional<ExpectedGain> find_expected_gain(const Report& a, const Report& b);

}  // namespace fw
