#pragma once

#include <string>

#include "core/code/stack_profile.h"
#include "query/code/code_view.h"

// Stacks for other programs, and for the page.
namespace fw {

// A line for each role and stack, with its threads' milliseconds: what flamegraph.pl and most viewers read.
std::string folded_stacks(const StackProfile& totals);
// speedscope's own file, with a profile for each rank and role.
std::string speedscope_json(const StackProfile& totals, const std::string& name);

std::string code_view_json(const CodeView& view);

}  // namespace fw
