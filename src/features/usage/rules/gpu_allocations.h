#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <memory_resource>
#include <span>

#include "analysis/cost/patterns.h"
#include "analysis/rules/site.h"
#include "core/job/usage_rows.h"

namespace fw {

enum class InterruptedBy : std::uint8_t { kNone, kHardware, kUser, kScheduler, kUnknown };

// Devices of one kind that a job held for a stretch: an attempt, or a day of a long one.
struct GpuAllocation : JobNames {
  std::string_view id;  // Kept by the names.
  TimeRange time;
  Names::Id model = 0;
  Names::Id device = 0, gres_type = 0;  // As the driver and Slurm name it.
  std::optional<double> share = 1;      // Of a board, for each device.
  GpuTime recorded;
  double held = 0;                        // Seconds of devices.
  std::optional<float> productive_share;  // Empty where no steps were logged.
  Patterns patterns;
  InterruptedBy interruption = InterruptedBy::kNone;
  AttemptEnd end = AttemptEnd::kAsMeant;
  bool is_pod = false, is_simulated = false;
};

// Slurm's allocations joined with what was recorded, clipped to a period.
struct GpuAllocations {
  TimeRange period;
  // Of `all`. It is const so that a move shares it: a deque that was moved from still uses it.
  const std::shared_ptr<std::pmr::memory_resource> memory =
      std::make_shared<std::pmr::monotonic_buffer_resource>();
  Names names;
  std::pmr::deque<GpuAllocation> all{memory.get()};
  std::vector<std::uint32_t> by_job;  // Indexes into `all`, with each job's together.
  std::vector<std::string> notes;
};

// Hands over Slurm's runs some at a time, since there may be millions.
using AllocatedRuns =
    std::function<Result<void>(const std::function<void(std::span<const AllocatedUse>)>& visit)>;

// Fills `allocations`, which has its period and memory, and whose names both sides use.
Result<void> join_allocations(GpuAllocations& allocations, std::pmr::deque<RecordedUse> recorded,
                              const AllocatedRuns& runs, const Rules& rules);

}  // namespace fw
