#include "analysis/verdict/host_verdict.h"

#include "analysis/host/host_limit.h"

namespace fw {
namespace {

constexpr Millis kShortestJudged = 1500;

Verdict conclude(HostLimit limit, const HostLoad& load) {
  constexpr double kNextToNothing = 0.1, kOneCoreAndABit = 1.5;
  switch (limit) {
    case HostLimit::kCpuQuota:
      return {"throttled",
              "Throttled: the CPU limit held the job back.",
              {},
              {"Raise the limit, or run no more threads than it allows (OMP_NUM_THREADS)."}};
    case HostLimit::kAllCores:
      return {
          "cpu",
          "CPU-bound: the job kept all its cores busy.",
          {},
          {"More cores will help if the work divides further. Otherwise make its hottest lines cheaper."}};
    case HostLimit::kIo:
      return {"io",
              "I/O-bound: the job waited for storage.",
              {},
              {mostly_writes(load) ? kAdviceOnWrites
                                   : "Work on a local disk, and read in fewer, larger pieces."}};
    case HostLimit::kOneProcess:
      if (load.cores > kOneCoreAndABit) break;
      return {"serial",
              "Serial: one core did nearly all the work.",
              {},
              {"Turn on the program's threads or worker processes, or ask for fewer cores."}};
    case HostLimit::kOtherPrograms:
      return {"contended",
              "Contended: the job had to wait for cores.",
              {},
              {"Other programs compete for these cores, or its threads are pinned to too few. Reserve cores, "
               "and check the binding."}};
    case HostLimit::kNone: break;
  }
  if (load.cores < kNextToNothing) {
    return {"idle",
            "Idle: the job hardly ran.",
            {},
            {guess("It slept, or waited for the network, a lock or input. strace shows which.")}};
  }
  return {"busy",
          "Busy: the job worked, with cores to spare and no single limit in sight.",
          {},
          {"Fewer cores would probably do as well."}};
}

std::optional<std::string> describe_memory(const WorkerAssessment& worker, bool was_oom_killed) {
  constexpr double kNearLimit = 0.5;
  const auto used = worker.memory_peak();
  if (!used) return std::nullopt;
  const auto capacity = worker.memory_capacity();
  if (was_oom_killed && capacity && *used < kNearLimit * *capacity)
    return fmt::format(
        "The highest reading of memory was {}, of {} reserved. So use rose after the last reading, or "
        "another limit applied.",
        byte_size(*used), byte_size(*capacity));
  return fmt::format("Memory use reached {}{}.", byte_size(*used),
                     capacity ? fmt::format(", of {} reserved", byte_size(*capacity)) : "");
}

}  // namespace

Verdict judge_host(const JobAssessment& job, const Thresholds& limits) {
  const auto less_work = [](const WorkerAssessment& a, const WorkerAssessment& b) {
    return a.cpu_seconds < b.cpu_seconds;
  };
  const auto worker = std::max_element(job.workers.begin(), job.workers.end(), less_work);
  Verdict verdict;
  if (job.was_oom_killed()) {
    verdict = {"out_of_memory",
               "Out of memory: the kernel killed the job.",
               {},
               {"Ask for more memory, or use less: fewer worker processes, smaller batches."}};
  } else if (job.range.length() < kShortestJudged) {
    return {"unknown", "No verdict: the run was too short to judge."};
  } else if (worker == job.workers.end() || !worker->load.cores) {
    return {"unknown", "No verdict: nothing was measured in this time."};
  } else {
    const HostLimit limit = find_host_limit(worker->load, limits);
    verdict = conclude(limit, worker->load);
    // Spare cores are no reason to give some up while steps wait for the loader.
    if (const auto& training = job.workload.training;
        limit == HostLimit::kNone && training && training->data_wait >= limits.data_wait)
      verdict.advice.clear();
    verdict.evidence.push_back(describe_host_limit(limit, worker->load));
  }
  if (job.gpus_were_hidden() && !job.was_oom_killed()) {
    verdict = {"unknown",
               "No verdict: the GPU driver could not be read.",
               verdict.evidence,
               {"If the job uses no GPU, flopwatch run --gpus none judges the host alone."}};
  }
  if (worker == job.workers.end()) return verdict;
  if (const auto memory = describe_memory(*worker, job.was_oom_killed())) verdict.evidence.push_back(*memory);
  if (job.workers.size() > 1) {
    verdict.evidence.push_back(fmt::format("These figures are for {}, the busiest of {} workers.",
                                           label_value(worker->labels, label::kWorker), job.workers.size()));
  }
  return verdict;
}

}  // namespace fw
