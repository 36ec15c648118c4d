#include "sources/python/roles/roles.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/text.h"

namespace fw {
namespace {

std::string with_nuls(std::string_view words) { return replace_all(words, " ", std::string_view("\0", 1)); }

class Roles : public testing::Test {
 protected:
  using Member = std::shared_ptr<JobMember>;

  Member start(Origin origin, const Member& parent = nullptr, std::string_view variables = "") {
    const bool inherits = parent && variables.empty();
    return living_.emplace_back(std::make_shared<JobMember>(
        JobMember{.parent = parent,
                  .origin = origin,
                  .variables = inherits ? parent->variables : rank_variables(with_nuls(variables)),
                  .found = now_}));
  }
  Member program(const Member& parent = nullptr, std::string_view variables = "") {
    return start(Origin::kProgram, parent, variables);
  }
  Member child(const Member& parent, Entry entry, const char* target = "") {
    Member member = start(Origin::kChild, parent);
    member->entry = entry;
    member->target = target;
    member->was_read = true;
    return member;
  }

  // "main0 loader0 other0", a second later.
  std::string parts() {
    std::vector<JobMember*> members;
    members.reserve(living_.size());
    for (const Member& member : living_) members.push_back(member.get());
    for (int round = 0; round < 10; ++round) assign_roles(members, now_ += 100);
    std::vector<std::string> names;
    for (const JobMember* member : members) {
      constexpr const char* kNames[] = {"main", "loader", "other"};
      names.push_back(
          member->part ? fmt::format("{}{}", kNames[static_cast<int>(member->part->role)], member->part->rank)
                       : "?");
    }
    return join(names, " ");
  }

