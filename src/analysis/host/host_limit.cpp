#include "analysis/host/host_limit.h"

#include <fmt/core.h>

namespace fw {
namespace {

std::string cores(double count) { return format_value(count, Unit::kCores); }

std::string capacity_of(const HostLoad& load) {
  return load.capacity_is_reserved ? fmt::format("the {} reserved", cores(*load.capacity))
                                   : fmt::format("the machine's {}", cores(*load.capacity));
}

std::string use_of(const HostLoad& load) {
  return load.capacity ? fmt::format("{} of {}", short_number(*load.cores), capacity_of(load))
                       : cores(*load.cores);
}

}  // namespace

HostLimit find_host_limit(const HostLoad& load, const Thresholds& limits) {
  constexpr double kLittleOverOneCore = 1.2;
  if (!load.cores) return HostLimit::kNone;
  if (load.throttled >= limits.cpu_throttled) return HostLimit::kCpuQuota;
  if (load.capacity && *load.cores >= limits.cores_saturated * *load.capacity) return HostLimit::kAllCores;
  if (load.io_pressure >= limits.io_pressure) return HostLimit::kIo;
  // A script's commands may each end between two samples, and never show as the busiest.
  constexpr double kShellsAndACommand = 4;
  const auto one_at_a_time =
      load.threads && *load.threads <= kShellsAndACommand && *load.cores <= kLittleOverOneCore ? load.cores
                                                                                               : std::nullopt;
  const auto busiest = std::max(load.busiest_process, one_at_a_time);
  if (busiest >= limits.cores_saturated && busiest <= kLittleOverOneCore) return HostLimit::kOneProcess;
  return load.cpu_pressure >= limits.cpu_pressure ? HostLimit::kOtherPrograms : HostLimit::kNone;
}

bool mostly_writes(const HostLoad& load) {
  // Reads from the cache hold nobody up, but those from a network filesystem show in no disk's count.
  return load.disk_write > std::max(load.disk_read, load.file_read).value_or(0);
}

std::string describe_host_limit(HostLimit limit, const HostLoad& load) {
  switch (limit) {
    case HostLimit::kCpuQuota:
      return fmt::format("The CPU limit held the job back in {} of scheduler periods; it used {}.",
                         percent(*load.throttled), use_of(load));
    case HostLimit::kAllCores: return fmt::format("Every core was busy: the job used {}.", use_of(load));
    case HostLimit::kIo:
      return fmt::format("A process was waiting for I/O {} of the time{}, while the job used {}.",
                         percent(*load.io_pressure),
                         load.file_read ? fmt::format(" (reading {}, writing {})", byte_rate(*load.file_read),
                                                      byte_rate(load.disk_write.value_or(0)))
                                        : "",
                         use_of(load));
    case HostLimit::kOneProcess:
      return fmt::format("One process ran flat out on one core, while the job used {}.", use_of(load));
    case HostLimit::kOtherPrograms:
      return fmt::format("A process was waiting for a core {} of the time, though the job used only {}.",
                         percent(*load.cpu_pressure), use_of(load));
    case HostLimit::kNone: break;
  }
  return fmt::format("The job used {}{}.", use_of(load),
                     load.io_pressure ? ", and seldom waited for a disk" : "");
}

}  // namespace fw
