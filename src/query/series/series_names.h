#pragma once

#include <string>
#include <vector>

#include "core/metrics/labels.h"

namespace fw {

// A name for each series of one metric: its key, and the labels that tell it from the others, as in
// "gpu_power/gpu=0".
std::vector<std::string> series_names(const std::string& key, const std::vector<Labels>& subjects);

}  // namespace fw
