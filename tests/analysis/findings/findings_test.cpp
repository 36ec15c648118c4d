#include <gmock/gmock.h>

#include "support/jobs.h"

namespace fw {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Readings kWorks = {{"gpu_utilization", 1}}, kIdles = {{"gpu_utilization", 0}};

std::vector<std::string> of_gpu(Readings readings) {
  readings.insert(kWorks.begin(), kWorks.end());
  return JobBuilder().gpu(readings).finding_ids();
}

std::vector<std::string> of_host(const Readings& readings) {
  return JobBuilder().host(readings).finding_ids();
}

TEST(GpuFindings, IdleFromMidwayIsNotASlowStartOrAShortPause) {
  const Report report = JobBuilder().gpu({{600, kWorks}, {600, kIdles}}).report();
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_THAT(report.findings[0].message, HasSubstr("went idle 10m into the run, for 10m until its end"));
  EXPECT_THAT(JobBuilder().gpu({{300, kWorks}, {600, kIdles}, {300, kWorks}}).finding_ids(),
              ElementsAre("gpu_went_idle"));
  EXPECT_THAT(JobBuilder().gpu({{600, kIdles}, {600, kWorks}}).finding_ids(), IsEmpty());
  EXPECT_THAT(JobBuilder().gpu({{600, kWorks}, {90, kIdles}, {600, kWorks}, {60, kIdles}}).finding_ids(),
              IsEmpty());
}

TEST(GpuFindings, LittleUseIsNotNone) {
  EXPECT_THAT(of_gpu(kIdles), ElementsAre("unused_gpus"));
  EXPECT_THAT(of_gpu({{"gpu_utilization", 0.03}}), ElementsAre("low_utilization"));
  EXPECT_THAT(JobBuilder()
                  .gpu({{600, {{"gpu_utilization", 0.06}}}, {600, {{"gpu_utilization", 0.04}}}})
                  .finding_ids(),
              ElementsAre("low_utilization"));
  EXPECT_THAT(of_gpu({{"gpu_utilization", 0.5}}), IsEmpty());
}

TEST(GpuFindings, TensorCoresMustBeSeenIdleAndOfUse) {
  EXPECT_THAT(of_gpu({{"gpu_sm_active", 0.8}, {"gpu_tensor_active", 0}}), ElementsAre("tensor_cores_unused"));
  EXPECT_THAT(of_gpu({{"gpu_sm_active", 0.8}}), IsEmpty());
  EXPECT_THAT(of_gpu({{"gpu_sm_active", 0.8}, {"gpu_tensor_active", 0}, {"gpu_fp64_active", 0.5}}),
              IsEmpty());
}

TEST(GpuFindings, HardwareAndMemory) {
  EXPECT_THAT(of_gpu({{"gpu_memory_used", 79 * kGiB}, {"gpu_memory_total", 80 * kGiB}}),
              ElementsAre("gpu_memory_nearly_full"));
  EXPECT_THAT(of_gpu({{"gpu_throttle_reasons", 0x40}}), ElementsAre("throttled_clocks"));
  EXPECT_THAT(of_gpu({{"gpu_nvlink_crc_errors", 1}}), ElementsAre("gpu_link_errors"));
  EXPECT_THAT(of_gpu({{"gpu_ecc_corrected", 1}}), ElementsAre("gpu_memory_wear"));
  EXPECT_THAT(of_gpu({{"gpu_ecc_corrected", 0.01}, {"gpu_pcie_replays", 0.01}}), IsEmpty());
}

TEST(HostFindings, WasteNeedsAReservation) {
  EXPECT_THAT(of_host({{"cpu_time", 1}, {"cpu_request", 8}}), ElementsAre("serial_program"));
  EXPECT_THAT(of_host({{"cpu_time", 3}, {"cpu_request", 8}}), ElementsAre("too_many_cores"));
  EXPECT_THAT(of_host({{"cpu_time", 1}, {"cpu_request", 2}}), IsEmpty());
  EXPECT_THAT(of_host({{"memory_usage", kGiB}, {"memory_request", 16 * kGiB}}),
              ElementsAre("too_much_memory"));
  EXPECT_THAT(of_host({{"cpu_time", 1}, {"memory_usage", kGiB}}), IsEmpty());
}

TEST(HostFindings, Waits) {
  EXPECT_THAT(of_host({{"cpu_time", 2}, {"cpu_limit", 8}, {"cpu_throttled", 0.5}}),
              ElementsAre("cpu_throttled"));
  EXPECT_THAT(of_host({{"cpu_time", 0.3}, {"io_pressure", 0.5}}), ElementsAre("io_wait"));
}

TEST(HostFindings, GrowthMattersWhenTheLimitIsInReach) {
  const auto leaking = [](double limit) {
    std::vector<Plateau> plateaus;
    for (int minute = 1; minute <= 20; ++minute)
      plateaus.push_back({60, {{"memory_usage", minute * kGiB}, {"memory_limit", limit * kGiB}}});
    return JobBuilder().add({{"node", "a"}, {"worker", "a"}}, plateaus).ending(JobState::kRunning);
  };
  EXPECT_THAT(leaking(30).report().findings.at(0).message, HasSubstr("limit of 30 GiB in about 10m"));
  EXPECT_THAT(leaking(100).finding_ids(), IsEmpty());
  EXPECT_THAT(leaking(100).allocation({.time_limit = "86400"}).finding_ids(), ElementsAre("memory_growing"));
}

TEST(NodeFindings, OnlyNodesThatWereSeenIdleAreUnused) {
  const JobBuilder job = JobBuilder().host({{"cpu_time", 4}}).host({{"cpu_time", 0}}, "b");
  EXPECT_THAT(job.finding_ids(), ElementsAre("unused_nodes"));
  EXPECT_EQ(job.report().sizing.nodes.advised, 1);
  const Report partly_seen = JobBuilder().host({{"cpu_time", 4}}).allocation({.nodes = "4"}).report();
  EXPECT_EQ(partly_seen.sizing.nodes.advised, 4);
  EXPECT_THAT(partly_seen.findings, IsEmpty());
}

TEST(NodeFindings, SilentPortsMatterOnlyAcrossNodes) {
  const auto on = [](const std::vector<std::string>& nodes, double rate) {
    JobBuilder job;
    for (const std::string& node : nodes)
      job.host({{"cpu_time", 4}}, node)
          .add({{"node", node}, {"port", "p"}}, {{JobBuilder::kSeconds, {{"rdma_tx_total", rate}}}});
    return job.finding_ids();
  };
  EXPECT_THAT(on({"a", "b"}, 100), ElementsAre("fabric_unused"));
  EXPECT_THAT(on({"a", "b"}, 1e9), IsEmpty());
  EXPECT_THAT(on({"a"}, 0), IsEmpty());
}

}  // namespace

}  // namespace fw
