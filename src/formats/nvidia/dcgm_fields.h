#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "formats/devices/fields.h"

namespace fw {

// One of DCGM's fields, under every name that it has had.
struct DcgmField {
  enum class Use {
    kPlain,
    kPercentOrRatio,  // 0 to 100 in DCGM 4.6, and 0 to 1 since, under one name.
    kFreeMemory,
    kReservedMemory,
    kTimeInState,
    kLastXid,
  };

  FieldRule rule;
  Use use = Use::kPlain;
};

// Where several give one metric, the best comes first.
std::span<const DcgmField> dcgm_fields();
// By its whole name, such as DCGM_FI_DEV_GPU_UTIL, in any letter case. Null for one that no metric comes
// from.
const DcgmField* find_dcgm_field(std::string_view name);
// Whether the name is of the generation that has base units.
bool is_base_unit_name(std::string_view name);

// DCGM writes the top four values of each type for "no value". `unit` is that of the metric.
bool is_dcgm_blank(double value, Unit unit);

}  // namespace fw
