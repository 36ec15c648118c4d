#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/base/units.h"
#include "support/jobs.h"

namespace fw {
namespace {

using testing::Contains;
using testing::StartsWith;

std::vector<std::string> evidence_of_kill_at(double used) {
  return test::JobBuilder()
      .host({{"cpu_time", 1}, {"memory_usage", used}, {"memory_limit", 8 * kGiB}})
      .oom_kill()
      .report()
      .verdict.evidence;
}

TEST(OomVerdict, DoesNotCallAReadingFarUnderTheLimitThePeak) {
  EXPECT_THAT(evidence_of_kill_at(kGiB),
              Contains(StartsWith("The highest reading of memory was 1 GiB, of 8 GiB")));
  EXPECT_THAT(evidence_of_kill_at(7 * kGiB), Contains(StartsWith("Memory use reached 7 GiB, of 8 GiB")));
}

}  // namespace
}  // namespace fw
