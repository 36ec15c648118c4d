#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "core/limits/recording.h"
#include "os/files/files.h"
#include "store/folder/job_folder.h"
#include "store/folder/layout.h"
#include "store/memory_store.h"
#include "store/recording/recording_writer.h"
#include "store/stacks/stack_frames.h"
#include "support/files.h"

namespace fw {
namespace {

using SamplesByStack = std::map<std::string, std::int64_t>;

// Each second two ranks are in `step` and in a function that changes every `period` seconds.
StackProfile second_of_stacks(int second, int period = 10) {
  StackProfile profile{.node = "node",
                       .frames = {{"train.py", "main", 3},
                                  {"train.py", "step", 9, "loss.item"},
                                  {"data.py", fmt::format("load_{}", second / period), 20}},
                       .stacks = {{0, 1}, {0, 2}, {}}};
  profile.intervals.push_back({{(second - 1) * kSecond, second * kSecond},
                               {{0, ThreadRole::kMain, ThreadState::kNative, 0, 7, 0.7, true},
                                {0, ThreadRole::kMain, ThreadState::kSleeping, 1, 3, 0.3},
                                {1, ThreadRole::kLoader, ThreadState::kDiskWait, 1, 8, 0.8},
                                {1, ThreadRole::kLoader, ThreadState::kUnknown, 2, 2, 0.2}}});
  return profile;
}

void add_by_stack(const StackProfile& profile, SamplesByStack& all) {
  for (const StackInterval& interval : profile.intervals) {
    for (const StackCount& count : interval.counts) {
      std::string text =
          fmt::format("{} {} {} {} {:.4f}", count.rank, static_cast<int>(count.role),
                      static_cast<int>(count.state), count.has_run, count.seconds / count.samples);
      for (const std::uint32_t index : profile.stacks.at(count.stack)) {
        const CodeFrame& frame = profile.frames.at(index);
        text += fmt::format(";{}:{} {} {}", frame.file, frame.line, frame.function, frame.callee);
      }
      all[text] += count.samples;
    }
  }
}

SamplesByStack by_stack(const StackProfile& profile) {
  SamplesByStack all;
  add_by_stack(profile, all);
  return all;
}

std::int64_t samples_in(const StackProfile& profile) {
  std::int64_t samples = 0;
  for (const auto& [stack, count] : by_stack(profile)) samples += count;
  return samples;
}

StackProfile stacks_of_file(std::string bytes, TimeRange range = {}) {
  const auto file = RecordingFile::parse(std::move(bytes));
  CountedStacks stacks;
  read_stack_frames((*file)->stack_frames(), range, stacks);
  return std::move(stacks).into_profile("node");
}

class StoredStacks : public testing::Test {
 protected:
  void write(const StackProfile& profile, RecordingWriter& writer) {
    add_by_stack(profile, written_);
    const Batch batch{{}, {{&Key("gpu_power").metric(), 1}}, profile.intervals.back().time.end, kSecond};
    ASSERT_TRUE(writer.write({.batches = {batch}, .stacks = {std::make_shared<StackProfile>(profile)}}));
  }
  void write_seconds(int first, int last) {
    for (int second = first; second <= last; ++second) write(second_of_stacks(second), writer_);
  }
  void finish() { ASSERT_TRUE(writer_.finish({.time = kHour, .exit_code = 0}) && writer_.close()); }
  std::string bytes() const { return *read_file(writer_.path()); }
  JobFolder job() const {
    const FileLoader load = [](const std::string& path) { return read_file(path); };
    return **JobFolder::read("job", {recordings_in(folder_.path()), load}, 0, {});
  }
  std::vector<StackProfile> profiles() const {
    std::vector<StackProfile> all;
    EXPECT_TRUE(job().stacks({}, [&](const StackProfile& profile) { all.push_back(profile); }));
    return all;
  }
  RecordingWriter another(const RecordingFacts& facts) const {
    return std::move(*RecordingWriter::create(folder_.path(), facts));
  }

