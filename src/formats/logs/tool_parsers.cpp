#include "formats/logs/tool_parsers.h"

#include <algorithm>
#include <bit>

#include "core/base/text.h"
#include "core/limits/output.h"
#include "formats/logs/tools/device_log.h"
#include "formats/logs/tools/json_log.h"

namespace fw {
namespace {

constexpr std::int64_t kTopOfToolOutput = 100;

}  // namespace

ToolParsers::ToolParsers(const FileContext& around) : around_(around) {
  wants_leftovers = wants_cut_lines = true;
  for (const ToolFormat& format : tool_formats()) {
    for (const std::string_view cue : format.cues) cues_.add(cue, 1U << (&format - tool_formats().data()));
  }
}

std::vector<std::string_view> ToolParsers::cues() const {
  std::vector<std::string_view> all;
  for (const ToolFormat& format : tool_formats())
    all.insert(all.end(), format.cues.begin(), format.cues.end());
  return all;
}

std::vector<ToolParsers::Open*>& ToolParsers::open_for(const Writer& writer) {
  if (!last_) return none_;
  auto found = by_writer_.find(writer.id);
  if (found == by_writer_.end() && writer.is_guessed) found = by_writer_.find(0);
  return found == by_writer_.end() ? none_ : found->second;
}

bool ToolParsers::feed(Open& open, const Line& line) {
  open.part.count_line(line, around_);
  if (!open.part.has_failed()) open.part.keep(open.parser->take(line), line.number);
  last_ = &open;
  const bool is_inside =
      open.format.has(ToolFormat::kIsWholeFile) || (!open.part.has_failed() && open.parser->is_inside());
  if (is_inside || in_document_ == &open) in_document_ = is_inside ? &open : nullptr;
  wants_first_look = in_document_ != nullptr;
  return true;
}

bool ToolParsers::start(const ToolFormat& format, const OutputLine& line) {
  // Other JSON may have a trace's keys, and must not swallow all that follows.
  if (format.has(ToolFormat::kIsWholeFile) && (has_any_ || around_.progress.steps > 0)) return false;
  std::vector<Open*>& others = open_for(line.writer);
  const auto known = std::ranges::find(others, &format, [](const Open* open) { return &open->format; });
  if (known != others.end()) {
    std::rotate(others.begin(), known, known + 1);
    others[0]->part.count_sample(around_.progress);
    return feed(*others[0], line);
  }
  if (all_.size() >= limit::kOutputParts.most) {
    limit::kOutputParts.count(losses);
    return true;
  }
  Open& open = all_.emplace_back(
      Open{format, format.make ? format.make() : make_json_parser(take_document), Part(format.name, line)});
  open.part.sums_up_a_run = format.has(ToolFormat::kSumsUpARun);
  open.part.tells_of_health = format.has(ToolFormat::kTellsOfHealth);
  std::vector<Open*>& own = by_writer_[line.writer.id];
  own.insert(own.begin(), &open);
  for (std::size_t age = std::min(recent_count_, recent_.size()); age > 0; --age) {
    const Recent& earlier = recent_[(recent_count_ - age) % recent_.size()];
    const Line text{earlier.text, earlier.number};
    if (earlier.writer.may_be(line.writer.id) && earlier.number + std::ssize(recent_) >= line.number &&
        (Stamp::of_line(text) || format.follows(earlier.text)))
      open.part.keep(open.parser->take(text), text.number);
  }
  open.part.count_sample(around_.progress);
  return feed(open, line);
}

// It may stand in any of nvidia-smi's forms, or in place of one.
bool ToolParsers::take_lost_gpu(const OutputLine& line) {
  const std::vector<Open*>& open = open_for(line.writer);
  const auto smi =
      std::ranges::find_if(open, [](const Open* one) { return one->format.has(ToolFormat::kIsNvidiaSmi); });
  return smi != open.end() && feed(**smi, line);
}

bool ToolParsers::take(const OutputLine& line) {
  if (contains(line.text, "determine the device handle")) {
    if (has_table()) return false;
    if (take_lost_gpu(line)) return true;
  }
  for (Cues::Groups cued = cues_.find(line.text); cued != 0; cued &= cued - 1) {
    const ToolFormat& format = tool_formats()[std::countr_zero(cued)];
    if (format.starts(line.text) && start(format, line)) return has_any_ = true;
  }
  return false;
}

bool ToolParsers::take_first(const OutputLine& line) {
  if (!in_document_) return false;
  if (is_in_trace()) return feed(*in_document_, line);
  // A string in a document may quote any other kind of line. But its keys may also show it to be a trace.
  const auto starts_whole_file = [&](const ToolFormat& format) {
    return format.has(ToolFormat::kIsWholeFile) && format.starts(line.text);
  };
  return line.writer.may_be(in_document_->part.writer) && trim(line.text).starts_with('"') &&
         (has_any_ || std::ranges::none_of(tool_formats(), starts_whole_file)) && feed(*in_document_, line);
}

void ToolParsers::remember(const OutputLine& line) {
  constexpr std::size_t kTitleLength = 120;
  if (line.text.size() > kTitleLength) return;
  Recent& recent = recent_[recent_count_++ % recent_.size()];
  recent.text = line.text;
  recent.number = line.number;
  recent.writer = line.writer;
}

bool ToolParsers::take_leftover(const OutputLine& line) {
  if (trim(line.text).empty()) return false;
  const std::vector<Open*>& open = open_for(line.writer);
  const auto is_in_json = [&](const Open* one) {
    return one->parser->is_inside() && may_be_inside_json(line.text);
  };
  if (const auto json = std::ranges::find_if(open, is_in_json); json != open.end()) return feed(**json, line);
  // `date` dates whatever runs next, be it a table.
  if (!open.empty() && Stamp::of_line(line)) {
    for (Open* one : open) {
      if (!one->part.has_failed() && !one->parser->is_inside())
        one->part.keep(one->parser->take(line), line.number);
    }
    remember(line);
    return false;
  }
  for (Open* one : open) {
    if (!one->format.follows(line.text)) continue;
    remember(line);
    return feed(*one, line);
  }
  const bool is_at_top = line.number <= kTopOfToolOutput && !has_any_ && around_.progress.steps == 0;
  for (const ToolFormat& format : is_at_top ? tool_formats() : std::span<const ToolFormat>()) {
    if (format.may_open_file && format.may_open_file(line.text)) return start(format, line);
  }
  if (json_format().starts(line.text)) return start(json_format(), line);
  remember(line);
  return false;
}

bool ToolParsers::take_piece(const Line& piece) {
  if (in_long_line_ && in_long_line_->part.last_line == piece.number) return feed(*in_long_line_, piece);
  const auto starts = [&](const ToolFormat& format) {
    return format.has(ToolFormat::kHasLongLines) && !(in_document_ && &format == &json_format()) &&
           format.starts(piece.text) && start(format, {piece});
  };
  const bool is_taken = (!is_in_trace() && std::ranges::any_of(tool_formats(), starts)) ||
                        (in_document_ && feed(*in_document_, piece));
  in_long_line_ = is_taken ? last_ : nullptr;
  return is_taken;
}

std::vector<Part> ToolParsers::finish(const LogOptions& options) {
  std::vector<Part> parts;
  for (Open& open : all_) {
    // What was read as JSON before a trace showed itself is the start of that trace.
    if (is_in_trace() && open.parser->is_inside()) continue;
    if (!open.part.has_failed()) {
      auto log = open.parser->finish(options);
      if (!log) open.part.keep(log.error(), open.part.first_line);
      if (log) open.part.log = std::move(log);
    }
    // Times at the start of lines prove nothing.
    if (open.format.may_open_file && !open.part.log)
      open.part.log = Error{.message = open.part.log.error().message, .kind = ErrorKind::kAbsent};
    open.parser.reset();
    parts.push_back(std::move(open.part));
  }
  return parts;
}

}  // namespace fw
