#pragma once

#include <string>
#include <vector>

#include "os/environment.h"
#include "sources/accelerators/nvidia/board.h"

namespace fw::nvml {

// Marks the units that the job was given or shown, among the boards that we may open. `override`
// is the value of --gpus. Returns whether other units may yet become the job's, when its processes
// appear on them. Problems are added to `notes`.
bool attribute_units(std::vector<Board>& boards, const std::string& override, const Environment& environment,
                     bool pids_are_comparable, std::vector<std::string>& notes);

}  // namespace fw::nvml
