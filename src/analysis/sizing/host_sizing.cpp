#include "analysis/sizing/host_sizing.h"

#include <algorithm>
#include <cmath>

#include "analysis/host/host_limit.h"
#include "analysis/verdict/starvation.h"
#include "core/hardware/unified_memory.h"

namespace fw {
namespace {

double round_up(double value, double step) { return std::ceil(value / step - 1e-9) * step; }

double round_memory(double bytes) {
  return round_up(bytes, bytes > 4 * kGiB ? kGiB : bytes > kGiB ? 256 * kMiB : 128 * kMiB);
}

// The GPU of this node that spent the most time starved, if that was enough to matter.
const GpuAssessment* starved_gpu(const JobAssessment& job, const WorkerAssessment& worker) {
  const GpuAssessment* worst = nullptr;
  double most = 0.1;
  for (const GpuAssessment* gpu : job.gpus_on(worker.labels)) {
    const double share = gpu->timeline.share_of({GpuState::kStarved});
    if (!gpu->unused && gpu->host_while_starved && share >= most)
      std::tie(worst, most) = std::pair(gpu, share);
  }
  return worst;
}

bool lacked_cores(HostLimit limit) { return limit == HostLimit::kCpuQuota || limit == HostLimit::kAllCores; }

// Raises `size` where cores were, or may have been, what the job waited for.
void respect_core_limits(const JobAssessment& job, const WorkerAssessment& worker, const Thresholds& limits,
                         Size& size) {
  const GpuAssessment* gpu = starved_gpu(job, worker);
  const HostLimit limit = find_host_limit(worker.load, limits);
  const HostLimit while_starved = gpu ? find_host_limit(*gpu->host_while_starved, limits) : HostLimit::kNone;
  const auto to_keep_up =
      lacked_cores(while_starved)
          ? cores_to_keep_up(*gpu->host_while_starved, gpu->activity_by_state.at(GpuState::kStarved))
          : std::nullopt;
  const auto keep = [&](std::string reason) {
    size.advised =
        std::max(size.advised, worker.load.capacity_is_reserved || lacked_cores(limit) ? worker.load.capacity
                                                                                       : std::nullopt);
    size.reason = std::move(reason);
    size.was_limit = true;
  };
  if (to_keep_up) {
    keep(
        "The GPUs waited for the cores. About this many would keep them fed (an estimate), with more loader "
        "workers.");
    size.advised = std::max(size.advised, to_keep_up);
  } else if (worker.load.throttled >= limits.cpu_throttled / 4) {
    keep(fmt::format("The CPU limit held the job back in {} of scheduler periods, so more may help.",
                     percent(*worker.load.throttled)));
  } else if (lacked_cores(limit) || lacked_cores(while_starved)) {
    keep("Every core was busy, so more may help.");
  } else if (worker.load.cpu_pressure >= limits.cpu_pressure) {
    keep("The job waited for cores, so what it used is less than it needs. Check its binding.");
  } else if (job.workload.training && job.workload.training->data_wait >= limits.data_wait) {
    keep("Steps waited for data, and more loader workers would need the other cores.");
  } else if (gpu && while_starved == HostLimit::kOneProcess) {
    keep("The GPUs waited for one busy process. More loader workers would need the other cores.");
  }
}

// Memory for files that it had mapped, or read again and again, as a data set is in each epoch.
double cache_in_use(const WorkerAssessment& worker) {
  const double cache = worker.metrics.max("memory_cache").value_or(0);
  const double from_cache = worker.metrics.increase("file_read_total").value_or(0) -
                            worker.metrics.increase("disk_read_total").value_or(0);
  const double mapped =
      std::min(cache, worker.largest_process.value_or(0) - worker.metrics.max("memory_usage").value_or(0));
  const double in_use = from_cache >= 2 * cache ? cache : mapped;
  return in_use >= kGiB ? in_use : 0;
}

// One process outgrew all that the samples saw, and others may have done so beside it.
bool missed_the_peak(const WorkerAssessment& worker) {
  return worker.memory_peak_is_lower_bound() &&
         worker.memory_peak() > 2 * worker.metrics.max("memory_usage").value_or(0) + 128 * kMiB;
}

// Why the job may have held much more than was counted. Empty if it cannot have.
std::string doubt_about_memory(const WorkerAssessment& worker, double peak) {
  constexpr double kWithinHeadroom = 1.1, kLittle = 48 * kMiB;
  if (const auto ceiling = worker.metrics.max("memory_ceiling"); ceiling > peak * kWithinHeadroom + kLittle)
    return fmt::format(
        "It held at least {}, and perhaps {}. Without a cgroup of its own, its shared memory "
        "cannot always be told from other programs'.",
        byte_size(peak), byte_size(*ceiling));
  return worker.counts_shared_memory()
             ? ""
             : fmt::format(
                   "It held {}, but its shared memory, such as a loader's batches and files in /dev/shm, "
                   "was not measured.",
                   byte_size(peak));
}

// Whether the job's own count has what such a GPU holds depends on the driver, and on how it was allocated.
// Empty where no GPU can have held much of the worker's RAM.
std::string doubt_about_unified_memory(const JobAssessment& job, const WorkerAssessment& worker,
                                       double peak) {
  bool took_ram = false, is_measured = true;
  double held = 0;
  for (const GpuAssessment* gpu : job.gpus_on(worker.labels)) {
    if (!has_unified_memory(gpu->inventory) || !(gpu->did_work() || gpu->holds_data())) continue;
    const auto most = gpu->metrics.max("gpu_memory_used");
    took_ram = true;
    is_measured &= most.has_value();
    held += most.value_or(0);
  }
  if (!took_ram) return "";
  return fmt::format("Its peak of {} may leave out what the GPU held of the same RAM: {}.", byte_size(peak),
                     is_measured ? "up to " + byte_size(held) : "that was not measured");
}

// By enough that a longer run would need more than the headroom.
bool kept_growing(const JobAssessment& job, const WorkerAssessment& worker, double peak) {
  constexpr double kMuch = 0.2;
  return worker.memory_growth &&
         (!job.ran_to_success() || *worker.memory_growth * to_seconds(job.lived.length()) >= kMuch * peak);
}

}  // namespace

Size size_cores(const JobAssessment& job, const WorkerAssessment& worker, double tasks,
                const Thresholds& limits) {
  Size size{worker.load.capacity_is_reserved ? worker.load.capacity : std::nullopt, worker.load.cores,
            worker.cores_needed};
  if (!size.advised) return {size.reserved};
  size.reason = fmt::format("The job used {} on average. This request would slow it by at most {}.",
                            format_value(*size.used, Unit::kCores), percent(limits.sizing_slowdown));
  const auto gpus = job.gpus_on(worker.labels);
  if (const auto working =
          std::count_if(gpus.begin(), gpus.end(), [](const GpuAssessment* gpu) { return gpu->did_work(); })) {
    // A GPU that waits costs far more than a spare core.
    size.advised = std::max(std::ceil(*size.advised * limits.sizing_headroom), static_cast<double>(working));
    size.reason = fmt::format("The job used {} on average. This request adds a margin to keep the GPUs fed.",
                              format_value(*size.used, Unit::kCores));
  }
  size.advised = std::min(*size.advised, size.reserved.value_or(*size.advised));
  respect_core_limits(job, worker, limits, size);
  if (*size.advised < tasks)
    size.reason = fmt::format("The job used {} on average, but each of its {:.0f} tasks needs a core.",
                              format_value(*size.used, Unit::kCores), tasks);
  size.advised = round_up(*size.advised, tasks);
  return size;
}

Size size_memory(const JobAssessment& job, const WorkerAssessment& worker, const Thresholds& limits) {
  constexpr double kShellsAndRecorder = 32 * kMiB;
  Size size{worker.memory_capacity(), worker.memory_peak()};
  const auto raise_to = [&](std::optional<double> least, std::string reason) {
    size.advised = std::max(size.advised, least);
    size.reason = std::move(reason);
    size.was_limit = true;
  };
  if (size.used) {
    const double cache = cache_in_use(worker);
    size.advised = round_memory((*size.used + cache) * limits.sizing_headroom + kShellsAndRecorder);
    size.reason = fmt::format(
        "Its peak was {}{}. This request adds {} and rounds up.", byte_size(*size.used),
        cache > 0 ? fmt::format(", beside {} of cached files that it kept reading", byte_size(cache)) : "",
        percent(limits.sizing_headroom - 1));
    if (worker.memory_peak_is_lower_bound())
      size.reason += " That peak is a lower bound: it may miss brief spikes.";
    // A request that held is not raised for the sake of a little more headroom, or of cache that fills any
    // limit.
    if (size.reserved && *size.used < limits.memory_full * *size.reserved && size.advised >= size.reserved) {
      size.advised = size.reserved;
      size.reason = fmt::format("Its peak was {}, which leaves little to give back.", byte_size(*size.used));
    }
  }
  if (job.had_oom_kill(worker.labels)) {
    const auto reached = std::max(size.reserved, size.used);
    raise_to(reached ? std::optional(round_memory(2 * *reached)) : std::nullopt,
             "The kernel killed a process for lack of memory, so its need is unknown. Try twice as much.");
  } else if (!size.used) {
    return size;
  } else if (size.reserved && *size.used >= limits.memory_full * *size.reserved) {
    size.was_limit = true;
  } else if (std::string gpus = doubt_about_unified_memory(job, worker, *size.used); !gpus.empty()) {
    size.advised = size.reserved;
    size.reason = std::move(gpus);
  } else if (worker.load.io_pressure >= limits.io_pressure) {
    raise_to(size.reserved, "The job waited for storage, and spare memory caches its files.");
  } else if (missed_the_peak(worker)) {
    size.advised = std::max(size.advised, size.reserved);
    size.reason = fmt::format(
        "One process reached {} between two samples, so the peak of all together is unknown. A shorter "
        "--interval would see it.",
        byte_size(*size.used));
  } else if (kept_growing(job, worker, *size.used)) {
    raise_to(size.reserved, "Memory was still growing when the recording ended.");
  } else if (std::string doubt = doubt_about_memory(worker, *size.used); !doubt.empty()) {
    const auto ceiling = worker.metrics.max("memory_ceiling");
    size.advised =
        size.reserved || !ceiling ? size.reserved : round_memory(*ceiling * limits.sizing_headroom);
    size.reason = std::move(doubt);
  }
  return size;
}

}  // namespace fw
