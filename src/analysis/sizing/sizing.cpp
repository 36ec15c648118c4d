#include "analysis/sizing/sizing.h"

#include <algorithm>
#include <cmath>

#include "analysis/sizing/gpu_sizing.h"
#include "analysis/sizing/host_sizing.h"
#include "core/job/allocation.h"

namespace fw {
namespace {

std::string why_withheld(const JobAssessment& job, const Thresholds& limits) {
  const Millis length = job.lived.length();
  if (job.unseen_work) return "The work ran where flopwatch could not see it.";
  if (job.lived.start > job.job.start || job.lived.end < job.job.ending.time)
    return "This covers only part of the run.";
  if (job.was_oom_killed()) return "";
  if (job.gpus.empty() && job.gpus_were_hidden())
    return "The accelerators could not be read, and the rest of the request depends on them.";
  if (job.is_too_short()) return "The run was too short to judge.";
  const bool is_whole = job.job.from_log || job.ran_to_success();
  if (!is_whole && to_seconds(length) < limits.sizing_seconds)
    return fmt::format(
        "The run was too short to judge: flopwatch did not see it succeed, and {} may be only its start-up.",
        format_duration(length));
  return "";
}

// The node that needs most decides, since Slurm gives each the same.
void take_neediest(Size& size, Size other) {
  const Size most{std::max(size.reserved, other.reserved), std::max(size.used, other.used)};
  const bool was_limit = size.was_limit || other.was_limit;
  if (std::pair(other.advised, other.was_limit) > std::pair(size.advised, size.was_limit))
    size = std::move(other);
  size = {most.reserved, most.used, size.advised, size.reason, was_limit};
}

Size size_nodes(const JobAssessment& job, std::vector<std::string>& caveats) {
  const auto seen = static_cast<double>(job.latest_workers().size());
  const double reserved = std::max(seen, job.allocated(&Allocation::nodes).value_or(0));
  if (reserved > seen && seen > 0) {
    caveats.push_back(
        fmt::format("Only {:.0f} of the job's {:.0f} nodes were recorded. srun flopwatch run -- PROGRAM "
                    "records them all.",
                    seen, reserved));
    return {reserved, std::nullopt, reserved, "Some nodes were not recorded, so they may be needed."};
  }
  if (reserved < 2) return {};
  const double used = seen - static_cast<double>(job.unused_workers().size());
  return {reserved, used, used,
          used < reserved ? "The job never used the other nodes." : "The job used all of its nodes."};
}

double round_time(double seconds) {
  const double step = seconds > 6 * 3600 ? 3600 : seconds > 3600 ? 900 : 300;
  return std::ceil(seconds / step) * step;
}

Size size_time(const JobAssessment& job, const Thresholds& limits) {
  constexpr double kLeastSpare = 120;
  const bool has_no_end = job.job.kind == job_kind::kServing || job.job.kind == job_kind::kInteractive;
  if (job.job.from_log || has_no_end || job.allocation.time_limit == Allocation::kUnlimited) return {};
  const double start = std::min(job.allocated(&Allocation::start).value_or(to_seconds(job.job.start)),
                                to_seconds(job.job.latest_launch));
  const double took = to_seconds(job.job.ending.time) - start;
  Size size{job.allocated(&Allocation::time_limit), took};
  const bool was_requeued =
      std::ranges::any_of(job.events, [](const Event& event) { return event.kind == event_kind::kRestart; });
  const bool has_stopped = job.job.state != JobState::kRunning && job.job.state != JobState::kDetached;
  if (job.job.state != JobState::kSucceeded && has_stopped && size.reserved &&
      took >= *size.reserved * 0.95 - 30) {
    return {.reserved = size.reserved,
            .used = took,
            .advised = round_time(2 * *size.reserved),
            .reason = "The job ended at its time limit, so its need is unknown. Try twice as long.",
            .was_limit = true};
  }
  if (!job.ran_to_success() || was_requeued)
    return {size.reserved, took, size.reserved,
            "flopwatch did not see a whole successful run, so the time that one takes is unknown."};
  // A limit that was nearly reached is raised, and one that left some room is not.
  size.advised = round_time(std::max(took * limits.sizing_headroom, took + kLeastSpare));
  size.was_limit = size.reserved && took >= *size.reserved * 0.9;
  if (size.reserved && !size.was_limit) size.advised = std::min(size.advised, size.reserved);
  size.reason = fmt::format("The job took {}. Add the time of whatever its script runs afterwards.",
                            format_value(took, Unit::kSeconds));
  return size;
}

// A serial program that was given many tasks started none of the others.
Size size_tasks(const JobAssessment& job) {
  const double reserved = std::max(1.0, job.allocated(&Allocation::tasks_per_node).value_or(1));
  const bool is_serial = job.workers.size() == 1 && job.workers[0].cores_needed == 1.0 &&
                         job.workers[0].metrics.max("process_count").value_or(reserved) < reserved;
  return {reserved, std::nullopt, is_serial ? 1 : reserved};
}

void add_caveats(const JobAssessment& job, Sizing& sizing) {
  if (job.job.from_log) {
    sizing.caveats.emplace_back(
        "A log says nothing of what was reserved, and may include GPUs that the job never had.");
  } else if (!job.ran_to_success()) {
    sizing.caveats.emplace_back(
        "flopwatch did not see a whole successful run. The rest of one may need more.");
  }
}

}  // namespace

Sizing size_job(const JobAssessment& job, const Thresholds& limits) {
  Sizing sizing{why_withheld(job, limits)};
  if (!sizing.withheld.empty()) return sizing;
  sizing.tasks = size_tasks(job);
  for (const WorkerAssessment& worker : job.workers) {
    // A log's worker is one process of the job.
    if (job.job.from_log) break;
    take_neediest(sizing.cores, size_cores(job, worker, *sizing.tasks.advised, limits));
    take_neediest(sizing.memory, size_memory(job, worker, limits));
  }
  sizing.nodes = size_nodes(job, sizing.caveats);
  sizing.gpus = size_gpus(job);
  sizing.device = device_of(job);
  sizing.seconds = size_time(job, limits);
  sizing.smaller_gpu = find_smaller_gpu(job, limits);
  if (job.was_oom_killed()) {
    // It died before it could show what else it needs.
    for (Size* size : {&sizing.nodes, &sizing.tasks, &sizing.cores, &sizing.gpus}) {
      if (size->advised < size->reserved || !size->reserved)
        *size = {size->reserved, size->used, size->reserved, "The job was killed before it showed its need."};
    }
    sizing.smaller_gpu.reset();
  }
  add_caveats(job, sizing);
  return sizing;
}

}  // namespace fw
