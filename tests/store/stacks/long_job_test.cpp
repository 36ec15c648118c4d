#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/code/phase.h"
#include "os/files/files.h"
#include "store/recording/recording_file.h"
#include "store/recording/recording_writer.h"
#include "store/stacks/phase_series.h"
#include "store/stacks/stack_frames.h"
#include "support/files.h"

namespace fw {
namespace {

using SamplesByThreads = std::map<std::pair<int, ThreadRole>, std::int64_t>;

void add_by_threads(const StackProfile& profile, SamplesByThreads& all) {
  for (const StackInterval& interval : profile.intervals)
    for (const StackCount& count : interval.counts) all[{count.rank, count.role}] += count.samples;
}

// 1,000 stacks of 30 frames that share their outer 24, over 3,000 lines.
StackProfile many_stacks(std::mt19937& random) {
  StackProfile profile;
  for (int i = 0; i < 3000; ++i)
    profile.frames.push_back({fmt::format("/env/lib/site-packages/part/file_{}.py", i / 20),
                              fmt::format("function_{}", i / 3), i});
  for (int i = 0; i < 1000; ++i) {
    auto& stack = profile.stacks.emplace_back();
    for (std::uint32_t depth = 0; depth < 30; ++depth) stack.push_back(depth < 24 ? depth : random() % 3000);
  }
  return profile;
}

// Ticks of hours stand for the many that compaction would have merged.
TEST(LongJob, AMonthOfEightRanksWithWorkersFitsIn20MiB) {
  constexpr Millis kTick = 2 * kHour, kMonth = 30 * kDay;
  const test::TempFolder folder;
  RecordingWriter writer = std::move(*RecordingWriter::create(folder.path(), {{.id = "job"}, "r1", "node"}));
  std::mt19937 random(1);
  const auto profile = std::make_shared<StackProfile>(many_stacks(random));
  SamplesByThreads written, read;
  std::uint64_t largest = 0;
  for (Millis time = 0; time < kMonth; time += kTick) {
    profile->intervals = {{{time, time + kTick}, {}}};
    for (std::uint32_t i = 0; i < 8 * 1000; ++i) {
      const auto samples = static_cast<std::uint32_t>(1 + random() % 300);
      profile->intervals[0].counts.push_back({static_cast<int>(i / 1000),
                                              i % 2 ? ThreadRole::kMain : ThreadRole::kLoader,
                                              ThreadState::kNative, i % 1000, samples, samples * 0.0503});
    }
    add_by_threads(*profile, written);
    ASSERT_TRUE(writer.write({.stacks = {profile}}));
    largest = std::max<std::uint64_t>(largest, file_status(writer.path())->size);
  }
  ASSERT_TRUE(writer.finish({.time = kMonth}) && writer.close());
  RecordProperty("largest_bytes", std::to_string(largest));
  EXPECT_LT(largest, 20U << 20);

  const auto file = RecordingFile::parse(*read_file(writer.path()));
  EXPECT_TRUE((*file)->outline().losses.empty());
  EXPECT_EQ((*file)->stack_frames().size(), 64U);
  CountedStacks stacks;
  read_stack_frames((*file)->stack_frames(), {}, stacks);
  const StackProfile all = std::move(stacks).into_profile("");
  add_by_threads(all, read);
  EXPECT_EQ(read, written);
  ASSERT_LT(all.intervals.size(), static_cast<std::size_t>(kMonth / kTick));
  for (std::size_t i = 0; i < all.intervals.size(); ++i) {
    const TimeRange time = all.intervals[i].time;
    EXPECT_EQ(time.start, i == 0 ? 0 : all.intervals[i - 1].time.end);
    EXPECT_LE(time.length(), time.start < kDay || time.end > kMonth - 2 * kDay ? kTick : 4 * kTick);
  }
}

// Two minutes in the user's own preparations, and then steps with a checkpoint now and then.
StackProfile second_of_training(int second) {
  const std::string torch = "/env/lib/python3.12/site-packages/torch/";
  StackProfile profile{.frames = {{"/work/train.py", "prepare", 3},
                                  {"/work/train.py", "train", 9},
                                  {torch + "nn/modules/module.py", "_call_impl", 1},
                                  {torch + "nn/modules/linear.py", "forward", 2, "F.linear"},
                                  {"/work/train.py", "train", 12},
                                  {torch + "serialization.py", "save", 5}},
                       .stacks = {{0}, {1, 2, 3}, {4, 5}}};
  const std::uint32_t stack = second < 120 ? 0 : second % 50 == 0 ? 2 : 1;
  profile.intervals = {{{second * kSecond, (second + 1) * kSecond},
                        {{0, ThreadRole::kMain, ThreadState::kInterpreting, stack, 10, 1},
                         {0, ThreadRole::kLoader, ThreadState::kInterpreting, 0, 10, 8}}}};
  return profile;
}

TEST(LongJob, ManyLongIntervalsGiveFewBatchesThatCoverThem) {
  StackProfile profile = second_of_training(201);
  const std::vector<StackCount> counts = profile.intervals[0].counts;
  profile.intervals.clear();
  for (Millis day = 0; day < 1000; ++day)
    profile.intervals.push_back({{day * kDay, (day + 1) * kDay}, counts});
  const std::vector<Batch> batches = phase_batches(profile, false, {});
  EXPECT_LT(batches.size(), 70'000U);
  Millis covered = 0;
  for (const Batch& batch : batches) covered += batch.interval;
  EXPECT_GT(covered, 999 * kDay);
}

TEST(LivePhases, TickByTickTheyAreThoseOfTheWholeRecording) {
  LivePhases live;
  CountedStacks whole;
  std::vector<Batch> sent;
  for (int second = 0; second < 400; ++second) {
    whole.add(second_of_training(second));
    live.add(second_of_training(second));
    for (Batch& batch : live.take(true, {}, second * kSecond)) sent.push_back(std::move(batch));
  }
  EXPECT_GE(sent.size(), 385U);
  for (Batch& batch : live.take(true, {}, kHour)) sent.push_back(std::move(batch));
  const std::vector<Batch> expected = phase_batches(std::move(whole).into_profile(""), true, {});
  ASSERT_EQ(sent.size(), expected.size());
  for (std::size_t i = 0; i < sent.size(); ++i) {
    EXPECT_EQ(sent[i].time, expected[i].time);
    for (std::size_t phase = 0; phase < kPhases.size(); ++phase)
      EXPECT_EQ(sent[i].readings[phase].value, expected[i].readings[phase].value) << i << " " << phase;
  }
  EXPECT_EQ(sent[60].readings[static_cast<std::size_t>(Phase::kStartUp)].value, 1);
  EXPECT_EQ(sent[350].readings[static_cast<std::size_t>(Phase::kCheckpoint)].value, 1);
}

}  // namespace
}  // namespace fw
