#include "sources/python/roles/stack_signs.h"

#include <algorithm>

#include "core/base/text.h"

namespace fw {
namespace {

// `multiprocess`, which Datasets uses, and Celery's `billiard` are copies of it.
bool is_of_multiprocessing(const CodeFrame& frame, std::string_view name) {
  std::string_view file = frame.file;
  if (!file.ends_with(name)) return false;
  file.remove_suffix(name.size());
  return file.ends_with("multiprocessing/") || file.ends_with("multiprocess/") || file.ends_with("billiard/");
}

bool is_process_method(const CodeFrame& frame, std::string_view method) {
  return frame.function == method && is_of_multiprocessing(frame, "process.py");
}

Entry entry_at(const CodeFrame& frame) {
  const std::string_view file = frame.file, function = frame.function;
  if (function == "_worker_loop" || file.ends_with("/_utils/worker.py")) return Entry::kLoaderWorker;
  if (file.ends_with("torch/multiprocessing/spawn.py")) return Entry::kSpawnedRank;
  if (is_of_multiprocessing(frame, "pool.py") || function == "_process_worker") return Entry::kPoolWorker;
  if (is_of_multiprocessing(frame, "managers.py")) return Entry::kService;
  return is_of_multiprocessing(frame, "process.py") ? Entry::kUnknown : Entry::kPlain;
}

Work work_at(const CodeFrame& frame) {
  const std::string_view file = frame.file, function = frame.function;
  if (file.ends_with("torch/distributed/distributed_c10d.py")) {
    return is_one_of(function, {"init_process_group", "barrier", "all_reduce", "all_gather", "broadcast"})
               ? Work::kInGroup
               : Work::kNone;
  }
  if ((function == "forward" && file.ends_with("torch/nn/parallel/distributed.py")) ||
      (function == "initialize" && file.ends_with("jax/_src/distributed.py")))
    return Work::kInGroup;
  if (function == "backward" && file.ends_with("torch/_tensor.py")) return Work::kTrains;
  const bool uses_model =
      (function == "_call_impl" && file.ends_with("torch/nn/modules/module.py")) ||
      (file.ends_with("torch/utils/data/dataloader.py") && is_one_of(function, {"__iter__", "__next__"}));
  return uses_model ? Work::kUsesModel : Work::kNone;
}

Wait wait_at(const CodeFrame& frame) {
  const std::string_view file = frame.file, function = frame.function;
  if (file.ends_with("torch/multiprocessing/spawn.py") && is_one_of(function, {"start_processes", "join"}))
    return Wait::kForRanks;
  if (is_process_method(frame, "join")) return Wait::kForChild;
  if (is_process_method(frame, "start")) return Wait::kStartingChild;
  const bool awaits_program =
      file.ends_with("/subprocess.py") && is_one_of(function, {"run", "call", "wait", "communicate"});
  return awaits_program ? Wait::kForProgram : Wait::kNone;
}

}  // namespace

StackSigns read_signs(FrameSpan frames) {
  StackSigns signs{.own = frames};
  for (std::size_t i = frames.size(); i-- > 0;) {
    if (!is_process_method(*frames[i], "_bootstrap")) continue;
    if (i + 1 < frames.size() && is_process_method(*frames[i + 1], "run")) ++i;
    signs.own = frames.subspan(std::min(i + 1, frames.size() - 1));
    signs.entry = entry_at(*signs.own.front());
    break;
  }
  for (const CodeFrame* frame : signs.own) {
    signs.is_in_fork_call |= frame->function == "_launch" && is_of_multiprocessing(*frame, "popen_fork.py");
    signs.work = std::max(signs.work, work_at(*frame));
    if (signs.wait == Wait::kNone) signs.wait = wait_at(*frame);
  }
  constexpr std::size_t kNearTheTop = 3;
  if (signs.wait == Wait::kNone && !frames.empty() && frames.size() <= kNearTheTop &&
      frames.back()->callee.ends_with("sleep"))
    signs.wait = Wait::kInOwnSleep;
  return signs;
}

bool is_in_autograd(FrameSpan frames) {
  return !frames.empty() && contains(frames.back()->file, "torch/autograd/");
}

bool is_thread_of_group(std::string_view name) {
  return name.starts_with("pt_gloo_") || name.starts_with("pt_nccl_") || name == "gloo_tcp_loop";
}

}  // namespace fw
