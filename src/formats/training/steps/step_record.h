#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/metrics/tick.h"
#include "formats/training/steps/duration_names.h"

namespace fw {

// What one line says of a training step.
struct StepRecord {
  std::optional<double> step;  // Without it, the line is about the step before.
  std::optional<Millis> time;
  std::optional<Millis> elapsed;    // On a clock of its own, such as a progress bar's.
  std::optional<double> seconds;    // Of one step.
  std::optional<double> loss;       // It may be NaN.
  std::optional<double> grad_norm;  // And so may this.
  std::optional<double> batch;      // Samples in one step.
  std::optional<double> batch_tokens;

  // Rates, as printed.
  std::optional<double> tokens_rate, tokens_rate_per_gpu, samples_rate, flops_per_gpu, mfu, wait_share;
  // Amounts, since the same rank's line before.
  std::optional<double> tokens, samples, wait_seconds, data_bytes;

  // Set where each rank tells its own share, as in a step file. A log's lines are of the whole job.
  std::optional<std::int64_t> rank;
  std::string node;
  std::vector<Reading> numbers;
  Losses losses;  // The numbers that found no room.

  bool is_bar = false;
  bool has_whole_seconds = false;         // Its time or elapsed time has no fraction.
  std::optional<double> claimed_seconds;  // Of one step, to be believed if that clock agrees.
  std::optional<Duration> own, data;      // The loop's own timers, for the step and for its wait.

  // By the names of a step file. Any other becomes one of `numbers`.
  void set(std::string_view name, double value);
  void set_duration(Duration duration, double value);
  void add_number(std::string_view name, double value);
};

// Where several write into one log, the highest is believed: DeepSpeed's timer can be ten times off
// under Megatron, and a bar may count anything.
enum class Trust { kNone, kEpochs, kBar, kPlain, kTimer, kFramework, kUsersOwn };

}  // namespace fw
