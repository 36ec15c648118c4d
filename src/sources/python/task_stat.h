#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace fw {

// Where a program's code and stack begin. A fork keeps them, and `exec` changes them.
struct ProgramImage {
  std::uint64_t code = 0, stack = 0;

  bool operator==(const ProgramImage&) const = default;
};

// What the stack sampler needs of /proc/PID/task/TID/stat, which it reads at each sample.
struct TaskStat {
  std::string_view name;  // Into the text.
  char state = '?';
  pid_t parent = 0;
  bool has_execed = true;
  int threads = 0;
  std::uint64_t start_ticks = 0;
  ProgramImage image;
  bool is_main_thread = true;

  bool is_stopped() const { return state == 'T' || state == 't'; }
  bool has_ended() const { return state == 'Z' || state == 'X'; }
};

std::optional<TaskStat> parse_task_stat(std::string_view text);

}  // namespace fw
