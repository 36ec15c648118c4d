#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sources/host/processes/memory_use.h"
#include "sources/host/processes/page_shares.h"

namespace fw {

// The anonymous memory of a process tree, with pages that forks share counted once. What a process gains
// after a fork is its own, and the cheap counters show that. Only a write to an inherited page hides from
// them, and it takes a page fault. So pages are walked only where faults leave doubt.
class ForkMemory {
 public:
  // Parents come first.
  void update(const std::vector<const Process*>& processes);
  // Walks the pages of the most doubtful processes, as far as the budget goes.
  void settle_doubts(PageWalker& walker);

  Bounds bounds() const;
  double swapped() const;
  // What the forks have copied by writing to pages that they inherited: at least this much. Empty if there is
  // no fork, or none that is known of yet.
  std::optional<double> copied_by_forks() const;
  // Whether a fork has had faults enough, since it was last walked, to have copied a fair part of its pages.
  bool may_have_copied() const;

 private:
  struct Account {
    const Process* process = nullptr;  // Valid until the tree is refreshed.
    std::int64_t start_ticks = 0;
    bool is_fork = false;
    pid_t parent = 0;  // The nearest that is still there.
    double anonymous = 0, faults = 0;
    double own = 0;       // Not from its parent.
    double withheld = 0;  // Not shared with its forks.
    double copied = 0;    // The most that faults can have copied unseen.
    double at_fork = 0;   // What it began with.
    double faults_when_walked = 0;
    std::optional<double> overwritten;  // Of `at_fork`, when it was last walked.

    double inherited() const { return is_fork ? anonymous - own : 0; }
  };

  void open(const Process& process, pid_t oldest);
  // For each parent, the most that any of its forks still has from it.
  std::map<pid_t, double> largest_inheritances() const;
  double doubt_of(pid_t pid, const std::map<pid_t, double>& inheritances) const;

  std::map<pid_t, Account> accounts_;
};

}  // namespace fw
