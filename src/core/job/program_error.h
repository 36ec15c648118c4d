#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.h"
#include "core/code/code_site.h"

// What was seen of a job's end, beside its exit status.
namespace fw {

enum class CrashKind : std::uint8_t {
  kException,
  kGpuOutOfMemory,
  kOutOfMemory,
  kSharedMemory,
  kDiskFull,
  kCudaError,
  kCollectiveTimeout,
  kInterrupted,
  kSignal,
  kLostPeer,    // A rank's word that another is gone.
  kChildFailed  // A launcher's or a loader's word that one of its processes ended.
};

inline std::span<const std::string_view> stored_names(CrashKind /*unused*/) {
  static constexpr std::array<std::string_view, 11> kNames = {
      "exception", "gpu_out_of_memory", "out_of_memory",      "shared_memory",
      "disk_full", "cuda_error",        "collective_timeout", "interrupted",
      "signal",    "lost_peer",         "child_failed"};
  return kNames;
}

// The error that ended a program, with those that followed from it folded in.
struct ProgramError {
  static constexpr const char* kKind = "program_error";
  CrashKind kind = CrashKind::kException;
  std::string type;     // "torch.OutOfMemoryError". Empty for what is no exception.
  std::string message;  // As printed, with secrets masked. Empty if the output was not seen.
  std::optional<int> signal, exit_code;
  CodeSite site;  // Without a file if there is none.

  std::optional<int> rank;
  std::optional<int> task;  // By the launcher, which may have started many ranks in it.
  std::string node;
  std::optional<Millis> time;
  std::optional<double> step;  // The last that was logged before it.

  std::string handled;  // The error that was being handled when it was raised.
  CodeSite handled_site;
  // In order: the other ranks that met the same error, and those that only lost their peer.
  std::vector<int> alike, followers;

  bool is_in_loader_worker = false, is_in_thread = false;
  bool is_fatal = false;           // Nothing caught it.
  bool precedes_closing = false;   // A line such as "done" follows, which may be a script's.
  bool follows_scheduler = false;  // The scheduler was ending the job.

  std::optional<int> number() const { return rank ? rank : task; }

  static void fields(auto& self, auto& field) {
    field("kind", self.kind);
    field("type", self.type);
    field("message", self.message);
    field("signal", self.signal);
    field("exit_code", self.exit_code);
    field("file", self.site.file);
    field("line", self.site.line);
    field("function", self.site.function);
    field("rank", self.rank);
    field("task", self.task);
    field("node", self.node);
    field("time", self.time);
    field("step", self.step);
    field("handled", self.handled);
    field("handled_file", self.handled_site.file);
    field("handled_line", self.handled_site.line);
    field("handled_function", self.handled_site.function);
    field("alike", self.alike);
    field("followers", self.followers);
    field("in_loader_worker", self.is_in_loader_worker);
    field("in_thread", self.is_in_thread);
    field("fatal", self.is_fatal);
    field("precedes_closing", self.precedes_closing);
    field("follows_scheduler", self.follows_scheduler);
  }
};

// How much an error says of why the job ended.
enum class ErrorWeight : std::uint8_t { kAfterword, kConsequence, kCause, kKnownCause };
ErrorWeight weight_of(const ProgramError& error);

// Leaves in `cause` the one that explains the other, which of two equals is the earlier. Returns whether that
// is `later`.
bool fold_error(ProgramError& cause, ProgramError later);

// The scheduler said that it ended the job, and steps were logged after that.
struct OutlivedNotice {
  static constexpr const char* kKind = "outlived_notice";
  std::string event_kind;

  static void fields(auto& self, auto& field) { field("event_kind", self.event_kind); }
};

// The last SIGINT, SIGTERM, SIGHUP or SIGQUIT that `run` received for its command.
struct RequestToEnd {
  static constexpr const char* kKind = "request_to_end";
  int signal = 0;
  Millis time = 0;

  static void fields(auto& self, auto& field) {
    field("signal", self.signal);
    field("time", self.time);
  }
};

// The command's streams that went to a terminal or pipe, and so were not read.
struct UnseenOutput {
  static constexpr const char* kKind = "unseen_output";
  bool output = false, errors = false;

  static void fields(auto& self, auto& field) {
    field("stdout", self.output);
    field("stderr", self.errors);
  }
};

}  // namespace fw
