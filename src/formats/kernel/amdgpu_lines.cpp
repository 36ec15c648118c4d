#include "formats/kernel/amdgpu_lines.h"

#include <cstddef>
#include <utility>

#include "core/base/text.h"
#include "formats/devices/device_report.h"

namespace fw {
namespace {

struct AmdgpuPattern {
  // A line is known by its start, since others quote the names of users' programs.
  std::string_view start, part;
  AmdgpuCode code;
  bool is_summary = false;
};

// From amdgpu_device.c, amdgpu_job.c, amdgpu_ras*.c, gmc_v*.c and smu_v*.c. Totals of errors are left out:
// the driver prints them again whenever its counters are read.
// clang-format off
constexpr AmdgpuPattern kAmdgpuPatterns[] = {
    {"GPU reset(", ") failed", AmdgpuCode::kResetFailed},
    {"GPU reset(", ") succeeded", AmdgpuCode::kReset},
    {"ASIC reset failed", "", AmdgpuCode::kResetFailed},
    {.start = "GPU reset end with ret = -", .code = AmdgpuCode::kResetFailed, .is_summary = true},
    {.start = "GPU Recovery Failed", .code = AmdgpuCode::kResetFailed, .is_summary = true},
    {"device lost from bus", "", AmdgpuCode::kLostFromBus},
    {"ring ", " timeout, ", AmdgpuCode::kRingTimeout},
    {"[gfxhub", " page fault (", AmdgpuCode::kPageFault},
    {"[mmhub", " page fault (", AmdgpuCode::kPageFault},
    {"uncorrectable hardware error", "", AmdgpuCode::kUncorrectable},
    {"Uncorrectable error detected", "", AmdgpuCode::kUncorrectable},
    {"socket: ", " new uncorrectable hardware errors", AmdgpuCode::kUncorrectable},
    {"poison is consumed", "", AmdgpuCode::kUncorrectable},
    {"GPU reset for ", " RAS poison consumption", AmdgpuCode::kUncorrectable},
    {"Saved bad pages ", " reaches threshold", AmdgpuCode::kTooManyBadPages},
    {"This GPU is in BAD status", "", AmdgpuCode::kTooManyBadPages},
    {"RAS records:", "GPU will not be initialized", AmdgpuCode::kTooManyBadPages},
    {"ERROR: GPU over temperature range", "", AmdgpuCode::kOverheated},
    {"ERROR: GPU HW Critical Temperature Fault", "", AmdgpuCode::kOverheated},
    {"Fatal error during GPU init", "", AmdgpuCode::kInitFailed},
};
// clang-format on

struct AmdgpuMessage {
  std::string pci_address;
  std::string_view text;
};

// "amdgpu 0000:c1:00.0: amdgpu: {12}TEXT". The second name depends on the kernel, and the number is a RAS
// event's.
std::optional<AmdgpuMessage> amdgpu_message_in(std::string_view line) {
  constexpr std::string_view kDevice = "amdgpu ", kDriver = "amdgpu: ";
  const std::size_t start = line.find(kDevice);
  const std::size_t end = line.find(": ", start);
  if (end == std::string_view::npos) return std::nullopt;
  AmdgpuMessage message{normal_pci_address(line.substr(0, end).substr(start + kDevice.size())),
                        line.substr(end + 2)};
  if (message.text.starts_with(kDriver)) message.text.remove_prefix(kDriver.size());
  if (message.text.starts_with('{')) message.text.remove_prefix(message.text.find('}') + 1);
  return message.pci_address.empty() ? std::nullopt : std::optional(std::move(message));
}

}  // namespace

bool is_amdgpu_message(std::string_view line) { return amdgpu_message_in(line).has_value(); }

std::optional<AmdgpuLine> read_amdgpu_line(std::string_view line) {
  const auto message = amdgpu_message_in(line);
  if (!message) return std::nullopt;
  for (const AmdgpuPattern& pattern : kAmdgpuPatterns) {
    if (message->text.starts_with(pattern.start) && contains(message->text, pattern.part))
      return AmdgpuLine{pattern.code, message->pci_address, pattern.is_summary};
  }
  return std::nullopt;
}

}  // namespace fw
