#include "query/report/report_health.h"

#include <algorithm>

#include "analysis/health/baselines.h"
#include "core/hardware/health.h"
#include "core/hardware/xid.h"
#include "core/job/document.h"

namespace fw {
namespace {

void add_findings(Report& report) {
  for (const FindingId id : FindingId::all()) {
    Finding finding{id};
    for (const HealthCheck& check : report.checks) {
      if (check.id != CheckId(*id) || !check.is_fault()) continue;
      if (check.is_hardware) finding.severity = Severity::kCritical;
      if (finding.at_fault.empty())
        std::tie(finding.message, finding.advice) =
            std::pair((check.subject().empty() ? "" : check.subject() + ": ") + check.detail, check.action);
      finding.at_fault.push_back(check.labels);
    }
    if (finding.at_fault.empty()) continue;
    finding.message +=
        finding.at_fault.size() > 1 ? fmt::format(", and {} more.", finding.at_fault.size() - 1) : ".";
    report.findings.push_back(std::move(finding));
  }
  std::stable_sort(report.findings.begin(), report.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
}

// For files that hold no time series.
std::string headline_of(const Report& report, bool has_kernel_log) {
  const auto count = [](const auto& items, const auto& holds) {
    return std::count_if(items.begin(), items.end(), holds);
  };
  if (has_kernel_log) {
    const auto hardware = count(report.assessment.events, [](const Event& event) {
      return event.fault_class == FaultClass::kHardware;
    });
    const auto xids = count(report.assessment.events, is_xid);
    const bool is_amds = count(report.assessment.events,
                               [](const Event& event) { return event.kind == event_kind::kAmdgpu; }) > 0;
    return xids == 0 ? "The kernel log holds no Xid."
                     : fmt::format("The kernel log holds {}, {} of the hardware.",
                                   counted(xids, is_amds ? "GPU event" : "Xid"),
                                   hardware == 0 ? "none" : std::to_string(hardware));
  }
  if (!report.checks.empty())
    return fmt::format("{} among {}.",
                       counted(count(report.checks, std::mem_fn(&HealthCheck::is_fault)), "fault"),
                       counted(std::ssize(report.checks), "check"));
  const auto results =
      count(report.benchmarks, [](const Benchmark& result) { return result.kind != "nccl"; });
  return results == 0 ? "" : fmt::format("The log holds {}.", counted(results, "benchmark result"));
}

}  // namespace

void add_health(Report& report, const std::vector<Document>& documents) {
  report.benchmarks = benchmarks_in(documents);
  report.checks = judge_documents(documents);
  add_findings(report);
  report.blame = blame_for(report.assessment, report.findings);
  const Workload& workload = report.assessment.workload;
  if (!report.assessment.job.from_log || !report.assessment.gpus.empty() ||
      !report.assessment.workers.empty() || workload.training || workload.inference || workload.profile ||
      report.verdict.state != "unknown" || report.assessment.failure ||
      report.verdict.cause != VerdictCause::kUnknown)
    return;
  const bool has_kernel_log = std::ranges::any_of(documents, is_a<KernelLogInfo>);
  if (std::string headline = headline_of(report, has_kernel_log); !headline.empty())
    report.verdict = {.state = "unknown", .headline = std::move(headline), .candidates = {"unknown"}};
}

}  // namespace fw
