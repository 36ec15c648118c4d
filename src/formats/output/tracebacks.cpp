#include "formats/output/tracebacks.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/code/stack_meaning.h"
#include "core/job/signal_names.h"
#include "core/limits/output.h"
#include "formats/output/error_signs.h"

namespace fw {
namespace {

constexpr std::string_view kHeader = "Traceback (most recent call last)", kFatal = "Fatal Python error: ";
constexpr std::string_view kBoxSide = "│";

// `File "train.py", line 12, in main`. faulthandler has no second comma, and a SyntaxError no function.
std::optional<CodeSite> frame_in(std::string_view text) {
  constexpr std::string_view kStart = "File \"", kLine = "\", line ";
  const std::size_t start = text.rfind(kStart), end = text.rfind(kLine);
  const auto line = end == std::string_view::npos ? std::nullopt : integer_after(text.substr(end), kLine);
  if (!line || start == std::string_view::npos || start + kStart.size() > end) return std::nullopt;
  const std::size_t in = text.find(" in ", end);
  const std::string_view function = in == std::string_view::npos ? "" : text.substr(in + 4);
  return CodeSite{std::string(text.substr(start + kStart.size(), end - start - kStart.size())), *line,
                  std::string(function.starts_with('<') ? function.substr(0, function.find('>') + 1)
                                                        : function.substr(0, function.find(' ')))};
}

// The frame as it is stored.
CodeSite kept_site(const CodeSite& frame) {
  return {kept_text(frame.file), frame.line, frame.function.empty() ? "<module>" : kept_text(frame.function)};
}

// The errors of an ExceptionGroup stand behind bars.
std::string_view without_margin(std::string_view text) {
  text = trim(text);
  return text.starts_with("| ") ? trim(text.substr(2)) : text;
}

// A class of any name, but not what programs print before a colon.
bool may_name_exception(std::string_view name) {
  const std::string_view last = name.substr(name.rfind('.') + 1);
  if (last.size() < name.size()) return name.size() > 4;
  const std::string word = lower(name);
  return !name.empty() && name[0] != word[0] && name != upper(name) && !name.ends_with("Warning") &&
         !is_one_of(word, {"epoch", "step", "iter", "iteration", "batch", "loss", "train", "training", "test",
                           "testing", "val", "validation", "eval", "evaluating", "note", "info", "rank"});
}

// What stands for both, where `later` was raised in handling `earlier`.
ProgramError in_handling(ProgramError earlier, ProgramError later) {
  const bool is_same = earlier.message == later.message;  // A pool raises its worker's error again.
  const bool says_more = earlier.kind == CrashKind::kException
                             ? later.kind != CrashKind::kLostPeer
                             : weight_of(later) == ErrorWeight::kKnownCause && later.kind != earlier.kind;
  if (is_same || !says_more) {
    earlier.is_fatal |= later.is_fatal;
    earlier.is_in_thread |= later.is_in_thread;
    if (earlier.site.file.empty() && earlier.kind != CrashKind::kSignal) earlier.site = later.site;
    return earlier;
  }
  const bool is_first = earlier.handled.empty();
  later.handled = is_first ? earlier.message : earlier.handled;
  later.handled_site = is_first ? earlier.site : earlier.handled_site;
  if (!later.rank) later.rank = earlier.rank;
  later.is_in_loader_worker |= earlier.is_in_loader_worker;
  later.is_fatal |= earlier.is_fatal;
  return later;
}

// A parent has raised its worker's error again, and quotes it.
ProgramError as_original(const ProgramError& wrapper, ProgramError original) {
  if (original.site.file.empty() && original.kind != CrashKind::kSignal) original.site = wrapper.site;
  if (!original.rank) original.rank = wrapper.rank;
  original.is_in_loader_worker |= wrapper.is_in_loader_worker;
  original.is_fatal = wrapper.is_fatal;
  original.is_in_thread = wrapper.is_in_thread;
  return original;
}

}  // namespace

std::vector<std::string_view> Tracebacks::cues() {
  return {"Traceback (most", "  File \"",         "Error",
          "Exception",       "Interrupt",         "--- Logging error",
          "Call stack:",     "Current thread 0x", "most recent call first"};
}

bool Tracebacks::is_reading(std::int64_t line) const {
  constexpr std::int64_t kLinesBetweenFrames = 100;
  return last_line_ && line <= *last_line_ + kLinesBetweenFrames;
}

Tracebacks::OfWriter& Tracebacks::state_of(const OutputLine& line) {
  // By then the first to fail is known.
  if (writers_.size() >= limit::kOutputParts.most) writers_.clear();
  return writers_[line.writer.id];
}

void Tracebacks::take_frame(OfWriter& state, const CodeSite& frame) {
  Origin& origin = state.heading.origin;
  if (origin == Origin::kUnknown) {
    origin = is_one_of(frame.function, {"<module>", "_run_module_as_main", "_bootstrap", ""}) ? Origin::kTop
             : frame.function == "_bootstrap_inner" ? Origin::kThread
                                                    : Origin::kCaught;
  }
  if (is_users_file(frame.file)) state.site = kept_site(frame);
  state.follows_frame = true;
}

// "│ /home/a/train.py:12 in main    │". A long one goes on in the next lines.
void Tracebacks::take_boxed(OfWriter& state, std::string_view text) {
  constexpr std::size_t kPathLength = 4096;
  text.remove_prefix(kBoxSide.size());
  const std::string_view inside = trim(text.substr(0, text.rfind(kBoxSide)));
  if (state.boxed && !inside.empty() && state.boxed->size() < kPathLength &&
      !(inside.starts_with('/') && contains(*state.boxed, " in "))) {
    const bool is_new_word = inside.starts_with("in ") || state.boxed->ends_with(" in");
    *state.boxed += (is_new_word ? " " : "") + std::string(inside);
    return;
  }
  const std::string whole = std::exchange(state.boxed, {}).value_or("");
  const std::size_t in = whole.rfind(" in "), colon = whole.rfind(':', in);
  if (in != std::string::npos && colon != std::string::npos) {
    if (const auto line = integer_after(std::string_view(whole).substr(colon), ":"))
      take_frame(state, {whole.substr(0, colon), *line, whole.substr(in + 4)});
  }
  if (text.starts_with(" /")) state.boxed = inside;
}

std::optional<PrintedError> Tracebacks::close(OfWriter& state, ProgramError error, std::int64_t line) {
  const Heading heading = state.heading;
  state.follows_frame = --state.open > 0;
  if (heading.origin == Origin::kIgnored) return std::nullopt;
  // A parent is anywhere when it learns that a child has ended.
  const bool is_of_child =
      error.signal || (error.kind == CrashKind::kChildFailed && !contains(error.type, "CalledProcessError"));
  if (!is_of_child) error.site = state.site;
  if (heading.rank) error.rank = heading.rank;
  error.is_fatal = heading.origin == Origin::kTop;
  error.is_in_thread = heading.origin == Origin::kThread;
  if (heading.link == Link::kNone || !state.last) return state.last = {std::move(error), line};
  ProgramError& last = state.last->error;
  last = heading.link == Link::kHandling ? in_handling(last, std::move(error))
                                         : as_original(last, std::move(error));
  return state.last;
}

// The lines that stand around a traceback and say whose it is.
bool Tracebacks::take_heading(const OutputLine& line, std::string_view text, Taken& taken) {
  if (text.starts_with("--- Logging error ---")) {
    state_of(line).next.origin = Origin::kIgnored;
    logging_error_line_ = line.number;
  } else if (text == "Call stack:" && logging_error_line_) {
    // It ends logging's report, which may have held a chain of tracebacks.
    taken.forget_after = std::exchange(logging_error_line_, {});
  } else if (text.starts_with("Exception ignored ")) {
    state_of(line).next.origin = Origin::kIgnored;
  } else if (text.starts_with("Exception in thread ")) {
    state_of(line).next.origin = Origin::kThread;
  } else if (text.starts_with("Error executing job with overrides")) {
    state_of(line).next.origin = Origin::kTop;  // Hydra leaves out the top frames.
  } else if (text.starts_with("During handling of the above exception") ||
             text.starts_with("The above exception was the direct cause")) {
    OfWriter& state = state_of(line);
    state.next.link = Link::kHandling;
    if (state.heading.origin == Origin::kIgnored) state.next.origin = Origin::kIgnored;
  } else if (text.starts_with("-- Process ") && text.ends_with("terminated with the following error:")) {
    state_of(line).next = {.link = Link::kOriginal, .rank = integer_after(text, "-- Process ")};
  } else {
    return false;
  }
  return true;
}

bool Tracebacks::take_dump(const OutputLine& line, std::string_view text, Taken& taken) {
  if (const std::size_t at = text.find(kFatal); at != std::string_view::npos) {
    const std::string_view what = text.substr(at + kFatal.size());
    const SignalName* signal = signal_starting(what);
    OfWriter& state = state_of(line);
    state = {.last = PrintedError{death_by_signal(signal                         ? signal->number
                                                  : what.starts_with("Floating") ? SIGFPE
                                                                                 : SIGABRT,
                                                  text.substr(at)),
                                  line.number}};
    state.last->error.is_fatal = true;
    taken.printed = state.last;
    return true;
  }
  if (text.ends_with("(most recent call first):")) {
    OfWriter& state = state_of(line);
    state.is_dumping = state.last && state.last->error.signal && !text.starts_with("Thread ");
    return true;
  }
  const auto found = writers_.find(line.writer.id);
  const auto frame = found != writers_.end() && found->second.is_dumping ? frame_in(text) : std::nullopt;
  if (!frame) return false;
  if (is_users_file(frame->file)) {
    found->second.is_dumping = false;
    found->second.last->error.site = kept_site(*frame);
    taken.printed = found->second.last;
  }
  return true;
}

Tracebacks::Taken Tracebacks::take(const OutputLine& line) {
  const std::string_view text = without_margin(line.text);
  Taken taken{.is_ours = true};
  if (take_heading(line, text, taken) || take_dump(line, text, taken)) return taken;
  if (contains(text, kHeader)) {
    OfWriter& state = state_of(line);
    const bool is_quoted = text.starts_with("Original ") || (trim(line.text).starts_with('|') && state.last);
    // One that never ended is not another rank's.
    if (line.writer.id != 0 || !is_reading(line.number)) state.open = 0;
    state.heading = std::exchange(state.next, {});
    if (is_quoted && state.heading.link == Link::kNone) state.heading.link = Link::kOriginal;
    if (state.open == 0) state.site = {};
    state.open += text.find(kHeader) == text.rfind(kHeader) ? 1 : 2;
    state.is_dumping = false;
    last_line_ = line.number;
    return taken;
  }
  const auto found = writers_.find(line.writer.id);
  const bool is_open = found != writers_.end() && found->second.open > 0;
  if (const auto frame = frame_in(text); frame && (is_open || frame->function.empty())) {
    // A script that cannot be compiled has no heading.
    if (!is_open) state_of(line) = {.open = 1};
    take_frame(state_of(line), *frame);
    last_line_ = line.number;
    return taken;
  }
  const std::string_view name = dotted_name(text);
  if (!is_open || !is_named_like_error(name)) return {};
  taken.printed = close(found->second, error_told_by(text, name), line.number);
  return taken;
}

std::optional<PrintedError> Tracebacks::take_plain(const OutputLine& line) {
  const auto found = writers_.find(line.writer.id);
  if (found == writers_.end() || found->second.open == 0 || line.text.empty()) return std::nullopt;
  OfWriter& state = found->second;
  if (line.text.starts_with(kBoxSide) || line.text.starts_with("╰")) {
    take_boxed(state, line.text.starts_with(kBoxSide) ? line.text : kBoxSide);
    last_line_ = line.number;
    return std::nullopt;
  }
  // Source lines are indented, and "else:" is no exception.
  const bool is_in_group = trim(line.text).starts_with("| ") && !trim(line.text).starts_with("|  ");
  const std::string_view text = is_in_group ? without_margin(line.text) : line.text;
  const std::string_view name = dotted_name(text);
  if (!state.follows_frame || name.empty() || is_named_like_error(name) || !may_name_exception(name))
    return std::nullopt;
  return close(state, error_told_by(text, name), line.number);
}

}  // namespace fw
