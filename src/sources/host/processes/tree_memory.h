#pragma once

#include <optional>
#include <vector>

#include "sources/host/processes/fork_memory.h"
#include "sources/host/processes/memory_files.h"

namespace fw {

// What all processes hold, in the smallest cgroup or machine that has the job in it.
struct SurroundingMemory {
  double anonymous = 0, shared = 0;
};

// The memory of a tree with no cgroup of its own, shared pages counted once. It gives what is surely the
// job's, and the most that can be.
class TreeMemory {
 public:
  struct Setting {
    Millis start = 0;
    bool has_other_ranks = false;  // Processes outside the tree may count their share of its shared memory.
    bool is_one_of_many = false;   // And some surely do.
  };

  TreeMemory() = default;
  explicit TreeMemory(Setting setting, PageWalker walker = {})
      : setting_(setting), walker_(std::move(walker)) {}

  // As the job starts. Without it, shared memory that no process has mapped is not looked for.
  void begin(SurroundingMemory around) { before_ = around; }
  // `written` is what the job has written to anything but a disk. Empty while the figure is not known.
  std::optional<MemoryUse> measure(std::vector<const Process*> processes, const SampleRequest& request,
                                   std::optional<SurroundingMemory> around = {}, double written = 0);
  // In place of `measure`, where a cgroup gives the total: it only keeps `copied_by_forks` up to date.
  void follow_forks(std::vector<const Process*> processes, const SampleRequest& request);
  void make_do_with(double part_of_budgets) { part_of_budgets_ = part_of_budgets; }
  std::optional<double> copied_by_forks() const { return forks_.copied_by_forks(); }
  // The most that the job can have held at the last call, where that is known.
  std::optional<double> ceiling() const { return ceiling_; }

 private:
  // Gives the processes without the newborn.
  std::vector<const Process*> update_forks(std::vector<const Process*> processes,
                                           const SampleRequest& request);
  std::optional<Bounds> mapped_shared(const std::vector<const Process*>& processes, double anonymous);
  void look_for_files(const std::vector<const Process*>& processes, const SampleRequest& request,
                      double unmapped);
  Bounds all_shared(Bounds mapped, double growth, double written, Millis time) const;

  Setting setting_;
  PageWalker walker_;
  ForkMemory forks_;
  std::optional<SurroundingMemory> before_;
  std::optional<double> ceiling_;
  // At the last walk: what all processes had mapped, and the tree's share of that.
  double mapped_when_walked_ = 0;
  std::optional<double> mapped_share_;
  MemoryFiles files_;
  Millis files_found_ = -kForever;
  double part_of_budgets_ = 1;
  CpuBudget files_budget_{cpu_share::kSharedFiles, 0.005};
};

}  // namespace fw
