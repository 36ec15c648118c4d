#include "record/agent/slurm/slurm_tracker.h"

#include <algorithm>

#include <utility>
#include "core/base/text.h"
#include "core/job/accounting.h"
#include "core/job/document.h"
#include "formats/kernel/proc.h"
#include "formats/slurm/hostlist.h"
#include "formats/slurm/scontrol.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "os/process/process.h"
#include "sources/host/processes/ancestry.h"

namespace fw {
namespace {

constexpr int kQuestions = 7;
constexpr Millis kSlowestPause = 5 * kMinute, kClockSkew = 30 * kSecond;

bool is_final(const std::string& state) {
  return !state.empty() && !AccountedRun{.state = state}.is_live() && state != "STAGE_OUT";
}

// Only root can run as another user, so any task that is not root's tells.
std::string uid_of_tasks(const FoundJob& found, const std::string& host_root) {
  std::vector<pid_t> pids = cgroup_members(found.cgroup.members);
  for (const StepDaemon& daemon : found.steps) {
    for (const pid_t child : daemon.start ? children_of(daemon.pid) : std::vector<pid_t>())
      pids.push_back(child);
  }
  for (const pid_t pid : pids) {
    const auto uid = number_at(
        text_field(read_or_empty(fmt::format("{}/proc/{}/status", host_root, pid)), "Uid").value_or(""));
    if (uid > 0.0) return fmt::format("{:.0f}", *uid);
  }
  return "";
}

std::optional<Millis> first_start(const FoundJob& found) {
  std::optional<Millis> first;
  for (const StepDaemon& daemon : found.steps) {
    if (daemon.start) first = std::min(*daemon.start, first.value_or(kForever));
  }
  return first;
}

// A job that was running at an upgrade has them as "1=0.25".
SavedSlurmJob with_shares_apart(SavedSlurmJob facts) {
  const std::string list = facts.gpu_list();
  if (!contains(list, "=")) return facts;
  std::vector<std::string> gpus, shares;
  for (const std::string_view entry : split(list, ',')) {
    gpus.emplace_back(entry.substr(0, entry.find('=')));
    shares.emplace_back(contains(entry, "=") ? entry.substr(entry.find('=') + 1) : SlurmJob::kWholeGpu);
  }
  facts.gpus = join(gpus, ",");
  facts.shares = join(shares, ",");
  return facts;
}

}  // namespace

SlurmTracker::SlurmTracker(const AgentOptions& options, const AgentNode& node, Millis last_heartbeat)
    : options_(options), node_(node), scanner_(options.host_root), controller_(node.name) {
  const std::string folder = options.state_folder + "/jobs/";
  for (const std::string& name : list_directory(folder).value_or({})) {
    const auto facts = from_fields<SavedSlurmJob>(
        Environment::parse(read_trusted_file(folder + name).value_or("")).variables());
    if (!facts.began || facts.id != name) {
      std::remove((folder + name).c_str());
      continue;
    }
    Tracked& job = begin(with_shares_apart(facts), *facts.began, /*counts_from_start=*/false);
    job.last_seen = std::max(job.start, last_heartbeat);
    // Nothing outlasts a reboot.
    if (!job.facts.ended && job.last_seen + kClockSkew < wall_time() - time_since_boot())
      mark_ended(job, job.last_seen);
  }
}

void SlurmTracker::save(Tracked& job) const {
  job.facts.finished_cpu_seconds = job.recording->meter().finished_cpu_seconds();
  // Without it, the next agent starts a second recording of the same job, and nothing is lost.
  static_cast<void>(replace_file(fmt::format("{}/jobs/{}", options_.state_folder, job.facts.id),
                                 Environment(to_fields(job.facts)).assignments(), Durability::kCacheOnly));
}

SlurmTracker::Tracked& SlurmTracker::begin(SavedSlurmJob facts, Millis start, bool counts_from_start) {
  if (facts.recording.empty()) facts.recording = make_job_id(random_bits());
  facts.began = start;
  Tracked& job = jobs_[facts.id];
  job = {facts, std::make_unique<SlurmRecording>(node_, facts, start, counts_from_start), ++serials_, start,
         start};
  job.is_described = !facts.name.empty();
  lingering_.erase(facts.id);
  ++changes_;
  save(job);
  return job;
}

void SlurmTracker::learn(Tracked& job, const SavedSlurmJob& facts) {
  const Fields before = to_fields(job.facts);
  fill_in(job.facts, to_fields(facts));
  if (facts.gpus && job.facts.gpu_list().empty()) job.facts.gpus = facts.gpus;
  if (to_fields(job.facts) == before) return;
  job.recording->update(job.facts);
  save(job);
}

// The settings are read for each job: they may have changed, or have come from the controller after we
// started.
bool SlurmTracker::number_gpus(Tracked& job, Millis now) {
  SlurmRecording& recording = *job.recording;
  if (recording.gpus_in_use() != job.facts.gpus_in_use) {
    job.facts.gpus_in_use = recording.gpus_in_use();
    save(job);
  }
  if (job.facts.gpu_list().empty() ||
      (recording.has_gres() && (!recording.has_doubt() || now < job.next_gres_reading)))
    return false;
  const SlurmJob& facts = job.facts;
  auto gres = gres_reader_.read(
      {.named = facts.slurm_conf.empty() ? options_.environment.text("SLURM_CONF") : facts.slurm_conf,
       .host_root = options_.host_root,
       .node = facts.node_name.empty() ? node_.name : facts.node_name,
       .may_ask_controller = true},
      now);
  if (!gres) return !recording.has_gres();
  recording.number_gpus_by(std::move(*gres), options_.gpu_order);
  job.next_gres_reading = now + std::clamp(now - job.start, kSecond, kSlowestPause);
  return false;
}

void SlurmTracker::mark_ended(Tracked& job, Millis time) {
  job.facts.ended = std::max(time, job.start);
  job.questions = 0;
  job.next_question = 0;
  lingering_[job.facts.id] = *job.facts.ended;
  ++changes_;
  save(job);
}

void SlurmTracker::take_news(HookMessage news) {
  SavedSlurmJob facts{std::move(news.facts)};
  const std::string id = facts.id;
  if (!is_slurm_id(id)) return;
  const auto known = jobs_.find(id);
  if (news.is_end) {
    if (known == jobs_.end() || news.time < known->second.start) return;
    // By now a requeue may have raised the count.
    facts.restarts.clear();
    learn(known->second, facts);
    if (!known->second.facts.ended) mark_ended(known->second, news.time);
    return;
  }
  facts.is_hooked = true;
  if (known != jobs_.end()) {
    Tracked& job = known->second;
    const bool is_same = job.facts.ended ? news.time <= *job.facts.ended
                                         : job.facts.restarts.empty() || job.facts.restarts == facts.restarts;
    if (is_same) return learn(job, facts);
    if (job.facts.state.empty()) job.facts.state = "REQUEUED";
    if (!job.facts.ended) job.facts.ended = job.last_seen;
    finish(job);
  }
  begin(facts, news.time, /*counts_from_start=*/true);
}

void SlurmTracker::take_found(const std::map<std::string, FoundJob>& found, Millis now, bool is_thorough) {
  std::erase_if(lingering_, [&](const auto& entry) {
    return !found.contains(entry.first) && !jobs_.contains(entry.first);
  });
  for (const auto& [id, one] : found) {
    const auto start = jobs_.contains(id) ? std::nullopt : first_start(one);
    if (jobs_.contains(id) || (lingering_.contains(id) && !(start > lingering_[id])) || !one.has_processes())
      continue;
    begin({{.id = id}}, std::min(now, start.value_or(now)), start.has_value());
  }
  static const FoundJob nothing;
  for (auto& [id, job] : jobs_) {
    if (job.facts.ended) continue;
    const FoundJob& one = found.contains(id) ? found.at(id) : nothing;
    const double finished = job.recording->meter().finished_cpu_seconds();
    job.recording->meter().follow(one);
    job.recording->meter().cgroup_meter().glance(now);
    if (job.recording->meter().finished_cpu_seconds() != finished) save(job);
    const bool is_present = job.is_present && !is_thorough ? &one != &nothing : one.has_processes();
    if (std::exchange(job.is_present, is_present) && !is_present) job.questions = 0;
    if (is_present) job.last_seen = now;
    if (is_present && job.facts.uid.empty()) {
      if (const std::string uid = one.uid.empty() ? uid_of_tasks(one, options_.host_root) : one.uid;
          !uid.empty())
        learn(job, {{.uid = uid}});
    }
    if (!is_present && !job.facts.is_hooked && !controller_.is_installed()) mark_ended(job, job.last_seen);
  }
}

// Of a job's nodes, the first asks the controller what the hooks do not tell.
bool SlurmTracker::speaks_for_job(const Tracked& job) const {
  const std::string& list = job.facts.node_list;
  if (list == node_.name) return true;
  const auto hosts = expand_hostlist(list);
  return !hosts || hosts->empty() || hosts->front() == node_.name ||
         std::count(hosts->begin(), hosts->end(), node_.name) == 0;
}

bool SlurmTracker::has_question(const Tracked& job, Millis now) const {
  if (!controller_.is_installed()) return false;
  if (job.phase() == Phase::kEnded)
    return job.questions < kQuestions && job.facts.state.empty() && speaks_for_job(job);
  // It may be between two steps. With hooks, only an epilog that never ran needs this.
  if (job.phase() == Phase::kNoProcesses && (!job.facts.is_hooked || now - job.last_seen > kSlowestPause))
    return true;
  return !job.is_described && job.questions < kQuestions;
}

void SlurmTracker::take_answer(Tracked& job, const Result<SlurmJob>& answer, Millis now) {
  job.is_asking = false;
  job.next_question = now + std::min(kSlowestPause, (kSecond / 2) << std::min(job.questions++, 10));
  const bool is_forged = answer && !job.facts.uid.empty() && answer->uid != job.facts.uid;
  if (!answer || is_forged) {
    const bool is_forgotten = !answer && answer.error().is_absent();
    if (!is_forgotten && controller_errors_++ == 0 && !answer)
      options_.on_message("cannot ask the controller: " + answer.error().message);
    if (job.phase() == Phase::kNoProcesses && (is_forgotten || !job.facts.is_hooked))
      mark_ended(job, job.last_seen);
    // `slurm sync` makes up for it.
    if (job.facts.ended) job.questions = kQuestions;
    return;
  }
  SlurmJob facts = *answer;
  // These count only once it is over.
  const std::string state = std::exchange(facts.state, ""), status = std::exchange(facts.status, ""),
                    cancel_reason = std::exchange(facts.cancel_reason, "");
  const Millis end = parse_integer(std::exchange(facts.end, "")).value_or(0) * kSecond;
  const bool is_later_attempt =
      state == "PENDING" ||
      (!job.facts.restarts.empty() ? facts.restarts != job.facts.restarts
                                   : parse_integer(facts.start) > (job.start + kClockSkew) / kSecond);
  if (is_later_attempt)
    facts.restarts = facts.start = facts.shares = facts.cores = facts.memory = facts.node_list = "";
  if (is_later_attempt || facts.gpu_list().empty()) facts.gpus.reset();
  job.is_described = true;
  learn(job, {facts});
  if (!is_later_attempt && !is_final(state)) return;
  // It may have ended while no agent ran.
  if (!job.facts.ended)
    mark_ended(
        job, is_later_attempt ? job.last_seen : std::clamp(end, job.last_seen, std::max(now, job.last_seen)));
  job.facts.state = is_later_attempt ? "REQUEUED" : state;
  if (!is_later_attempt) job.facts.status = status;
  if (!is_later_attempt) job.facts.cancel_reason = cancel_reason;
}

void SlurmTracker::finish(Tracked& job) {
  Ending ending{
      .time = *job.facts.ended, .scheduler_state = job.facts.state, .cancel_reason = job.facts.cancel_reason};
  const std::string& status = job.facts.status;
  const auto code = parse_integer(status.substr(0, status.find(':'))),
             signal = parse_integer(status.substr(status.find(':') + 1));
  // A cancelled job can have 0:0 too.
  if (signal > 0) ending.signal = static_cast<int>(*signal);
  if (code && !ending.signal && (code != 0 || !ending.scheduler_state.empty()))
    ending.exit_code = static_cast<int>(*code);
  job.recording->finish(ending);
  std::remove(fmt::format("{}/jobs/{}", options_.state_folder, job.facts.id).c_str());
  ++changes_;
}

bool SlurmTracker::update(Millis now, bool is_thorough) {
  const std::int64_t changes = changes_;
  for (const HookMessage& news : read_hook_news(options_.state_folder)) {
    take_news(news);
    std::remove(news.path.c_str());
  }
  take_found(scanner_.scan(is_thorough), now, is_thorough);
  for (const Controller::Answer& answer : controller_.take_answers()) {
    if (const auto job = jobs_.find(answer.id); job != jobs_.end() && job->second.serial == answer.asker)
      take_answer(job->second, answer.facts, now);
  }
  for (auto entry = jobs_.begin(); entry != jobs_.end();) {
    Tracked& job = entry->second;
    const bool awaits_gres = number_gpus(job, now);
    // The other nodes of a job need only their memory, which a cgroup tells.
    if (!job.is_described && !awaits_gres && !job.recording->may_share_gpus() && job.questions == 0 &&
        job.facts.is_hooked && !speaks_for_job(job))
      job.is_described = job.recording->meter().has_cgroup_memory();
    const bool asks = has_question(job, now) && (job.phase() != Phase::kNoProcesses || job.is_described ||
                                                 speaks_for_job(job) || now - job.last_seen > kSlowestPause);
    if (asks && !job.is_asking && now >= job.next_question) {
      controller_.ask(entry->first, job.serial);
      job.is_asking = true;
    }
    if (const auto uid = parse_integer(job.facts.uid);
        uid && job.facts.user.empty() && (!asks || job.questions > 0)) {
      const std::string name = name_of_user(*uid);
      learn(job, {{.user = name.empty() ? std::to_string(*uid) : name}});
    }
    // One that came and went while no agent ran still held its GPUs.
    const bool is_over = job.facts.ended && !asks && !awaits_gres && node_.knows_all_gpus;
    if (is_over) finish(job);
    entry = is_over ? jobs_.erase(entry) : std::next(entry);
  }
  return changes_ != changes;
}

std::vector<JobRecording*> SlurmTracker::recordings() {
  std::vector<JobRecording*> running;
  for (auto& [id, job] : jobs_) {
    if (!job.facts.ended) running.push_back(job.recording.get());
  }
  return running;
}

void SlurmTracker::ask_again(const JobRecording& recording) {
  for (auto& [id, job] : jobs_) {
    if (job.recording.get() != &recording || !job.facts.name.empty()) continue;
    job.is_described = false;
    job.questions = 1;
  }
}

void SlurmTracker::close_all() {
  for (auto& [id, job] : jobs_) {
    save(job);
    job.recording->close(std::nullopt);
  }
}

}  // namespace fw
