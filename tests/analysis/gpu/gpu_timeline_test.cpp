#include "analysis/gpu/gpu_timeline.h"

#include <gtest/gtest.h>

#include "support/series.h"

namespace fw {
namespace {

using namespace test;
using Readings = std::map<std::string, double>;

const std::string kUtil = "gpu_utilization", kSm = "gpu_sm_active", kTensor = "gpu_tensor_active",
                  kDram = "gpu_dram_active", kBusy = "gpu_memory_busy", kPower = "gpu_power",
                  kLimit = "gpu_power_limit", kPcie = "gpu_pcie_rx", kReasons = "gpu_throttle_reasons";
const Readings kTraining = {{kUtil, 1}, {kSm, 0.87}, {kTensor, 0.55}, {kDram, 0.37}};
const Readings kNothing = {{kUtil, 0}, {kSm, 0}, {kTensor, 0}, {kDram, 0}};
const Readings kSpinning = {{kUtil, 1}, {kBusy, 0}, {kPower, 110}, {kLimit, 700}};

GpuTimeline timeline_of(const std::vector<Plateau>& plateaus, bool has_peers = true,
                        const Thresholds& limits = {}) {
  Millis end = 0;
  for (const Plateau& plateau : plateaus) end += plateau.seconds * kSecond;
  return build_timeline(subject_of(plateaus), {0, end}, has_peers, limits);
}

std::string_view state_of(const Readings& readings, bool has_peers = true, const Thresholds& limits = {}) {
  return state_name(leading_state(timeline_of({{60, readings}}, has_peers, limits).time_by_state()));
}

TEST(States, WithProfilingCounters) {
  EXPECT_EQ(state_of(kTraining), "compute");
  EXPECT_EQ(state_of(kNothing), "idle");
  EXPECT_EQ(state_of({{kUtil, 1}, {kSm, 0.95}, {kTensor, 0.05}, {kDram, 0.75}}), "memory");
  EXPECT_EQ(state_of({{kUtil, 1}, {kSm, 0.98}, {"gpu_fp64_active", 0.97}, {kDram, 0.63}}), "compute");
  EXPECT_EQ(state_of({{kUtil, 1}, {kSm, 0.1}, {kTensor, 0}, {kDram, 0.02}}), "underfilled");
  EXPECT_EQ(state_of({{kUtil, 0.3}, {kSm, 0.27}, {kTensor, 0.15}, {kDram, 0.1}}), "starved");
  EXPECT_EQ(state_of({{kUtil, 0.84}, {kSm, 0.63}, {kTensor, 0.19}, {kDram, 0.32}}), "busy");
  EXPECT_EQ(state_of({{"gpu_engine_active", 0.3}, {kSm, 0.27}}), "starved");
}

TEST(States, WithPlainReadingsOnly) {
  EXPECT_EQ(state_of({{kUtil, 1}, {kBusy, 0.95}}), "memory");
  EXPECT_EQ(state_of({{kUtil, 1}, {kBusy, 0.3}, {kPower, 390}, {kLimit, 400}}), "compute");
  EXPECT_EQ(state_of({{kUtil, 1}, {kBusy, 0.3}, {kPower, 390}}), "busy");
  EXPECT_EQ(state_of({{kUtil, 1}}), "busy");
  EXPECT_EQ(state_of({{kUtil, 0}, {kPcie, 1e9}}), "starved");
  EXPECT_EQ(state_of({{kUtil, 0}, {kPower, 238}}), "idle");
  EXPECT_EQ(state_of({{kPower, 700}, {kPcie, 1e9}}), "unknown");
}

TEST(States, TrafficAloneIsNotCommunication) {
  const Readings waiting = {{kUtil, 1}, {kBusy, 0.04}, {kPcie, 12e9}};
  EXPECT_EQ(state_of(waiting), "communication");
  EXPECT_EQ(state_of(waiting, false), "busy");
  EXPECT_EQ(state_of({{kUtil, 1}, {kBusy, 0.35}, {"gpu_nvlink_tx", 60e9}}), "busy");
}

TEST(States, ThePowerCapIsNotThrottling) {
  Readings readings = kTraining;
  readings[kReasons] = 0x4;
  EXPECT_EQ(state_of(readings), "compute");
  readings[kReasons] = 0x44;
  EXPECT_EQ(state_of(readings), "throttled");
}

TEST(States, ThresholdsAreSettings) {
  EXPECT_EQ(state_of({{kUtil, 0.8}}, true, {.starved_utilization = 0.9}), "starved");
}

TEST(Hang, TakesFiveFlatMinutes) {
  const Readings working = {{kUtil, 1}, {kBusy, 0.4}, {kPower, 680}, {kLimit, 700}};
  EXPECT_EQ(timeline_of({{600, working}, {330, kSpinning}}).time_by_state()[GpuState::kHung], 330 * kSecond);
  EXPECT_FALSE(timeline_of({{600, working}, {240, kSpinning}}).time_by_state().contains(GpuState::kHung));
  Readings warmer = kSpinning;
  warmer[kPower] = 200;
  EXPECT_FALSE(timeline_of({{180, kSpinning}, {180, warmer}}).time_by_state().contains(GpuState::kHung));
}

TEST(Hang, IsNotGuessedWithoutPower) {
  EXPECT_FALSE(timeline_of({{900, {{kUtil, 0.99}, {kBusy, 0}}}}).time_by_state().contains(GpuState::kHung));
  EXPECT_TRUE(timeline_of({{60, {{kUtil, 1}, {kBusy, 0.4}, {kPower, 680}}},
                           {600, {{kUtil, 1}, {kBusy, 0}, {kPower, 110}}}})
                  .time_by_state()
                  .contains(GpuState::kHung));
}

TEST(Trimming, StartUpAndWindDownAreReportedApart) {
  const GpuTimeline timeline =
      timeline_of({{20, kNothing}, {1, kTraining}, {24, kNothing}, {40, kTraining}, {15, kNothing}});
  EXPECT_EQ(timeline.start_up->length(), 45 * kSecond);
  EXPECT_EQ(timeline.wind_down->length(), 15 * kSecond);
  EXPECT_EQ(timeline.time_by_state(), (std::map<GpuState, Millis>{{GpuState::kCompute, 40 * kSecond}}));
}

TEST(Trimming, LongerIdlenessCounts) {
  const GpuTimeline timeline = timeline_of({{420, kNothing}, {120, kTraining}});
  EXPECT_EQ(timeline.start_up->length(), 2 * kMinute);
  EXPECT_EQ(timeline.time_by_state()[GpuState::kIdle], 5 * kMinute);
  EXPECT_FALSE(timeline_of({{100, kNothing}, {5, kTraining}}).start_up);
}

TEST(Timeline, IsOfWindowsNotOfAverages) {
  const GpuTimeline timeline = timeline_of({{180, kTraining}, {300, kNothing}, {180, kTraining}});
  EXPECT_EQ(leading_state(timeline.time_by_state()), GpuState::kCompute);
  EXPECT_EQ(timeline.spans.size(), 3U);
}

TEST(Timeline, AGapHasNoState) {
  const GpuTimeline timeline = timeline_of({{60, kTraining}, {600, {}}, {60, kTraining}});
  EXPECT_EQ(total_time(timeline.time_by_state()), 2 * kMinute);
  EXPECT_EQ(timeline.spans.size(), 2U);
}

}  // namespace
}  // namespace fw
