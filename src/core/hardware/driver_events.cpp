#include "core/hardware/driver_events.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace fw {
namespace {

using enum RecoveryAction;

struct Wording {
  const char* meaning;
  Remedy remedy;
};

// In the order of RecoveryAction.
constexpr Wording kWordings[] = {
    {"the GPU needs no recovery any more", {"Nothing needs doing."}},
    {"the GPU needs a reset", after_drain("Drain the node and reset the GPU.")},
    {"the node needs a reboot", after_drain("Drain the node and reboot it.")},
    {"the GPU's peer-to-peer traffic must stop",
     after_drain("Drain the node, and check again once its jobs have ended.")},
    {"the GPU needs a reset once its work has ended", after_drain("Drain the node and reset the GPU.")},
    {"the GPU's IMEX domain needs recovery", after_drain("Drain the node and recover its IMEX domain.")},
    {"the GPU needs recovery", after_drain("Drain the node, and see GPU Recovery Action in nvidia-smi -q.")}};

const Wording& wording_of(RecoveryAction action) { return kWordings[static_cast<int>(action)]; }

}  // namespace

RecoveryAction recovery_action_numbered(double number) {
  return number >= 0 && number < static_cast<int>(kOther)
             ? static_cast<RecoveryAction>(static_cast<int>(number))
             : kOther;
}

std::optional<RecoveryAction> recovery_action_named(std::string_view name) {
  constexpr std::pair<std::string_view, RecoveryAction> kWords[] = {
      {"none", kNone},    {"drain and reset", kDrainAndReset}, {"reboot", kNodeReboot},
      {"p2p", kDrainP2p}, {"imex", kRecoverImexDomain},        {"reset", kGpuReset}};
  const std::string text = lower(name);
  const auto* found = std::find_if(std::begin(kWords), std::end(kWords),
                                   [&](const auto& known) { return contains(text, known.first); });
  return found == std::end(kWords) ? std::nullopt : std::optional(found->second);
}

const char* meaning_of(RecoveryAction action) { return wording_of(action).meaning; }
Remedy remedy_for(RecoveryAction action) { return wording_of(action).remedy; }

Event recovery_event(RecoveryAction action, Millis time, Labels gpu) {
  const bool is_over = action == kNone;
  return {time,
          is_over ? event_kind::kGpuRecovered : event_kind::kGpuRecovery,
          std::move(gpu),
          is_over ? std::nullopt : std::optional<std::int64_t>(static_cast<int>(action)),
          is_over ? FaultClass::kInfo : FaultClass::kHardware,
          fmt::format("The driver says that {}", meaning_of(action))};
}

}  // namespace fw
