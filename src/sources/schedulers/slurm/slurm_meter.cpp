#include "sources/schedulers/slurm/slurm_meter.h"

#include <unistd.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/kernel/cgroup.h"

namespace fw {
namespace {

constexpr Millis kLimitsChangeWithin = kMinute;

class SlurmUsageSource : public Source {
 public:
  explicit SlurmUsageSource(const WatchedJob& job) : job_(job), scanner_(job.host_root) {}

  std::string name() const override { return "the job's processes"; }
  Labels subject() const override { return job_.worker_labels(); }

  void sample(Readings& out) override {
    FoundJob found = scanner_.scan(/*is_thorough=*/true)[job_.slurm_job];
    std::erase_if(found.steps, [&](const StepDaemon& daemon) {
      return daemon.step == job_.environment.text("SLURM_STEP_ID");
    });
    meter_.follow(found);
    Labels labels = subject();
    labels[label::kPart] = label::kWholePart;
    meter_.sample(labels, /*in_detail=*/true, out);
  }

 private:
  WatchedJob job_;
  SlurmScanner scanner_;
  SlurmMeter meter_;
};

}  // namespace

void SlurmMeter::follow(const FoundJob& job) {
  members_.reset();
  was_seen_ |= !job.cgroup.members.empty() || !job.steps.empty();
  std::erase_if(steps_, [&](const auto& entry) {
    const bool is_over = std::none_of(job.steps.begin(), job.steps.end(),
                                      [&](const StepDaemon& daemon) { return daemon.pid == entry.first; });
    if (is_over) finished_.add(entry.second.tree.totals());
    return is_over;
  });
  for (const StepDaemon& daemon : job.steps) {
    if (daemon.start && !steps_.contains(daemon.pid))
      steps_.emplace(daemon.pid, Step{ProcessTree({daemon.pid})});
  }
  if (cgroup_.follow(job.cgroup)) limits_read_ = -kForever;
}

bool SlurmMeter::holds(pid_t pid) const {
  // One that has left its parents, or came in by ssh, is only in the cgroup.
  if (!members_) members_ = cgroup_members(cgroup_.cgroup().members);
  return std::ranges::count(*members_, pid) > 0 ||
         std::ranges::any_of(steps_, [&](const auto& step) { return step.second.tree.holds(pid); });
}

ProcessScope SlurmMeter::process_scope() const {
  ProcessScope scope{.cgroup = cgroup_.cgroup().members};
  for (const auto& [pid, step] : steps_) scope.roots.push_back({pid});
  return scope;
}

void SlurmMeter::add_limits(const Labels& labels, Readings& out) {
  // Slurm sets them a moment after it makes the cgroup.
  if (out.request.time - limits_read_ >= std::min(kLimitsChangeWithin, limits_read_ - first_sample_) ||
      limits_read_ == -kForever) {
    limits_read_ = out.request.time;
    const auto read = [](const std::string& folder, const char* name) {
      return folder.empty() ? "" : read_or_empty(folder + name);
    };
    cpu_limit_ = count_cpu_list(
        read(cgroup_.cgroup().cpuset, cgroup_.cgroup().v2 ? "/cpuset.cpus.effective" : "/cpuset.cpus"));
    memory_limit_ = parse_memory_limit(
        read(cgroup_.cgroup().memory, cgroup_.cgroup().v2 ? "/memory.max" : "/memory.limit_in_bytes"));
  }
  out.add(labels, "cpu_limit", cpu_limit_);
  out.add(labels, "memory_limit", memory_limit_);
}

void SlurmMeter::add_processes(const Labels& labels, bool in_detail, Readings& out) {
  const bool needs_memory = !cgroup_.has_memory();
  const Millis now = out.request.time;
  const std::optional<Millis> before = std::exchange(last_detail_, now);
  const Millis since = std::max<Millis>(1, now - before.value_or(now));
  const Millis interval =
      since > out.request.interval * 3 / 2 && before ? std::min(since, kMinute) : out.request.interval;
  std::vector<const Process*> processes;
  UsageTotals totals = finished_;
  Waits waits;
  bool has_io = false;
  for (auto& [pid, step] : steps_) {
    step.tree.refresh();
    totals.add(step.tree.totals());
    has_io |= step.tree.has_io_totals();
    processes.insert(processes.end(), step.tree.processes().begin(), step.tree.processes().end());
    const Waits own = cgroup_.has_stall_files() ? Waits{} : step.waits.sample(step.tree, now, since);
    waits = {std::max(waits.for_core, own.for_core), waits.for_io || own.for_io};
  }
  if (!cgroup_.has_cpu() && (!steps_.empty() || finished_.cpu_seconds > 0))
    out.add(labels, "cpu_time", totals.cpu_seconds);
  if (has_io) {
    out.add(labels, "disk_read_total", totals.disk_read, interval);
    out.add(labels, "disk_write_total", totals.disk_written, interval);
    out.add(labels, "file_read_total", totals.file_read, interval);
  }
  if (processes.empty()) return;
  if (const auto use = needs_memory ? tree_memory_.measure(processes, out.request) : std::nullopt) {
    const Millis covered = now - std::exchange(last_memory_, now).value_or(now);
    out.add(labels, "memory_usage", use->held, covered > interval * 3 / 2 ? covered : interval);
    cgroup_.details.anonymous = use->held;
  }
  if (!needs_memory && in_detail) tree_memory_.follow_forks(processes, out.request);
  if (needs_memory || in_detail)
    out.add(labels, "loader_copied_memory", tree_memory_.copied_by_forks(), interval);
  double threads = 0, busiest = 0;
  for (const Process* process : processes) {
    threads += process->stat.threads;
    busiest = std::max(busiest, process->cpu_seconds_added);
  }
  out.add(labels, "process_count", static_cast<double>(processes.size()), interval);
  out.add(labels, "process_threads", threads, interval);
  if (!before || since < out.request.interval / 2) return;
  out.add(labels, "cpu_busiest_process", busiest / to_seconds(since), interval);
  out.add(labels, "cpu_pressure", waits.for_core, interval);
  if (!cgroup_.has_stall_files()) out.add(labels, "io_pressure", waits.for_io ? 1 : 0, interval);
}

void SlurmMeter::sample(const Labels& labels, bool in_detail, Readings& out) {
  if (!was_seen_) return;
  const Millis now = out.request.time;
  first_sample_ = std::min(first_sample_, now);
  cgroup_.sample(labels, out);
  add_limits(labels, out);
  const bool has_memory = cgroup_.has_memory();
  if (in_detail || !has_memory || !cgroup_.has_cpu() ||
      now - last_detail_.value_or(0) >= kMinute - out.request.interval / 2)
    add_processes(labels, in_detail, out);
}

std::unique_ptr<Source> make_slurm_usage_source(const WatchedJob& job) {
  return std::make_unique<SlurmUsageSource>(job);
}

}  // namespace fw
