#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace fw {

// Where the time was lost. `kNone`: it went to the model's own work.
enum class VerdictCause : std::uint8_t {
  kUnknown,
  kNone,
  kDataLoading,
  kCheckpointing,
  kEvaluation,
  kStartUp,
  kCompilation,
  kHostCode,
  kSynchronization,
  kStraggler,
  kCommunication,
  kHang,
  kHardware
};

inline constexpr std::array<std::string_view, 13> kCauseNames = {
    "unknown",       "none",        "data_loading", "checkpointing",   "evaluation",
    "start_up",      "compilation", "host_code",    "synchronization", "straggler",
    "communication", "hang",        "hardware"};

constexpr std::string_view cause_name(VerdictCause cause) {
  return kCauseNames[static_cast<std::size_t>(cause)];
}

}  // namespace fw
