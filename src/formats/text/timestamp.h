#pragma once

#include <optional>
#include <string_view>

#include "core/result.h"
#include "core/time.h"

namespace fw {

// A time as a file spells it. Text without a zone is local time.
struct Timestamp {
  enum class Form {
    kDated,
    kTimeOfDay,  // Milliseconds since midnight.
    kNumber,     // Too small to be an epoch time: only `number` is set.
  } form = Form::kDated;
  // The two readings of a date such as 03/11/2026, which are equal for most spellings.
  std::optional<Millis> month_first;
  std::optional<Millis> day_first;
  double number = 0;
  bool has_seconds = true;
};

std::optional<Timestamp> parse_timestamp(std::string_view text);

// An instant on the command line: a date and time, epoch seconds, "now", or a duration ago.
Result<Millis> parse_instant(std::string_view text, Millis now);

}  // namespace fw
