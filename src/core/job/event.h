#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/time.h"
#include "core/metrics/labels.h"

namespace fw {

// Whose fault an event usually is.
enum class FaultClass : std::uint8_t { kUnknown, kUser, kHardware, kInfo };

// As it is stored and published. kUnknown is the empty text, and so is any word that we do not know.
std::string_view fault_class_name(FaultClass fault_class);
FaultClass parse_fault_class(std::string_view name);

// Something that happened once.
struct Event {
  Millis time = 0;
  std::string kind;
  Labels labels;
  std::optional<std::int64_t> code;
  FaultClass fault_class = FaultClass::kUnknown;
  std::string text;
};

namespace event_kind {
inline constexpr const char* kXid = "xid";
inline constexpr const char* kSxid = "sxid";
inline constexpr const char* kOomKill = "oom_kill";
inline constexpr const char* kRestart = "restart";
inline constexpr const char* kEviction = "eviction";
inline constexpr const char* kGpuLost = "gpu_lost";
inline constexpr const char* kGpuNotFound = "gpu_not_found";
inline constexpr const char* kEarlierFailure = "earlier_failure";
inline constexpr const char* kGpuShared = "gpu_shared";
inline constexpr const char* kDeviceHealth = "device_health";
inline constexpr const char* kExporterError = "exporter_error";
inline constexpr const char* kScrapeError = "scrape_error";
inline constexpr const char* kDriverError = "driver_error";
inline constexpr const char* kSourceStalled = "source_stalled";
inline constexpr const char* kSourceRecovered = "source_recovered";
inline constexpr const char* kRecorderCrashed = "recorder_crashed";
}  // namespace event_kind

// A result that is no series, as it is stored. document.h makes a struct of it.
struct Document {
  std::string kind;
  Labels labels;  // What it describes.
  Fields fields;
  TimeRange valid;  // The span of the recording that holds it. Stores fill it in.
};

// What was dropped, counted by reason.
using Losses = std::map<std::string, std::int64_t, std::less<>>;

inline void add_losses(Losses& total, const Losses& more) {
  for (const auto& [reason, count] : more) total[reason] += count;
}

namespace loss {
inline constexpr const char* kDamagedLine = "damaged_line";
inline constexpr const char* kUnfinishedLine = "unfinished_last_line";
inline constexpr const char* kBlankMarker = "blank_marker";
inline constexpr const char* kImpossibleValue = "impossible_value";
inline constexpr const char* kFailedRead = "failed_read";
inline constexpr const char* kSourceLate = "source_late";
inline constexpr const char* kUnwrittenTick = "unwritten_tick";
inline constexpr const char* kUnsentSample = "unsent_sample";
inline constexpr const char* kSkippedOutput = "skipped_output";
inline constexpr const char* kDamagedFrame = "damaged_frame";
inline constexpr const char* kUnreadableBlock = "unreadable_block";
inline constexpr const char* kUnreadableFile = "unreadable_file";
}  // namespace loss

}  // namespace fw
