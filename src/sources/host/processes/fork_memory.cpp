#include "sources/host/processes/fork_memory.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/text.h"

namespace fw {
namespace {

// The most that so many faults can bring in. NumPy, for one, asks for huge pages.
double bytes_of_faults(double faults) {
  static const double page = [] {
    const std::string folder = "/sys/kernel/mm/transparent_hugepage/";
    const auto huge = number_at(read_or_empty(folder + "hpage_pmd_size"));
    return huge && !contains(read_or_empty(folder + "enabled"), "[never]")
               ? *huge
               : static_cast<double>(::sysconf(_SC_PAGESIZE));
  }();
  return faults * page;
}

double small_pages(double count) { return count * static_cast<double>(::sysconf(_SC_PAGESIZE)); }

bool has_exited(pid_t pid) {
  return !(number_at(read_or_empty(fmt::format("/proc/{}/statm", pid)), 1) > 0.0);
}

}  // namespace

void ForkMemory::open(const Process& process, pid_t oldest) {
  Account account{&process, process.stat.start_ticks, !process.stat.has_execed && process.pid != oldest};
  account.anonymous = process.anonymous();
  account.faults = process.stat.page_faults;
  // An orphan's pages are most likely the first process's too.
  const auto parent = accounts_.find(accounts_.contains(process.stat.parent) ? process.stat.parent : oldest);
  if (account.is_fork && parent != accounts_.end()) {
    const Process& source = *parent->second.process;
    account.parent = parent->first;
    account.own = std::max(
        0.0, account.anonymous - std::max(source.anonymous(), source.peak_resident - source.mapped_files));
    account.copied = std::max(0.0, bytes_of_faults(account.faults) - account.own);
    account.at_fork = std::min(account.anonymous, source.anonymous());
    parent->second.withheld = 0;
    if (!parent->second.is_fork) parent->second.copied = 0;
  }
  accounts_[process.pid] = account;
}

void ForkMemory::update(const std::vector<const Process*>& processes) {
  for (auto& [pid, account] : accounts_) account.process = nullptr;
  for (const Process* process : processes) {
    const auto known = accounts_.find(process->pid);
    if (known == accounts_.end() || known->second.start_ticks != process->stat.start_ticks) continue;
    Account& account = known->second;
    const double gained = process->anonymous() - std::exchange(account.anonymous, process->anonymous());
    const double faults =
        process->stat.page_faults - std::exchange(account.faults, process->stat.page_faults);
    account.process = process;
    account.is_fork &= !process->stat.has_execed;
    account.own = std::clamp(account.own + gained, 0.0, account.anonymous);
    account.withheld = std::clamp(account.withheld + gained, 0.0, account.anonymous);
    account.copied += std::max(0.0, bytes_of_faults(faults) - std::max(0.0, gained));
  }
  for (auto& [pid, account] : accounts_) {
    while (accounts_.contains(account.parent) && !accounts_.at(account.parent).process)
      account.parent = accounts_.at(account.parent).parent;
  }
  std::erase_if(accounts_, [](const auto& entry) { return !entry.second.process; });
  for (const Process* process : processes) {
    if (!accounts_.contains(process->pid)) open(*process, processes[0]->pid);
  }
}

std::map<pid_t, double> ForkMemory::largest_inheritances() const {
  std::map<pid_t, double> largest;
  for (const auto& [pid, account] : accounts_) {
    if (account.is_fork) largest[account.parent] = std::max(largest[account.parent], account.inherited());
  }
  return largest;
}

double ForkMemory::doubt_of(pid_t pid, const std::map<pid_t, double>& inheritances) const {
  const Account& account = accounts_.at(pid);
  return std::min(account.copied,
                  std::max(account.inherited(), inheritances.contains(pid) ? inheritances.at(pid) : 0));
}

Bounds ForkMemory::bounds() const {
  const std::map<pid_t, double> inheritances = largest_inheritances();
  double least = 0, doubt = 0;
  for (const auto& [pid, account] : accounts_) {
    least += account.anonymous - account.inherited();
    doubt += doubt_of(pid, inheritances);
  }
  // What a parent has since freed or overwritten lives on in its forks.
  for (const auto& [pid, inherited] : inheritances) {
    const auto parent = accounts_.find(pid);
    const double kept = parent == accounts_.end() ? 0 : parent->second.anonymous - parent->second.withheld;
    least += std::max(0.0, inherited - kept);
  }
  return {least, least + doubt};
}

void ForkMemory::settle_doubts(PageWalker& walker) {
  constexpr double kNegligible = 0.02;
  const Bounds known = bounds();
  const std::map<pid_t, double> inheritances = largest_inheritances();
  // By the faults since each was last walked, so that all get their turn.
  std::multimap<double, Account*, std::greater<>> by_faults;
  for (auto& [pid, account] : accounts_) {
    if (doubt_of(pid, inheritances) > 0) by_faults.emplace(account.copied, &account);
  }
  double left = known.most - known.least;
  for (const auto& [copied, account] : by_faults) {
    if (left <= kNegligible * known.least + kMiB || !walker.budget.affords(walker.cost_of(*account->process)))
      return;
    left -= doubt_of(account->process->pid, inheritances);
    const auto shares = walker.walk(*account->process);
    if (!shares) {
      account->copied = std::min(account->copied, account->anonymous);  // It must not hold up the others.
      continue;
    }
    // When its sharers have just exited, their pages look private, and are still counted in them.
    if (account->is_fork && account->parent != 0 && has_exited(account->parent)) return;
    const double alone = std::min(shares->private_anonymous, account->anonymous);
    account->own = std::max(account->own, alone);
    account->copied = 0;
    // What it no longer shares, it has copied, unless its parent did: and each copy takes a fault.
    account->overwritten =
        std::clamp(account->at_fork - (account->anonymous - alone), 0.0, small_pages(account->faults));
    account->faults_when_walked = account->faults;
    const auto is_its_living_fork = [&, pid = account->process->pid](const auto& entry) {
      return entry.second.is_fork && entry.second.parent == pid && !has_exited(entry.first);
    };
    if (std::any_of(accounts_.begin(), accounts_.end(), is_its_living_fork))
      account->withheld = std::max(account->withheld, alone);
  }
}

std::optional<double> ForkMemory::copied_by_forks() const {
  std::optional<double> total;
  for (const auto& [pid, account] : accounts_) {
    if (account.is_fork && account.overwritten) total = total.value_or(0) + *account.overwritten;
  }
  return total;
}

bool ForkMemory::may_have_copied() const {
  constexpr double kFairPart = 0.05, kWorthKnowing = 16 * kMiB;
  return std::any_of(accounts_.begin(), accounts_.end(), [&](const auto& entry) {
    const Account& account = entry.second;
    return std::min(account.inherited(), small_pages(account.faults - account.faults_when_walked)) >
           std::max(kWorthKnowing, kFairPart * account.at_fork);
  });
}

double ForkMemory::swapped() const {
  double total = 0;
  for (const auto& [pid, account] : accounts_) {
    const bool shares = account.is_fork && accounts_.contains(account.parent);
    total += std::max(
        0.0, account.process->swapped - (shares ? accounts_.at(account.parent).process->swapped : 0));
  }
  return total;
}

}  // namespace fw
