#include "record/agent/agent.h"

#include <malloc.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <set>

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/job/document.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "os/process/process.h"
#include "record/agent/agent_status.h"
#include "record/agent/driver_pause.h"
#include "record/agent/kubernetes/pod_tracker.h"
#include "record/agent/metrics/metrics_listener.h"
#include "record/agent/node_recording.h"
#include "record/agent/slurm/slurm_tracker.h"
#include "record/agent/status_board.h"
#include "record/sampling/sampler.h"
#include "record/sampling/stop_signals.h"
#include "sources/all_sources.h"
#include "sources/schedulers/slurm/slurm_tools.h"

namespace fw {
namespace {

constexpr Millis kLookForJobs = 2 * kSecond, kWaitForSources = 500, kLookForGpusAgain = 10 * kMinute,
                 kLookForDriver = 500, kTimeToExit = 3 * kSecond;

class Agent {
 public:
  Agent(const AgentOptions& options, const SlurmSite& site, std::optional<KubernetesApi> kubernetes,
        Millis last_heartbeat, MetricsListener listener, AgentAlerts alerts)
      : options_(options),
        alerts_(std::move(alerts)),
        pause_(site.node, options.interval),
        node_{site.node, site.cluster, options.state_folder, options.interval, nullptr, nullptr, GpuTable()},
        node_recording_(node_),
        listener_(std::move(listener)) {
    if (!options.store.empty())
      node_.spool = &spool_.emplace(options.state_folder + "/spool",
                                    Spool::Target{options.store, options.host_root, options.store_is_shared,
                                                  last_heartbeat, options.store_owner},
                                    options.on_message);
    if (options.engine.write_url)
      node_.outbox = &outbox_.emplace(options.engine, options.state_folder + "/outbox", options.on_message);
    node_.watch = alerts_.watch;
    node_.reads_stacks = options.reads_stacks;
    node_.host_root = options.host_root;
    node_facts_.start = clock_.now();
    node_watcher_ = alerts_.watch(node_facts_);
    if (kubernetes) {
      tracker_ = std::make_unique<PodTracker>(options, node_, std::move(*kubernetes), last_heartbeat);
    } else {
      tracker_ = std::make_unique<SlurmTracker>(options, node_, last_heartbeat);
    }
    latest_.node = node_.name;
    latest_.start_time = to_seconds(clock_.now());
    find_sources();
  }

  Result<void> run(const Fd& signals, const Fd& heartbeat) {
    using enum DriverPause::Step;
    Result<void> outcome;
    for (Millis due = clock_.now(); outcome;) {
      const Millis now = clock_.now();
      const bool is_due = now >= due;
      const bool has_changed = tracker_->update(now, is_due);
      for (JobRecording* job : tracker_->recordings()) job->follow_stacks(now);
      // A job's GPUs are read as soon as it has them.
      const bool has_new_gpus = find_gpus(now);
      const DriverPause::Step step = pause_.update(now, jobs_with_gpus(), tracker_->kubernetes_node());
      if (step == kResume) find_sources();
      const bool samples = is_due || has_new_gpus || step != kNothing;
      if (samples) sample(is_due);
      if (is_due) {
        due = (clock_.now() / options_.interval + 1) * options_.interval;
        ::futimens(heartbeat.get(), nullptr);
      }
      if (samples || has_changed) publish();
      if (!wait(signals, std::min(due - clock_.now(), pause_.is_probing() ? kLookForDriver : kLookForJobs)))
        break;
      outcome = check_clock();
      // A container is given the driver's library when it starts.
      if (step == kRestart)
        outcome = fail("the NVIDIA driver was upgraded, so the agent must be started again");
    }
    ::futimens(heartbeat.get(), nullptr);
    close(outcome ? std::optional(Ending{.time = clock_.now(), .detached = true}) : std::nullopt);
    return outcome;
  }

 private:
  // Our clock is steady, so after a step of the machine's every sample would have the wrong time.
  Result<void> check_clock() const {
    const Millis step = std::abs(wall_time() - clock_.now());
    if (step <= kMinute) return {};
    return fail("the clock was changed by {}, so the agent must be started again", format_duration(step));
  }

