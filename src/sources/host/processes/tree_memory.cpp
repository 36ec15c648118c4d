#include "sources/host/processes/tree_memory.h"

#include <cmath>

namespace fw {
namespace {

constexpr double kNoise = 16 * kMiB, kNegligibleMemory = 0.02;
// So that a quiet hour does not pay for a walk of every process at once.
constexpr double kSavedMemorySeconds = 0.02;

}  // namespace

// Each process shows in full what it has mapped, and only a walk of them all tells how much is the same.
std::optional<Bounds> TreeMemory::mapped_shared(const std::vector<const Process*>& processes,
                                                double anonymous) {
  double sum = 0, largest = 0, cost = 0;
  for (const Process* process : processes) {
    sum += process->shared;
    largest = std::max(largest, process->shared);
    cost += process->shared > kMiB ? walker_.cost_of(*process) : 0;
  }
  const double surely = setting_.has_other_ranks ? 0 : largest;
  if (sum - surely <= kNegligibleMemory * anonymous + kMiB) return Bounds{largest, sum};
  // Another rank changes our share with no sign in our counters.
  const bool is_due =
      setting_.has_other_ranks || std::abs(sum - mapped_when_walked_) > kNegligibleMemory * sum;
  if (is_due && cost > 0 && walker_.budget.affords(cost)) {
    double share = 0;
    for (const Process* process : processes)
      share += process->shared > kMiB ? walker_.walk(*process).value_or(PageShares{}).shared_memory : 0;
    mapped_when_walked_ = sum;
    mapped_share_ = std::min(share, sum);
  }
  if (!mapped_share_)
    return setting_.is_one_of_many && cost > 0 ? std::nullopt : std::optional(Bounds{largest, sum});
  // What was mapped since may be more of the same pages.
  const double least = std::max(surely, *mapped_share_ * std::min(1.0, sum / mapped_when_walked_));
  return Bounds{least, least + std::max(0.0, sum - mapped_when_walked_)};
}

void TreeMemory::look_for_files(const std::vector<const Process*>& processes, const SampleRequest& request,
                                double unmapped) {
  constexpr Millis kNowAndThen = kMinute;
  files_budget_.earn(request, part_of_budgets_);
  files_budget_.keep_at_most(kSavedMemorySeconds);
  const bool has_signs = unmapped > kNoise || files_.unnamed + files_.named > kNoise;
  if (!request.ending &&
      !(files_budget_.affords() && (has_signs || request.time - files_found_ >= kNowAndThen)))
    return;
  files_budget_.spend_on([&] { files_ = find_memory_files(processes, setting_.start); });
  files_found_ = request.time;
}

// Files may be mapped too, so the two do not simply add up. How much the surroundings grew settles that,
// unless they grew by more than both.
Bounds TreeMemory::all_shared(Bounds mapped, double growth, double written, Millis time) const {
  double files = files_.unnamed + std::min(files_.named, written);
  if (files_found_ != time) files = std::min(files, growth);
  const double least = std::max(mapped.least, files), both = mapped.most + files;
  const double held = growth <= both + kNoise ? std::clamp(growth, least, std::max(least, both)) : least;
  return {held, std::max({held, std::max(growth, files_.unnamed + files_.named) + files_.earlier,
                          std::min(mapped.most, mapped.least + growth)})};
}

std::vector<const Process*> TreeMemory::update_forks(std::vector<const Process*> processes,
                                                     const SampleRequest& request) {
  const Process* oldest = processes.empty() ? nullptr : processes[0];
  std::erase_if(processes,
                [&](const Process* process) { return process != oldest && process->age < kSettlingTime; });
  walker_.budget.earn(request, part_of_budgets_);
  forks_.update(processes);
  return processes;
}

void TreeMemory::follow_forks(std::vector<const Process*> processes, const SampleRequest& request) {
  double next_walk = 0;
  for (const Process* process : update_forks(std::move(processes), request))
    next_walk = std::max(next_walk, walker_.cost_of(*process));
  if (forks_.may_have_copied()) forks_.settle_doubts(walker_);
  walker_.budget.keep_at_most(next_walk + kSavedMemorySeconds);
}

std::optional<MemoryUse> TreeMemory::measure(std::vector<const Process*> processes,
                                             const SampleRequest& request,
                                             std::optional<SurroundingMemory> around, double written) {
  processes = update_forks(std::move(processes), request);
  const auto mapped = mapped_shared(processes, forks_.bounds().least);
  if (mapped) forks_.settle_doubts(walker_);
  double next_walk = 0, mapped_walk = 0, cache = 0;
  for (const Process* process : processes) {
    next_walk = std::max(next_walk, walker_.cost_of(*process));
    mapped_walk += process->shared > kMiB ? walker_.cost_of(*process) : 0;
    cache = std::max(cache, process->mapped_files);
  }
  walker_.budget.keep_at_most(std::max(next_walk, mapped_walk) + kSavedMemorySeconds);

  Bounds anonymous = forks_.bounds(), shared = mapped.value_or(Bounds{});
  if (!before_ || !around) {
    ceiling_.reset();
    return mapped ? std::optional(MemoryUse{anonymous.least + shared.least, cache, forks_.swapped()})
                  : std::nullopt;
  }
  before_ = {std::min(before_->anonymous, around->anonymous), std::min(before_->shared, around->shared)};
  // If they grew by less than is surely the job's, others have freed memory, and the growth bounds nothing.
  if (const double growth = around->anonymous - before_->anonymous; growth + kNoise >= 0.9 * anonymous.least)
    anonymous.most = std::clamp(growth, anonymous.least, anonymous.most);
  const double growth = around->shared - before_->shared;
  look_for_files(processes, request, growth - shared.least);
  shared = all_shared(shared, growth, written, request.time);
  ceiling_ = anonymous.most + shared.most;
  if (!mapped) return std::nullopt;
  return MemoryUse{anonymous.least + shared.least, cache, forks_.swapped(), shared.least};
}

}  // namespace fw
