#include "core/hardware/amdgpu_events.h"

#include <algorithm>
#include <string>
#include <utility>

namespace fw {
namespace {

struct AmdgpuMeaning {
  AmdgpuCode code;
  FaultClass fault_class;
  const char* meaning;
  Remedy remedy;
  bool ends_with_a_reset = false;
};

constexpr bool kEndsWithAReset = true;

// clang-format off
constexpr AmdgpuMeaning kAmdgpuMeanings[] = {
    {AmdgpuCode::kPageFault, FaultClass::kUser, "a kernel used an illegal address", {"Debug the program."}},
    {AmdgpuCode::kRingTimeout, FaultClass::kUnknown, "work on the GPU timed out",
     {"A program or the GPU hung. If it happens to different programs, have the GPU tested."}, kEndsWithAReset},
    {AmdgpuCode::kReset, FaultClass::kInfo, "the GPU was reset", {"Nothing needs doing, unless it comes back."}},
    {AmdgpuCode::kResetFailed, FaultClass::kHardware, "a reset of the GPU failed",
     after_drain("Drain the node and reboot it."), kEndsWithAReset},
    {AmdgpuCode::kLostFromBus, FaultClass::kHardware, "the GPU has fallen off the bus",
     after_drain("Drain the node and power-cycle it."), kEndsWithAReset},
    {AmdgpuCode::kUncorrectable, FaultClass::kHardware, "uncorrectable hardware error",
     after_drain("Drain the node and reset the GPU, and have it replaced if this comes back.")},
    {AmdgpuCode::kTooManyBadPages, FaultClass::kHardware, "the GPU has too many bad pages",
     after_drain("Drain the node and have the GPU replaced.")},
    {AmdgpuCode::kOverheated, FaultClass::kHardware, "the GPU passed its critical temperature",
     after_drain("Drain the node and check its cooling.")},
    {AmdgpuCode::kInitFailed, FaultClass::kUnknown, "the driver could not start the GPU",
     {"The lines before it in the kernel log say why. Missing firmware is a common cause."}},
};
// clang-format on

const AmdgpuMeaning* amdgpu_meaning_of(const Event& event) {
  const auto* found = std::ranges::find_if(kAmdgpuMeanings, [&](const AmdgpuMeaning& known) {
    return event.kind == event_kind::kAmdgpu && event.code == static_cast<std::int64_t>(known.code);
  });
  return found == std::end(kAmdgpuMeanings) ? nullptr : found;
}

}  // namespace

Event amdgpu_event(std::int64_t code, Millis time, Labels gpu) {
  Event event{time, event_kind::kAmdgpu, std::move(gpu), code, {}, "amdgpu: an error"};
  if (const AmdgpuMeaning* known = amdgpu_meaning_of(event)) {
    event.fault_class = known->fault_class;
    event.text = std::string("amdgpu: ") + known->meaning;
  }
  return event;
}

Remedy amdgpu_remedy(const Event& event) {
  const AmdgpuMeaning* known = amdgpu_meaning_of(event);
  return known ? known->remedy : Remedy{"Look at the kernel log."};
}

bool is_cured_by(const Event& event, const Event& later) {
  const AmdgpuMeaning* fault = amdgpu_meaning_of(event);
  const AmdgpuMeaning* cure = amdgpu_meaning_of(later);
  return fault && fault->ends_with_a_reset && cure && cure->code == AmdgpuCode::kReset &&
         later.labels == event.labels;
}

}  // namespace fw
