#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/series/window_means.h"
#include "analysis/training/lost_steps.h"
#include "analysis/training/mfu.h"
#include "core/job/event.h"
#include "core/workload/collective.h"
#include "core/workload/nccl.h"
#include "core/workload/profile.h"
#include "core/workload/server.h"

namespace fw {

// What a job's program said of its own work, boiled down.

// The steps of one rank, or of one log. Rates and times are medians without the steps of warming up.
struct StepFigures {
  Labels labels;
  std::optional<double> logged, last_step, advanced, loss;
  std::optional<double> seconds, tokens, tokens_per_gpu, samples, flops, mfu;
  std::optional<double> data_wait, data_rate;  // Means over time.
  WindowMeans step_times, waits;
  std::optional<double> usual_wait;  // The share of `seconds`.
  TimeRange time;
};

struct Training {
  std::string producer;
  std::optional<double> steps, last_step, step_seconds, mean_step_seconds, loss;
  std::optional<double> tokens_per_second, tokens_per_gpu, samples_per_second, flops_per_gpu, devices;
  std::optional<double> data_wait, data_rate_per_node, productive_share, tokens_per_joule;
  // Share of a saved log's time that its loop's own timer leaves out. The log does not say what it went to.
  std::optional<double> between_steps;
  std::optional<Mfu> mfu;
  std::string why_no_mfu;  // Also set beside an estimate.
  std::optional<double> reported_mfu, estimated_mfu, nan_step;
  bool nan_lasts = false;
  Points pace;  // Throughput over time, as a share of the usual.
  std::vector<LostSteps> lost;
  std::optional<Millis> last_step_time;
  std::optional<double> steps_done;  // Logged or not.
};

struct Quantile {
  double seconds = 0;
  bool is_lower_bound = false;  // It lies beyond the last bucket.
};

struct Latency {
  double count = 0;
  std::optional<double> mean;
  std::optional<Quantile> p50, p99;
};

struct Inference {
  ServerInfo info;
  Latency ttft, itl, request, queue;
  std::optional<double> requests, failures, tokens, prompt_tokens, preemptions;
  std::optional<double> requests_per_second, tokens_per_second, requests_per_user, tokens_per_user;
  std::optional<double> running, waiting, most_waiting, queued_share, kv_cache, most_kv_cache;
  std::optional<double> best_tokens_per_second;  // In a window that met the targets.
  double ttft_target = 0, itl_target = 0;
  std::optional<double> mbu;
  std::string mbu_basis;
  Points mbu_points;
};

struct Profile {
  std::string tool;
  double kernel_count = 0;
  std::optional<double> span, idle, compute, non_compute, communication;  // All but the first are its shares.
  std::optional<double> overlap;                                          // Of communication.
  std::optional<double> tiny_kernels;                                     // Of launches.
  std::vector<ProfiledKernel> kernels;                                    // The longest first.
};

struct Workload {
  ModelSpec given_model;  // By the user.
  TrainingInfo logged;
  std::optional<Training> training;
  std::optional<Inference> inference;
  std::vector<Collective> collectives;
  std::optional<Profile> profile;
  std::optional<NcclLinks> nccl;
  std::vector<StepFigures> ranks;
  std::vector<std::pair<Labels, WindowMeans>>
      collective_times;  // Each rank's, in the widest and largest one.
  std::vector<RankPlace> rank_places;
  std::vector<WatchdogTimeout> timeouts;
  std::vector<FlightRecord> flight_records;
};

}  // namespace fw
