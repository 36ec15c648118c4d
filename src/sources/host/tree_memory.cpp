#include "sources/host/tree_memory.h"

#include <unistd.h>

#include <cmath>

#include "core/text.h"
#include "core/units.h"
#include "os/clock.h"

namespace fw {
namespace {

constexpr double kShareOfCore = 0.001;
constexpr Millis kFirstReadings = 2 * kMinute;

std::optional<MemoryUse> read_proportional(const Process& process) {
  std::string text = read_or_empty(fmt::format("/proc/{}/smaps_rollup", process.pid));
  if (const auto anonymous = number_field(text, "Pss_Anon")) {
    return MemoryUse{*anonymous + number_field(text, "Pss_Shmem").value_or(0), number_field(text, "Pss_File"),
                     number_field(text, "SwapPss")};
  }
  // Kernels before 5.3 do not split the figure by kind, and those before 4.14 list each mapping.
  if (text.empty()) text = read_or_empty(fmt::format("/proc/{}/smaps", process.pid));
  double share = 0, swapped = 0;
  for (const std::string_view line : split(text, '\n')) {
    share += number_field(line, "Pss").value_or(0);
    swapped += number_field(line, "SwapPss").value_or(0);
  }
  if (share == 0 || process.held == 0) return std::nullopt;
  const double held = share * process.held / (process.held + process.mapped_files);
  return MemoryUse{held, share - held, swapped};
}

double held_now(pid_t pid) {
  const std::string status = read_or_empty(fmt::format("/proc/{}/status", pid));
  return number_field(status, "RssAnon").value_or(0) + number_field(status, "RssShmem").value_or(0);
}

std::optional<MemoryUse> add_up_shares(const std::vector<const Process*>& processes) {
  MemoryUse total{0, 0, 0};
  double counted_then_released = 0;
  std::vector<double> shares;
  for (const Process* process : processes) {
    const MemoryUse use = read_proportional(*process).value_or(MemoryUse{});
    total = {total.held + use.held, *total.cache + use.cache.value_or(0),
             *total.swapped + use.swapped.value_or(0)};
    shares.push_back(use.held);
  }
  // When a sharer exits during the pass, its share is counted again in those read after it.
  for (std::size_t i = 0; i < processes.size(); ++i) {
    if (held_now(processes[i]->pid) < processes[i]->held / 2) counted_then_released += shares[i];
  }
  if (counted_then_released > total.held / 50 + 4 * kMiB) return std::nullopt;
  return total;
}

}  // namespace

TreeMemory::TreeMemory()
    : TreeMemory([](const std::vector<const Process*>& processes) {
        const double before = thread_cpu_seconds();
        const auto use = add_up_shares(processes);
        return std::pair(use, thread_cpu_seconds() - before);
      }) {}

bool TreeMemory::pass_is_due(double resident, Millis elapsed) const {
  // The early passes and those for a new peak are geometric, so there are only a few of each.
  const bool early = elapsed <= kFirstReadings && elapsed * 10 >= last_pass_ * 14;
  const bool new_peak = resident > 1.1 * highest_resident_;
  return early || new_peak || elapsed - last_pass_ >= rest_after_pass_;
}

std::optional<MemoryUse> TreeMemory::measure(std::vector<const Process*> processes, Millis elapsed,
                                             bool has_other_ranks) {
  if (processes.empty()) return std::nullopt;
  const Process* oldest = processes[0];
  std::erase_if(processes,
                [&](const Process* process) { return process != oldest && process->age < kSettlingTime; });
  if (processes.size() == 1 && (!has_other_ranks || oldest->shared < oldest->held / 100)) {
    last_.reset();
    return MemoryUse{oldest->held, oldest->mapped_files, oldest->swapped};
  }
  double resident = 0, largest = 0;
  for (const Process* process : processes) {
    resident += process->held;
    largest = std::max(largest, process->held - (has_other_ranks ? process->shared : 0));
    faults_since_pass_ += process->faults_added;
  }
  // Memory changes only by page faults and releases. With few of either, the last pass still holds.
  static const auto page = static_cast<double>(::sysconf(_SC_PAGESIZE));
  // Another rank can change our share of shared memory with neither.
  const bool is_ours_alone =
      !has_other_ranks || std::all_of(processes.begin(), processes.end(),
                                      [](const Process* process) { return process->shared < kMiB; });
  if (last_ && is_ours_alone &&
      faults_since_pass_ * page + std::abs(resident - resident_at_pass_) < last_->held / 100)
    return last_;
  if (!pass_is_due(resident, elapsed)) return std::nullopt;

  const auto [use, cost] = pass_(processes);
  last_ = use;
  last_pass_ = elapsed;
  rest_after_pass_ = std::llround(cost / kShareOfCore * kSecond);
  resident_at_pass_ = resident;
  faults_since_pass_ = 0;
  if (!last_) return std::nullopt;
  highest_resident_ = std::max(highest_resident_, resident);
  last_->held = std::max(last_->held, largest);  // Passing forks hold shares that we did not read.
  return last_;
}

}  // namespace fw
