#include "formats/output/exit_lines.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/job/signal_names.h"
#include "formats/output/error_lines.h"
#include "formats/output/error_signs.h"

namespace fw {
namespace {

// Python gives a signal as a negative status.
ProgramError exit_with(int status, std::string_view message) {
  constexpr int kSignals = 64;
  ProgramError exit =
      status < 0 && status >= -kSignals
          ? death_by_signal(-status, message)
          : ProgramError{.kind = CrashKind::kChildFailed, .message = kept_text(message), .exit_code = status};
  exit.is_fatal = true;
  return exit;
}

// "job.sh: line 12: 4711 Killed   python train.py", or "srun: error: gpu07: task 3: Segmentation fault".
std::optional<ProgramError> shells_signal(std::string_view text) {
  constexpr std::string_view kSrun = "srun: error: ";
  std::string_view told = text;
  const bool is_sruns = text.starts_with(kSrun) && contains(text, ": task");
  if (const std::size_t line = text.find(": line "); line != std::string_view::npos) {
    told.remove_prefix(std::min(text.find(':', line + 1), text.size() - 1) + 1);
    told.remove_prefix(std::min(told.find_first_not_of(" 0123456789"), told.size()));
  } else if (is_sruns) {
    told = trim(text.substr(text.rfind(':') + 1));
  } else if (!text.ends_with("(core dumped)") &&
             !is_one_of(text, {"Segmentation fault", "Bus error", "Aborted", "Killed"})) {
    return std::nullopt;
  }
  const SignalName* signal = signal_starting(told);
  // Scripts end their helpers with the others.
  if (!signal || !told.starts_with(signal->words) || is_of_monitor(told.substr(signal->words.size())) ||
      !is_one_of(signal->name, {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGKILL"}))
    return std::nullopt;
  ProgramError exit = exit_with(-signal->number, signal->words);
  if (is_sruns) {
    exit.task = integer_after(text, ": task ");
    exit.node = kept_text(text.substr(kSrun.size(), text.find(": task") - kSrun.size()));
  }
  return exit;
}

std::optional<ProgramError> launchers_word(std::string_view text) {
  std::optional<ProgramError> exit;
  if (const auto signal = integer_after(text, " exited on signal ");
      signal > 0 && contains(text, " noticed that ")) {
    exit = exit_with(-*signal, text);  // Open MPI.
    exit->rank = integer_after(text, " process rank ");
  } else if (const auto code = integer_after(text, " terminated with code ");
             code && contains(text, "Child process")) {
    exit = exit_with(*code, text);  // Lightning.
    exit->rank = integer_after(text, "[rank: ");
  } else if (const auto status = integer_after(text, " exits with return code = ")) {
    exit = exit_with(*status, text.substr(text.rfind("exits with return code = ")));  // DeepSpeed.
  } else if (text.starts_with("Detected KeyboardInterrupt, attempting graceful shutdown")) {
    exit = exit_with(-SIGINT, text);  // Lightning.
  }
  return exit;
}

}  // namespace

std::vector<std::string_view> ExitLines::cues() {
  return {"Segmentation fault",
          "Bus error",
          "Illegal instruction",
          "Floating point exception",
          "Aborted",
          "Killed",
          "(core dumped)",
          " exited on signal ",
          " terminated with code ",
          " with return code = ",
          "Root Cause (first",
          "  host      :",
          "(local_rank: ",
          "  exitcode  :",
          "Unable to shutdown process"};
}

ExitLines::Taken ExitLines::take_torchruns(std::string_view text) {
  if (contains(text, "Unable to shutdown process")) {
    has_had_to_kill_ = true;
  } else if (text.starts_with("Root Cause (first observed failure)")) {
    is_at_root_cause_ = true;
  } else if (text.starts_with("host      :")) {
    host_ = kept_text(text.substr(text.find(':') + 1));
  } else if (text.starts_with("rank      :")) {
    rank_ = integer_after(text, ":");
  } else if (const auto status = text.starts_with("exitcode  :") ? integer_after(text, ":") : std::nullopt;
             status && rank_) {
    const bool is_root = std::exchange(is_at_root_cause_, false);
    // Of ranks that end within one second, torchrun calls the lowest the root cause.
    const bool is_first = is_root && !std::exchange(has_other_status_, false);
    has_other_status_ |= !is_root && *status > 0;
    if (!is_root && (status == -SIGTERM || (status == -SIGKILL && has_had_to_kill_))) return {true};
    const SignalName* signal = *status < 0 && *status > -NSIG ? find_signal(-*status) : nullptr;
    ProgramError exit =
        exit_with(*status, signal ? std::string(signal->words) : fmt::format("Exit code {}", *status));
    exit.rank = rank_;
    if (host_ != "localhost") exit.node = host_;
    return {true, std::move(exit), is_first};
  } else {
    return {};
  }
  return {true};
}

ExitLines::Taken ExitLines::take(std::string_view text) {
  if (Taken taken = take_torchruns(text); taken.is_ours) return taken;
  auto exit = launchers_word(text);
  if (!exit) exit = shells_signal(text);
  return {exit.has_value(), exit, exit && exit->rank};
}

}  // namespace fw