  // Only a stop on purpose has an ending, so an agent that fails to start again is missed.
  void close(const std::optional<Ending>& ending) {
    alerts_.flush();
    NodeStatus last = node_status();
    last.was_stopped = ending.has_value();
    if (spool_) spool_->post(last);
    stop_tools();
    tracker_->close_all();
    node_recording_.close(ending);
    if (ending) status_.stop();
    if (outbox_) outbox_->flush(kTimeToExit);
    if (spool_) spool_->flush(kTimeToExit);
  }

  // Returns false when we are asked to stop.
  bool wait(const Fd& signals, Millis time) {
    pollfd wanted{signals.get(), POLLIN, 0};
    if (::poll(&wanted, 1, static_cast<int>(std::max<Millis>(time, 0))) <= 0) return true;
    const int signal = take_signal(signals);
    if (signal == SIGUSR1) pause_.request_release();
    if (signal == SIGUSR2) pause_.end_request();
    return signal == SIGUSR1 || signal == SIGUSR2;
  }

  std::set<std::string> jobs_with_gpus() {
    std::set<std::string> jobs;
    for (const JobRecording* job : tracker_->recordings()) {
      if (job->records_gpus()) jobs.insert(job->id());
    }
    return jobs;
  }

  void find_sources() {
    sampler_.emplace(make_machine_sources({.tree = {.pid = ::getpid(), .is_member = true},
                                           .start = clock_.now(),
                                           .node = node_.name,
                                           .host_root = options_.host_root,
                                           .gpus = "all",
                                           .dcgm_exporter = options_.dcgm_exporter,
                                           .is_whole_machine = true},
                                          pause_.new_hold()),
                     clock_);
    node_.gpus = GpuTable();
    node_.inventory.clear();
    node_.knows_all_gpus = false;
    latest_.machine.clear();
    latest_.stalled_sources = 0;
    status_.forget_sources(clock_.now());
    sources_found_ = clock_.now();
    last_sample_.reset();
  }

  bool find_gpus(Millis now) {
    bool has_new = false, lacks_one = false;
    for (JobRecording* job : tracker_->recordings()) {
      const std::size_t before = job->gpus().size();
      lacks_one |= job->find_gpus();
      has_new |= job->gpus().size() > before;
    }
    // MIG may have been set up anew, or the driver loaded after us.
    const bool has_new_slices = tracker_->has_new_slices();
    if ((has_new_slices || (lacks_one && now - last_search_ > kLookForGpusAgain)) && !pause_.is_paused() &&
        latest_.stalled_sources == 0) {
      last_search_ = now;
      find_sources();
    }
    return has_new && last_sample_;
  }

  void take_inventory(Tick& tick) {
    constexpr Millis kTimeToSearch = 30 * kSecond;
    std::erase_if(tick.events, [](const Event& event) { return event.kind == event_kind::kGpuNotFound; });
    for (Document& document : tick.documents) {
      if (auto gpu = read_as<GpuInfo>(document)) {
        gpu->attribution.reset();
        document = to_document(*gpu);
        node_.gpus.add(*gpu);
      } else {
        node_.inventory.push_back(document);
      }
    }
    if (!tick.documents.empty())
      static_cast<void>(
          replace_file(options_.state_folder + "/gpus", node_.gpus.to_text(), Durability::kCacheOnly));
    node_.knows_all_gpus |= sampler_->all_have_answered() || clock_.now() - sources_found_ > kTimeToSearch;
    for (const Batch& batch : tick.batches) latest_.machine[batch.labels].take(batch, options_.interval);
    for (const Event& event : tick.events) {
      latest_.stalled_sources +=
          (event.kind == event_kind::kSourceStalled) - (event.kind == event_kind::kSourceRecovered);
      // The probe of the driver recovers after the count has begun anew.
      if (latest_.stalled_sources < 0) latest_.stalled_sources = 0;
      Labels board = event.labels;
      board.erase(label::kMig);
      if (event.kind == event_kind::kXid)
        latest_.last_xids[board] = static_cast<double>(event.code.value_or(0));
      options_.on_message(
          fmt::format("{}{}", is_gpu(board) ? fmt::format("GPU {}: ", gpu_display_name(event.labels)) : "",
                      printable(event.text)));
    }
  }

