#include "sources/python/roles/roles.h"

#include <algorithm>
#include <cstdint>
#include <set>

namespace fw {
namespace {

using Standing = JobMember::Standing;

// By the first, its elder siblings have been found. By the second, a parent that means to wait is waiting.
constexpr Millis kTimeToBeFound = 150, kTimeToSettle = 500;

// Children inherit variables, so only a change shows that one was meant for them.
bool was_given_rank(const JobMember& member) {
  return member.origin == Origin::kProgram && member.variables.names_rank() &&
         (!member.parent || member.variables != member.parent->variables);
}

// Whatever such a process starts works for it.
bool is_known_rank(const JobMember& member) {
  if (member.standing != Standing::kRank) return false;
  if (member.origin == Origin::kProgram && member.variables.local) return member.work > Work::kNone;
  return member.work >= Work::kTrains && (member.origin == Origin::kChild || member.variables.names_rank());
}

// A rank of torchrun's may not have shown its work yet.
bool may_launch(const JobMember& member) {
  return member.standing == Standing::kRank && member.work == Work::kNone && !member.variables.rank &&
         !member.variables.local;
}

Standing standing_of_child(const JobMember& child, const JobMember& parent, Millis age) {
  if (child.entry == Entry::kService) return Standing::kBystander;
  const bool proves_rank = child.work >= Work::kTrains;
  if (child.entry == Entry::kLoaderWorker || (child.entry == Entry::kPoolWorker && !proves_rank))
    return Standing::kWorker;
  if (child.standing == Standing::kRank) return Standing::kRank;
  if (is_known_rank(parent)) return Standing::kWorker;
  if (age < kTimeToBeFound || (!child.was_read && awaits_children(parent))) return child.standing;
  const bool has_no_entry = child.entry == Entry::kUnknown;
  const bool is_like_a_rank =
      !parent.target_of_ranks.empty() && (has_no_entry || child.target == parent.target_of_ranks);
  if (proves_rank || is_like_a_rank || child.entry == Entry::kSpawnedRank ||
      (has_no_entry && parent.wait == Wait::kForRanks))
    return Standing::kRank;
  if (child.standing == Standing::kWorker || !may_launch(parent)) return Standing::kWorker;
  if (parent.wait == Wait::kForChild) return Standing::kRank;
  return age < kTimeToSettle || parent.wait == Wait::kStartingChild ? Standing::kUndecided
                                                                    : Standing::kWorker;
}

Standing standing_of_program(const JobMember& program, const JobMember& parent, Millis age) {
  if (program.standing == Standing::kRank || parent.origin == Origin::kLauncher) return Standing::kRank;
  // A launcher sets the variables for itself as well, and all that a rank starts later inherits them.
  const bool is_like_parent =
      parent.work > Work::kNone && !parent.variables.local && program.variables.local == 0;
  if (parent.standing == Standing::kWorker) return Standing::kBystander;
  if (was_given_rank(program) && !is_like_parent) return Standing::kRank;
  if (parent.work > Work::kNone) return Standing::kBystander;
  if (program.work > Work::kNone || (parent.wait == Wait::kForProgram && age >= kTimeToBeFound))
    return Standing::kRank;
  // Any program runs while it starts.
  const bool does_the_work = program.seen_running - program.found > 2 * kSecond;
  if (does_the_work && parent.wait == Wait::kInOwnSleep && may_launch(parent)) return Standing::kRank;
  return age < kTimeToSettle ? Standing::kUndecided : Standing::kBystander;
}

Standing standing_of(const JobMember& member, Millis now) {
  if (member.origin != Origin::kProgram && member.origin != Origin::kChild) return Standing::kBystander;
  if (!member.parent) return Standing::kRank;
  return (member.origin == Origin::kChild ? standing_of_child : standing_of_program)(member, *member.parent,
                                                                                     now - member.found);
}

// Lightning's first rank starts the others itself, and then leaves its own place free.
bool works_beside(const JobMember& above, const JobMember& rank) {
  if (above.wait == Wait::kForRanks) return false;
  if (above.work == Work::kInGroup) return true;
  if (rank.parent.get() != &above || !was_given_rank(rank) || above.wait == Wait::kForProgram) return false;
  return rank.variables.local
             ? rank.variables.local != above.variables.local.value_or(0)
             : rank.variables.rank && rank.variables.rank != above.variables.rank.value_or(0) &&
                   !above.variables.task;
}

void find_launchers(const std::vector<JobMember*>& members) {
  for (JobMember* member : members) member->has_ranks = member->gives_ranks = false;
  for (const JobMember* rank : members) {
    if (rank->standing != Standing::kRank) continue;
    if (rank->parent && was_given_rank(*rank)) {
      rank->parent->gives_ranks = true;
      rank->parent->ranks_started =
          std::max(rank->parent->ranks_started, rank->variables.local.value_or(0) + 1);
    }
    for (JobMember* above = rank->parent.get(); above; above = above->parent.get()) {
      above->has_ranks = true;
      above->only_launches |= !works_beside(*above, *rank);
    }
  }
  for (JobMember* member : members)
    member->only_launches &=
        member->has_ranks && (member->work != Work::kInGroup || member->wait == Wait::kForRanks);
}

int rank_on_node(int node, int ranks_per_node, int local) {
  constexpr std::int64_t kImplausible = 1 << 30;
  return static_cast<int>(std::min(std::int64_t{node} * ranks_per_node + local, kImplausible));
}

// Of a process that starts one node's ranks.
int node_of(const RankVariables& variables) {
  return variables.node.value_or(variables.rank.value_or(variables.task.value_or(0)));
}

std::optional<int> rank_by_variables(const JobMember& member) {
  const RankVariables& own = member.variables;
  if (member.origin != Origin::kProgram) return std::nullopt;
  if (member.gives_ranks && own.local.value_or(0) == 0 && !(own.rank && own.local))
    return rank_on_node(node_of(own), std::max(1, member.ranks_started), 0);
  const JobMember* parent = member.parent.get();
  const bool is_local_news = own.local && parent && own.local != parent->variables.local;
  if (own.rank && !(is_local_news && own.rank == parent->variables.rank)) return own.rank;
  if (!own.local || (own.task && !own.node && !is_local_news)) return own.task;
  return rank_on_node(node_of(own), own.local_size.value_or(parent ? parent->ranks_started : 1), *own.local);
}

bool runs_as_rank(const JobMember& member) {
  return member.standing == Standing::kRank && !member.only_launches;
}

class Numbering {
 public:
  // Of two that claim a number, the first keeps it.
  void give(JobMember& member, int rank) {
    member.part = {rank, taken_.insert(rank).second ? ThreadRole::kMain : ThreadRole::kOther};
  }

