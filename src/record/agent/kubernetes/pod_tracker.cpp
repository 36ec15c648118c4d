#include "record/agent/kubernetes/pod_tracker.h"

#include <algorithm>
#include <cstdio>

#include "core/base/text.h"
#include "os/files/access.h"
#include "os/files/files.h"

namespace fw {
namespace {

// By the kubelet's list of all replicas, or else by the label of GPU Feature Discovery.
std::optional<double> count_replicas(const std::string& name, const PluginDevice& device,
                                     const PluginDevices& allocatable, const KubernetesNode& node) {
  if (const auto all = allocatable.find(name); all != allocatable.end())
    return static_cast<double>(all->second.replicas.size());
  const auto labelled =
      parse_number(label_value(node.labels, replace_all(device.resource, ".shared", "") + ".replicas"));
  return labelled > 1.0 ? labelled : std::nullopt;
}

}  // namespace

PodTracker::PodTracker(const AgentOptions& options, const AgentNode& node, KubernetesApi api,
                       Millis last_heartbeat)
    : options_(options),
      node_(node),
      node_watch_(api, node.name, options.on_message),
      watch_(std::move(api), options.kubernetes, node.name, options.on_message),
      last_heartbeat_(last_heartbeat) {}

std::string PodTracker::file_of(const std::string& uid) const {
  return fmt::format("{}/pods/{}", options_.state_folder, as_file_name(uid));
}

void PodTracker::take(const PodWatch::Entry& entry, Millis now) {
  const Pod& pod = entry.pod;
  const bool is_over = entry.is_deleted || pod.is_over();
  auto known = pods_.find(pod.uid);
  if (known == pods_.end()) {
    const auto earlier = decode<RecordingFacts>(read_trusted_file(file_of(pod.uid)).value_or(""));
    if (!earlier && (is_over || !pod.start)) return;
    const RecordingFacts facts = earlier.value_or(PodRecording::facts_of(entry, node_, now));
    if (!earlier) static_cast<void>(replace_file(file_of(pod.uid), encode(facts), Durability::kCacheOnly));
    known =
        pods_
            .emplace(pod.uid,
                     Tracked{std::make_unique<PodRecording>(node_, facts, pod, options_.host_root, !earlier),
                             now, earlier ? last_heartbeat_ : now})
            .first;
    ++changes_;
  }
  known->second.recording->update(pod);
  known->second.is_over = is_over;
  known->second.is_deleted = entry.is_deleted;
}

// How they ended is not known.
void PodTracker::end_those_gone(const std::set<std::string>& uids) {
  for (const std::string& uid : list_directory(options_.state_folder + "/pods").value_or({})) {
    if (uids.contains(uid) || pods_.contains(uid)) continue;
    const auto facts = decode<RecordingFacts>(read_trusted_file(file_of(uid)).value_or(""));
    if (facts)
      pods_.emplace(
          uid, Tracked{std::make_unique<PodRecording>(node_, *facts, Pod{}, options_.host_root, false), 0,
                       last_heartbeat_});
    if (!facts) std::remove(file_of(uid).c_str());
  }
  for (auto& [uid, pod] : pods_) pod.is_over |= !uids.contains(uid);
}

// While the API server is away, a pod's cgroup tells whether it is still there.
void PodTracker::find_cgroups(Millis now) {
  const auto cgroups =
      pods_.empty() ? std::map<std::string, JobCgroup>() : find_pod_cgroups(options_.host_root);
  for (auto& [uid, pod] : pods_) {
    const auto cgroup = cgroups.find(pod.recording->pod().cgroup_uid);
    if (cgroup != cgroups.end()) pod.recording->meter().follow(cgroup->second);
    pod.has_left = cgroup == cgroups.end() && pod.recording->meter().has_cgroup();
    if (!pod.has_left && !pod.is_over) pod.last_seen = now;
  }
}

void PodTracker::give_devices(Tracked& pod, const PodWatch::Devices& devices,
                              const PluginDevices& allocatable) {
  std::vector<std::string> grants;
  for (const auto& [name, device] : devices.named) {
    const auto held = static_cast<double>(device.replicas.size());
    const auto all = held > 0 ? count_replicas(name, device, allocatable, node_watch_.node()) : std::nullopt;
    grants.push_back(all >= held ? fmt::format("{}={}", name, held / *all) : name);
    if (held > 0) pod.recording->note_sharing();
    if (held > 0 && !(all >= held)) pod.unsized = devices;
  }
  if (devices.has_shared_claim) pod.recording->note_sharing();
  has_new_slices_ |= devices.has_unnamed_claim && !pod.has_unnamed_claim;
  pod.has_unnamed_claim |= devices.has_unnamed_claim;
  pod.recording->give_gpus(grants);
}

// Pods can share one claim, and nothing says in which parts.
void PodTracker::ask_again(const JobRecording& recording) {
  for (auto& [uid, pod] : pods_) {
    if (pod.recording.get() == &recording && pod.recording->pod().has_claims) pod.recording->note_sharing();
  }
}

void PodTracker::find_devices(const PodWatch::News& news, Millis now) {
  for (auto& [uid, pod] : pods_) {
    if (const auto unsized = std::exchange(pod.unsized, std::nullopt)) give_devices(pod, *unsized, {});
    if (pod.is_over || !pod.recording->lacks_gpus()) continue;
    // The kubelet gives no uid, and an older answer may be of an earlier pod with the same name.
    const auto found = news.devices.find(pod.recording->pod().name_space + "/" + pod.recording->pod().name);
    if (found != news.devices.end() && news.devices_asked + kSecond >= pod.began)
      give_devices(pod, found->second, news.allocatable);
    if (!pod.recording->lacks_gpus() || now < pod.next_question) continue;
    pod.next_question = now + std::min(kMinute, (now - pod.began) / 2);
    watch_.ask_for_devices();
  }
}

bool PodTracker::update(Millis now, bool /*is_thorough*/) {
  const std::int64_t changes = changes_;
  const PodWatch::News news = watch_.take_news();
  for (const PodWatch::Entry& entry : news.changes) take(entry, now);
  if (news.all_uids) end_those_gone(*news.all_uids);
  find_cgroups(now);
  find_devices(news, now);
  changes_ += static_cast<std::int64_t>(std::erase_if(pods_, [&](const auto& entry) {
    const Tracked& pod = entry.second;
    if (!pod.is_over || !node_.knows_all_gpus) return false;
    pod.recording->finish(pod.last_seen, pod.is_deleted);
    std::remove(file_of(entry.first).c_str());
    return true;
  }));
  return changes_ != changes;
}

std::vector<JobRecording*> PodTracker::recordings() {
  std::vector<JobRecording*> running;
  for (const auto& [uid, pod] : pods_) {
    if (!pod.is_over && !pod.has_left) running.push_back(pod.recording.get());
  }
  return running;
}

void PodTracker::close_all() {
  for (const auto& [uid, pod] : pods_) pod.recording->close(std::nullopt);
}

}  // namespace fw
