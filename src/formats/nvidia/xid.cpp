#include "formats/nvidia/xid.h"

namespace fw {
namespace {

struct XidRange {
  int first;
  int last;
  const char* fault_class;
  const char* meaning;
};

constexpr const char* kUser = "user";
constexpr const char* kHardware = "hardware";
constexpr const char* kInfo = "info";

// clang-format off
constexpr XidRange kXids[] = {
    {8, 8, kUser, "work stalled"},
    {11, 11, kUser, "bad command stream"},
    {13, 13, kUser, "a kernel raised an exception, such as an out-of-range access"},
    {25, 25, kUser, "bad command stream"},
    {31, 31, kUser, "a kernel used an illegal address"},
    {32, 32, kUser, "bad command stream"},
    {37, 38, kInfo, "firmware error"},
    {39, 41, kUser, "copy engine error"},
    {43, 43, kUser, "work stopped after an application fault"},
    {44, 44, kInfo, "fault in a context switch"},
    {45, 45, kInfo, "work torn down after a kill or an earlier error"},
    {46, 46, kHardware, "the GPU stalled"},
    {48, 48, kHardware, "uncorrectable memory error"},
    {54, 54, kHardware, "auxiliary power is missing"},
    {60, 60, kUser, "video or image engine error"},
    {62, 62, kHardware, "the on-board controller halted"},
    {63, 63, kInfo, "a memory row is queued for remapping"},
    {64, 64, kHardware, "remapping a memory row failed"},
    {68, 68, kUser, "video or image engine error"},
    {69, 69, kUser, "illegal engine command"},
    {70, 72, kUser, "copy engine error"},
    {74, 74, kHardware, "NVLink error"},
    {75, 77, kUser, "copy engine error"},
    {79, 79, kHardware, "the GPU fell off the bus"},
    {80, 80, kHardware, "corrupt data reached the GPU"},
    {92, 92, kInfo, "many corrected memory errors"},
    {93, 93, kInfo, "InfoROM wear limit reached"},
    {94, 94, kHardware, "memory error, confined to one application"},
    {95, 95, kHardware, "memory error that could not be confined"},
    {109, 109, kHardware, "a context switch timed out"},
    {110, 110, kHardware, "security fault"},
    {119, 120, kHardware, "GSP firmware timeout or error"},
    {121, 121, kInfo, "chip-to-chip link error"},
    {126, 135, kUser, "copy engine error"},
    {136, 136, kHardware, "link training failed"},
    {137, 137, kUser, "NVLink privilege fault"},
    {140, 140, kHardware, "unrecovered memory error"},
    {143, 143, kHardware, "the GPU failed to initialise"},
    {144, 150, kHardware, "NVLink error"},
    {154, 154, kInfo, "the recovery that the GPU needs has changed"},
    {155, 155, kHardware, "NVLink error"},
    {156, 157, kHardware, "an on-chip resource was retired"},
    {158, 158, kHardware, "fatal timeout"},
    {171, 172, kHardware, "uncorrectable memory error"},
};
// clang-format on

}  // namespace

Event xid_event(std::int64_t code, Millis time, Labels gpu) {
  Event event{time, event_kind::kXid, std::move(gpu), code, "", fmt::format("Xid {}", code)};
  for (const XidRange& xid : kXids) {
    if (code < xid.first || code > xid.last) continue;
    event.fault_class = xid.fault_class;
    event.text += fmt::format(": {}", xid.meaning);
  }
  return event;
}

}  // namespace fw
