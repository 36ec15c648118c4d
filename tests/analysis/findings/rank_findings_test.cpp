#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "analysis/code/code_assessment.h"
#include "analysis/conditions/condition_table.h"
#include "core/base/text.h"
#include "support/jobs.h"

namespace fw {
namespace {

using namespace test;

std::vector<Finding> findings_with_code(JobAssessment job, const CodeAssessment& code, FindingId id) {
  job.code = std::make_shared<CodeAssessment>(code);
  std::vector<Finding> findings = find_findings(job, {}, {});
  std::erase_if(findings, [&](const Finding& finding) { return finding.id != id; });
  return findings;
}

const RanksAt kRankThree{
    .ranks = {3}, .site = CodeSite{"train.py", 27, "main"}, .standstill = Standstill::kBlocked};

TEST(RankFindings, ASlowClockBecomesEvidenceOfTheRankThatStacksName) {
  JobAssessment job = job_with_a_slow_clock(0.85).assessment();
  for (const GpuAssessment& gpu : job.gpus) {
    Labels labels = gpu.labels;
    labels[label::kRank] = labels.at(label::kGpu);
    job.workload.rank_places.push_back({labels});
  }
  const auto findings =
      findings_with_code(job, {.slow_ranks = SlowRanks{kRankThree, {{0, 1, 2}}}}, "straggler");
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_TRUE(contains(findings[0].message, "train.py:27") && contains(findings[0].message, "its clock was"));
}

TEST(RankFindings, TheWatchdogsSilenceBlamesNobodyElseThanStacksDo) {
  const Document timeout{"timeout", {{"rank", "2"}}, {{"operation", "ALLREDUCE"}, {"sequence", "5"}}};
  const JobAssessment job = JobBuilder().host({{"cpu_time", 1}}).document(timeout).assessment();
  const CodeAssessment code{.stall = StalledRanks{{0, kMinute}, {{{0, 1, 2}}}, {kRankThree}}};
  EXPECT_FALSE(findings_with_code(job, {}, "collective_timeout").at(0).at_fault.empty());
  EXPECT_TRUE(findings_with_code(job, code, "collective_timeout").at(0).at_fault.empty());
  EXPECT_EQ(findings_with_code(job, code, "hung_ranks").at(0).at_fault,
            (std::vector<Labels>{{{"rank", "3"}}}));
}

}  // namespace
}  // namespace fw
