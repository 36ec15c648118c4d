#include "analysis/verdict/next_measurement.h"

#include <algorithm>
#include <vector>

#include "core/base/text.h"
#include "core/hardware/amd_models.h"
#include "core/hardware/unified_memory.h"

namespace fw {
namespace {

bool is_amd(const Vendor& maker) { return maker.name == vendor::kAmd.name; }

// A log of one's own making may name the card, and not its maker.
const Vendor& maker_of(const JobAssessment& job) {
  const bool has_amd_card = std::ranges::any_of(job.gpus, [](const GpuAssessment& gpu) {
    return instinct_named(gpu.inventory.name) || contains(lower(gpu.inventory.name), "radeon");
  });
  return has_amd_card ? vendor::kAmd : job.vendor();
}

// NVIDIA gives them only on its data-centre cards.
bool may_have_profiling_counters(const JobAssessment& job) {
  return maker_of(job).is_nvidia() && std::ranges::none_of(job.gpus, [](const GpuAssessment& gpu) {
           return has_unified_memory(gpu.inventory) ||
                  contains_any(lower(gpu.inventory.name), {"geforce", "gtx", "rtx", "titan", "quadro"});
         });
}

// The columns that any card gives, and that this log lacks.
std::vector<std::string> missing_columns(const JobAssessment& job, const GpuActivity& gpu) {
  const bool is_nvidia = maker_of(job).is_nvidia();
  std::vector<std::string> columns;
  if (!job.job.from_log || !(is_nvidia || is_amd(maker_of(job))) || gpu.sm ||
      std::ranges::any_of(job.gpus, has_unified_memory, &GpuAssessment::inventory))
    return columns;
  if (!gpu.kernel_share()) columns.emplace_back(is_nvidia ? "utilization.gpu" : "gfx_activity");
  if (!gpu.memory_busy && !gpu.dram) columns.emplace_back(is_nvidia ? "utilization.memory" : "umc_activity");
  if (!gpu.power) columns.emplace_back(is_nvidia ? "power.draw" : "socket_power");
  if (!gpu.full_power() && is_nvidia) columns.emplace_back("power.limit");
  return columns;
}

std::string profiler_to_run(const Vendor& maker) {
  if (maker.is_nvidia())
    return "A profile would decide, since it shows which kernels take the time: see flopwatch guide nsys.";
  if (is_amd(maker))
    return "A profile would decide, since it shows which kernels take the time: see flopwatch guide "
           "rocprofv3.";
  return fmt::format("{} gives no more readings. A profile would decide: see flopwatch guide pytorch.",
                     maker.tool);
}

}  // namespace

std::string logging_command(const Vendor& maker) {
  if (maker.is_nvidia())
    return "nvidia-smi --query-gpu=timestamp,index,utilization.gpu,utilization.memory,power.draw,power.limit "
           "--format=csv -l 1";
  return is_amd(maker) ? "amd-smi metric --csv --watch 1" : "flopwatch run -- COMMAND";
}

std::string next_measurement(const JobAssessment& job, const GpuActivity& gpu, const Exclusions& exclusions) {
  const Vendor& maker = maker_of(job);
  if (exclusions.leaves(GpuState::kThrottled) && maker.is_nvidia() && job.job.from_log)
    return "To see whether the heat slowed it, log clocks_event_reasons.active with nvidia-smi --query-gpu.";
  if (const auto columns = missing_columns(job, gpu); !columns.empty())
    return fmt::format("To narrow it down, log {} too: {}", join(columns, ", "), logging_command(maker));
  const bool has_counters = gpu.sm && gpu.dram && gpu.busiest_pipe();
  if (has_counters || !may_have_profiling_counters(job)) return profiler_to_run(maker);
  if (job.job.from_log)
    return "On a data-centre card, profiling counters would decide: dcgmi dmon -e "
           "203,1002,1004,1005,1007,1009,1010,1011,1012,155";
  return "Profiling counters would decide. flopwatch run reads them on data-centre cards from Hopper on, and "
         "on earlier ones with --dcgm-exporter URL.";
}

}  // namespace fw
