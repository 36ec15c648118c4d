#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/program_error.h"
#include "formats/output/line_parser.h"

namespace fw {

struct PrintedError {
  ProgramError error;
  // The same for an exception, those that were raised in handling it, and the same one raised again in a
  // parent. Each stands for those before it. 0 for an error with no traceback.
  std::int64_t chain = 0;
};

// Reads Python's tracebacks, rich's and faulthandler's dumps, of many writers at once.
class Tracebacks {
 public:
  struct Taken {
    bool is_ours = false;
    std::optional<PrintedError> printed;
    std::optional<std::int64_t> forget_after;  // Errors since that line were logging's own.
  };

  static std::vector<std::string_view> cues();
  Taken take(const OutputLine& line);
  // While `is_reading`: for the lines that may hold no cue.
  std::optional<PrintedError> take_plain(const OutputLine& line);
  bool is_reading(std::int64_t line) const;
  // The next one without a prefix is that rank's.
  void expect_rank(int rank) { writers_[0].next.rank = rank; }
  void clear() { writers_.clear(); }

 private:
  // Where a traceback comes from. One that starts below the program's top was caught.
  enum class Origin : std::uint8_t { kUnknown, kCaught, kTop, kThread, kIgnored };
  // To the error before.
  enum class Link : std::uint8_t { kNone, kHandling, kOriginal };

  // What the lines before a traceback say of it.
  struct Heading {
    Origin origin = Origin::kUnknown;
    Link link = Link::kNone;
    std::optional<int> rank;
  };

  struct OfWriter {
    Heading next, heading;
    int open = 0;  // Ranks without a prefix print into each other's.
    CodeSite site;
    bool follows_frame = false;
    std::optional<std::string> boxed;  // The lines so far of a frame that rich has wrapped.
    std::optional<PrintedError> last;
    bool is_dumping = false;  // The frames of the thread that crashed, innermost first.
  };

  OfWriter& state_of(const OutputLine& line);
  bool take_heading(const OutputLine& line, std::string_view text, Taken& taken);
  bool take_dump(const OutputLine& line, std::string_view text, Taken& taken);
  static void take_frame(OfWriter& state, const CodeSite& frame);
  static void take_boxed(OfWriter& state, std::string_view text);
  static std::optional<PrintedError> close(OfWriter& state, ProgramError error, std::int64_t line);

  std::map<std::uint64_t, OfWriter> writers_;
  std::optional<std::int64_t> last_line_, logging_error_line_;
};

}  // namespace fw
