#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/result.h"

namespace fw {

// A device's published peaks, without sparsity. 0 is none, or unknown.
struct DevicePeaks {
  std::string_view names;             // As drivers give them, less the maker's, with '|' between.
  double fp32, tf32, half, fp8, fp4;  // TFLOP/s.
  double memory, link;                // GB/s. The link is one way, and 0 where it needs a bridge.
  double reference_clock;             // The MHz at which 100% Tensor Core activity is the peak.
  double bf16 = 0;                    // Where it is not `half`.

  std::optional<double> flops(std::string_view precision) const;
};

// By its whole name, since an A10 is no A100, or by the Instinct that it stands for. Null for an unknown
// device.
const DevicePeaks* find_peaks(std::string_view name);
// In watts, as its data sheet has it. Empty for an unknown device, and where one limit covers several chips.
std::optional<double> default_power_limit(std::string_view name);
// For a name that somebody typed. The error lists what they may have meant.
Result<void> check_device_name(std::string_view name);

// Empty for an unknown precision.
std::optional<double> bytes_per_value(std::string_view precision);

}  // namespace fw
