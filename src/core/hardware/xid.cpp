#include "core/hardware/xid.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/base/text.h"

namespace fw {
namespace {

using enum FaultClass;

constexpr Remedy kDebug{"Rerun under compute-sanitizer. Suspect the GPU only if many jobs fail on it."};
constexpr Remedy kRerun{"Rerun the job. The GPU can stay in service."};
constexpr Remedy kNothing{"Nothing needs doing."};
constexpr Remedy kWatch{"Nothing needs doing unless it keeps coming."};
constexpr Remedy kReset = after_drain("Drain the node and reset the GPU.");
constexpr Remedy kReplace = after_drain("Drain the node, and have the GPU replaced.");
constexpr Remedy kCheckLink = after_drain("Drain the node, reset its GPUs and check the link.");
constexpr Remedy kAskDriver{
    "Run flopwatch health on the node, which asks the driver whether a reset is needed."};
constexpr const char* kFatalLink = "fatal NVLink error";

struct XidRange {
  int first;
  int last;
  FaultClass fault_class;
  const char* meaning;
  Remedy remedy;
};

// clang-format off
constexpr XidRange kXids[] = {
    {8, 8, kUser, "work stalled", kRerun},
    {11, 11, kUser, "bad command stream", kRerun},
    {13, 13, kUser, "a kernel raised an exception, such as an out-of-range access", kDebug},
    {25, 25, kUser, "bad command stream", kRerun},
    {31, 31, kUser, "a kernel used an illegal address", kDebug},
    {32, 32, kUser, "bad command stream", {"Rerun the job. Suspect PCIe if it repeats."}},
    {37, 38, kInfo, "firmware error", kNothing},
    {39, 41, kUser, "copy engine error", kRerun},
    {43, 43, kUser, "work stopped after an application fault", kDebug},
    {44, 44, kInfo, "fault in a context switch", kNothing},
    {45, 45, kInfo, "work torn down after a kill or an earlier error", {"Look at the Xid before it, if any."}},
    {46, 46, kHardware, "the GPU stalled", kReset},
    {48, 48, kHardware, "uncorrectable memory error", kReset},
    {54, 54, kHardware, "auxiliary power is missing", after_drain("Drain the node and check the power cables.")},
    {60, 60, kUser, "video or image engine error", kRerun},
    {62, 62, kHardware, "the on-board controller halted", kReset},
    {63, 63, kInfo, "a memory row is queued for remapping", {"Reset the GPU when it is free."}},
    {64, 64, kHardware, "remapping a memory row failed", kReplace},
    {66, 67, kInfo, "an illegal access in a context switch", kWatch},
    {68, 68, kUser, "video or image engine error", kRerun},
    {69, 69, kUser, "illegal engine command", kRerun},
    {70, 72, kUser, "copy engine error", kRerun},
    {74, 74, kHardware, "NVLink error", kCheckLink},
    {75, 77, kUser, "copy engine error", kRerun},
    {78, 78, kInfo, "a vGPU failed to start", {"Update the vGPU software."}},
    {79, 79, kHardware, "the GPU fell off the bus", after_drain("Drain the node and reboot it.")},
    {80, 80, kHardware, "corrupt data reached the GPU", kRerun},
    {82, 84, kUser, "video or image engine error", kRerun},
    {85, 85, kUser, "copy engine error", kRerun},
    {86, 86, kUser, "video or image engine error", kRerun},
    {88, 89, kUser, "video or image engine error", kRerun},
    {92, 92, kInfo, "many corrected memory errors", kWatch},
    {93, 93, kInfo, "InfoROM wear limit reached", kNothing},
    {94, 94, kHardware, "memory error, confined to one application", kRerun},
    {95, 95, kHardware, "memory error that could not be confined", kReset},
    {96, 105, kUser, "video or image engine error", kRerun},
    {106, 107, kInfo, "a test message", kNothing},
    {109, 109, kHardware, "a context switch timed out", kReset},
    {110, 110, kHardware, "security fault", kReset},
    {119, 120, kHardware, "GSP firmware timeout or error", kReset},
    {121, 121, kInfo, "chip-to-chip link error", kWatch},
    {126, 135, kUser, "copy engine error", kRerun},
    {136, 136, kHardware, "link training failed", kCheckLink},
    {137, 137, kUser, "NVLink privilege fault", kRerun},
    {139, 139, kUser, "video or image engine error", kRerun},
    {140, 140, kHardware, "unrecovered memory error", kReset},
    {141, 141, kInfo, "error in CUDA's fast path", kWatch},
    {142, 142, kUser, "video or image engine error", kRerun},
    {143, 143, kHardware, "the GPU failed to initialise", kReset},
    {144, 150, kUnknown, "NVLink error of unknown severity", kAskDriver},
    {151, 151, kHardware, "key rotation failed", after_drain("Drain the node and restart its virtual machine.")},
    {154, 154, kUnknown, "the recovery that the GPU needs has changed", kAskDriver},
    {155, 155, kHardware, "NVLink error", kCheckLink},
    {156, 156, kHardware, "an on-chip resource was retired", kReset},
    {157, 157, kHardware, "retiring an on-chip resource failed", {"Report it to the vendor."}},
    {158, 158, kHardware, "fatal timeout", kReset},
    {159, 159, kUnknown, "chip-to-chip link error", kAskDriver},
    {160, 161, kInfo, "a memory channel was retired, or that failed", kWatch},
    {162, 165, kInfo, "the power smoothing circuit changed state", kNothing},
    {166, 166, kUnknown, "NVLink encryption error", kAskDriver},
    {167, 167, kHardware, "fatal PCIe timeout", kReset},
    {168, 168, kUnknown, "the GPU has less memory than it should", kAskDriver},
    {169, 169, kHardware, "the security controller halted", kReset},
    {170, 170, kUnknown, "secure NVLink error", kAskDriver},
    {171, 172, kHardware, "uncorrectable memory error", kReset},
    {173, 173, kHardware, "the chip-to-chip link failed", after_drain("Drain the node and reboot it.")},
    {174, 174, kInfo, "work stopped when its process was killed", kNothing},
    {175, 175, kHardware, "the memory subsystem failed", kReset},
    {176, 176, kInfo, "corrected PCIe errors", kWatch},
};
// clang-format on

const XidRange* find_xid(std::int64_t code) {
  const auto* found =
      std::ranges::find_if(kXids, [&](const XidRange& xid) { return code >= xid.first && code <= xid.last; });
  return found == std::end(kXids) ? nullptr : found;
}

bool depends_on_detail(std::int64_t code) { return code >= 144 && code <= 150; }

// An event keeps only its text, which ends in the action's meaning.
std::optional<RecoveryAction> recovery_told_by(const Event& xid) {
  for (int number = 0; number <= static_cast<int>(RecoveryAction::kOther); ++number) {
    if (xid.text.ends_with(meaning_of(recovery_action_numbered(number))))
      return recovery_action_numbered(number);
  }
  return std::nullopt;
}

bool is_always_fatal(std::int64_t sxid) {
  return sxid == 10003 || sxid == 12020 || sxid == 22003 || sxid == 22011 || (sxid >= 23001 && sxid <= 23017);
}

}  // namespace

Event xid_event(std::int64_t code, Millis time, Labels gpu, std::optional<bool> is_fatal) {
  Event event{time, event_kind::kXid, std::move(gpu), code, kUnknown, fmt::format("Xid {}", code)};
  if (is_fatal && depends_on_detail(code)) {
    event.fault_class = *is_fatal ? kHardware : kInfo;
    event.text += fmt::format(": {}", *is_fatal ? kFatalLink : "NVLink error that is not fatal");
  } else if (const XidRange* xid = find_xid(code)) {
    event.fault_class = xid->fault_class;
    event.text += fmt::format(": {}", xid->meaning);
  }
  return event;
}

Event xid_event(std::int64_t code, Millis time, Labels gpu, RecoveryAction recovery) {
  const bool is_needed = recovery != RecoveryAction::kNone;
  Event event = xid_event(code, time, std::move(gpu));
  if (code == kRecoveryActionXid) {
    event.text = fmt::format("Xid {}: {}", code, meaning_of(recovery));
  } else if (depends_on_detail(code)) {
    event.text = fmt::format("Xid {}: NVLink error, and {}", code,
                             is_needed ? meaning_of(recovery) : "the driver asks for no reset");
  } else {
    return event;
  }
  event.fault_class = is_needed ? kHardware : kInfo;
  return event;
}

bool is_settled_by_recovery_action(const Event& event) {
  if (event.kind == event_kind::kGpuRecovery) return true;
  const XidRange* xid = event.kind == event_kind::kXid ? find_xid(event.code.value_or(0)) : nullptr;
  return xid && (event.code == kRecoveryActionXid || event.fault_class == kUnknown);
}

Event sxid_event(std::int64_t code, Millis time, Labels labels, std::optional<bool> is_fatal) {
  if (is_always_fatal(code)) is_fatal = true;
  return {time,
          event_kind::kSxid,
          std::move(labels),
          code,
          !is_fatal   ? kUnknown
          : *is_fatal ? kHardware
                      : kInfo,
          fmt::format("SXid {}: {}", code,
                      !is_fatal   ? "NVSwitch error"
                      : *is_fatal ? "fatal NVSwitch error"
                                  : "NVSwitch error that is not fatal")};
}

Remedy remedy_for(const Event& event) {
  if (event.kind == event_kind::kGpuLost) return after_drain("Drain the node, and reset the GPU or reboot.");
  if (event.kind == event_kind::kGpuRecovery)
    return remedy_for(recovery_action_numbered(static_cast<double>(event.code.value_or(-1))));
  if (event.kind == event_kind::kAmdgpu) return amdgpu_remedy(event);
  if (!is_xid(event)) return {};
  if (const auto recovery = recovery_told_by(event)) return remedy_for(*recovery);
  if (event.fault_class == kUnknown)
    return is_settled_by_recovery_action(event) ? kAskDriver
                                                : Remedy{"Look the code up in NVIDIA's catalogue."};
  if (event.kind == event_kind::kSxid)
    return event.fault_class == kHardware
               ? after_drain("Drain the node, and reset all its GPUs and switches.")
               : kWatch;
  if (contains(event.text, std::string(": ") + kFatalLink)) return kCheckLink;
  if (event.fault_class == kInfo && depends_on_detail(event.code.value_or(0))) return kWatch;
  const XidRange* xid = find_xid(event.code.value_or(0));
  return xid ? xid->remedy : Remedy{};
}

}  // namespace fw
