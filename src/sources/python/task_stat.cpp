#include "sources/python/task_stat.h"

#include <array>
#include <charconv>

namespace fw {

std::optional<TaskStat> parse_task_stat(std::string_view text) {
  // Counted as in proc(5).
  enum Field {
    kState = 3,
    kParent = 4,
    kFlags = 9,
    kThreads = 20,
    kStart = 22,
    kCode = 26,
    kStack = 28,
    kExitSignal = 38
  };
  constexpr std::uint64_t kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC.
  // The name may hold spaces and parentheses.
  const std::size_t open = text.find('('), close = text.rfind(')');
  if (open == std::string_view::npos || close == std::string_view::npos || close < open) return std::nullopt;
  const char* const end = text.data() + text.size();
  std::array<const char*, kExitSignal + 1> starts{};
  int field = kState;
  for (const char* at = text.data() + close; at + 1 < end && field <= kExitSignal; ++at) {
    if (*at == ' ') starts[field++] = at + 1;
  }
  if (field <= kExitSignal) return std::nullopt;
  const auto number = [&](Field which) {
    std::uint64_t value = 0;
    std::from_chars(starts[which], end, value);
    return value;
  };
  return TaskStat{.name = text.substr(open + 1, close - open - 1),
                  .state = *starts[kState],
                  .parent = static_cast<pid_t>(number(kParent)),
                  .has_execed = (number(kFlags) & kForkedWithoutExec) == 0,
                  .threads = static_cast<int>(number(kThreads)),
                  .start_ticks = number(kStart),
                  .image = {number(kCode), number(kStack)},
                  .is_main_thread = *starts[kExitSignal] != '-'};
}

}  // namespace fw
