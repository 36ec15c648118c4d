#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "sources/python/roles/stack_signs.h"
#include "sources/python/roles/start_signs.h"

namespace fw {

struct RankAndRole {
  int rank = 0;
  ThreadRole role = ThreadRole::kOther;

  auto operator<=>(const RankAndRole&) const = default;
};

// One Python process of a job, and the part that it plays there.
struct JobMember {
  enum class Standing { kUndecided, kRank, kWorker, kBystander };

  // What is known of it.
  std::shared_ptr<JobMember>
      parent;  // The nearest Python process above it, a fork server apart. A kChild has one.
  Origin origin = Origin::kProgram;
  RankVariables variables;
  Millis found = 0, seen_running = 0;
  bool was_read = false;
  Entry entry = Entry::kUnknown;
  std::string target;  // The function at a plain entry.
  Work work = Work::kNone;
  Wait wait = Wait::kNone;

  // What assign_roles gives. Empty while it is too young to tell.
  std::optional<RankAndRole> part;

  bool has_open_program = false;  // It has started a program whose part depends on what it does itself.

  // What assign_roles remembers.
  Standing standing = Standing::kUndecided;
  std::optional<int> place;  // Among the ranks that no variable numbers.
  int ranks_started = 0;     // The most that it has had at once.
  bool has_ranks = false;    // Below it.
  bool gives_ranks = false;  // To its own children, in variables.
  bool only_launches = false;
  std::string target_of_ranks;  // Of a child that has proved to be a rank.
};

// A member keeps its dead ancestors alive, and a program can fork and leave its parent without end. This
// keeps the nearest and the topmost, if it is called for each new member.
void shorten_ancestry(JobMember& member);

// Its children are likely to be ranks. They are given no role until they have been read.
bool awaits_children(const JobMember& member);

// `members` are the living, in order of start. No two are given the main role of one rank.
void assign_roles(const std::vector<JobMember*>& members, Millis now);

}  // namespace fw
