#pragma once

#include <optional>
#include <string_view>

namespace fw {

// What a loop timed.
enum class Timed {
  kData,   // Waiting for the batch.
  kStep,   // The step, perhaps with that wait.
  kWork,   // The step without it.
  kSince,  // A bare "duration": of a step only where each has a line.
};

// A time that a training loop measured itself, of one step.
struct Duration {
  Timed kind = Timed::kStep;
  std::optional<double> unit;  // In seconds, where the log names one.
  double value = 0;
};

// What a name in lower case stands for, such as "data_time", "step_ms" or "compute time (s)".
std::optional<Duration> duration_named(std::string_view name);

// "ms" is 0.001.
std::optional<double> time_unit_named(std::string_view word);

}  // namespace fw