  void by_variables(const std::vector<JobMember*>& ranks) {
    for (JobMember* member : ranks) {
      if (const auto rank = rank_by_variables(*member)) {
        member->place.reset();
        give(*member, *rank);
      }
    }
    has_variables_ = !taken_.empty();
  }

  void in_order_of_start(const std::vector<JobMember*>& ranks) {
    std::set<int> places;
    for (const JobMember* member : ranks) {
      if (member->place) places.insert(*member->place);
    }
    for (JobMember* member : ranks) {
      if (member->part || member->place) continue;
      for (int place = 0; !member->place; ++place) {
        if (places.insert(place).second) member->place = place;
      }
      if (member->origin == Origin::kChild)
        member->parent->ranks_started = std::max(member->parent->ranks_started, *member->place + 1);
    }
    for (JobMember* member : ranks) {
      if (member->part) continue;
      if (member->origin == Origin::kChild) {
        give(*member,
             rank_on_node(node_of(member->parent->variables), member->parent->ranks_started, *member->place));
      } else if (has_variables_) {
        member->part = RankAndRole();  // Some monitor beside a launcher's ranks.
      } else {
        give(*member, *member->place);
      }
    }
  }

 private:
  std::set<int> taken_;
  bool has_variables_ = false;
};

RankAndRole part_of_helper(const JobMember& member) {
  const JobMember* parent = member.parent.get();
  const RankAndRole above = parent ? parent->part.value_or(RankAndRole()) : RankAndRole();
  const bool loads = member.standing == Standing::kWorker && !member.only_launches &&
                     (above.role != ThreadRole::kOther || parent->only_launches);
  return {above.rank, loads ? ThreadRole::kLoader : ThreadRole::kOther};
}

}  // namespace

void shorten_ancestry(JobMember& member) {
  constexpr int kNearestKept = 32;
  JobMember* last = &member;
  for (int depth = 0; depth < kNearestKept && last->parent; ++depth) last = last->parent.get();
  while (last->parent && last->parent->parent) last->parent = std::shared_ptr(last->parent->parent);
}

bool awaits_children(const JobMember& member) {
  return member.wait == Wait::kForRanks || (member.wait == Wait::kForChild && may_launch(member)) ||
         !member.target_of_ranks.empty();
}

void assign_roles(const std::vector<JobMember*>& members, Millis now) {
  for (const JobMember* member : members) {
    // A process that has a loader's workers of its own is none, however briefly it was seen to train.
    if (member->entry == Entry::kLoaderWorker && member->parent && member->parent->origin == Origin::kChild &&
        member->parent->entry == Entry::kPlain)
      member->parent->work = std::max(member->parent->work, Work::kTrains);
    if (member->origin == Origin::kChild && member->entry == Entry::kPlain && member->work >= Work::kTrains)
      member->parent->target_of_ranks = member->target;
  }
  for (JobMember* member : members) {
    member->standing = standing_of(*member, now);
    member->has_open_program = false;
    JobMember* parent = member->parent.get();
    if (member->origin == Origin::kProgram && parent && parent->standing == Standing::kRank &&
        parent->work < Work::kInGroup)
      parent->has_open_program |= parent->work == Work::kNone || member->standing == Standing::kRank;
  }
  find_launchers(members);
  std::vector<JobMember*> ranks;
  for (JobMember* member : members) {
    member->part.reset();
    if (runs_as_rank(*member)) {
      ranks.push_back(member);
    } else {
      member->place.reset();
    }
  }
  Numbering numbering;
  numbering.by_variables(ranks);
  numbering.in_order_of_start(ranks);
  for (JobMember* member : members) {
    const bool awaits_parent = member->parent && member->parent->standing == Standing::kUndecided;
    if (!member->part && member->standing != Standing::kUndecided && !awaits_parent)
      member->part = part_of_helper(*member);
  }
}

}  // namespace fw
