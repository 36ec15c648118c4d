#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace fw {

// What a rank's time went to.
enum class Phase : std::uint8_t {
  kStartUp,
  kCompilation,
  kData,
  kStep,
  kCommunication,
  kCheckpoint,
  kEvaluation,
  kOther
};

struct PhaseInfo {
  Phase phase;
  std::string_view key, title;
};

inline constexpr std::array<PhaseInfo, 8> kPhases = {
    {{Phase::kStartUp, "start_up", "start-up"},
     {Phase::kCompilation, "compilation", "compilation"},
     {Phase::kData, "data", "data"},
     {Phase::kStep, "step", "steps"},
     {Phase::kCommunication, "communication", "communication"},
     {Phase::kCheckpoint, "checkpoint", "checkpoints"},
     {Phase::kEvaluation, "evaluation", "evaluation"},
     {Phase::kOther, "other", "the rest"}}};

constexpr const PhaseInfo& phase_info(Phase phase) { return kPhases[static_cast<std::size_t>(phase)]; }

// Seconds or shares.
class ByPhase {
 public:
  double& operator[](Phase phase) { return values_[static_cast<std::size_t>(phase)]; }
  double operator[](Phase phase) const { return values_[static_cast<std::size_t>(phase)]; }
  double total() const {
    double sum = 0;
    for (const double value : values_) sum += value;
    return sum;
  }

 private:
  std::array<double, kPhases.size()> values_{};
};

}  // namespace fw
