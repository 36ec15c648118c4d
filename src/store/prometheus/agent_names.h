#pragma once

#include "core/job/event.h"

namespace fw {

// How an agent says that it lives and what does not answer it, at /metrics and in remote write alike. Each
// value is a time in seconds, but for the interval's.
namespace engine_name {
inline constexpr const char* kHeartbeat = "flopwatch_agent_heartbeat_timestamp_seconds";
inline constexpr const char* kAgentInterval = "flopwatch_agent_interval_seconds";
inline constexpr const char* kAgentStop = "flopwatch_agent_stop_timestamp_seconds";
inline constexpr const char* kOutageStart = "flopwatch_agent_outage_start_timestamp_seconds";
inline constexpr const char* kAgentAlert = "flopwatch_agent_alert_timestamp_seconds";
inline constexpr const char* kJobStart = "flopwatch_job_start_time_seconds";  // Only at /metrics.
// These two are flags.
inline constexpr const char* kNodeDrained = "flopwatch_agent_node_drained";
inline constexpr const char* kGpuGuessed = "flopwatch_agent_gpu_guessed";
}  // namespace engine_name

// At /metrics, of a job that holds only a part of a GPU.
inline constexpr const char* kShareLabel = "share";

// An event stays at /metrics for this long, so that no scrape misses it.
inline constexpr Millis kEventShownFor = 5 * kMinute;

}  // namespace fw
