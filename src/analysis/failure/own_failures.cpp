#include "analysis/failure/own_failures.h"

#include <algorithm>
#include <csignal>

#include "analysis/code/code_assessment.h"
#include "analysis/code/rank_words.h"
#include "analysis/failure/failure_words.h"
#include "analysis/failure/gpu_memory.h"
#include "core/job/ending_text.h"
#include "core/job/signal_names.h"

namespace fw {
namespace {

// An error, with the words for who met it and where.
struct Told {
  const EndEvidence& end;
  const ProgramError& error;
  std::string who, where;
};

std::string short_type(const ProgramError& error) {
  const std::string last = error.type.substr(error.type.rfind('.') + 1);
  return last.size() > std::string_view("Error").size() ? last : error.type;
}

void tell_exception(const Told& told, JobFailure& failure) {
  const ProgramError& error = told.error;
  failure.kind = FailureKind::kException;
  failure.headline =
      fmt::format("Crashed: {} {}{}.", told.who,
                  error.type.empty() ? "met an error" : "raised " + short_type(error), told.where);
  const bool may_pass =
      contains_any(error.type + error.message,
                   {"ConnectionError", "ConnectionRe", "Timeout", "timed out", "HTTPError", "URLError",
                    "DistNetworkError", "ddress already in use", "Stale file handle", "Input/output error"});
  if (may_pass) {
    failure.retry = true;
    failure.advice.emplace_back(
        "The error is about the network or the storage, so running it again may help.");
  } else if (contains_any(error.type + error.message,
                          {"DistBackendError", "NCCL error", "BrokenPipeError"})) {
    failure.advice.emplace_back("The cause may be in another process. For NCCL, NCCL_DEBUG=WARN says more.");
  } else {
    failure.retry = false;
    failure.advice.push_back(
        fmt::format("{} Without a change, it will probably fail in the same way again.",
                    error.site.file.empty() ? "Start from its traceback." : "Start from that line."));
  }
}

void tell_cuda_error(const Told& told, JobFailure& failure) {
  const std::string& message = told.error.message;
  if (contains_any(message,
                   {"uncorrectable ECC", "uncorrectable NVLink", "ECC_UNCORRECTABLE", "hardware error"})) {
    failure.kind = FailureKind::kHardware;
    failure.headline =
        fmt::format("Hardware fault: the driver reported an uncorrectable error to {}.", told.who);
    failure.retry = true;
    failure.advice.emplace_back("Run it again on another node, and tell this one's administrators.");
    return;
  }
  failure.kind = FailureKind::kCudaError;
  failure.headline = fmt::format("Crashed: {} met a {} error{}.", told.who,
                                 contains(message, "HIP error") ? "HIP" : "CUDA", told.where);
  const bool is_assert = contains(message, "device-side assert");
  if (is_assert ||
      contains_any(message, {"illegal memory access", "misaligned", "invalid ", "no kernel image"}))
    failure.retry = false;
  if (is_assert)
    failure.advice.emplace_back(
        "That is most often an index out of range, such as a label or a token past the end of its table.");
  failure.advice.push_back(
      told.end.job.vendor().phrase("Kernels report errors late, so the call at fault may be an earlier one: "
                                   "CUDA_LAUNCH_BLOCKING=1 shows it."));
  if (!failure.retry.has_value())
    failure.advice.emplace_back("If it recurs only on one node, tell the machine's administrators.");
}

void tell_signal(const Told& told, JobFailure& failure) {
  const int signal = told.error.signal.value_or(0);
  const bool is_crash =
      signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
  failure.kind = FailureKind::kSignal;
  failure.headline = fmt::format("{}: {} {} {}{}.", is_crash ? "Crashed" : "Killed", told.who,
                                 is_crash ? "died of" : "was ended by",
                                 signal ? name_signal(signal) : "a signal", told.where);
  if (signal == SIGKILL) {
    failure.advice.emplace_back(
        "SIGKILL comes from a person, a scheduler, or the kernel when memory runs out. No kill for memory "
        "was recorded; the node's dmesg would show one.");
  } else if (signal == SIGILL) {
    failure.retry = false;
    failure.advice.emplace_back("A library was probably built for a newer CPU than this one.");
  } else if (signal == SIGBUS) {
    failure.advice.emplace_back("That is most often a full /dev/shm, or a mapped file that was cut short.");
  } else if (signal == SIGXCPU || signal == SIGXFSZ) {
    failure.retry = false;
    failure.advice.emplace_back("It went over a limit on CPU time or file size. ulimit -a shows the limits.");
  } else if (signal == SIGHUP) {
    failure.retry = true;
    failure.advice.emplace_back(
        "Its terminal or connection probably closed. Run it under tmux, nohup or a scheduler.");
  } else if (signal == SIGPIPE) {
    failure.advice.emplace_back("It wrote to a pipe whose reader, such as head, had already ended.");
  } else if (!is_crash) {
    failure.retry = true;
    failure.advice.emplace_back(
        "That signal comes from a person, a scheduler or a time-out. Resume from the last checkpoint.");
  }
  if (is_crash && told.error.site.file.empty() && told.end.ran_python())
    failure.advice.emplace_back(
        "The fault is in native code. PYTHONFAULTHANDLER=1 prints the line that called it.");
  if (is_crash && !told.error.site.file.empty())
    failure.advice.emplace_back("The fault is in the native code that this line calls.");
}

// The ranks that were last seen outside a collective, while the one that timed out was in it.
std::vector<RanksAt> absent_from_collective(const CodeAssessment& code, std::optional<int> waiting) {
  if (code.stall) return code.stall->elsewhere;
  std::vector<RanksAt> absent = code.last_seen;
  std::erase_if(absent, [&](const RanksAt& at) {
    return at.activity == Activity::kCollective || !at.site ||
           std::ranges::count(at.ranks, waiting.value_or(-1)) > 0;
  });
  return waiting && absent.size() * 2 <= code.last_seen.size() ? absent : std::vector<RanksAt>();
}

void tell_timeout(const Told& told, JobFailure& failure) {
  const JobAssessment& job = told.end.job;
  failure.kind = FailureKind::kCollectiveTimeout;
  const auto absent = job.code ? absent_from_collective(*job.code, told.error.rank) : std::vector<RanksAt>();
  if (absent.empty() || absent[0].ranks.empty()) {
    failure.headline = fmt::format("Timed out: {} gave up waiting for other ranks{}.", told.who, told.where);
    add_final_stall(job, failure);
    failure.advice.emplace_back(
        "A rank that reports a time-out was only waiting. Look for one that reported none: it was stuck, "
        "slow or in another branch. If every rank timed out, suspect the network, or collectives that the "
        "ranks call in different orders.");
    return;
  }
  const RanksAt& late = absent[0];
  failure.rank = late.ranks[0];
  failure.site = late.site;
  if (job.node_count() > 1) failure.node.clear();
  failure.headline =
      fmt::format("Timed out: {} gave up waiting for {}, last seen{}{}.", told.who,
                  describe_ranks(late.ranks), late.site ? at_site(*late.site) : " outside your code",
                  late.calling.empty() ? "" : " (" + late.calling + ")");
  if (!told.where.empty())
    failure.evidence.push_back(fmt::format("{} was waiting{}.", capitalised(told.who), told.where));
  failure.advice.push_back(fmt::format(
      "Find what held up {} there. If that work is meant to take so long, give init_process_group a longer "
      "timeout.",
      describe_ranks(late.ranks)));
}

void tell_second_hand(const Told& told, JobFailure& failure) {
  const ProgramError& error = told.error;
  if (error.kind == CrashKind::kLostPeer) {
    failure.headline =
        fmt::format("Crashed: {} lost its connection to another rank{}.", told.who, told.where);
    failure.advice.emplace_back(
        "The cause is probably in that other rank, whose end was not seen. Look in its output.");
    // It is not the first to fail.
    failure.rank.reset();
    failure.site.reset();
    failure.node.clear();
  } else if (error.type.ends_with("CalledProcessError") && !error.site.file.empty()) {
    tell_exception(told, failure);
  } else {
    const bool is_named = error.number() || error.is_in_loader_worker;
    failure.headline =
        fmt::format("Failed: {} ended{}.", is_named ? told.who : "one of its processes",
                    error.exit_code ? fmt::format(" with status {}", *error.exit_code) : " unexpectedly");
    failure.evidence.emplace_back("flopwatch saw no error message from that process.");
    if (error.exit_code == 1) failure.kind = FailureKind::kException;
  }
}

void tell_shortage(const Told& told, JobFailure& failure) {
  const auto tell = [&](FailureKind kind, const std::string& what, const char* advice) {
    failure.kind = kind;
    failure.headline = fmt::format("Crashed: {} ran out of {}{}.", told.who, what, told.where);
    failure.retry = false;
    if (advice) failure.advice.emplace_back(advice);
  };
  switch (told.error.kind) {
    case CrashKind::kGpuOutOfMemory:
      tell(FailureKind::kGpuOutOfMemory, told.end.job.vendor().phrase("GPU memory"), nullptr);
      return explain_gpu_memory(told.end, told.error, failure);
    case CrashKind::kOutOfMemory:
      return tell(
          FailureKind::kOutOfMemory, "memory",
          "Check the size of that allocation. If it is right, work in pieces or ask for more memory.");
    case CrashKind::kSharedMemory:
      return tell(FailureKind::kSharedMemory, "shared memory",
                  "Give the container a larger /dev/shm (--shm-size), or use fewer loader workers.");
    default:
      tell(
          FailureKind::kDiskFull, "disk space or quota",
          "Free some space or quota, or keep fewer checkpoints. The file that it was writing is incomplete.");
      if (told.error.type == "RuntimeError" && !contains_any(told.error.message, {"No space", "quota"}))
        failure.headline =
            fmt::format("Crashed: {} could not write a file{}, probably for lack of disk space or quota.",
                        told.who, told.where);
  }
}

// gloo starts with the path that it was built in.
std::string without_source_path(std::string message) {
  const std::size_t start = message.find(": [/"), end = message.find("] ", start);
  return end == std::string::npos ? message : message.erase(start + 2, end - start);
}

void add_cascade(const ProgramError& error, JobFailure& failure) {
  if (!error.handled.empty() || !error.handled_site.file.empty())
    failure.evidence.push_back(fmt::format("It was raised while handling an earlier error{}{}{}.",
                                           at_site(error.handled_site), error.handled.empty() ? "" : ": ",
                                           first_sentences(error.handled)));
  if (!error.alike.empty() && error.kind != CrashKind::kInterrupted)
    failure.evidence.push_back(
        fmt::format("{} failed in the same way.", capitalised(describe_ranks(error.alike))));
  if (!error.followers.empty() && error.kind != CrashKind::kLostPeer && error.kind != CrashKind::kInterrupted)
    failure.evidence.push_back(
        fmt::format("The broken connection in {} is a result of this, and not the cause.",
                    describe_ranks(error.followers)));
  if (error.precedes_closing)
    failure.evidence.emplace_back(
        "Later lines of the output look like a normal end, but may come from the script around the program.");
}

}  // namespace

JobFailure failure_of_error(const EndEvidence& end, const ProgramError& error) {
  const Told told{end, error, subject_of(end.job, error), at_site(error.site)};
  JobFailure failure{.message = error.message.empty() ? error.type : error.message,
                     .rank = error.number(),
                     .node = error.node,
                     .time = error.time};
  if (!error.site.file.empty()) failure.site = error.site;
  if (failure.message.empty() && error.signal) failure.message = name_signal(*error.signal);
  // A signal's name, or an exception's alone, is in the headline.
  if (contains(error.message, ": ") && !(error.kind == CrashKind::kSignal && error.type.empty()))
    failure.evidence.emplace_back(first_sentences(without_source_path(error.message)));

  switch (error.kind) {
    case CrashKind::kException: tell_exception(told, failure); break;
    case CrashKind::kCudaError: tell_cuda_error(told, failure); break;
    case CrashKind::kSignal: tell_signal(told, failure); break;
    case CrashKind::kCollectiveTimeout: tell_timeout(told, failure); break;
    case CrashKind::kInterrupted:
      failure.kind = FailureKind::kInterrupted;
      failure.headline = fmt::format("Interrupted by Ctrl-C or SIGINT{}.", told.where);
      failure.evidence.clear();
      add_final_stall(end.job, failure);
      break;
    case CrashKind::kLostPeer:
    case CrashKind::kChildFailed: tell_second_hand(told, failure); break;
    default: tell_shortage(told, failure);
  }
  add_cascade(error, failure);
  if (const auto signal = end.job.job.ending.signal;
      signal && !error.signal && error.kind != CrashKind::kInterrupted)
    failure.evidence.push_back(
        fmt::format("The program later ended with {}, but this error came first.", name_signal(*signal)));
  // A rank's stack says nothing of its worker's, nor of a rank that is not known.
  if (!error.is_in_loader_worker && error.kind != CrashKind::kLostPeer) add_last_seen(end.job, failure);
  const bool has_no_words =
      error.kind == CrashKind::kInterrupted || (error.signal && error.signal != SIGABRT);
  if (error.message.empty() && !has_no_words) add_way_to_message(end, failure);
  return failure;
}

JobFailure failure_of_status(const EndEvidence& end) {
  constexpr int kShellsMark = 128;
  const Ending& ending = end.job.job.ending;
  const int status = ending.exit_code.value_or(0);
  const bool is_shells = status > kShellsMark && find_signal(status - kShellsMark);
  const auto signal = ending.signal ? ending.signal
                      : is_shells   ? std::optional(status - kShellsMark)
                      : end.request ? std::optional(end.request->signal)
                                    : std::nullopt;
  if (signal) {
    JobFailure failure = failure_of_error(
        end, {.kind = signal == SIGINT ? CrashKind::kInterrupted : CrashKind::kSignal, .signal = signal});
    if (!ending.signal)
      failure.evidence.insert(
          failure.evidence.begin(),
          fmt::format(
              fmt::runtime(is_shells ? "It ended with status {}, which is how a shell reports that signal."
                                     : "It was sent that signal, and ended with status {}."),
              status));
    if (signal != SIGINT) add_final_stall(end.job, failure);
    return failure;
  }
  JobFailure failure{.message = status ? fmt::format("Exit code {}", status) : ending.scheduler_state,
                     .headline = status ? fmt::format("Failed with status {}.", status) : "Failed."};
  if (status == 1 && end.ran_python()) {
    failure.kind = FailureKind::kException;
    failure.evidence.emplace_back(
        "Python gives that status after an uncaught exception or sys.exit(1). flopwatch did not see the "
        "error itself.");
  } else if (status == 126 || status == 127) {
    failure.retry = false;
    failure.evidence.emplace_back("A shell gives that status when it cannot find or cannot run a command.");
  }
  if (!add_final_stall(end.job, failure)) add_last_seen(end.job, failure);
  add_way_to_message(end, failure);
  return failure;
}

}  // namespace fw
