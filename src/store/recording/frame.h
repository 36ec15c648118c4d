#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/base/result.h"

namespace fw {

// Numbers are part of the format. A reader skips those it does not know, and compaction keeps them.
enum class FrameType : std::uint8_t {
  kFacts = 1,
  kSeries = 2,
  kSamples = 3,
  kBlock = 4,
  kHistogram = 5,
  kEvent = 6,
  kDocument = 7,
  kLosses = 8,
  kEnd = 9,
  kStackNames = 10,
  kStackCounts = 11,
  kStackBlock = 12,
};

struct Frame {
  FrameType type;
  std::string_view payload;
  std::string_view whole;  // With its header.
};

void append_file_header(std::string& out);
// The bytes after the header. Refuses a file of a later format.
Result<std::string_view> skip_file_header(std::string_view file);

void append_frame(std::string& out, FrameType type, std::string_view payload);

// Visits each sound frame. Returns the number of damaged stretches skipped; a torn tail is none.
std::int64_t scan_frames(std::string_view bytes, const std::function<void(const Frame&)>& visit);

}  // namespace fw
