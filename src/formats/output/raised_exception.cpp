#include "formats/output/raised_exception.h"

#include <fmt/core.h>

#include <utility>

#include "core/base/text.h"
#include "core/job/document.h"
#include "formats/output/endings.h"
#include "formats/output/error_signs.h"

namespace fw {
namespace {

// Marks a type as one, whatever it is called.
constexpr std::string_view kAnyModule = "raised.";

std::string as_printed(const std::vector<RaisedException>& chain) {
  std::string text;
  bool is_repeat = false;
  for (const RaisedException& exception : chain) {
    // A pool raises its worker's exception again, from one whose text is that worker's traceback.
    if (std::exchange(is_repeat, exception.type.ends_with("RemoteTraceback"))) continue;
    if (!text.empty()) text += "During handling of the above exception, another exception occurred:\n";
    text += "Traceback (most recent call last):\n  File \"<top>\", line 1, in <module>\n";
    for (const CodeSite& frame : exception.frames)
      text += fmt::format("  File \"{}\", line {}, in {}\n", printable(frame.file), frame.line,
                          printable(frame.function));
    text += fmt::format("{}{}: {}\n", is_named_like_error(exception.type) ? "" : kAnyModule, exception.type,
                        exception.text);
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
  const std::string text = as_printed(chain);
  OutputLine line;
  for (const std::string_view one : split(text, '\n')) {
    line.text = one;
    ++line.number;
    endings.take_first(line);
    endings.take(line);
  }
  std::vector<ProgramError> errors = read_all<ProgramError>(endings.drain(true, 0).documents);
  if (errors.empty()) return std::nullopt;
  ProgramError& error = errors[0];
  error.message.clear();
  error.type = type_alone(error.type);
  error.handled = type_alone(error.handled);
  error.is_fatal = true;
  error.precedes_closing = error.follows_scheduler = false;
  return std::move(error);
}

}  // namespace fw
