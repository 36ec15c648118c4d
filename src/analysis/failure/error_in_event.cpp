#include "analysis/failure/error_in_event.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/base/text.h"
#include "core/job/ending_text.h"
#include "core/job/failure.h"
#include "core/job/signal_names.h"

namespace fw {
namespace {

constexpr std::pair<std::string_view, CrashKind> kErrorsOfEvents[] = {
    {event_kind::kException, CrashKind::kException},
    {event_kind::kGpuOutOfMemory, CrashKind::kGpuOutOfMemory},
    {event_kind::kCudaError, CrashKind::kCudaError},
    {event_kind::kSharedMemory, CrashKind::kSharedMemory},
    {event_kind::kDiskFull, CrashKind::kDiskFull},
    {event_kind::kSignal, CrashKind::kSignal},
    {event_kind::kInterrupted, CrashKind::kInterrupted}};

// One of "after step 59", "in rank 3", "in task 3", "on gpu07" and "at train.py:88".
void take_place(std::string_view part, ProgramError& error) {
  const auto number = parse_integer(part.substr(part.find_last_of(" :") + 1));
  if (part.starts_with("on ")) error.node = part.substr(3);
  if (!number) return;
  if (part.starts_with("after step ")) error.step = static_cast<double>(*number);
  if (part.starts_with("in rank ")) error.rank = static_cast<int>(*number);
  if (part.starts_with("in task ")) error.task = static_cast<int>(*number);
  if (part.starts_with("at ") && contains(part, ":"))
    error.site = {std::string(part.substr(3, part.rfind(':') - 3)), static_cast<int>(*number)};
}

}  // namespace

std::optional<ProgramError> error_in_event(const Event& event) {
  const auto* known =
      std::ranges::find_if(kErrorsOfEvents, [&](const auto& one) { return one.first == event.kind; });
  const std::string_view text = event.text;
  const std::size_t colon = text.find(": ");
  if (known == std::end(kErrorsOfEvents) || colon == std::string_view::npos) return std::nullopt;
  ProgramError error{.kind = known->second,
                     .message = std::string(text.substr(colon + 2)),
                     .time = event.time,
                     .is_in_thread = text.starts_with("A background thread")};
  error.is_fatal = !error.is_in_thread;
  error.precedes_closing = error.is_fatal && !text.starts_with(kEndsInError);
  for (const std::string_view part : split(text.substr(0, colon), ',')) take_place(trim(part), error);
  if (const SignalName* signal =
          error.kind == CrashKind::kSignal ? signal_starting(error.message) : nullptr) {
    error.signal = signal->number;
  } else if (const std::string type = error.message.substr(0, error.message.find(':'));
             !contains(type, " ")) {
    error.type = type;
  }
  return error;
}

}  // namespace fw