  void settle_sharing(const Tick& tick, const std::vector<JobRecording*>& jobs, Millis now) {
    for (const auto& [labels, pids] : tick.gpu_processes) {
      const GpuInfo* unit = node_.gpus.find(labels);
      for (JobRecording* job : jobs) {
        if (unit && std::any_of(pids.begin(), pids.end(),
                                [&](unsigned pid) { return job->holds(static_cast<pid_t>(pid)); }))
          job->claim(*unit);
      }
    }
    std::map<Labels, int> holders;
    for (const JobRecording* job : jobs) {
      for (const Labels& gpu : job->gpus()) ++holders[gpu];
    }
    // One job's end is noticed a moment after the next one's start, so it takes two rounds.
    for (JobRecording* job : jobs) {
      for (const Labels& gpu : job->gpus()) {
        if (holders[gpu] > 1 && earlier_holders_[gpu] > 1 && job->mark_shared(gpu, now))
          tracker_->ask_again(*job);
      }
    }
    earlier_holders_ = std::move(holders);
  }

  // What a job holds is judged with that job, so that its owner hears of it.
  void watch_node(const Tick& tick, const std::vector<JobRecording*>& jobs) {
    // The empty batch tells the time, where jobs hold everything.
    Tick rest{.batches = {{.time = *last_sample_}}, .documents = tick.documents};
    std::copy_if(tick.batches.begin(), tick.batches.end(), std::back_inserter(rest.batches),
                 [&](const Batch& batch) {
                   return std::none_of(jobs.begin(), jobs.end(),
                                       [&](const JobRecording* job) { return job->concerns(batch.labels); });
                 });
    std::copy_if(tick.events.begin(), tick.events.end(), std::back_inserter(rest.events),
                 [&](const Event& event) {
                   return std::none_of(jobs.begin(), jobs.end(),
                                       [&](const JobRecording* job) { return job->takes(event); });
                 });
    static_cast<void>(node_watcher_->write(rest));
  }

  void sample(bool is_regular) {
    const SampleRequest request{clock_.now(), options_.interval};
    const bool is_first = !std::exchange(last_sample_, request.time);
    Tick tick = sampler_->sample({request.time, is_first ? 0 : options_.interval},
                                 std::min(kWaitForSources, options_.interval / 2));
    const bool knew_all_gpus = node_.knows_all_gpus;
    const std::vector<Event> of_pause = pause_.take_events();
    tick.events.insert(tick.events.begin(), of_pause.begin(), of_pause.end());
    take_inventory(tick);
    status_.take(tick, request.time);
    board_.take(tick, request.time);
    if (pause_.is_paused())
      std::erase_if(latest_.machine, [](const auto& entry) { return is_gpu(entry.first); });
    const auto jobs = tracker_->recordings();
    if (!knew_all_gpus) find_gpus(request.time);
    if (is_regular) settle_sharing(tick, jobs, request.time);
    note(node_recording_.record(tick, request.time));
    watch_node(tick, jobs);
    for (JobRecording* job : jobs) {
      if (is_regular || job->records_gpus()) note(job->record(tick, request));
    }
    ++latest_.samples;
    latest_.sample_seconds = to_seconds(clock_.now() - request.time);
    latest_.time = request.time;
    if (request.time - last_tidying_ >= kMinute) tidy(request.time);
  }

  void note(const Result<void>& written) {
    if (written) return;
    ++latest_.write_errors;
    if (clock_.now() - std::exchange(last_write_error_, clock_.now()) > kHour)
      options_.on_message(written.error().message);
  }

  void tidy(Millis now) {
    last_tidying_ = now;
    latest_.spool_bytes = spool_ ? spool_->size() : 0;
    const bool is_full = latest_.spool_bytes > options_.largest_spool;
    if (is_full && !node_.spool_is_full)
      options_.on_message("the spool is full, so samples are dropped until the store takes it");
    node_.spool_is_full = is_full;
    std::vector<std::string> running;
    for (const JobRecording* job : tracker_->recordings()) running.push_back(job->id());
    alerts_.settle(running);
    ::malloc_trim(0);
  }

  NodeStatus node_status() {
    NodeStatus status = board_.status(tracker_->recordings(), alerts_.standing());
    if (pause_.is_drained_in_slurm()) status.is_drained = true;
    if (const auto node = tracker_->kubernetes_node()) status.is_drained = node->is_cordoned;
    return status;
  }

