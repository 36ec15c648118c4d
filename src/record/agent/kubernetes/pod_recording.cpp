#include "record/agent/kubernetes/pod_recording.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/job/allocation.h"
#include "core/job/document.h"
#include "os/process/clock.h"

namespace fw {

RecordingFacts PodRecording::facts_of(const PodWatch::Entry& entry, const AgentNode& node, Millis now) {
  RecordingFacts facts{entry.facts};
  facts.cluster = node.cluster;
  facts.created = facts.start = std::min(now, entry.pod.start.value_or(now));
  facts.recording = make_job_id(stable_hash(entry.pod.uid));
  facts.worker = entry.pod.name;
  return facts;
}

PodRecording::PodRecording(const AgentNode& node, const RecordingFacts& first_facts, const Pod& pod,
                           const std::string& host_root, bool is_new)
    : JobRecording(node, first_facts, is_new), meter_(host_root, !pod.is_on_host_network) {
  Allocation allocation{.platform = kKubernetes, .account = facts.account};
  if (pod.accelerators > 0) allocation.gpus_per_node = fmt::format("{}", pod.accelerators);
  pending.documents.push_back(to_document(allocation, EvenIfEmpty{&allocation.account}));
  update(pod);
}

// The cgroup and the pod's status may both tell of one kill.
bool PodRecording::is_new_oom_kill(Millis time, bool is_from_cgroup) {
  std::erase_if(unmatched_oom_kills_, [&](const auto& kill) {
    return std::abs(time - kill.first) > kMinute + facts.schedule.interval_at(0);
  });
  const auto same = std::find_if(unmatched_oom_kills_.begin(), unmatched_oom_kills_.end(),
                                 [&](const auto& kill) { return kill.second != is_from_cgroup; });
  const bool is_new = same == unmatched_oom_kills_.end();
  if (is_new) {
    unmatched_oom_kills_.emplace_back(time, is_from_cgroup);
  } else {
    unmatched_oom_kills_.erase(same);
  }
  return is_new;
}

void PodRecording::update(const Pod& pod) {
  pod_ = pod;
  is_sharing_ |= pod.asks_for_replica;
  for (const Pod::Termination& end : pod.terminations) {
    const auto is_news = [&](const char* kind) {
      std::int64_t& last = told_.try_emplace({kind, end.container}, -1).first->second;
      return std::exchange(last, std::max(last, end.attempt)) < end.attempt;
    };
    const Millis time = std::max(end.time, facts.start);
    if (end.reason == "OOMKilled" && is_news(event_kind::kOomKill) &&
        is_new_oom_kill(time, /*is_from_cgroup=*/false))
      pending.events.push_back(
          {.time = time,
           .kind = event_kind::kOomKill,
           .labels = worker_labels(),
           .text = fmt::format("Container {} was killed for lack of memory", printable(end.container))});
    if (end.was_restarted && is_news(event_kind::kRestart))
      pending.events.push_back({time,
                                event_kind::kRestart,
                                worker_labels(),
                                end.attempt + 1,
                                {},
                                fmt::format("Container {} was started again, after exit code {} ({})",
                                            printable(end.container), end.exit_code, printable(end.reason))});
  }
}

void PodRecording::give_gpus(const std::vector<std::string>& ids) { given_gpus = join(ids, ","); }

void PodRecording::mark_unknown_shares() {
  for (const GpuInfo& gpu : read_all<GpuInfo>(pending.documents)) {
    whole_gpus_.erase(gpu.labels);
    if (gpu.share.empty()) whole_gpus_.emplace(gpu.labels, gpu);
  }
  if (!is_sharing_) return;
  std::erase_if(pending.documents, [](const Document& document) {
    const auto gpu = read_as<GpuInfo>(document);
    return gpu && gpu->share.empty();
  });
  for (auto& [labels, gpu] : std::exchange(whole_gpus_, {})) {
    gpu.share = "unknown";
    pending.documents.push_back(to_document(gpu));
  }
}

void PodRecording::sample_usage(const Labels& worker, Readings& out) {
  mark_unknown_shares();
  meter_.sample(worker, out);
  std::erase_if(out.tick.events, [&](const Event& event) {
    return event.kind == event_kind::kOomKill && !is_new_oom_kill(event.time, /*is_from_cgroup=*/true);
  });
  out.add(worker, "cpu_request", pod_.cpu_request);
  out.add(worker, "cpu_limit", pod_.cpu_limit);
  out.add(worker, "memory_request", pod_.memory_request);
  out.add(worker, "memory_limit", pod_.memory_limit);
  out.add(worker, "restarts", static_cast<double>(pod_.restarts));
}

void PodRecording::finish(Millis last_seen, bool is_deleted) {
  Ending ending{std::max(last_seen, facts.start)};
  const Pod::Termination* failure = nullptr;
  for (const Pod::Termination& end : pod_.terminations) {
    if (end.was_restarted || !pod_.is_over()) continue;
    ending.time = std::max(ending.time, std::min(end.time, wall_time()));
    if (end.exit_code != 0 && (!failure || end.time < failure->time)) failure = &end;
  }
  if (!pod_.reason.empty() && pod_.phase == "Failed") {
    pending.events.push_back({.time = ending.time,
                              .kind = event_kind::kEviction,
                              .labels = worker_labels(),
                              .text = printable(fmt::format("{}: {}", pod_.reason, pod_.message))});
    ending.scheduler_state = pod_.reason == "DeadlineExceeded" ? "DEADLINE" : "PREEMPTED";
  } else if (pod_.phase == "Succeeded") {
    ending.exit_code = 0;
  } else if (is_deleted || pod_.is_being_deleted) {
    // That is how the pods of an endless workload are meant to end.
    ending.scheduler_state = facts.endless ? "" : "CANCELLED";
  } else if (pod_.phase == "Failed") {
    ending.scheduler_state = failure && failure->reason == "OOMKilled" ? "OUT_OF_MEMORY" : "FAILED";
    if (failure) ending.exit_code = failure->exit_code;
  }
  find_gpus();
  mark_unknown_shares();
  close(ending);
}

}  // namespace fw
