#include "sources/host/usage_source.h"

#include "core/text.h"
#include "os/files.h"
#include "os/process.h"
#include "sources/host/ancestry.h"
#include "sources/host/oom_watch.h"
#include "sources/host/own_cgroup.h"
#include "sources/host/thread_waits.h"
#include "sources/schedulers/unseen_work.h"

namespace fw {
namespace {

// A wrapped command inside another one is already part of the outer one's figures.
Labels tree_labels(const WatchedJob& job) {
  Labels labels = job.part_labels(process_identity(job.tree.pid));
  const std::string program = link_target("/proc/self/exe");
  for (const pid_t ancestor : ancestors_of(job.tree.pid)) {
    if (link_target(fmt::format("/proc/{}/exe", ancestor)) != program) continue;
    labels[label::kWithin] = job.part_labels(process_identity(ancestor))[label::kPart];
    break;
  }
  return labels;
}

class JobUsage {
 public:
  JobUsage(const WatchedJob& job, const Cgroups& cgroups)
      : job_(job),
        labels_(tree_labels(job)),
        tree_(job.tree),
        cgroup_(cgroups, job.tree),
        oom_(job, cgroups),
        last_sample_(job.start),
        last_memory_(job.start) {}

  void sample(Readings& out) {
    tree_.refresh();
    cgroup_.check_members(tree_);
    add_totals(out);
    add_pressures(out);
    if (out.occasion.interval > 0 && !tree_.processes().empty() && !out.occasion.ending) {
      add_processes(out);
      add_memory(out);
      look_for_launchers(out);
    }
    out.add(labels_, "memory_peak", cgroup_.memory_peak());
    oom_.sample(cgroup_.owns_memory(), tree_.exited_in_last_refresh() > 0, out);
    last_sample_ = out.occasion.time;
  }

 private:
  void add_totals(Readings& out) {
    // The job has used nothing at its start, even if this first reading is a moment late.
    const bool at_start = out.occasion.interval == 0;
    const UsageTotals totals = at_start ? UsageTotals{} : tree_.totals();
    // Only the cgroup sees children that nobody waits for.
    cpu_seconds_ = std::max({cpu_seconds_, totals.cpu_seconds, cgroup_.cpu_seconds().value_or(0)});
    out.add(labels_, "cpu_time", cpu_seconds_);
    if (tree_.has_io_totals()) {
      out.add(labels_, "disk_read_total", totals.disk_read);
      out.add(labels_, "disk_write_total", totals.disk_written);
      out.add(labels_, "file_read_total", totals.file_read);
    }
    const auto requests = counts_requests_.value_or(true) ? cgroup_.block_operations() : std::nullopt;
    if (!counts_requests_) {
      counts_requests_ = requests.has_value();
      requests_at_start_ = requests.value_or(BlockOperations{});
    }
    if (requests) {
      out.add(labels_, "disk_reads", requests->reads - requests_at_start_.reads);
      out.add(labels_, "disk_writes", requests->writes - requests_at_start_.writes);
    } else if (!*counts_requests_ && tree_.has_io_totals()) {
      out.add(labels_, "disk_reads", totals.read_calls);
      out.add(labels_, "disk_writes", totals.write_calls);
    }
  }

  double seconds_since_last(const Readings& out) const {
    return to_seconds(std::max<Millis>(1, out.occasion.time - last_sample_));
  }

  void add_pressures(Readings& out) {
    auto cpu = cpu_pressure_.share(cgroup_.pressure_seconds("cpu"), out.occasion.time);
    auto io = io_pressure_.share(cgroup_.pressure_seconds("io"), out.occasion.time);
    const auto& processes = tree_.processes();
    if (out.occasion.interval == 0 || out.occasion.ending || processes.empty()) return;
    if (!cpu || !io) {
      const Waits waits = thread_waits_.sample(tree_, out.occasion.time,
                                               std::max<Millis>(1, out.occasion.time - last_sample_));
      cpu = cpu ? cpu : waits.for_core;
      io = io.value_or(waits.for_io ? 1 : 0);
    }
    out.add(labels_, "cpu_pressure", cpu);
    out.add(labels_, "io_pressure", io);
  }

  void add_processes(Readings& out) {
    double threads = 0, busiest = 0;
    for (const Process* process : tree_.processes()) {
      threads += process->stat.threads;
      busiest = std::max(busiest, process->cpu_seconds_added);
    }
    out.add(labels_, "process_count", static_cast<double>(tree_.processes().size()));
    out.add(labels_, "process_threads", threads);
    out.add(labels_, "cpu_busiest_process", busiest / seconds_since_last(out));
  }

  void add_memory(Readings& out) {
    auto use = cgroup_.memory();
    // Taking out the shells' share is not exact, and must not leave less than one process plainly holds.
    for (const Process* process : tree_.processes()) {
      if (use) use->held = std::max(use->held, process->held - process->shared);
    }
    if (!use)
      use = tree_memory_.measure(tree_.processes(), out.occasion.time - job_.start, job_.has_other_ranks);
    if (!use) return;
    const Millis since_last = out.occasion.time - std::exchange(last_memory_, out.occasion.time);
    const Millis interval = since_last > out.occasion.interval * 3 / 2 ? since_last : out.occasion.interval;
    out.add(labels_, "memory_usage", use->held, interval);
    out.add(labels_, "memory_with_swap", sum(use->held, use->swapped), interval);
    out.add(labels_, "memory_cache", use->cache, interval);
  }

  // A script that spends its time waiting for srun or docker is no better seen than they are.
  void look_for_launchers(Readings& out) {
    if (found_launcher_) return;
    const auto& processes = tree_.processes();
    const auto launcher = std::find_if(processes.begin(), processes.end(), [](const Process* process) {
      return starts_work_elsewhere(process->stat.name);
    });
    if (launcher == processes.end() || (*launcher)->age * 2 < out.occasion.time - job_.start) return;
    if (tree_.totals().cpu_seconds * 2 > to_seconds(out.occasion.time - job_.start)) return;
    std::string command_line = read_or_empty(fmt::format("/proc/{}/cmdline", (*launcher)->pid));
    const auto arguments = split(command_line, '\0');
    auto unseen = describe_unseen_work({arguments.begin(), arguments.end()}, job_.environment);
    found_launcher_ = unseen.has_value();
    if (unseen) out.tick.documents.push_back(std::move(*unseen));
  }

  WatchedJob job_;
  Labels labels_;
  ProcessTree tree_;
  OwnCgroup cgroup_;
  OomWatch oom_;
  TreeMemory tree_memory_;
  ThreadWaits thread_waits_;
  RateMeter cpu_pressure_, io_pressure_;
  Millis last_sample_, last_memory_;
  double cpu_seconds_ = 0;
  std::optional<bool> counts_requests_;  // Decided once, so that one series never mixes two meanings.
  BlockOperations requests_at_start_;
  bool found_launcher_ = false;
};

class UsageSource : public Source {
 public:
  explicit UsageSource(WatchedJob job) : job_(std::move(job)) {}
  std::string name() const override { return "the job's processes"; }
  Labels subject() const override { return job_.worker_labels(); }

  void sample(Readings& out) override {
    if (!usage_) usage_.emplace(job_, Cgroups::find(job_));
    usage_->sample(out);
  }

 private:
  WatchedJob job_;
  std::optional<JobUsage> usage_;  // Opened when first asked, since that can block.
};

}  // namespace

std::unique_ptr<Source> make_usage_source(const WatchedJob& job) {
  return std::make_unique<UsageSource>(job);
}

}  // namespace fw
