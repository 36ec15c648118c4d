#pragma once

#include <string>

#include "query/comparison.h"
#include "render/terminal.h"

namespace fw {

// Figures that hardly changed are shown only with `all_rows`.
std::string comparison_text(const Comparison& comparison, const Terminal& terminal, bool all_rows);

// "+12 points" or "3 times". Empty where both read the same.
std::string change_in_words(const Difference& figure);

}  // namespace fw
