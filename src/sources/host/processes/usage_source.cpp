#include "sources/host/processes/usage_source.h"

#include <algorithm>

#include "core/base/text.h"
#include "os/files/files.h"
#include "os/process/process.h"
#include "sources/host/cgroups/oom_watch.h"
#include "sources/host/cgroups/own_cgroup.h"
#include "sources/host/processes/ancestry.h"
#include "sources/host/processes/thread_waits.h"
#include "sources/host/processes/tree_memory.h"
#include "sources/python/stack_watch.h"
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

// The job's memory cgroup, whoever else is in it, or else the machine.
class Surroundings {
 public:
  explicit Surroundings(const Cgroups& cgroups) {
    if (cgroups.memory) {
      file_ = KernelFile(cgroups.memory->folder + "/memory.stat");
      names_ = cgroups.memory->v2 ? std::pair("anon", "shmem") : std::pair("total_rss", "total_shmem");
    }
    if (read()) return;
    file_ = KernelFile("/proc/meminfo");
    names_ = {"AnonPages", "Shmem"};
  }

  std::optional<SurroundingMemory> read() {
    const std::string_view text = file_.read();
    const auto anonymous = number_field(text, names_.first), shared = number_field(text, names_.second);
    return anonymous && shared ? std::optional(SurroundingMemory{*anonymous, *shared}) : std::nullopt;
  }

 private:
  KernelFile file_;
  std::pair<const char*, const char*> names_{"", ""};
};

class JobUsage {
 public:
  JobUsage(const WatchedJob& job, const Cgroups& cgroups)
      : job_(job),
        labels_(tree_labels(job)),
        tree_(job.tree),
        cgroup_(cgroups, job.tree),
        oom_(job, cgroups),
        surroundings_(cgroups),
        tree_memory_({job.start, job.has_other_ranks, job.ranks > 1}),
        last_sample_(job.start),
        last_memory_(job.start) {}

  void sample(Readings& out) {
    constexpr double kSavedSeconds = 0.03;
    const double part = part_of_budget(out.request);
    budget_.earn(out.request, part);
    tree_memory_.make_do_with(part);
    budget_.keep_at_most(kSavedSeconds * part);
    if (std::exchange(has_rested_, false))
      out.request.interval = std::max(out.request.interval, out.request.time - last_sample_);
    budget_.spend_on([&] {
      tree_.refresh();
      cgroup_.check_members(tree_);
      add_totals(out);
      add_pressures(out);
    });
    // What an attached job had made before is not known.
    if (const auto around =
            out.request.interval == 0 && !job_.tree.is_member ? surroundings_.read() : std::nullopt)
      tree_memory_.begin(*around);
    if (out.request.ending) add_memory_left(out);
    if (out.request.interval > 0 && !tree_.processes().empty() && !out.request.ending) {
      add_processes(out);
      add_memory(out);
      look_for_launchers(out);
    }
    out.add(labels_, "memory_peak", cgroup_.memory_peak());
    oom_.sample(cgroup_.owns_memory(), tree_.exited_in_last_refresh() > 0, out);
    last_sample_ = out.request.time;
    // Hundreds of processes are read less often.
    has_rested_ = out.request.interval > 0 && budget_.time_to_repay() > out.request.interval;
    if (has_rested_) out.rest_until = last_sample_ + budget_.time_to_repay();
  }

 private:
  // While ticks come fast, reading a large job's processes at each would leave nothing for its stacks.
  double part_of_budget(const SampleRequest& request) const {
    constexpr std::size_t kLargeJob = 32;
    constexpr double kLeast = 0.2;
    if (!is_sampling_stacks() || tree_.processes().size() <= kLargeJob) return 1;
    return std::clamp(kLeast * to_seconds(request.interval), kLeast, 1.0);
  }

  void add_totals(Readings& out) {
    // The job has used nothing at its start, even if this first reading is a moment late.
    const bool at_start = out.request.interval == 0;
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
    return to_seconds(std::max<Millis>(1, out.request.time - last_sample_));
  }

  void add_pressures(Readings& out) {
    auto cpu = cpu_pressure_.share(cgroup_.pressure_seconds("cpu"), out.request.time);
    auto io = io_pressure_.share(cgroup_.pressure_seconds("io"), out.request.time);
    const auto& processes = tree_.processes();
    if (out.request.interval == 0 || out.request.ending || processes.empty()) return;
    if (!cpu || !io) {
      const Waits waits =
          thread_waits_.sample(tree_, out.request.time, std::max<Millis>(1, out.request.time - last_sample_));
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
    if (use) tree_memory_.follow_forks(tree_.processes(), out.request);
    if (!use) {
      use = measure_tree(out.request);
      out.add(labels_, "memory_ceiling", tree_memory_.ceiling());
    } else if (!cgroup_.memory_peak()) {
      // The largest process's peak stands in then, and it counts mapped files, whoever was charged for them.
      for (const Process* process : tree_.processes())
        use->cache = std::max(*use->cache, process->mapped_files);
    }
    out.add(labels_, "loader_copied_memory", tree_memory_.copied_by_forks());
    if (!use) return;
    last_shared_ = use->shared.value_or(0);
    const Millis since_last = out.request.time - std::exchange(last_memory_, out.request.time);
    const Millis interval = since_last > out.request.interval * 3 / 2 ? since_last : out.request.interval;
    out.add(labels_, "memory_usage", use->held, interval);
    out.add(labels_, "memory_with_swap", sum(use->held, use->swapped), interval);
    out.add(labels_, "memory_shared", use->shared, interval);
    out.add(labels_, "memory_cache", use->cache, interval);
  }

  std::optional<MemoryUse> measure_tree(const SampleRequest& request) {
    const UsageTotals& totals = tree_.totals();
    return tree_memory_.measure(tree_.processes(), request, surroundings_.read(),
                                std::max(0.0, totals.file_written - totals.disk_written));
  }

  // Since the last sample the job may have filled the cache, which the kernel's peak counts, or /dev/shm.
  void add_memory_left(Readings& out) {
    if (const auto use = cgroup_.memory()) {
      if (cgroup_.memory_peak()) out.add(labels_, "memory_cache", use->cache);
      return;
    }
    const double before = tree_memory_.ceiling().value_or(0), shared_before = last_shared_;
    measure_tree(out.request);
    if (tree_memory_.ceiling() > shared_before + 16 * kMiB)
      out.add(labels_, "memory_ceiling", before - shared_before + *tree_memory_.ceiling());
  }

  // A script that spends its time waiting for srun or docker is no better seen than they are.
  void look_for_launchers(Readings& out) {
    if (found_launcher_) return;
    const auto& processes = tree_.processes();
    const auto launcher = std::find_if(processes.begin(), processes.end(), [](const Process* process) {
      return starts_work_elsewhere(process->stat.name);
    });
    if (launcher == processes.end() || (*launcher)->age * 2 < out.request.time - job_.start) return;
    if (tree_.totals().cpu_seconds * 2 > to_seconds(out.request.time - job_.start)) return;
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
  Surroundings surroundings_;
  TreeMemory tree_memory_;
  CpuBudget budget_{cpu_share::kProcesses, 0.03};
  ThreadWaits thread_waits_;
  RateMeter cpu_pressure_, io_pressure_;
  Millis last_sample_, last_memory_;
  double cpu_seconds_ = 0, last_shared_ = 0;
  std::optional<bool> counts_requests_;  // Decided once, so that one series never mixes two meanings.
  BlockOperations requests_at_start_;
  bool found_launcher_ = false, has_rested_ = false;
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
