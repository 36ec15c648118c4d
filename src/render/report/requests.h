#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/sizing/sizing.h"
#include "core/hardware/vendor.h"
#include "render/sheet/sheet.h"

namespace fw {

enum class ShownFlags { kAll, kOnlyChanges };

// Advice as the lines to paste.

enum class Platform { kSlurm, kPods };

// The job's own, and Slurm where it had none.
Platform platform_of(const JobAssessment& job);

// "--mem=48G". With kOnlyChanges, those that differ from what the job reserved.
std::vector<std::string> sbatch_flags(const Sizing& sizing, ShownFlags which = ShownFlags::kAll);
std::vector<std::string> request_lines(const Sizing& sizing, Platform platform, const Vendor& vendor);
// For the report: what to change, in one line. Empty when nothing.
std::string changes_in_brief(const Sizing& sizing, Platform platform);
// All of it, for JSON. Empty where it is withheld.
std::optional<Sheet> advice_record(const Sizing& sizing, const Vendor& vendor);

}  // namespace fw
