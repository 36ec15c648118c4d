#include "sources/schedulers/kubernetes/pod_watch.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "os/net/grpc_call.h"
#include "os/process/clock.h"
#include "os/process/process.h"

namespace fw {

struct PodWatch::State {
  State(KubernetesApi server, KubernetesOptions settings, std::string name, MessageCallback callback)
      : api(std::move(server)),
        options(std::move(settings)),
        node(std::move(name)),
        on_message(std::move(callback)) {}

  KubernetesApi api;
  KubernetesOptions options;
  std::string node;
  MessageCallback on_message;
  std::mutex mutex;
  std::condition_variable asked;
  News news;
  bool wants_devices = false;
  std::int64_t errors = 0;
  // The watching thread's.
  std::string version;
  Fields ray_jobs;

  std::string on_node(std::string_view resource) const {
    return fmt::format("{}?fieldSelector={}", resource, percent_encoded("spec.nodeName=" + node));
  }

  // Only the RayCluster knows its RayJob. The id stays the cluster's, in case another node may not ask.
  void name_ray_job(JobFacts& facts) {
    constexpr std::size_t kRemembered = 1000;
    if (ray_jobs.size() > kRemembered) ray_jobs.clear();
    const auto [known, is_new] = ray_jobs.try_emplace(facts.id);
    if (is_new) {
      const auto cluster =
          api.request(fmt::format("/apis/ray.io/v1/namespaces/{}/rayclusters/{}",
                                  percent_encoded(facts.account), percent_encoded(facts.name)));
      known->second = cluster ? parse_ray_origin(cluster->body) : "";
    }
    if (!known->second.empty()) facts.name = known->second;
  }

  std::optional<Entry> entry_of(Pod pod, bool is_deleted) {
    if (!options.all_pods && pod.accelerators == 0 && !pod.has_claims &&
        !pod.labels.contains(options.job_label))
      return std::nullopt;
    const PodWorkload workload = workload_of(pod, options.job_label);
    Entry entry{std::move(pod), workload.facts(), is_deleted};
    if (workload.kind == "RayCluster") name_ray_job(entry.facts);
    if (entry.pod.labels.contains("notebook-name") || label_value(entry.pod.labels, "app") == "jupyterhub")
      entry.facts.kind = job_kind::kInteractive;
    return entry;
  }

  Result<void> list() {
    std::vector<Entry> entries;
    std::set<std::string> uids;
    PodList page;
    do {
      const auto answer = api.request(
          fmt::format("{}&limit=100&continue={}", on_node("/api/v1/pods"), percent_encoded(page.next_page)));
      auto read = answer ? parse_pod_list(answer->body) : answer.error();
      if (!read) return read.error();
      page = std::move(*read);
      for (Pod& pod : page.pods) {
        uids.insert(pod.uid);
        if (auto entry = entry_of(std::move(pod), /*is_deleted=*/false)) entries.push_back(std::move(*entry));
      }
    } while (!page.next_page.empty());
    version = page.version;
    const std::lock_guard lock(mutex);
    std::move(entries.begin(), entries.end(), std::back_inserter(news.changes));
    news.all_uids = std::move(uids);
    return {};
  }

  Result<void> take_line(std::string_view line) {
    using enum PodChange::Kind;
    auto change = parse_pod_change(line);
    // What was missed is made up for by a fresh list.
    version = change ? change->version : "";
    if (!change) return change.error();
    if (change->kind == kBookmark || change->kind == kExpired) return {};
    const std::string uid = change->pod.uid;
    auto entry = entry_of(std::move(change->pod), change->kind == kDeleted);
    const std::lock_guard lock(mutex);
    if (news.all_uids) news.all_uids->insert(uid);
    if (entry) news.changes.push_back(std::move(*entry));
    return {};
  }

