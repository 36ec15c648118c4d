#include "analysis/verdict/verdict.h"

#include <gmock/gmock.h>

#include "analysis/findings/findings.h"
#include "core/base/text.h"
#include "support/series.h"

namespace fw {
namespace {

using namespace test;
using testing::HasSubstr;
using testing::Not;
using Readings = std::map<std::string, double>;

constexpr int kSeconds = 120;

// A steady job. The host's "cpu_time" is given as cores.
JobAssessment job_of(const std::vector<Readings>& gpus, const Readings& host = {}) {
  JobAssessment job{.range = {0, kSeconds * kSecond}};
  Subject worker = subject_of({{kSeconds, host}}, {{"worker", "w"}});
  for (Series& series : worker.series) {
    for (Point& point : series.points)
      point.value *= series.info.key == "cpu_time" ? to_seconds(point.time) : 1;
  }
  const HostHistory history(worker, 64);
  if (!host.empty()) job.workers.push_back(assess_worker(worker, job.range, history, {}));
  for (const Readings& gpu : gpus) {
    job.gpus.push_back(assess_gpu(subject_of({{kSeconds, gpu}}, {{"gpu", std::to_string(job.gpus.size())}}),
                                  job.range, gpus.size() > 1, host.empty() ? nullptr : &history, {}));
  }
  mark_unused(job.gpus);
  return job;
}

std::string words_of(const JobAssessment& job) {
  const Verdict verdict = judge(job, {});
  return fmt::format("[{}] {} {} {}", verdict.state, verdict.headline, join(verdict.evidence, " "),
                     join(verdict.advice_sentences(), " "));
}

std::vector<Finding> findings_of(const JobAssessment& job, const Thresholds& limits) {
  return find_findings(job, {}, limits);
}

const Readings kStarved = {{"gpu_utilization", 0.34}};

TEST(Starved, ByCoresSaysHowManyWouldDo) {
  const std::string text = words_of(job_of({kStarved}, {{"cpu_time", 7.9}, {"cpu_request", 8}}));
  EXPECT_THAT(text, HasSubstr("[starved]"));
  EXPECT_THAT(text, HasSubstr("7.9 of the 8 cores reserved"));
  EXPECT_THAT(text, HasSubstr("about 23 cores would keep up (an estimate)"));
}

TEST(Starved, NamesEachCauseOnTheHost) {
  EXPECT_THAT(words_of(job_of({kStarved}, {{"cpu_time", 2}, {"cpu_limit", 2}, {"cpu_throttled", 0.8}})),
              HasSubstr("Raise the CPU limit"));
  EXPECT_THAT(words_of(job_of({kStarved}, {{"cpu_time", 1}, {"io_pressure", 0.6}})),
              HasSubstr("waiting for I/O 60%"));
  EXPECT_THAT(words_of(job_of({kStarved}, {{"cpu_time", 1.1}, {"cpu_busiest_process", 1}})),
              HasSubstr("flat out on one core"));
  EXPECT_THAT(words_of(job_of({kStarved}, {{"cpu_time", 0.2}})), HasSubstr("The host was not busy either"));
  EXPECT_THAT(words_of(job_of({{{"gpu_utilization", 0.2}, {"gpu_pcie_rx", 9e9}}})),
              HasSubstr("PCIe carried 9 GB/s"));
  EXPECT_THAT(words_of(job_of({kStarved})), HasSubstr("The cause is unknown"));
}

TEST(Starved, AServerIsLightlyLoadedAndGetsNoLoaderAdvice) {
  JobAssessment job = job_of({kStarved}, {{"cpu_time", 1}, {"cpu_busiest_process", 1}});
  job.job.kind = job_kind::kServing;
  EXPECT_THAT(words_of(job), testing::AllOf(HasSubstr("Lightly loaded"), Not(HasSubstr("loader"))));
}

TEST(Verdict, UnusedGpusDoNotOutvoteTheWorkingOne) {
  const Readings nothing = {{"gpu_utilization", 0}};
  const JobAssessment job = job_of({{{"gpu_utilization", 1}, {"gpu_memory_busy", 0.9}}, nothing, nothing});
  EXPECT_EQ(judge(job, {}).state, "memory");
  const Finding finding = findings_of(job, {}).at(0);
  EXPECT_EQ(finding.id.name(), "unused_gpus");
  EXPECT_THAT(finding.message, HasSubstr("GPUs 1 and 2"));
  EXPECT_TRUE(findings_of(job_of({nothing, nothing}), {}).empty());
}

TEST(Verdict, HintsAtMixedPrecisionOnlyWhereTensorCoresAreSeenIdle) {
  EXPECT_THAT(
      words_of(job_of({{{"gpu_utilization", 1}, {"gpu_fp32_active", 0.7}, {"gpu_tensor_active", 0}}})),
      HasSubstr("Mixed precision"));
  EXPECT_THAT(words_of(job_of({{{"gpu_utilization", 1}, {"gpu_fp32_active", 0.7}}})),
              Not(HasSubstr("Mixed precision")));
}

TEST(Verdict, SaysWhetherAnIdleGpuHoldsMemory) {
  EXPECT_THAT(words_of(job_of({{{"gpu_utilization", 0}, {"gpu_memory_used", 30 * kGiB}}})),
              HasSubstr("30 GiB"));
  EXPECT_THAT(words_of(job_of({{{"gpu_utilization", 0}}})), Not(HasSubstr("memory")));
}

TEST(Verdict, WithoutGpusItIsAboutTheHost) {
  const auto state = [](const Readings& host) { return judge(job_of({}, host), {}).state; };
  EXPECT_EQ(state({{"cpu_time", 3.9}, {"cpu_request", 4}}), "cpu");
  EXPECT_EQ(state({{"cpu_time", 1}, {"cpu_request", 1}, {"cpu_busiest_process", 1}}), "cpu");
  EXPECT_EQ(state({{"cpu_time", 1}, {"cpu_request", 16}, {"cpu_busiest_process", 1}}), "serial");
  EXPECT_EQ(state({{"cpu_time", 8}, {"cpu_request", 16}, {"cpu_busiest_process", 1}}), "busy");
  EXPECT_EQ(state({{"cpu_time", 2}, {"cpu_limit", 2}, {"cpu_throttled", 0.9}}), "throttled");
  EXPECT_EQ(state({{"cpu_time", 0.1}, {"io_pressure", 0.9}}), "io");
  EXPECT_EQ(state({{"cpu_time", 0.5}, {"cpu_pressure", 0.5}}), "contended");
  EXPECT_EQ(state({{"cpu_time", 0.95}, {"cpu_busiest_process", 0.1}, {"process_threads", 3}}), "serial");
  EXPECT_EQ(state({{"cpu_time", 0}}), "idle");
  EXPECT_EQ(state({}), "unknown");
}

TEST(KnownFault, CacheThatFillsTheLimitIsNoAlarm) {
  EXPECT_TRUE(
      findings_of(job_of({}, {{"memory_usage", kGiB}, {"memory_peak", 8 * kGiB}, {"memory_limit", 8 * kGiB}}),
                  {})
          .empty());
  EXPECT_EQ(
      findings_of(job_of({}, {{"memory_usage", 7.9 * kGiB}, {"memory_limit", 8 * kGiB}}), {}).at(0).id.name(),
      "memory_nearly_full");
}

TEST(Findings, OldErrorsAreNotThisJobs) {
  EXPECT_TRUE(findings_of(job_of({{{"gpu_utilization", 1}, {"gpu_ecc_uncorrected", 3}}}), {}).empty());
}

}  // namespace
}  // namespace fw
