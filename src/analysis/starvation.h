#pragma once

#include "analysis/gpu_explanations.h"

namespace fw {

// Why the GPUs were short of work, as far as the host's figures tell.
Verdict explain_starvation(const GpuCase& facts);

}  // namespace fw
