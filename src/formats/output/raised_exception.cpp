#include "formats/output/raised_exception.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "core/base/text.h"
#include "core/job/document.h"
#include "formats/output/endings.h"
#include "formats/output/error_signs.h"

namespace fw {
namespace {

// Marks a type as one, whatever it is called.
constexpr std::string_view kAnyModule = "raised.";

// An exception's text, in which nothing can pass for a frame but those of a traceback that it quotes, such as
// a worker's. The types that end such tracebacks are added to `types`.
std::string without_false_frames(std::string_view text, std::vector<std::string>& types) {
  const auto margin = [](std::string_view line) {
    return std::min(line.find_first_not_of(" |+"), line.size());
  };
  const auto is_frame = [&](std::string_view line) {
    return line.substr(margin(line)).starts_with("File \"");
  };
  const std::vector<std::string_view> lines = split(text, '\n');
  std::optional<std::size_t> quoted_at;
  std::string kept;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    if (quoted_at && margin(line) <= *quoted_at && margin(line) < line.size()) {
      types.push_back(kept_text(dotted_name(line.substr(margin(line)))));
      quoted_at.reset();
    }
    if (line.ends_with("Traceback (most recent call last):") && i + 1 < lines.size() &&
        is_frame(lines[i + 1]))
      quoted_at = margin(line);
    if (i > 0) kept += '\n';
    kept += quoted_at && is_frame(line) ? std::string(line)
                                        : replace_all(replace_all(line, "File \"", "File '"), "│", "|");
  }
  return kept;
}

std::string as_printed(const std::vector<RaisedException>& chain, std::vector<std::string>& types) {
  std::string text;
  bool is_repeat = false;
  for (const RaisedException& exception : chain) {
    types.push_back(kept_text(exception.type));
    // A pool raises its worker's exception again, from one whose text is that worker's traceback.
    if (std::exchange(is_repeat, exception.type.ends_with("RemoteTraceback"))) continue;
    if (!text.empty()) text += "During handling of the above exception, another exception occurred:\n";
    text += "Traceback (most recent call last):\n  File \"<top>\", line 1, in <module>\n";
    for (const CodeSite& frame : exception.frames)
      text += fmt::format("  File \"{}\", line {}, in {}\n", printable(frame.file), frame.line,
                          printable(frame.function));
    text += fmt::format("{}{}: {}\n", is_named_like_error(exception.type) ? "" : kAnyModule, exception.type,
                        without_false_frames(exception.text, types));
  }
  return text;
}

std::string type_alone(std::string_view line) {
  if (line.starts_with(kAnyModule)) line.remove_prefix(kAnyModule.size());
  return std::string(line.substr(0, line.find(':')));
}

}  // namespace

std::optional<ProgramError> error_of_chain(const std::vector<RaisedException>& chain) {
  const Progress progress;
  Endings endings(progress);
  std::vector<std::string> types = {""};
  const std::string text = as_printed(chain, types);
  OutputLine line;
  for (const std::string_view one : split(text, '\n')) {
    line.text = one;
    ++line.number;
    endings.take_first(line);
    endings.take(line);
  }
  std::vector<ProgramError> errors = read_all<ProgramError>(endings.drain(/*is_over=*/true, 0).documents);
  if (errors.empty()) return std::nullopt;
  ProgramError& error = errors[0];
  error.message.clear();
  error.type = type_alone(error.type);
  error.handled = type_alone(error.handled);
  // Any line of a text may look like a type's, or name a host.
  if (std::ranges::count(types, error.type) == 0) error.type = kept_text(chain.back().type);
  if (std::ranges::count(types, error.handled) == 0) error.handled = kept_text(chain.front().type);
  error.node.clear();
  error.is_fatal = true;
  error.precedes_closing = error.follows_scheduler = false;
  return std::move(error);
}

}  // namespace fw
