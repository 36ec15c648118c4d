#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/context.h"
#include "features/alerts/alerting.h"
#include "record/run/run_plan.h"

namespace fw {

// What the commands that sample the machine have in common.

// The settings under [run].
struct RecordingSettings {
  Schedule schedule;
  std::string gpus;
  std::optional<Url> dcgm_exporter;
  bool reads_stacks = true;
};

std::vector<Option> source_options();
std::vector<Option> sending_options();
Result<RunOptions> parse_source_options(const Context& context, const RecordingSettings& recording);

// Those, and what `run` and `attach` add. The options point into `context` and `alerting`.
std::vector<Option> recording_options();
Result<RunOptions> parse_recording_options(const Context& context, const RecordingSettings& recording,
                                           const AlertingSettings& alerting);

}  // namespace fw
