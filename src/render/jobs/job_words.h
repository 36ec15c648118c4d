#pragma once

#include <string>

#include "query/report/report.h"

namespace fw {

// Why the job is no longer running: "exit code 3", "SIGKILL", "out of memory (SIGKILL)". Empty if it
// succeeded, still runs, or left no word.
std::string cause_of_end(const Job& job, bool oom_killed = false);

// "finished in 2h 14m on 4 x H100 80GB HBM3".
std::string describe_run(const Report& report);

// A figure of a run, by its key. Empty if it is missing. Runs are told apart by a loss's fourth digit.
std::string figure_text(std::string_view key, std::optional<double> value, Unit unit);

}  // namespace fw
