#pragma once

#include <optional>
#include <string_view>

#include "core/units.h"

namespace fw {

// What a value written in `spelling` ("MiB", "pct", "bytes_s") is multiplied by to give `unit`.
// Empty when the spelling is no unit, or one of something else.
std::optional<double> unit_scale(std::string_view spelling, Unit unit);

bool is_unit(std::string_view spelling);

}  // namespace fw
