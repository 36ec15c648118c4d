#include "store/folder/folder_store.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "core/hardware/health.h"
#include "os/process/clock.h"
#include "os/process/process.h"
#include "query/jobs/find_job.h"
#include "query/jobs/job_list.h"
#include "store/folder/layout.h"
#include "store/recording/recording_writer.h"
#include "support/files.h"

namespace fw {
namespace {

using namespace test;

class Folders : public testing::Test {
 protected:
  // Ten seconds long, from `start` seconds after an hour ago.
  void record(RecordingFacts facts, int start, std::optional<int> exit_code,
              const std::vector<Event>& events = {}) {
    facts.created = facts.start = base_ + start * kSecond;
    facts.recording = std::to_string(++recordings_);
    facts.user = "u";
    auto writer = RecordingWriter::create(new_job_folder(root_.path(), facts), facts);
    const Millis end = facts.start + 10 * kSecond;
    ASSERT_TRUE(
        writer->write({{{{{"worker", "w"}}, {{&Key("cpu_time").metric(), 1}}, end, kSecond}}, events}));
    if (exit_code) {
      ASSERT_TRUE(writer->finish({end, exit_code}));
    }
  }
  FolderStore store(Millis after_base = kHour) const { return {root_.path(), base_ + after_base}; }
  Job job(const std::string& reference, Millis after_base = kHour) const {
    FolderStore jobs = store(after_base);
    return find_job(jobs, reference).value_or({}).value_or(Job{});
  }

