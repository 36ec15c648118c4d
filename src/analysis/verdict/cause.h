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

// As in "the time went to ...".
constexpr std::string_view cause_in_words(VerdictCause cause) {
  constexpr std::array<std::string_view, kCauseNames.size()> kWords = {
      "something unknown",   "the model's own work",
      "waiting for data",    "checkpoints",
      "evaluation",          "start-up",
      "compilation",         "code outside the model",
      "waiting for results", "a slow rank",
      "communication",       "a hang",
      "the hardware"};
  return kWords[static_cast<std::size_t>(cause)];
}

}  // namespace fw
