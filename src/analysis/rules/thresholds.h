#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/base/units.h"

namespace fw {

// Every number that a verdict turns on. Each is a setting; threshold_settings() says what it means.
struct Thresholds {
  double window_seconds = 30;
  double trim_seconds = 120;
  double idle_utilization = 0.05;
  double idle_sm_active = 0.002;
  double transfer_rate = 0.5e9;
  double saturated_utilization = 0.9;
  double hung_memory_activity = 0.01;
  double hung_power = 0.35;
  double hung_seconds = 300;
  double throttled_utilization = 0.5;
  double throttled_share = 0.1;
  double memory_dram_active = 0.5;
  double memory_busy = 0.8;
  double compute_pipe_active = 0.4;
  double compute_memory_busy = 0.5;
  double compute_power = 0.9;
  double communication_rate = 5e9;
  double communication_fill = 0.5;
  double communication_memory_busy = 0.2;
  double underfilled_utilization = 0.4;
  double underfilled_fill = 0.4;
  double underfilled_sm_active = 0.25;
  double starved_utilization = 0.7;
  double light_power = 0.4;
  double pause_seconds = 10;
  double hot_celsius = 83;
  double cores_saturated = 0.85;
  double cpu_throttled = 0.2;
  double cpu_pressure = 0.25;
  double io_pressure = 0.2;
  double host_copy_rate = 1e9;
  double memory_full = 0.92;
  double gpu_memory_full = 0.97;
  double low_utilization = 0.3;
  double tensor_unused = 0.005;
  double went_idle_seconds = 180;
  double corrected_errors = 100;
  double fabric_rate = 1e6;
  double sizing_seconds = 300;
  double sizing_slowdown = 0.05;
  double sizing_headroom = 1.25;
  double waste_factor = 2;

  double data_wait = 0.1;
  double busy_utilization = 0.8;
  double low_mfu = 0.3;
  double mfu_disagreement = 0.12;
  double straggler_gap = 0.1;
  double straggler_seconds = 300;
  double slow_rank_share = 0.08;
  double stall_seconds = 30;
  double slow_collective = 0.7;
  double ttft_target_seconds = 2;
  double itl_target_seconds = 0.2;
  double queued_share = 0.25;
  double kv_cache_full = 0.9;

  // Changes when a threshold or a rule does.
  std::string stamp() const;
};

struct ThresholdSetting {
  std::string_view key;
  double Thresholds::* value;
  Unit unit;
  std::string_view help;
};

std::span<const ThresholdSetting> threshold_settings();

}  // namespace fw