  std::vector<Member> living_;
  Millis now_ = 0;
};

constexpr const char* kSecondTask = "SLURM_PROCID=1 SLURM_STEP_ID=0 SLURM_NTASKS=2";

TEST_F(Roles, AProgramThatKeepsLeavingItsParentHasFewAncestors) {
  const Member first = program();
  Member last = first;
  for (int i = 0; i < 1000; ++i) {
    living_.clear();
    last = child(last, Entry::kPlain);
    shorten_ancestry(*last);
  }
  int depth = 0;
  for (; last->parent; last = last->parent) ++depth;
  EXPECT_LT(depth, 40);
  EXPECT_EQ(last, first);
}

TEST_F(Roles, TorchrunUnderSrun) {
  const Member torchrun = start(Origin::kLauncher, nullptr, kSecondTask);
  EXPECT_EQ(parts(), "other0");
  program(torchrun, fmt::format("{} RANK=2 LOCAL_RANK=0", kSecondTask));
  const Member last = program(torchrun, fmt::format("{} RANK=3 LOCAL_RANK=1", kSecondTask));
  child(last, Entry::kUnknown);
  start(Origin::kHelper, last);
  EXPECT_EQ(parts(), "other0 main2 main3 loader3 other3");
}

TEST_F(Roles, LightningsFirstRankIsTheParentOfTheOthers) {
  const Member first = program(nullptr, "NODE_RANK=1");
  for (const int local : {1, 2}) program(first, fmt::format("NODE_RANK=1 LOCAL_RANK={}", local));
  child(first, Entry::kLoaderWorker);
  EXPECT_EQ(parts(), "main3 main4 main5 loader3");
  first->work = Work::kInGroup;
  program(first, "NODE_RANK=1 LOCAL_RANK=0");
  EXPECT_EQ(parts(), "main3 main4 main5 loader3 other3");
}

TEST_F(Roles, UnderKubeflowAnInheritedRankIsTheNodes) {
  const Member first = program(nullptr, "RANK=1");
  program(first, "RANK=1 LOCAL_RANK=1");
  EXPECT_EQ(parts(), "main2 main3");
}

TEST_F(Roles, AScriptThatGivesOutAllRanksStaysALauncherWhenTheFirstEnds) {
  const Member script = program();
  const Member first = program(script, "RANK=0");
  program(script, "RANK=1");
  EXPECT_EQ(parts(), "other0 main0 main1");
  std::erase(living_, first);
  EXPECT_EQ(parts(), "other0 main1");
}

TEST_F(Roles, SpawnedRanksFollowThoseOfTheNodeBefore) {
  const Member parent = program(nullptr, kSecondTask);
  parent->wait = Wait::kForRanks;
  child(parent, Entry::kService);
  const Member first = child(parent, Entry::kUnknown);
  child(parent, Entry::kUnknown);
  EXPECT_EQ(parts(), "other0 other0 main2 main3");
  std::erase(living_, first);
  EXPECT_EQ(parts(), "other0 other0 main3");
}

TEST_F(Roles, PlainChildrenAreRanksInOrderOnceOneJoinsAGroup) {
  const Member parent = program();
  child(parent, Entry::kPlain, "log");
  child(parent, Entry::kPlain, "train");
  const Member last = child(parent, Entry::kPlain, "train");
  EXPECT_EQ(parts(), "main0 loader0 loader0 loader0");
  last->work = Work::kInGroup;
  EXPECT_EQ(parts(), "other0 loader0 main0 main1");
  parent->work = Work::kInGroup;
  EXPECT_EQ(parts().substr(0, 4), "main");
}

TEST_F(Roles, WorkersStayWorkersWhenTheyAreJoinedAtTheEnd) {
  const Member parent = program();
  child(parent, Entry::kPlain, "load");
  EXPECT_EQ(parts(), "main0 loader0");
  parent->wait = Wait::kForChild;
  EXPECT_EQ(parts(), "main0 loader0");
}

TEST_F(Roles, ARankThatWaitsForAProgramIsNoWrapper) {
  const Member parent = program();
  parent->wait = Wait::kForProgram;
  const Member wrapped = program(parent);
  EXPECT_EQ(parts(), "other0 main0");
  wrapped->work = Work::kUsesModel;
  wrapped->wait = Wait::kForProgram;
  program(wrapped);
  EXPECT_EQ(parts(), "other0 main0 other0");
}

TEST_F(Roles, AScriptThatSleepsWhileItsProgramWorksIsAWrapper) {
  const Member parent = program();
  parent->wait = Wait::kInOwnSleep;
  const Member wrapped = program(parent);
  wrapped->seen_running = now_ + 100;
  EXPECT_EQ(parts(), "main0 other0");
  wrapped->seen_running = now_ + 5 * kSecond;
  EXPECT_EQ(parts(), "other0 main0");
}

TEST_F(Roles, ProgramsOfABatchScriptAreNumberedApartOnlySideBySide) {
  const char* batch = "SLURM_PROCID=0 SLURM_NTASKS=4";
  const Member first = program(nullptr, batch);
  program(nullptr, batch);
  EXPECT_EQ(parts(), "main0 main1");
  living_.clear();
  program(nullptr, batch);
  EXPECT_EQ(parts(), "main0");
  program(start(Origin::kLauncher), "RANK=0");
  EXPECT_EQ(parts(), "other0 other0 main0");
}

TEST_F(Roles, NoTwoProcessesAreEverOneRank) {
  std::mt19937 random(19);
  const auto pick = [&](std::size_t count) { return random() % count; };
  for (int step = 0; step < 2000; ++step) {
    const Member some = living_.empty() || pick(4) == 0 ? nullptr : living_[pick(living_.size())];
    constexpr const char* kVariables[] = {"", "RANK=0", "RANK=1", "LOCAL_RANK=1", "PMI_RANK=1"};
    const Member member =
        some && pick(2) ? child(some, static_cast<Entry>(pick(6))) : program(some, kVariables[pick(5)]);
    member->work = static_cast<Work>(pick(4));
    if (some) some->wait = static_cast<Wait>(pick(5));
    if (living_.size() > 8) living_.erase(living_.begin() + static_cast<long>(pick(8)));
    const std::string all = parts();
    std::set<std::string_view> mains;
    for (const std::string_view part : words(all))
      ASSERT_TRUE(!part.starts_with("main") || mains.insert(part).second) << all;
  }
}

TEST(StartSigns, KnowLaunchersAndHelpersByTheirCommand) {
  for (const char* line :
       {"python /env/bin/torchrun train.py", "python -u -m torch.distributed.run x.py",
        "python -X dev -um torch.distributed.launch", "python /env/bin/accelerate launch x.py",
        "python /env/bin/deepspeed x.py", "python /env/bin/wandb agent x"})
    EXPECT_EQ(origin_of(with_nuls(line)), Origin::kLauncher) << line;
  for (const char* line : {"python -m wandb service", "wandb-service(2-1-s-4)",
                           "python /env/torch/_inductor/compile_worker/__main__.py"})
    EXPECT_EQ(origin_of(with_nuls(line)), Origin::kHelper) << line;
  for (const char* line : {"python", "python -m", "python train.py torchrun", "python train.py -m wandb",
                           "python -m train", "python deepspeed.py"})
    EXPECT_EQ(origin_of(with_nuls(line)), Origin::kProgram) << line;
}

TEST(StartSigns, MpiCountsBeforeSlurmAndNonsenseNotAtAll) {
  EXPECT_EQ(rank_variables(with_nuls(fmt::format("{} OMPI_COMM_WORLD_RANK=5", kSecondTask))).task, 5);
  EXPECT_EQ(rank_variables(with_nuls("RANK=-1 LOCAL_RANK=x MY_RANK=2 RANKS=3 PMI_RANK=99999999999")),
            RankVariables());
}

}  // namespace
}  // namespace fw
