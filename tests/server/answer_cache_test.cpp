#include "server/answer_cache.h"

#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <stop_token>
#include <vector>

#include "core/base/abandon.h"
#include "store/subjects.h"

namespace fw {
namespace {

TEST(AnswerCache, WorkStopsAtTheNextSeriesWhenItsAskerLeavesAndIsNotKept) {
  const SeriesInfo first{.key = "gpu_power"}, second{.key = "gpu_utilization"};
  std::stop_source asker;
  int loads = 0;
  const auto load = [&]() -> Result<Points> {
    ++loads;
    asker.request_stop();
    return Points{};
  };
  const auto read_all_series = [&]() -> Result<Content> {
    static_cast<void>(visit_subjects({{&first, load}, {&second, load}}, {}, [](const Subject&) {}));
    return Content::of("whole");
  };
  AnswerCache cache;
  {
    const Abandonable work(asker.get_token());
    EXPECT_THROW(static_cast<void>(cache.get("key", read_all_series)), Abandoned);
  }
  EXPECT_EQ(loads, 1);
  EXPECT_FALSE(cache.is_ready("key"));
  EXPECT_EQ(*cache.get("key", read_all_series)->plain, "whole");
  EXPECT_EQ(loads, 3);
  EXPECT_TRUE(cache.is_ready("key"));
}

TEST(AnswerCache, WhoeverStillWaitsGetsTheAnswerThatAnotherGaveUp) {
  AnswerCache cache;
  std::future<Result<Content>> second;
  const auto leave = [&]() -> Result<Content> {
    second = std::async(std::launch::async,
                        [&] { return cache.get("key", [] { return Result(Content::of("second")); }); });
    EXPECT_EQ(second.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    throw Abandoned();
  };
  EXPECT_THROW(static_cast<void>(cache.get("key", leave)), Abandoned);
  EXPECT_EQ(*second.get()->plain, "second");
}

}  // namespace
}  // namespace fw
