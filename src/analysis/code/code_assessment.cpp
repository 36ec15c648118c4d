#include "analysis/code/code_assessment.h"

#include <fmt/core.h>

namespace fw {

std::string describe_line(const HotLine& line) {
  return line.calling.empty() ? describe_site(line.site)
                              : fmt::format("{} ({})", describe_site(line.site), line.calling);
}

}  // namespace fw
