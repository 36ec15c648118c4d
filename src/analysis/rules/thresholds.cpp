#include "analysis/rules/thresholds.h"

#include <fmt/core.h>

#include "core/base/text.h"

namespace fw {
namespace {

// Raise it when a rule changes, so that the summaries kept with jobs are worked out again.
constexpr int kRulesVersion = 12;

using enum Unit;
using T = Thresholds;

// clang-format off
constexpr ThresholdSetting kSettings[] = {
    {"window_seconds", &T::window_seconds, kSeconds, "Length of the windows that get a state; at least 3 samples"},
    {"trim_seconds", &T::trim_seconds, kSeconds, "Most start-up, and most wind-down, left out of the verdict"},
    {"idle_utilization", &T::idle_utilization, kRatio, "Utilization from which a sample shows a kernel"},
    {"idle_sm_active", &T::idle_sm_active, kRatio, "SM activity from which a sample shows a kernel"},
    {"transfer_rate", &T::transfer_rate, kBytesPerSecond, "Link rate from which a sample shows a transfer"},
    {"saturated_utilization", &T::saturated_utilization, kRatio, "Utilization at which a GPU is never without a kernel"},
    {"hung_memory_activity", &T::hung_memory_activity, kRatio, "Memory and pipe activity that a hung GPU stays under"},
    {"hung_power", &T::hung_power, kRatio, "Share of the power limit that a hung GPU stays under"},
    {"hung_seconds", &T::hung_seconds, kSeconds, "How long the signs of a hang must last"},
    {"throttled_utilization", &T::throttled_utilization, kRatio, "Utilization from which throttling matters"},
    {"throttled_share", &T::throttled_share, kRatio, "Share of a window under heat or hardware slowdown"},
    {"memory_dram_active", &T::memory_dram_active, kRatio, "Share of memory bandwidth from which it is the limit"},
    {"memory_busy", &T::memory_busy, kRatio, "The same, by memory activity, without profiling counters"},
    {"compute_pipe_active", &T::compute_pipe_active, kRatio, "Activity of the busiest pipe from which it is the limit"},
    {"compute_memory_busy", &T::compute_memory_busy, kRatio, "Without pipe counters: memory activity that compute stays under"},
    {"compute_power", &T::compute_power, kRatio, "Without pipe counters: share of the power limit that compute draws"},
    {"communication_rate", &T::communication_rate, kBytesPerSecond, "Link rate from which communication can be the limit"},
    {"communication_fill", &T::communication_fill, kRatio, "SM activity over utilization that communication stays under"},
    {"communication_memory_busy", &T::communication_memory_busy, kRatio, "The same, by memory activity, without SM activity"},
    {"underfilled_utilization", &T::underfilled_utilization, kRatio, "Utilization from which a GPU can be underfilled"},
    {"underfilled_fill", &T::underfilled_fill, kRatio, "SM activity over utilization under which it is underfilled"},
    {"underfilled_sm_active", &T::underfilled_sm_active, kRatio, "The same, by SM activity alone, without utilization"},
    {"starved_utilization", &T::starved_utilization, kRatio, "Utilization under which a GPU is starved"},
    {"light_power", &T::light_power, kRatio, "Share of the power limit under which kernels leave most of the chip unused"},
    {"pause_seconds", &T::pause_seconds, kSeconds, "Shortest stop between bursts of full work that is idleness, not starvation"},
    {"hot_celsius", &T::hot_celsius, kCelsius, "Without throttle reasons: temperature from which throttling is a candidate"},
    {"cores_saturated", &T::cores_saturated, kRatio, "Share of the cores from which they are all busy"},
    {"cpu_throttled", &T::cpu_throttled, kRatio, "Share of periods held back from which a CPU limit is the cause"},
    {"cpu_pressure", &T::cpu_pressure, kRatio, "Share of time waiting for a core from which that is the cause"},
    {"io_pressure", &T::io_pressure, kRatio, "Share of time waiting for I/O from which that is the cause"},
    {"host_copy_rate", &T::host_copy_rate, kBytesPerSecond, "PCIe rate from which copies are why a GPU is starved"},
    {"memory_full", &T::memory_full, kRatio, "Share of the job's memory from which it is nearly full"},
    {"gpu_memory_full", &T::gpu_memory_full, kRatio, "The same, of a GPU's memory"},
    {"low_utilization", &T::low_utilization, kRatio, "Utilization under which a working GPU is lightly used"},
    {"tensor_unused", &T::tensor_unused, kRatio, "Tensor Core activity under which they are unused"},
    {"went_idle_seconds", &T::went_idle_seconds, kSeconds, "Shortest pause of a GPU that is a finding"},
    {"corrected_errors", &T::corrected_errors, kCount, "Corrected memory or link errors in one run that are a finding"},
    {"fabric_rate", &T::fabric_rate, kBytesPerSecond, "Rate under which an RDMA port is silent"},
    {"sizing_seconds", &T::sizing_seconds, kSeconds, "Shortest recording that gets advice if the job was not seen to succeed"},
    {"sizing_slowdown", &T::sizing_slowdown, kRatio, "How much longer a job may take on the cores advised"},
    {"sizing_headroom", &T::sizing_headroom, kNumber, "Factor on the memory and time that a job used"},
    {"waste_factor", &T::waste_factor, kNumber, "How many times the advice a request must be to be a finding"},
    {"data_wait", &T::data_wait, kRatio, "Share of time waiting for data from which that is a finding"},
    {"busy_utilization", &T::busy_utilization, kRatio, "Utilization from which a low MFU is a finding"},
    {"low_mfu", &T::low_mfu, kRatio, "MFU under which it is low"},
    {"mfu_disagreement", &T::mfu_disagreement, kRatio, "How far the job's MFU may pass the counters' estimate"},
    {"straggler_gap", &T::straggler_gap, kRatio, "How far a straggler's clock or step time is from its peers'"},
    {"straggler_seconds", &T::straggler_seconds, kSeconds, "How long it must be, unless that is over half of the run"},
    {"slow_rank_share", &T::slow_rank_share, kRatio, "Share of the steps' time that ranks must wait for a slow one, by their stacks"},
    {"stall_seconds", &T::stall_seconds, kSeconds, "How long every rank's stack must stand still to be a hang"},
    {"slow_collective", &T::slow_collective, kRatio, "Share of the link's rate, or of like tests' median, under which a test is slow"},
    {"ttft_target_seconds", &T::ttft_target_seconds, kSeconds, "A server's target for the 99th percentile of the time to the first token"},
    {"itl_target_seconds", &T::itl_target_seconds, kSeconds, "The same, of the time between tokens"},
    {"queued_share", &T::queued_share, kRatio, "Share of time with a queue from which a server is overloaded"},
    {"kv_cache_full", &T::kv_cache_full, kRatio, "Share of the KV cache from which it is full"},
};
// clang-format on

static_assert(std::size(kSettings) * sizeof(double) == sizeof(Thresholds), "every threshold is a setting");

}  // namespace

std::span<const ThresholdSetting> threshold_settings() { return kSettings; }

std::string Thresholds::stamp() const {
  std::string values;
  for (const ThresholdSetting& setting : kSettings) values += fmt::format("{} ", this->*setting.value);
  return fmt::format("{}-{:016x}", kRulesVersion, stable_hash(values));
}

}  // namespace fw