  test::TempFolder folder_;
  RecordingWriter writer_ = another({{.id = "job"}, "r1", "node"});
  SamplesByStack written_;
};

TEST_F(StoredStacks, ComeBackAsTheyWereWhileRunningAndAfter) {
  write_seconds(1, 100);
  const std::string running = bytes();
  finish();
  EXPECT_LT(bytes().size(), running.size() / 4);
  for (const std::string& file : {running, bytes()}) {
    const StackProfile profile = stacks_of_file(file);
    EXPECT_EQ(by_stack(profile), written_);
    ASSERT_EQ(profile.intervals.size(), 100U);
    EXPECT_EQ(profile.intervals[41].time, (TimeRange{41 * kSecond, 42 * kSecond}));
    EXPECT_EQ(stacks_of_file(file, {10'500, 12'500}).intervals.size(), 3U);
  }
  EXPECT_EQ(running.find("loss.item", running.find("loss.item", running.find("loss.item") + 1) + 1),
            std::string::npos);
}

TEST_F(StoredStacks, DamageToAByteCostsOneTickAtMostAndMislabelsNothing) {
  write_seconds(1, 25);
  const std::string sound = bytes();
  for (std::size_t at = 16; at < sound.size(); at += 13) {
    std::string damaged = sound;
    damaged[at] = static_cast<char>(damaged[at] ^ 0x55);
    const StackProfile profile = stacks_of_file(damaged);
    ASSERT_GE(profile.intervals.size(), 24U) << at;
    for (const StackInterval& interval : profile.intervals) {
      const StackProfile alone{"", profile.frames, profile.stacks, {interval}};
      ASSERT_EQ(by_stack(alone), by_stack(second_of_stacks(static_cast<int>(interval.time.end / kSecond))))
          << at;
    }
  }
}

TEST_F(StoredStacks, WithBothCopiesOfANameLostItsCountsAreLeftOut) {
  write_seconds(1, 25);
  std::string damaged = bytes();
  for (std::size_t at = 0; (at = damaged.find("load_1", at)) != std::string::npos;) damaged[at] = '?';
  const SamplesByStack read = by_stack(stacks_of_file(damaged));
  EXPECT_EQ(read.size(), 4U);
  for (const auto& [stack, samples] : read) EXPECT_EQ(samples, written_[stack]) << stack;
}

TEST_F(StoredStacks, ACutFileGivesAPrefixAndNoEndWithoutThem) {
  write_seconds(1, 12);
  const std::string running = bytes();
  std::int64_t before = 0;
  for (std::size_t size = 0; size <= running.size(); size += 3) {
    const StackProfile profile = stacks_of_file(running.substr(0, size));
    ASSERT_EQ(samples_in(profile), 20 * std::ssize(profile.intervals));
    ASSERT_GE(samples_in(profile), std::exchange(before, samples_in(profile)));
  }
  finish();
  const std::string whole = bytes();
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    if (!(*RecordingFile::parse(whole.substr(0, size)))->outline().ending) continue;
    EXPECT_EQ(by_stack(stacks_of_file(whole.substr(0, size))), written_);
  }
}

TEST_F(StoredStacks, PayloadsThatAreCutOrChangedAreSafeToRead) {
  write_seconds(1, 3);
  std::string all = bytes().substr(16);
  finish();
  all += bytes().substr(16);
  std::vector<Frame> frames;
  scan_frames(all, [&](const Frame& frame) {
    if (holds_stacks(frame.type)) frames.push_back(frame);
  });
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::vector<Frame> changed = frames;
    Frame& frame = changed[random() % changed.size()];
    std::string payload(frame.payload);
    payload[random() % payload.size()] = static_cast<char>(random());
    if (round % 2 == 0) payload.resize(random() % payload.size());
    frame.payload = payload;
    CountedStacks stacks;
    read_stack_frames(changed, {}, stacks);
    ASSERT_GT(samples_in(std::move(stacks).into_profile("")), 0);
  }
}

TEST_F(StoredStacks, FilesOfOneRecordingGiveOneProfile) {
  write_seconds(1, 5);
  RecordingWriter after_crash = another({{.id = "job"}, "r1", "node"}),
                  other = another({{.id = "job"}, "r2", "far"});
  write(second_of_stacks(7), after_crash);
  write(second_of_stacks(3), other);
  const auto all = profiles();
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(all[0].intervals.size(), 6U);
  EXPECT_EQ(all[1].node, "far");
}

TEST_F(StoredStacks, WhatTheAgentAndAWrapperBothSawCountsOnce) {
  RecordingWriter agent = another({{.id = "job"}, "r2", "node", "", "", RecordingFacts::kOfJob});
  for (int second = 1; second <= 10; ++second) write(second_of_stacks(second), agent);
  write_seconds(4, 8);
  const auto all = profiles();
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(samples_in(all[0]) + samples_in(all[1]), 10 * 20);
}

TEST_F(StoredStacks, WhatAWrapperInAnotherSawCountsOnceAndRanksBesideItCountToo) {
  const auto write_as = [&](const std::string& part, const Labels& more) {
    Labels labels = more;
    labels[label::kPart] = part;
    ASSERT_TRUE(another({{.id = "job"}, part, "node"})
                    .write({.batches = {{labels, {{&Key("cpu_time").metric(), 1}}, kSecond, kSecond}},
                            .stacks = {std::make_shared<StackProfile>(second_of_stacks(1))}}));
  };
  write_as("outer", {});
  write_as("inner", {{label::kWithin, "outer"}});
  write_as("beside", {});
  EXPECT_EQ(profiles().size(), 2U);
}

TEST_F(StoredStacks, RareStacksPastTheLimitKeepTheirTimeAndOuterFrames) {
  StackProfile profile = second_of_stacks(1);
  for (std::uint32_t i = 0; i < limit::kStoredStacks.most; ++i) {
    profile.frames.push_back({"generated.py", "f", static_cast<int>(i)});
    profile.stacks.push_back({0, static_cast<std::uint32_t>(profile.frames.size() - 1)});
    profile.intervals[0].counts.push_back({2, ThreadRole::kMain, {}, i + 3, 1, 0.001});
  }
  write(profile, writer_);
  finish();
  const SamplesByStack read = by_stack(stacks_of_file(bytes()));
  for (const auto& [stack, samples] : by_stack(second_of_stacks(1))) EXPECT_EQ(read.at(stack), samples);
  EXPECT_EQ(samples_in(stacks_of_file(bytes())), samples_in(profile));
  EXPECT_EQ(read.at("2 0 0 false 0.0010;train.py:3 main ;<folded>:0 (rare calls) "),
            job().job.losses.at("limit:stored_stacks"));
}

TEST(RecentStacks, TheLatestTenMinutesAreKept) {
  MemoryStore store({}, kMinute);
  for (int second = 1; second <= 700; ++second)
    ASSERT_TRUE(store.write({.stacks = {std::make_shared<StackProfile>(second_of_stacks(second))}}));
  StackProfile all, last;
  ASSERT_TRUE(store.stacks({}, {}, [&](const StackProfile& profile) { all = profile; }));
  ASSERT_TRUE(store.stacks({}, {699'500}, [&](const StackProfile& profile) { last = profile; }));
  EXPECT_EQ(all.intervals.size(), 601U);
  EXPECT_EQ(by_stack(last), by_stack(second_of_stacks(700)));
}

}  // namespace
}  // namespace fw
