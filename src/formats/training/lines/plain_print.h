#pragma once

#include <optional>
#include <string_view>

#include "formats/training/steps/duration_names.h"

namespace fw {

// "Data 0.012 (0.020)".
struct PrintedDuration {
  Duration last;
  std::optional<double> mean;  // Of the epoch so far, where the line counts its steps.
};

// What a training loop's own print says, such as "Epoch [1/5], Iter 12/500, train_loss: 2.31".
struct PlainPrint {
  std::optional<double> step, epoch;
  std::optional<double> loss, grad_norm;     // Of training, and perhaps NaN.
  std::optional<double> seconds;             // Of one step, where the name leaves no doubt.
  std::optional<double> within_epoch;        // A count that may be of samples, as in "[640/60000 (1%)]".
  std::optional<PrintedDuration> own, data;  // The loop's timers, for the step and for its wait.
  std::optional<double> tokens_rate, tokens_rate_per_gpu, samples_rate;
  // How surely the line is a step of training: from a logger named "test", a "batch 3", or a "step 3".
  enum Standing { kOfTestLogger, kBatch, kStep } standing = kStep;
};

PlainPrint read_plain_print(std::string_view line);

// How surely a name in lower case is that of the step, or of the training loss. 0 for neither.
int rank_as_step(std::string_view name);
int rank_as_loss(std::string_view name);
bool is_grad_norm(std::string_view name);

}  // namespace fw