  void publish() {
    const NodeStatus status = node_status();
    latest_.status = status_samples(status);
    status_.tell(latest_.status);
    if (spool_) spool_->post(status);
    if (spool_) spool_->wake();
    if (outbox_) outbox_->seal();
    if (!listener_.is_listening()) return;
    NodeSnapshot snapshot = latest_;
    snapshot.stale_at = snapshot.time + 3 * std::max(options_.interval, kSecond);
    snapshot.gpus = node_.gpus.units();
    for (const JobRecording* job : tracker_->recordings()) snapshot.jobs.push_back(job->snapshot());
    const Spool::Health health = spool_ ? spool_->health() : Spool::Health();
    if (outbox_) snapshot.remote_write = outbox_->health();
    snapshot.store_is_up = health.store_is_up ? 1 : 0;
    snapshot.spool_files = health.closed_files;
    snapshot.controller_errors = static_cast<double>(tracker_->controller_errors());
    status_.describe(snapshot);
    snapshot.driver_is_released = pause_.has_let_go();
    listener_.publish(std::move(snapshot));
  }

  const AgentOptions& options_;
  AgentAlerts alerts_;
  JobFacts node_facts_;
  std::unique_ptr<Sink> node_watcher_;
  DriverPause pause_;
  SteadyWallClock clock_;
  std::optional<Spool> spool_;
  std::optional<Outbox> outbox_;
  AgentNode node_;
  AgentStatus status_{node_};
  StatusBoard board_{node_};
  NodeRecording node_recording_;
  std::unique_ptr<Tracker> tracker_;
  MetricsListener listener_;
  std::optional<Sampler> sampler_;
  NodeSnapshot latest_;
  std::map<Labels, int> earlier_holders_;
  std::optional<Millis> last_sample_;
  Millis sources_found_ = 0, last_search_ = 0, last_tidying_ = 0, last_write_error_ = 0;
};

}  // namespace

Result<void> run_agent(AgentOptions options) {
  constexpr mode_t kOpenToAll = 0755;  // For doctor, which looks at the heartbeat.
  const Fd signals = open_stop_signals({SIGUSR1, SIGUSR2});
  raise_descriptor_limit();
  ::mallopt(M_ARENA_MAX, 1);  // A heap for each of the threads would triple our memory.
  const auto state = make_trusted_folder(options.state_folder, kOpenToAll);
  if (!state) return fail("the state folder cannot be used: {}", state.error().message);
  options.state_folder = *state;
  for (const char* name : {"/hooks", "/jobs", "/pods", "/oom-kills", "/spool", "/outbox"}) {
    if (const auto made = make_trusted_folder(*state + name, S_IRWXU); !made) return made.error();
  }
  const Millis last_heartbeat = file_status(options.heartbeat_file()).value_or(FileStatus{}).modified;
  const auto lock = lock_file(options.heartbeat_file());
  if (!lock) return fail("an agent is already running: {}", lock.error().message);

  std::optional<KubernetesApi> kubernetes;
  if (options.scheduler == kKubernetes) {
    auto api = KubernetesApi::find(options.kubernetes, options.environment);
    if (!api) return api.error();
    kubernetes = std::move(*api);
  }
  SlurmSite site =
      kubernetes ? SlurmSite{.node = host_name()} : SlurmSite::find(options.environment, options.host_root);
  if (!options.cluster.empty()) site.cluster = options.cluster;
  if (!options.node.empty()) site.node = options.node;
  auto listener = MetricsListener::start(options);
  if (!listener) return listener.error();
  auto alerts = options.start_alerts();
  if (!alerts) return alerts.error();
  options.on_message(fmt::format("recording the jobs on {} into {}, every {}", printable(site.node),
                                 !options.store.empty()     ? printable(options.store)
                                 : options.engine.write_url ? options.engine.write_url->authority()
                                                            : "/metrics alone",
                                 format_duration(options.interval)));
  Agent agent(options, site, std::move(kubernetes), last_heartbeat, std::move(*listener), std::move(*alerts));
  release_code_pages();  // What starting needed is not needed again.
  return agent.run(signals, *lock);
}

}  // namespace fw
