#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/usage.h"
#include "store/ledger/database.h"

namespace fw {

// A row of job_usage: docs/ledger.md. Its texts already fit their columns.
struct UsageRow {
  std::string id, user_key;
  Millis part = 0;
  std::string slurm_id, name, user, account, partition, qos, device, nodes, patterns, cause;
  TimeRange time;
  Millis last_attempt_start = 0;
  std::optional<double> share, productive_share;
  GpuTime gpu;
  std::vector<UsageSlice> slices;
  bool has_ended = false, ended_early = false, is_simulated = false, is_pod = false;
  bool is_uneven = false;               // Then `usage` needs its slices even where a period has all of it.
  bool is_multiplied_by_share = false;  // Release 0.1.0 kept the time on shards so.
};

struct GpuTimeColumn {
  const char* name;
  double GpuTime::* part;
  double GpuTime::* basis = nullptr;  // Without any of that, it is unknown.
};

inline constexpr GpuTimeColumn kGpuTimeColumns[] = {
    {"held_seconds", &GpuTime::held},
    {"measured_seconds", &GpuTime::measured},
    {"active_seconds", &GpuTime::active, &GpuTime::measured},
    {"idle_seconds", &GpuTime::idle, &GpuTime::measured},
    {"small_seconds", &GpuTime::small, &GpuTime::measured},
    {"lost_seconds", &GpuTime::lost, &GpuTime::measured},
    {"hardware_seconds", &GpuTime::hardware, &GpuTime::measured},
    {"gpu_energy_joules", &GpuTime::joules, &GpuTime::with_joules},
    {"gpu_energy_seconds", &GpuTime::with_joules},
    {"estimated_joules", &GpuTime::estimated_joules, &GpuTime::with_joules},
    {"node_energy_joules", &GpuTime::node_joules, &GpuTime::with_node_joules},
    {"node_energy_seconds", &GpuTime::with_node_joules}};

// Over any rows with their keys.
Result<void> write_usage_rows(Database& ledger, std::span<const UsageRow> rows);

// From the column `slices`.
std::vector<UsageSlice> parse_usage_slices(std::string_view json);

}  // namespace fw
