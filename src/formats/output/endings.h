#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/job/program_error.h"
#include "formats/output/exit_lines.h"
#include "formats/output/line_parser.h"
#include "formats/output/tracebacks.h"
#include "formats/training/steps/progress.h"

namespace fw {

// How a job ended, by what its scheduler, its shell or Python printed.
class Endings : public LineParser {
 public:
  explicit Endings(const Progress& progress) : progress_(progress) {}

  std::vector<std::string_view> cues() const override;
  bool take(const OutputLine& line) override;
  bool take_first(const OutputLine& line) override;
  void mark_gap() override { tracebacks_.clear(); }

  bool has_any() const { return error_ || !told_.empty(); }
  // What has been read so far came by then.
  void mark_time(Millis time);

  struct Told {
    std::vector<Event> events;  // Without their times.
    std::vector<Document> documents;
  };
  // What is new. An error counts only when the output is over, since a program may catch one and go on.
  // `lines` is how many there have been, and `failed_at` when the job ended with a bad status.
  Told drain(bool is_over, std::int64_t lines, std::optional<Millis> failed_at = {});

 private:
  // What an error's writer has printed since.
  struct Sequels {
    int ordinary = 0;
    bool has_closed = false, is_over = false;
  };

  // Errors that came close together, with the one that explains them.
  struct Cascade {
    PrintedError cause;
    std::uint64_t writer = 0;
    std::int64_t steps = 0, first_line = 0, last_line = 0;
    bool is_fatal = false, is_in_thread = false;  // Any of them, and all.
    // A later one without a prefix has replaced it, which is right unless they were different ranks'.
    std::optional<PrintedError> replaced;
    Sequels sequels;
  };

  bool take_schedulers(const OutputLine& line);
  bool take_exit(const OutputLine& line);
  void take_error(const OutputLine& line, PrintedError printed);
  void join_cascade(const OutputLine& line, PrintedError printed);
  bool has_gone_on(std::int64_t line) const;
  bool may_precede_held_output(std::int64_t line) const;
  bool was_outlived() const;

  const Progress& progress_;
  std::vector<Event> events_;
  std::map<std::string, std::int64_t> told_;  // The scheduler's kinds, each with the steps done by then.
  std::optional<Cascade> error_;
  Tracebacks tracebacks_;
  ExitLines exits_;
  std::optional<std::int64_t> line_looked_at_;
  Sequels before_that_line_;
};

}  // namespace fw
