#pragma once

#include <optional>
#include <string>

#include "formats/gpu_log/gpu_log.h"
#include "formats/output/line_parser.h"
#include "formats/training/steps/progress.h"

namespace fw {

namespace loss {
inline constexpr const char* kUnreadLine =
    "unread_line";  // Of a part that failed, beside others that did not.
}

// What else a file has held so far.
struct FileContext {
  const Progress& progress;
  std::int64_t unknown_lines = 0;
};

// What one tool, under one prefix, wrote into a file.
struct Part {
  Part() = default;
  Part(std::string_view tool, const OutputLine& first)
      : name(tool),
        writer(first.writer.id),
        node(first.writer.node),
        task(first.writer.number()),
        first_line(first.number) {}

  void count_line(const Line& line, const FileContext& around) {
    ++lines;
    last_line = line.number;
    unknown_lines_before_end = around.unknown_lines;
  }
  void count_sample(const Progress& progress) {
    if (progress.steps != steps_seen_) meet_steps(progress);
    ++samples;
  }
  // The steps after its last sample.
  void count_end(const Progress& progress);
  // The first error ends it.
  void keep(const Result<void>& taken, std::int64_t line);
  bool has_failed() const { return !log.error().message.empty(); }

  std::string_view name;
  std::uint64_t writer = 0;
  std::string node;
  std::optional<std::int64_t> task;
  Result<GpuLog> log = Error{};
  bool sums_up_a_run = false, tells_of_health = false;

  std::int64_t first_line = 0, last_line = 0, lines = 0, samples = 0, unknown_lines_before_end = 0;
  // How often its samples had steps on both sides: of one run, or of two.
  std::int64_t amid_steps = 0, between_runs = 0;
  // The last sample that came right after a step, and the steps' clock then.
  std::int64_t anchor_sample = 0;
  Millis anchor_clock = 0;

 private:
  void meet_steps(const Progress& progress);

  std::int64_t steps_seen_ = 0, reading_ = 0;
};

}  // namespace fw
