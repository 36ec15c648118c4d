#include "features/alerts/rules/stall_alerts.h"

#include <gtest/gtest.h>

#include "features/alerts/rules/assessed_alerts.h"
#include "support/jobs.h"
#include "support/made_ranks.h"

namespace fw {
namespace {

using namespace test;

// It hangs from 20 s to 70 s, and from 100 s on.
const MadeRanks kHangsTwice{.at =
                                [](int rank, int second) {
                                  if (second < 20 || (second >= 70 && second < 100)) return sound_step();
                                  return Doings{(rank == 1 ? doing::sleep() : doing::all_reduce()).dormant()};
                                },
                            .seconds = 140};

struct StallWatch {
  Job job{{.id = "j"}, JobState::kRunning};
  AlertSettings settings;
  Rules rules;
  AlertTracker tracker{job};
  StallAlerts alerts{settings, rules, tracker};
  StallDetector stacks;

  std::vector<Alert> read(int from, int to, int at_a_time) {
    for (int second = from; second < to; second += at_a_time) {
      stacks.take(kHangsTwice.part(0, 2, second, second + at_a_time));
      alerts.judge(stacks, job, (second + at_a_time) * kSecond);
    }
    return tracker.alerts();
  }
};

TEST(StallAlerts, FireAndResolveOnceForEachHangLiveAndInAReplay) {
  for (const int at_a_time : {1, 140}) {
    const std::vector<Alert> alerts = StallWatch().read(0, 140, at_a_time);
    ASSERT_EQ(alerts.size(), 2U);
    EXPECT_EQ(alerts[0].rule, "hang");
    EXPECT_EQ(alerts[0].start, 50 * kSecond);
    EXPECT_EQ(alerts[0].end, 70 * kSecond);
    EXPECT_EQ(alerts[0].why_ended, "Progress resumed after about 50s.");
    EXPECT_FALSE(alerts[1].end);
  }
}

TEST(StallAlerts, OutlastARestartUntilTheRanksMove) {
  StallWatch restarted;
  restarted.tracker.resume(StallWatch().read(0, 60, 1).at(0));
  EXPECT_FALSE(restarted.read(60, 70, 1).at(0).end);
  EXPECT_TRUE(restarted.read(70, 75, 1).at(0).end);
}

TEST(StallAlerts, GpusThatLookSoundDoNotResolveOne) {
  StallWatch watch;
  watch.read(0, 60, 1);
  judge_assessment(JobBuilder().gpu({{"gpu_utilization", 1}}).assessment(), kMinute, watch.settings,
                   watch.rules, watch.tracker);
  EXPECT_TRUE(watch.alerts.is_firing());
}

}  // namespace
}  // namespace fw
