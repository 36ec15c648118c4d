#include "render/report/failure_text.h"

#include "analysis/findings/ending_findings.h"

namespace fw {

std::string failure_section(const Report& report, const Terminal& terminal) {
  const auto& failure = report.assessment.failure;
  if (!failure) return "";
  const bool was_chosen =
      failure->kind == FailureKind::kInterrupted || failure->kind == FailureKind::kCancelled;
  std::string out = terminal.wrap("  ", failure->headline, was_chosen ? Colour::kBold : Colour::kBoldRed);
  for (const std::string& line : failure->evidence) out += terminal.wrap("  ", line);
  for (const std::string& line : failure->advice)
    out += terminal.wrap("  " + terminal.paint(Colour::kCyan, "→") + " ", line);
  return out;
}

bool verdict_is_failure(const Report& report) {
  return report.assessment.failure && report.verdict.headline == report.assessment.failure->headline;
}

std::vector<Finding> findings_beside_failure(const Report& report) {
  std::vector<Finding> findings = report.findings;
  std::erase_if(findings,
                [&](const Finding& finding) { return is_told_by_failure(report.assessment, finding); });
  return findings;
}

}  // namespace fw
