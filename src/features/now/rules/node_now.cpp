#include "features/now/rules/node_now.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace fw {
namespace {

using State = GpuNow::State;

// An agent that samples rarely must not be silent between two samples.
bool is_silent(const NodeStatus& status, Millis now) {
  return now - status.last_seen >= std::max(2 * kMinute, 3 * status.interval);
}

// The latest that nobody has mended since.
const AgentAlert* fault_of(const Labels& gpu, const NodeEvidence& node) {
  const AgentAlert* found = nullptr;
  for (const AgentAlert& alert : node.status->alerts) {
    if (alert.is_fault && includes_gpu(alert.labels, gpu) &&
        alert.latest > (found ? found->latest : node.repaired))
      found = &alert;
  }
  return found;
}

void judge_activity(const GpuStatus& status, const NodeStatus& node, GpuNow& gpu) {
  const IdleClock& activity = status.activity;
  const Millis current =
      node.last_seen - kGapIntervals * std::max({node.interval, activity.interval, kSecond});
  std::optional<Millis> held_since;
  for (const GpuHolder& holder : gpu.holders) held_since = std::max(held_since, holder.since);
  const bool is_read = activity.last_read >= current;
  const bool has_paused =
      !gpu.holders.empty() && is_read && activity.zero_since &&
      activity.last_work > std::max(held_since.value_or(0), *activity.last_read - kIdleAfter);
  if (is_read && (!activity.zero_since || has_paused)) {
    gpu.state = State::kWorking;
    gpu.since = held_since;
  } else if (!is_read && status.last_answer < current) {
    gpu.reason = "The agent has no reading of it";
  } else if (gpu.holders.empty() && status.is_guessed) {
    gpu.reason = "It is not certain whether a job holds it";
  } else if (gpu.holders.empty()) {
    gpu.state = State::kFree;
  } else if (!is_read) {
    gpu.reason = "Its driver does not tell whether it works";
  } else {
    gpu.state = State::kIdle;
    gpu.since = std::max(activity.zero_since, held_since);
  }
}

GpuNow judge_gpu(const GpuStatus& status, const NodeEvidence& evidence, Millis now) {
  const NodeStatus& node = *evidence.status;
  GpuNow gpu{status.labels,
             status.labels.contains(label::kMig) ? status.mig_uuid : label_value(status.labels, label::kUuid),
             status.name};
  for (const GpuHolder& holder : node.holders) {
    // After a day, the job that a silent node had is no news.
    if (includes_gpu(holder.labels, status.labels) && now - node.last_seen < kDay)
      gpu.holders.push_back(holder);
  }
  if (is_silent(node, now)) {
    gpu.since = node.last_seen;
    gpu.reason = "Its node is silent";
  } else if (const AgentAlert* fault = fault_of(status.labels, evidence)) {
    gpu.state = State::kSick;
    gpu.since = fault->start;
    gpu.reason = fault->message;
    if (gpu.reason.ends_with('.')) gpu.reason.pop_back();
  } else {
    judge_activity(status, node, gpu);
  }
  return gpu;
}

// A board that is divided counts as its slices. One that has failed may be gone from the driver's list.
std::vector<GpuStatus> gpus_of(const NodeStatus& node) {
  std::vector<GpuStatus> gpus = node.gpus;
  const auto has_one_of = [](const std::vector<GpuStatus>& list, const Labels& whole, bool only_slices) {
    return std::ranges::any_of(list, [&](const GpuStatus& gpu) {
      return includes_gpu(whole, gpu.labels) && (!only_slices || gpu.labels.contains(label::kMig));
    });
  };
  std::erase_if(gpus, [&](const GpuStatus& gpu) {
    return !gpu.labels.contains(label::kMig) && has_one_of(node.gpus, gpu.labels, true);
  });
  for (const AgentAlert& alert : node.alerts) {
    if (alert.is_fault && is_gpu(alert.labels) && !has_one_of(gpus, alert.labels, false))
      gpus.push_back({alert.labels});
  }
  std::ranges::sort(gpus, subject_less, &GpuStatus::labels);
  return gpus;
}

// Slurm counts whole GPUs or slices, and no agent has to be there for that.
void add_gpus_that_only_slurm_knows(const SinfoNode& slurm, NodeNow& node) {
  auto known = std::ssize(node.gpus);
  for (const GresCount& gres : slurm.gpus) {
    for (std::int64_t i = known; i < gres.count; ++i)
      node.gpus.push_back({.name = gres.type, .reason = "Slurm has it, and no agent has seen it"});
    known -= std::min(known, gres.count);
  }
}

bool is_drained(const NodeEvidence& node) {
  if (node.slurm) return node.slurm->is_out;
  return node.status->is_drained.value_or(node.was_drained);
}

}  // namespace

NodeNow judge_node(const NodeEvidence& evidence, Millis now) {
  NodeNow node{.name = evidence.name, .reason = "No agent has been heard from"};
  if (const NodeStatus* status = evidence.status) {
    node.last_seen = status->last_seen;
    node.state = is_silent(*status, now) ? NodeNow::State::kSilent
                 : is_drained(evidence)  ? NodeNow::State::kDrained
                                         : NodeNow::State::kUp;
    node.reason = node.state != NodeNow::State::kSilent ? ""
                  : status->was_stopped                 ? "Its agent was stopped"
                                                        : "Nothing comes from its agent";
    for (const GpuStatus& gpu : gpus_of(*status)) node.gpus.push_back(judge_gpu(gpu, evidence, now));
    for (const GpuHolder& holder : status->holders) node.partitions.insert(holder.partition);
    node.partitions.erase("");
  }
  if (const SinfoNode* slurm = evidence.slurm) {
    if (!slurm->reason.empty()) node.reason += (node.reason.empty() ? "" : ". Slurm says: ") + slurm->reason;
    node.partitions.insert(slurm->partitions.begin(), slurm->partitions.end());
    add_gpus_that_only_slurm_knows(*slurm, node);
  }
  return node;
}

}  // namespace fw