  Result<void> watch() {
    // The nodes must not all come back at one moment.
    const Millis length = 4 * kMinute + static_cast<Millis>(random_bits() % (2 * kMinute));
    std::string unread;
    Result<void> outcome;
    const auto take = [&](std::string_view bytes) {
      unread += bytes;
      for (std::size_t end = unread.find('\n', unread.size() - bytes.size());
           end != std::string::npos && !version.empty(); end = unread.find('\n')) {
        outcome = take_line(std::string_view(unread).substr(0, end));
        unread.erase(0, end + 1);
      }
      if (unread.size() > limit::kReply.most) {
        outcome = limit::kReply.refusal();
        version.clear();
      }
      return !version.empty();
    };
    const auto answer =
        api.request(fmt::format("{}&watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                                on_node("/api/v1/pods"), length / kSecond, percent_encoded(version)),
                    {.time_limit = length + 30 * kSecond, .take = take});
    if (answer && answer->status == 410) version.clear();
    return answer ? outcome : answer.error();
  }

  // Says when a trouble begins and ends.
  void note(const Result<void>& outcome, const char* whom, bool& was_fine) {
    if (std::exchange(was_fine, static_cast<bool>(outcome)) != static_cast<bool>(outcome))
      on_message(outcome ? fmt::format("{} answers again", whom)
                         : fmt::format("cannot ask {}: {}", whom, outcome.error().message));
    const std::lock_guard lock(mutex);
    errors += outcome ? 0 : 1;
  }

  [[noreturn]] void follow_pods() {
    constexpr Millis kFirstPause = 200, kSlowestPause = 30 * kSecond;
    bool was_fine = true;
    for (Millis pause = kFirstPause;;) {
      const Millis started = time_since_boot();
      const bool lists = version.empty();
      const Result<void> outcome = lists ? list() : watch();
      note(outcome, "the API server", was_fine);
      // A server that has been away may have been restored from a backup.
      if (!outcome) version.clear();
      if (time_since_boot() - started > kSlowestPause) pause = kFirstPause;
      if (lists && outcome) continue;
      sleep_for(pause / 2 + static_cast<Millis>(random_bits() % pause));
      pause = std::min(kSlowestPause, pause * 3 / 2);
    }
  }

  // Older kubelets do not tell.
  PluginDevices read_allocatable() const {
    const auto reply =
        grpc_call(options.pod_resources, "/v1.PodResourcesLister/GetAllocatableResources", 10 * kSecond);
    return reply ? parse_allocatable_devices(*reply).value_or({}) : PluginDevices();
  }

  Result<void> read_devices() {
    const Millis time = wall_time();
    const auto reply = grpc_call(options.pod_resources, "/v1.PodResourcesLister/List", 10 * kSecond);
    auto pods = reply ? parse_pod_resources(*reply) : reply.error();
    if (!pods) return pods.error();
    std::optional<Fields> identities;
    std::map<std::string, Devices> devices;
    bool has_replicas = false;
    for (auto& [name, pod] : *pods) {
      Devices& given = devices[name] = {std::move(pod.devices), pod.has_shared_claim};
      for (const auto& [id, device] : given.named) has_replicas |= !device.replicas.empty();
      for (const std::string& claimed : pod.claimed) {
        if (!identities)
          identities = parse_device_identities(
              api.request(on_node("/apis/resource.k8s.io/v1/resourceslices")).value_or({}).body);
        const std::string identity = label_value(*identities, claimed);
        given.has_unnamed_claim |= identity.empty();
        if (!identity.empty()) given.named.try_emplace(identity);
      }
    }
    PluginDevices allocatable = has_replicas ? read_allocatable() : PluginDevices();
    const std::lock_guard lock(mutex);
    news.devices = std::move(devices);
    news.allocatable = std::move(allocatable);
    news.devices_asked = time;
    return {};
  }

  [[noreturn]] void answer_for_devices() {
    for (bool was_fine = true;;) {
      std::unique_lock lock(mutex);
      asked.wait(lock, [&] { return std::exchange(wants_devices, false); });
      lock.unlock();
      note(read_devices(), "the kubelet", was_fine);
    }
  }
};

PodWatch::PodWatch(KubernetesApi api, KubernetesOptions options, std::string node, MessageCallback on_message)
    : state_(std::make_shared<State>(std::move(api), std::move(options), std::move(node),
                                     std::move(on_message))) {
  std::thread([state = state_] { state->follow_pods(); }).detach();
  std::thread([state = state_] { state->answer_for_devices(); }).detach();
}

PodWatch::News PodWatch::take_news() {
  const std::lock_guard lock(state_->mutex);
  return std::exchange(state_->news, {});
}

void PodWatch::ask_for_devices() {
  const std::lock_guard lock(state_->mutex);
  state_->wants_devices = true;
  state_->asked.notify_one();
}

std::int64_t PodWatch::errors() const {
  const std::lock_guard lock(state_->mutex);
  return state_->errors;
}

}  // namespace fw
