#include "core/job/event.h"

#include <algorithm>
#include <array>

namespace fw {
namespace {

constexpr std::array<std::string_view, 4> kFaultClassNames = {"", "user", "hardware", "info"};

}  // namespace

std::string_view fault_class_name(FaultClass fault_class) {
  return kFaultClassNames[static_cast<std::size_t>(fault_class)];
}

FaultClass parse_fault_class(std::string_view name) {
  const auto* found = std::ranges::find(kFaultClassNames, name);
  return found == kFaultClassNames.end() ? FaultClass::kUnknown
                                         : static_cast<FaultClass>(found - kFaultClassNames.begin());
}

}  // namespace fw
