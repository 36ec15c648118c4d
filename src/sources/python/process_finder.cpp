#include "sources/python/process_finder.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "sources/host/cgroups/cgroup_meter.h"
#include "sources/host/processes/process_tree.h"

namespace fw {

void ProcessFinder::follow(ProcessScope scope) {
  if (scope.cgroup != scope_.cgroup ||
      !std::ranges::equal(scope.roots, scope_.roots, {}, &TreeRoot::pid, &TreeRoot::pid)) {
    owes_listing_ = true;
    last_listing_ = -kForever;
  }
  scope_ = std::move(scope);
}

std::vector<pid_t> ProcessFinder::list_all() const {
  std::vector<pid_t> pids = scope_.cgroup.empty() ? std::vector<pid_t>() : cgroup_members(scope_.cgroup);
  for (const TreeRoot& root : scope_.roots) {
    ProcessTree tree(root);
    tree.refresh();
    for (const Process* process : tree.processes()) pids.push_back(process->pid);
  }
  return pids;
}

ProcessFinder::Found ProcessFinder::look(Millis now) {
  // Past so many new ids, listing the job is cheaper.
  constexpr pid_t kIdsWorthTrying = 1000;
  constexpr Millis kBetweenListings = 500, kBetweenCgroupListings = 5 * kSecond;
  const auto exists = [](pid_t pid) { return ::getpgid(pid) >= 0; };
  Found found;
  std::ranges::copy_if(std::exchange(unseen_, {}), std::back_inserter(found.newcomers), exists);
  const std::optional<pid_t> last = parse_integer(trim(last_id_file_.read()));
  const std::optional<pid_t> before = std::exchange(last_id_, last);
  if (last && before && *last >= *before && *last - *before <= kIdsWorthTrying) {
    for (pid_t pid = *before + 1; pid <= *last; ++pid)
      (exists(pid) ? found.newcomers : unseen_).push_back(pid);
  } else {
    owes_listing_ = true;
  }
  // A process can be put into a cgroup from outside, as by ssh or `kubectl exec`.
  owes_listing_ |= !scope_.cgroup.empty() && now - last_listing_ >= kBetweenCgroupListings;
  if (owes_listing_ && now - last_listing_ >= kBetweenListings) {
    found.members = list_all();
    owes_listing_ = false;
    last_listing_ = now;
  }
  return found;
}

bool ProcessFinder::is_under_root(pid_t pid, pid_t parent) const {
  return std::ranges::any_of(scope_.roots, [&](const TreeRoot& root) {
    return !root.is_member && root.pid == parent && std::ranges::count(root.outsiders, pid) == 0;
  });
}

}  // namespace fw
