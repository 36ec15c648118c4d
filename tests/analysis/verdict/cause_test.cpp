#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>

#include "analysis/code/code_assessment.h"
#include "core/base/text.h"
#include "query/jobs/comparison.h"
#include "support/jobs.h"
#include "support/programs.h"

namespace fw {
namespace {

using namespace test;
using testing::HasSubstr;
using testing::Not;
using enum VerdictCause;

constexpr int kLength = 300;
const Labels kHost = {{"node", "a"}, {"worker", "a"}};

JobBuilder running(const std::vector<ProgramPart>& parts) {
  return JobBuilder()
      .add(kHost, {{kLength, {{"cpu_time", 2}, {"cpu_request", 16}}}})
      .stacks(profile_of_program(parts));
}
JobBuilder looping(const std::vector<ThreadsAt>& threads) { return running({{kLength, threads}}); }

JobBuilder on_gpu(JobBuilder job, double utilization) {
  return job.gpu({{kLength,
                   {{"gpu_utilization", utilization},
                    {"gpu_sm_active", 0.9 * utilization},
                    {"gpu_tensor_active", 0.7 * utilization},
                    {"gpu_memory_used", kGiB},
                    {"gpu_memory_total", 80 * kGiB}}}});
}

std::vector<ThreadsAt> waiting_for_workers(double share, double workers,
                                           ThreadState state = ThreadState::kNative) {
  return loop_with(1 - share, {{kWaitsForBatch, share, ThreadState::kSleeping},
                               {kWorkerDecodes, workers, state, ThreadRole::kLoader}});
}

std::string all_words(const Report& report) {
  std::string text = fmt::format("{} {} {}", report.verdict.headline, join(report.verdict.evidence, " "),
                                 join(report.verdict.advice_sentences(), " "));
  for (const Finding& finding : report.findings)
    text += fmt::format(" {} {}", finding.message, finding.advice);
  return text;
}

TEST(Cause, ASlowLoaderIsNamedInItsWorkerWithHowManyWouldKeepUp) {
  const Report report = on_gpu(looping(waiting_for_workers(0.58, 8)), 0.42).report();
  EXPECT_EQ(report.verdict.cause, kDataLoading);
  EXPECT_EQ(report.verdict.site, (CodeSite{"/home/u/images.py", 88, "__getitem__"}));
  EXPECT_EQ(report.verdict.headline, "Starved: the GPU waited for data for 58% of the run.");
  EXPECT_THAT(all_words(report), HasSubstr("8 workers were all busy"));
  EXPECT_THAT(all_words(report), HasSubstr("about 20 workers"));
  EXPECT_NEAR(*report.verdict.advice.at(0).max_speedup, 1.05 / 0.42, 0.1);
  EXPECT_NEAR(*report.assessment.workload.training->data_wait, 0.58, 0.001);
  EXPECT_NEAR(*report.assessment.workload.training->productive_share, 0.42, 0.001);
}

TEST(Cause, OnlyALoaderThatWaitsIsHeldToARateOfReading) {
  const auto note = [](ThreadState state) {
    const Report report = JobBuilder()
                              .add(kHost, {{kLength, {{"cpu_time", 2}, {"file_read", 5e6}}}})
                              .stacks(profile_of_program({{kLength, waiting_for_workers(0.5, 2, state)}}))
                              .report();
    return std::ranges::find_if(report.scorecard,
                                [](const Score& score) { return score.rule.id == "data_loader"; })
        ->note;
  };
  EXPECT_EQ(note(ThreadState::kNative), "all file reads; the loader mostly computes");
  EXPECT_EQ(note(ThreadState::kDiskWait), "all file reads");
}

TEST(Cause, TheRequestSaysHowManyCoresTheAdvisedWorkersNeed) {
  const auto cores = [](double reserved, ThreadState state) {
    return JobBuilder()
        .add(kHost, {{kLength, {{"cpu_time", 2}, {"cpu_request", reserved}}}})
        .stacks(profile_of_program({{kLength, waiting_for_workers(0.75, 1, state)}}))
        .report()
        .sizing.cores.reason;
  };
  EXPECT_THAT(cores(3, ThreadState::kNative), HasSubstr("workers that are advised, ask for 5."));
  EXPECT_THAT(cores(3, ThreadState::kDiskWait), testing::Not(HasSubstr("ask for")));
  EXPECT_THAT(cores(16, ThreadState::kNative), testing::Not(HasSubstr("ask for")));
}

TEST(Cause, AJobThatWaitsForItsOneBusyWorkerIsStarvedAndNotSerial) {
  const Verdict verdict =
      JobBuilder()
          .add(kHost, {{kLength, {{"cpu_time", 1}, {"cpu_request", 16}, {"cpu_busiest_process", 1}}}})
          .stacks(profile_of_program({{kLength, waiting_for_workers(0.7, 1)}}))
          .report()
          .verdict;
  EXPECT_THAT(verdict.headline, testing::StartsWith("Starved"));
  EXPECT_EQ(verdict.state, "starved");
}

TEST(Cause, BlockedWorkersNeedNoCores) {
  EXPECT_THAT(all_words(looping(waiting_for_workers(0.5, 2, ThreadState::kDiskWait)).report()),
              HasSubstr("need few cores"));
}

TEST(Cause, HostWorkThatABusyGpuHidesIsNoLoss) {
  const auto threads = loop_with(0.5, {{kLoopsInPython, 0.5, ThreadState::kInterpreting}});
  EXPECT_EQ(on_gpu(looping(threads), 0.98).report().verdict.cause, kNone);
  EXPECT_EQ(on_gpu(looping(threads), 0.5).report().verdict.cause, kHostCode);
  EXPECT_EQ(looping(threads).report().verdict.cause, kHostCode);
}

TEST(Cause, AWaitForAResultIsToBlameOnlyWhileTheGpuIsStarved) {
  const auto threads = loop_with(0.4, {{"train.py:24:main->loss.item", 0.6}});
  EXPECT_EQ(on_gpu(looping(threads), 0.97).report().verdict.cause, kNone);
  const Verdict starved = on_gpu(looping(threads), 0.5).report().verdict;
  EXPECT_EQ(starved.cause, kSynchronization);
  EXPECT_EQ(starved.site->line, 24);
}

TEST(Cause, ABarrierBehindQueuedKernelsIsNoLoss) {
  const auto threads =
      loop_with(0.3, {{"train.py:31:main;@torch/distributed/distributed_c10d.py:barrier", 0.7}});
  EXPECT_EQ(on_gpu(looping(threads), 0.98).report().verdict.cause, kNone);
  EXPECT_EQ(looping(threads).report().verdict.cause, kCommunication);
}

TEST(Cause, TheLineIsTheOneThatSetsStarvedPeriodsApart) {
  const ThreadsAt always{kLoopsInPython, 0.45, ThreadState::kInterpreting},
      later{"train.py:26:main;plots.py:3:draw", 0.5, ThreadState::kInterpreting};
  const Verdict verdict = running({{180, loop_with(0.55, {always})}, {120, loop_with(0.05, {always, later})}})
                              .gpu({{180, {{"gpu_utilization", 1}}}, {120, {{"gpu_utilization", 0.2}}}})
                              .report()
                              .verdict;
  EXPECT_EQ(verdict.cause, kHostCode);
  EXPECT_EQ(verdict.site->function, "draw");
}

TEST(Cause, OneRankSavingCostsEveryRank) {
  std::vector<ThreadsAt> threads = loop_with(0.6, {{kSavesCheckpoint, 0.4}});
  for (int rank = 1; rank < 8; ++rank)
    std::ranges::copy(loop_with(0.6,
                                {{"train.py:31:main;@torch/distributed/distributed_c10d.py:barrier", 0.4,
                                  ThreadState::kSleeping}},
                                rank),
                      std::back_inserter(threads));
  const Verdict verdict = looping(threads).report().verdict;
  EXPECT_EQ(verdict.cause, kCheckpointing);
  EXPECT_EQ(verdict.ranks, std::vector{0});
  EXPECT_THAT(verdict.headline, HasSubstr("40% of the run"));
  EXPECT_EQ(verdict.advice.size(), 1U);
}

TEST(Cause, TheStartThatEveryJobHasIsNoFault) {
  const std::string import = "train.py:1:<module>;<frozen importlib._bootstrap>:_find_and_load;";
  const auto cause = [&](const std::string& module, int seconds, int of) {
    return JobBuilder()
        .add(kHost, {{of, {{"cpu_time", 1}}}})
        .stacks(profile_of_program({{seconds, {{import + module}}}, {of - seconds, loop_with(1)}}))
        .report()
        .verdict.cause;
  };
  EXPECT_EQ(cause("@torch/__init__.py:<module>", 10, 20), kNone);
  EXPECT_EQ(cause("@torch/__init__.py:<module>", 100, 200), kStartUp);
  EXPECT_EQ(cause("vocabulary.py:4:<module>", 10, 20), kStartUp);
}

TEST(Cause, AJobThatWroteGetsNoAdviceOnReading) {
  const Report report = on_gpu(JobBuilder().add(kHost, {{kLength,
                                                         {{"cpu_time", 0.5},
                                                          {"io_pressure", 0.6},
                                                          {"disk_write_total", 350e6},
                                                          {"file_read_total", 0}}}}),
                               0.3)
                            .report();
  EXPECT_THAT(all_words(report), HasSubstr("It mostly wrote"));
  EXPECT_THAT(all_words(report), Not(testing::ContainsRegex("shards|read fewer")));
}

TEST(Cause, CompareNamesWhatChangedAndWhetherTheGainCame) {
  const Report slow = looping(waiting_for_workers(0.5, 2)).report();
  const auto taking = [](int seconds, double wait) {
    return JobBuilder()
        .add(kHost, {{seconds, {{"cpu_time", 2}}}})
        .stacks(profile_of_program({{seconds, waiting_for_workers(wait, 4)}}))
        .report();
  };
  const Comparison better = compare_reports(slow, taking(160, 0.06));
  EXPECT_THAT(better.code_change, testing::ContainsRegex("in data: .*images.py:88"));
  EXPECT_THAT(better.gain->text, HasSubstr("most or all of that gain"));
  EXPECT_THAT(compare_reports(slow, taking(kLength, 0.5)).gain->text, HasSubstr("B was no faster."));
}

// A job of random shares, with or without stacks, GPUs, told waits and a failure.
Report random_report(std::mt19937& random) {
  const auto uniform = [&](double most) { return most * static_cast<double>(random() % 1000) / 1000; };
  const auto sometimes = [&](double most) { return random() % 3 == 0 ? uniform(most) : 0; };
  const double data = sometimes(0.8), saving = sometimes(0.9 - data),
               python = sometimes(0.95 - data - saving), work = 1 - data - saving - python;
  JobBuilder job;
  const bool writes = saving > data;
  job.add(kHost, {{kLength,
                   {{"cpu_time", uniform(16)},
                    {"cpu_request", 16},
                    {"io_pressure", sometimes(1)},
                    {"disk_write_total", writes ? 350e6 : 0},
                    {"file_read_total", writes ? 0 : 1e8}}}});
  if (random() % 3 > 0) {
    std::vector<ThreadsAt> more;
    if (data > 0)
      more = {{kWaitsForBatch, data, ThreadState::kSleeping},
              {kWorkerDecodes, 4, ThreadState::kNative, ThreadRole::kLoader}};
    if (saving > 0) more.push_back({kSavesCheckpoint, saving});
    if (python > 0) more.push_back({kLoopsInPython, python, ThreadState::kInterpreting});
    job.stacks(profile_of_program({{kLength, loop_with(work, more)}}));
  }
  if (random() % 2 == 0) {
    Readings steps = {{"train_step", 1}, {"train_steps_logged", 1}, {"train_step_time", 1}};
    if (random() % 2 == 0) steps["train_data_wait"] = data;
    job.add({{"node", "a"}, {"rank", "0"}}, {{kLength, steps}})
        .document({"training", {}, {{"producer", "steps"}}});
  }
  if (random() % 5 == 0) job.ending(JobState::kFailed).event("gpu_out_of_memory");
  return (random() % 4 == 0 ? job : on_gpu(job, random() % 2 == 0 ? work : 0.1 + uniform(0.9))).report();
}

void expect_consistent_advice(const Report& report) {
  const Verdict& verdict = report.verdict;
  const std::string text = all_words(report);
  const auto& training = report.assessment.workload.training;
  const bool waits = training && training->data_wait >= Thresholds().data_wait;
  if (waits || report.assessment.failure || (verdict.cause != kNone && verdict.cause != kUnknown)) {
    EXPECT_THAT(text, Not(HasSubstr("is well used")));
  }
  if (waits || (verdict.cause != kNone && verdict.cause != kUnknown)) {
    EXPECT_FALSE(report.sizing.smaller_gpu);
    EXPECT_THAT(text, Not(testing::ContainsRegex("smaller (or shared )?GPU|something else: the network")));
  }
  if (verdict.cause == kCheckpointing) {
    EXPECT_THAT(text, Not(HasSubstr("shards")));
  }
  std::vector<double> gains;
  for (const Advice& advice : verdict.advice) {
    if (advice.max_speedup) gains.push_back(*advice.max_speedup);
  }
  EXPECT_TRUE(std::ranges::is_sorted(gains, std::greater()));
}

void expect_consistent_figures(const Report& report) {
  const Verdict& verdict = report.verdict;
  const auto& training = report.assessment.workload.training;
  if (training && verdict.state == "starved") {
    EXPECT_LT(training->productive_share.value_or(0), 0.85);
  }
  if (training) {
    EXPECT_LE(training->productive_share.value_or(0), 1.001 - training->data_wait.value_or(0));
  }
  if (verdict.cause == kNone) {
    EXPECT_FALSE(verdict.site);
    EXPECT_NE(verdict.state, "starved");
    EXPECT_FALSE(training && training->data_wait >= 2 * Thresholds().data_wait);
  }
  if (report.assessment.failure) {
    EXPECT_EQ(verdict.headline, report.assessment.failure->headline);
  }
  if (report.assessment.code) {
    EXPECT_NEAR(report.assessment.code->shares.total(), 1, 1e-9);
  }
}

TEST(Cause, NoReportContradictsItself) {
  std::mt19937 random(20);
  std::set<VerdictCause> causes;
  for (int i = 0; i < 200 && !HasFailure(); ++i) {
    const Report report = random_report(random);
    SCOPED_TRACE(fmt::format("case {}: {}", i, all_words(report)));
    expect_consistent_advice(report);
    expect_consistent_figures(report);
    causes.insert(report.verdict.cause);
  }
  EXPECT_GE(causes.size(), 5U);
}

}  // namespace
}  // namespace fw