  TempFolder root_;
  Millis base_ = wall_time() - kHour;
  int recordings_ = 0;
};

TEST_F(Folders, NoEndRecordIsNeverSuccess) {
  record({{.id = "here"}, "", "", "", process_identity(getpid())}, 0, {});
  record({{.id = "dead"}, "", "", "", process_identity(getpid()) + "0"}, 0, {});
  record({{.id = "elsewhere"}, "", "", "", "other-boot 1 1"}, 0, {});
  EXPECT_EQ(job("here").state, JobState::kRunning);
  EXPECT_EQ(job("dead", 11 * kSecond).state, JobState::kUnfinished);
  EXPECT_EQ(job("elsewhere", kMinute).state, JobState::kRunning);
  EXPECT_EQ(job("elsewhere").state, JobState::kUnfinished);
  EXPECT_EQ(job("dead").ending.exit_code, std::nullopt);
}

TEST_F(Folders, TwoRecordersSeeOneXidButEachDrainCounts) {
  for (const int second : {0, 5}) {
    const Millis time = base_ + second * kSecond;
    record({{.id = "twice"}}, second, 0, {{time, event_kind::kXid, {}, 79}, {time, event_kind::kDrained}});
  }
  FolderStore jobs = store();
  const auto events = jobs.events(**find_job(jobs, "twice"));
  EXPECT_EQ(std::ranges::count(*events, event_kind::kXid, &Event::kind), 1);
  EXPECT_EQ(std::ranges::count(*events, event_kind::kDrained, &Event::kind), 2);
}

TEST_F(Folders, TheFirstRankToFailSpeaksForTheJob) {
  record({{.id = "ranks"}}, 0, 0);
  record({{.id = "ranks"}}, 1, 3);
  record({{.id = "ranks"}}, 2, 143);
  EXPECT_EQ(job("ranks").state, JobState::kFailed);
  EXPECT_EQ(job("ranks").ending.exit_code, 3);
  EXPECT_EQ(job("ranks").lifetime().length(), 12 * kSecond);
}

TEST_F(Folders, TheLatestAttemptDecidesButRanksOfOneLaunchAreOneAttempt) {
  record({{.id = "requeued"}}, 0, 1);
  record({{.id = "requeued"}}, 100, 0);
  record({{.id = "staggered"}, "", "", "step0"}, 0, 1);
  record({{.id = "staggered"}, "", "", "step0"}, 100, 0);
  EXPECT_EQ(job("requeued").state, JobState::kSucceeded);
  EXPECT_EQ(job("requeued").latest_launch, base_ + 100 * kSecond);
  EXPECT_EQ(job("staggered").state, JobState::kFailed);
}

TEST_F(Folders, RanksOnEitherSideOfMidnightAreOneJob) {
  base_ = base_ / kDay * kDay - kSecond;
  record({{.id = "night"}}, 0, 0);
  record({{.id = "night"}}, 2, 0);
  EXPECT_EQ(store().jobs({}, {})->jobs.size(), 1U);
  EXPECT_EQ(job("night").recordings, 2);
}

TEST_F(Folders, KnownFaultAnIdReusedWeeksLaterIsAnotherJob) {
  record({{.id = "c-7"}}, 0, 0);
  JobFacts soon{.id = "c-7", .user = "u", .created = base_ + 2 * kDay};
  JobFacts later{.id = "c-7", .user = "u", .created = base_ + 30 * kDay};
  EXPECT_THAT(shared_job_folder(root_.path(), soon), testing::EndsWith(format_utc_date(base_) + "/c-7"));
  EXPECT_THAT(shared_job_folder(root_.path(), later),
              testing::EndsWith(format_utc_date(later.created) + "/c-7.2"));
  EXPECT_EQ(later.id, "c-7.2");
}

TEST_F(Folders, AnEventSeenByTwoRanksCountsOnce) {
  const Event xid{.time = base_, .kind = "xid", .labels = {{"gpu", "0"}}, .code = 31};
  record({{.id = "seen"}}, 0, 0, {xid, xid});
  record({{.id = "seen"}}, 0, 0, {xid, xid});
  FolderStore jobs = store();
  EXPECT_EQ(jobs.events(**find_job(jobs, "seen"))->size(), 2U);
}

TEST_F(Folders, AJobIsFoundByEveryKindOfReference) {
  record({{.id = "123abc", .name = "train"}}, 0, 0);
  record({{.id = "c-123", .name = "train", .scheduler_ids = {"123", "120_3"}}}, 20, 0);
  record({{.id = "c-9", .name = "eval"}}, 40, 0);
  EXPECT_EQ(job("last").id, "c-9");
  EXPECT_EQ(job("123").id, "c-123");
  EXPECT_EQ(job("120_3").id, "c-123");
  EXPECT_EQ(job("123a").id, "123abc");
  EXPECT_EQ(job("train").id, "c-123");
  FolderStore jobs = store();
  EXPECT_THAT(find_job(jobs, "c-").error().message, testing::HasSubstr("several"));
  EXPECT_THAT(no_such_job(jobs, "trian").message, testing::HasSubstr("Did you mean 'train'"));
}

TEST_F(Folders, PagesHoldEveryJobOnceNewestFirst) {
  for (int i = 0; i < 7; ++i) record({{.id = fmt::format("j{}", i)}}, i / 2, 0);
  std::string seen;
  Page page{.limit = 3};
  do {
    const JobPage found = *store().jobs({}, page);
    for (const Job& one : found.jobs) seen += one.id;
    page.after = found.next;
  } while (!page.after.empty());
  EXPECT_EQ(seen, "j6j5j4j3j2j1j0");
}

TEST_F(Folders, ASummaryIsKeptUntilTheJobOrTheRulesChange) {
  record({{.id = "kept"}}, 0, 0);
  FolderStore first = store();
  ASSERT_TRUE(list_jobs(first, {}, {}, {}));
  EXPECT_EQ(job("kept").summary->rules, Thresholds().stamp());

  FolderStore second = store();
  ASSERT_TRUE(list_jobs(second, {}, {}, {{.io_pressure = 0.5}}));
  EXPECT_NE(job("kept").summary->rules, Thresholds().stamp());

  record({{.id = "kept"}}, 1, 5);
  EXPECT_FALSE(job("kept").summary);
  EXPECT_EQ(job("kept").ending.exit_code, 5);
}

TEST_F(Folders, ABrokenJobIsNamedAndHidesNoOther) {
  record({{.id = "good"}}, 0, 0);
  root_.write("jobs/u/2026-01-01/empty/a.fwr", "");
  root_.write("jobs/u/2026-01-01/broken/a.fwr", "this is something else entirely");
  const JobPage page = *store().jobs({}, {});
  EXPECT_EQ(page.jobs.size(), 1U);
  EXPECT_THAT(page.problems, testing::ElementsAre(testing::HasSubstr("broken/a.fwr")));
}

}  // namespace
}  // namespace fw
