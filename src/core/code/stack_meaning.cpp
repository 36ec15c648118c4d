#include "core/code/stack_meaning.h"

#include "core/base/text.h"

namespace fw {

bool is_users_file(std::string_view file) {
  return !file.starts_with('<') && !contains(file, "/lib/python3");
}

void interpret_stacks(const StackProfile& profile, bool /*is_from_start*/, const MeaningVisitor& visit) {
  for (const StackInterval& interval : profile.intervals)
    for (const StackCount& count : interval.counts) visit(interval, count, {});
}

}  // namespace fw
