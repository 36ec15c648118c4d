#include <gtest/gtest.h>

#include "analysis/cost/job_usage.h"
#include "analysis/cost/patterns.h"
#include "support/conditions.h"
#include "support/jobs.h"

namespace fw {
namespace {

using namespace test;

const Readings kWorks = {{"gpu_utilization", 1}}, kIdles = {{"gpu_utilization", 0}};

Concluded of(const JobUsage& usage) {
  Concluded ids;
  for (const std::string& id : usage.traits) ids[id];
  for (const std::string& id : usage.devices.at(0).patterns) ids[id];
  return ids;
}

Concluded of(const Patterns& patterns) {
  Concluded ids;
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    if (patterns[i]) ids[std::string(kWastePatterns[i].id)];
  }
  return ids;
}

Concluded of(const JobAssessment& job) { return of(measure_usage(job, {}, {}, {})); }
Concluded of(const JobBuilder& job) { return of(job.report().usage); }
Concluded of_gpu(const Readings& readings) { return of(JobBuilder().gpu(readings)); }
Concluded of_host(const Readings& readings) { return of(JobBuilder().gpu(kWorks).host(readings)); }

Concluded of_kind(const char* kind, const Readings& readings) {
  JobAssessment job = JobBuilder().gpu(readings).assessment();
  job.job.kind = kind;
  return of(job);
}

Concluded of_cause(VerdictCause cause) {
  return of(measure_usage(JobBuilder().gpu({{"gpu_utilization", 0.3}}).assessment(), {}, {}, {}, cause));
}

Concluded of_lost(const LostSteps& steps) {
  JobAssessment job = JobBuilder().gpu(kWorks).assessment();
  job.workload.training = Training{.lost = {steps}};
  return of(job);
}

// One GPU on each of two nodes.
Concluded of_nodes_with(const char* gpus) {
  JobBuilder builder;
  for (const char* node : {"a", "b"})
    builder.gpu({{60, kWorks}}, node).document({"driver", {{"node", node}}, {{"gpus", gpus}}});
  JobAssessment job = builder.assessment();
  job.job.scheduler = "slurm";
  return of(job);
}

Concluded of_time_limit(const char* seconds) {
  return of(JobBuilder().gpu(kWorks).host({{"cpu_time", 1}}).allocation({.time_limit = seconds}));
}

// clang-format off
TEST(Waste, EachPatternHasACaseAndANearMiss) {
  const Readings kTrickles = {{"gpu_utilization", 0.06}};
  const LostSteps redone{.time = {kMinute, 5 * kMinute}}, diverged{.time = redone.time, .diverged = true};
  expect_cases(ConditionRole::kWaste, {
      {"interactive_left_open", of_kind(job_kind::kInteractive, kIdles), of_kind(job_kind::kInteractive, kTrickles)},
      {"idle_server", of_kind(job_kind::kServing, kIdles), of_kind(job_kind::kServing, kTrickles)},
      {"never_used", of_gpu(kIdles), of(JobBuilder().gpu({{1000, kIdles}, {200, kWorks}}))},
      {"never_used", of(patterns_of_summary({}, true)), of(patterns_of_summary({}, false))},
      {"unused_gpus", of(JobBuilder().gpu(kWorks).gpu(kIdles)), of(JobBuilder().gpu(kIdles).gpu(kIdles))},
      {"pauses", of(JobBuilder().gpu({{1000, kIdles}, {200, kWorks}})), of_gpu(kIdles)},
      {"hung", of(spinning_job(600)), of(spinning_job(240))},
      {"idle_unexplained", of(patterns_of_summary({}, false)), of(patterns_of_summary({.active = 1}, false))},
      {"starved", of_gpu({{"gpu_utilization", 0.39}}), of_gpu({{"gpu_utilization", 0.41}})},
      {"frequent_checkpoints", of_cause(VerdictCause::kCheckpointing), of_cause(VerdictCause::kDataLoading)},
      {"host_code", of_cause(VerdictCause::kSynchronization), of_cause(VerdictCause::kUnknown)},
      {"straggler", of_cause(VerdictCause::kStraggler), of_cause(VerdictCause::kNone)},
      {"small_model", of_gpu({{"gpu_utilization", 1}, {"gpu_sm_active", 0.39}}), of_gpu({{"gpu_utilization", 1}, {"gpu_sm_active", 0.41}})},
      {"low_utilization", of(patterns_of_summary({.active = 1}, false)), of_gpu({{"gpu_utilization", 0.2}})},
      {"steps_redone", of_lost(redone), of_lost(diverged)},
      {"diverged", of_lost(diverged), of_lost(redone)},
      {"too_many_cores", of_host({{"cpu_time", 3}, {"cpu_request", 16}}), of_host({{"cpu_time", 9}, {"cpu_request", 16}})},
      {"too_much_memory", of_host({{"memory_usage", 5 * kGiB}, {"memory_request", 16 * kGiB}}), of_host({{"memory_usage", 7 * kGiB}, {"memory_request", 16 * kGiB}})},
      {"spread_over_nodes", of_nodes_with("2"), of_nodes_with("1")},
      {"time_limit_too_long", of_time_limit("7200"), of_time_limit("2700")}});
}
// clang-format on

}  // namespace
}  // namespace fw
