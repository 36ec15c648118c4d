#pragma once

#include <array>
#include <deque>
#include <functional>
#include <unordered_map>

#include "formats/logs/parts/part.h"
#include "formats/logs/tools/tool_formats.h"
#include "formats/output/cues.h"

namespace fw {

// The output of tools in a file: a parser for each tool and prefix, from the line that starts it.
class ToolParsers : public LineParser {
 public:
  explicit ToolParsers(const FileContext& around);

  std::vector<std::string_view> cues() const override;
  bool take(const OutputLine& line) override;
  bool take_leftover(const OutputLine& line) override;
  bool take_first(const OutputLine& line) override;
  // A piece of a line that is too long to be held.
  bool take_piece(const Line& piece);

  // Of a tool that is known beyond doubt.
  bool has_any() const { return has_any_; }
  std::vector<Part> finish(const LogOptions& options);

  // Is offered each JSON document first, and returns whether it was the job's own.
  std::function<bool(std::string_view)> take_document;
  std::function<bool()> has_table = [] { return false; };

 private:
  struct Open {
    const ToolFormat& format;
    std::unique_ptr<LogParser> parser;
    Part part;
  };
  struct Recent {
    std::string text;
    std::int64_t number = 0;
    Writer writer;  // Only its id counts.
  };

  std::vector<Open*>& open_for(const Writer& writer);
  bool start(const ToolFormat& format, const OutputLine& line);
  bool feed(Open& open, const Line& line);
  bool take_lost_gpu(const OutputLine& line);
  bool is_in_trace() const { return in_document_ && in_document_->format.has(ToolFormat::kIsWholeFile); }
  void remember(const OutputLine& line);

  const FileContext& around_;
  Cues cues_;
  std::deque<Open> all_;
  std::unordered_map<std::uint64_t, std::vector<Open*>> by_writer_;  // The last to have started comes first.
  std::vector<Open*> none_;
  Open *last_ = nullptr, *in_document_ = nullptr, *in_long_line_ = nullptr;
  bool has_any_ = false;
  // A tool's time or title may stand a few lines above the one that it is known by.
  std::array<Recent, 16> recent_;
  std::size_t recent_count_ = 0;
};

}  // namespace fw
