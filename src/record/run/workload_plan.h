#pragma once

#include <string>

#include "record/run/run_plan.h"

namespace fw {

inline constexpr const char* kStepsVariable = "FLOPWATCH_STEPS";

// Sets `job.workload` and `own_step_file`. It must be called before the command starts, since what its logs
// hold by then is not its own.
void plan_workload(RunPlan& plan);

// With the link to the job's folder that lies beside it.
void remove_own_step_file(const RunPlan& plan);
// Those of runs that were killed, and with `own_too` this one's.
void remove_abandoned_step_files(const RunPlan& plan, bool own_too);

}  // namespace fw
