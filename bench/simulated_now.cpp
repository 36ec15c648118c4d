// Writes a simulated cluster as its agents would have left it a moment ago, into a folder or an engine. The
// faults that are planted are printed, a line each. usage: simulated_now FOLDER|WRITE_URL NODES

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/job/document.h"
#include "core/metrics/exposed_names.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "store/folder/status_file.h"
#include "store/prometheus/agent_names.h"
#include "store/prometheus/names.h"
#include "store/prometheus/status_series.h"
#include "store/prometheus/write/delivery.h"
#include "store/prometheus/write/recording_sender.h"

namespace fw {
namespace {

constexpr int kGpusPerNode = 8, kNodesPerJob = 4, kFreeEvery = 10, kFaultyGpu = 5;
constexpr Millis kInterval = 10 * kSecond, kHistory = 20 * kMinute, kDeadFor = 5 * kMinute,
                 kIdleFor = 12 * kMinute;

struct Cluster {
  int nodes;
  Millis start = wall_time() / kInterval * kInterval - kHistory;

  // Each is in a job of its own.
  int dead() const { return with_job(nodes / 4); }
  int sick() const { return with_job(nodes / 2); }
  int idle() const { return with_job(nodes * 3 / 4); }

  static bool is_free(int node) { return node / kNodesPerJob % kFreeEvery == kFreeEvery - 1; }
  static int with_job(int node) { return is_free(node) ? node - kNodesPerJob : node; }
  static std::string name_of(int node) { return fmt::format("sim{:05}", node); }

  double utilization(int node, Millis time) const {
    return is_free(node) || (node == idle() && time > start + kHistory - kIdleFor) ? 0 : 0.97;
  }

  NodeStatus status_of(int node, Millis now) const {
    NodeStatus status{name_of(node), node == dead() ? start + kHistory - kDeadFor : now, kInterval};
    IdleClock activity;
    for (Millis time = start; time <= status.last_seen; time += kInterval)
      activity.take({time, utilization(node, time), kInterval});
    const int job = node / kNodesPerJob;
    for (int gpu = 0; gpu < kGpusPerNode; ++gpu) {
      const Labels labels = {{label::kNode, status.name},
                             {label::kGpu, std::to_string(gpu)},
                             {label::kUuid, fmt::format("GPU-{:08x}-0000-4000-8000-{:012x}", node, gpu)}};
      status.gpus.push_back({labels, "Simulated H100 80GB HBM3", "", activity, status.last_seen});
      if (!is_free(node))
        status.holders.push_back({labels, fmt::format("simulated-{}", job), fmt::format("user{}", job % 97),
                                  fmt::format("group{}", job % 11), "gpu", start, true});
    }
    if (node != sick()) return status;
    status.alerts.push_back({.labels = status.gpus[kFaultyGpu].labels,
                             .rule = "gpu_lost",
                             .severity = "critical",
                             .start = start + kMinute,
                             .latest = start + kMinute,
                             .is_firing = true,
                             .is_fault = true});
    return status;
  }
};

Result<void> write_folder(const Cluster& cluster, const std::string& root) {
  for (int node = 0; node < cluster.nodes; ++node) {
    const NodeStatus status = cluster.status_of(node, wall_time());
    if (auto made = make_directories(folder_of(status_path(root, status.name))); !made) return made;
    const auto written =
        replace_file(status_path(root, status.name), encode_status(status), Durability::kCacheOnly);
    if (!written) return written.error();
  }
  return {};
}

// Of a GPU's readings, only those that tell whether it works.
void add_samples(const Cluster& cluster, int node, TimeRange range, WriteRequest& request) {
  const NodeStatus status = cluster.status_of(node, range.end);
  const auto add = [&](const std::string& name, Labels labels, const auto& value_at) {
    Points points;
    for (Millis time = range.start; time <= status.last_seen; time += kInterval)
      points.push_back({time, value_at(time)});
    labels["__name__"] = name;
    if (name != engine_name::kRecorded) labels[label::kNode] = status.name;
    if (!points.empty()) request.add(WriteRequest::encode_labels(labels), points);
  };
  const auto always = [](double value) { return [value](Millis /*time*/) { return value; }; };
  add(engine_name::kHeartbeat, {}, to_seconds);
  add(engine_name::kAgentInterval, {}, always(to_seconds(kInterval)));
  for (const GpuStatus& gpu : status.gpus) {
    add(engine_name::kGpuInfo,
        gpu_info_labels(
            {{.name = gpu.name, .vendor = "nvidia", .pci_address = "00000000:18:00.0"}, gpu.labels}),
        always(1));
    add(series_name(Key("gpu_memory_used").metric()), gpu.labels, always(7e10));
    for (const Key key : kActivityKeys)
      add(series_name(key.metric()), gpu.labels,
          [&](Millis time) { return cluster.utilization(node, time); });
  }
  for (const GpuHolder& holder : status.holders) {
    const Labels recording = {{kJobIdLabel, holder.job}, {kRecordingLabel, status.name}};
    Labels labels = to_fields(holder);
    labels.erase("since_ms");
    for (const Labels& more : {holder.labels, recording}) labels.insert(more.begin(), more.end());
    add(engine_name::kGpuJobInfo, labels, always(1));
    if (&holder == status.holders.data())
      add(engine_name::kRecorded, recording, [&](Millis time) { return to_seconds(time - cluster.start); });
  }
  for (const StatusSample& sample : status_samples(status))
    add(sample.name, sample.labels, always(sample.value));
}

// Writing the history takes a while, so a second round brings it up to date.
Result<void> write_engine(const Cluster& cluster, const EngineOptions& options) {
  Millis from = cluster.start;
  for (int round = 0; round < 2; ++round) {
    const TimeRange range{from, wall_time() / kInterval * kInterval};
    for (int node = 0; node < cluster.nodes && range.length() >= 0; ++node) {
      WriteRequest request;
      add_samples(cluster, node, range, request);
      if (const Delivery sent = deliver(options, request.compressed());
          sent.outcome != Delivery::Outcome::kTaken)
        return Error{sent.cause};
    }
    from = range.end + kInterval;
  }
  return {};
}

Result<void> simulate(const std::vector<std::string>& words) {
  constexpr int kFewestNodes = 16;
  const Cluster cluster{words.size() == 2 ? static_cast<int>(parse_integer(words[1]).value_or(0)) : 0};
  if (cluster.nodes < kFewestNodes)
    return fail("usage: simulated_now FOLDER|WRITE_URL NODES, with at least {} nodes", kFewestNodes);
  std::printf("silent %s\nsick %s\nidle %s\n", Cluster::name_of(cluster.dead()).c_str(),
              Cluster::name_of(cluster.sick()).c_str(), Cluster::name_of(cluster.idle()).c_str());
  if (!contains(words[0], "://")) return write_folder(cluster, words[0]);
  const auto url = Url::parse(words[0]);
  return url ? write_engine(cluster, {.write_url = *url}) : url.error();
}

}  // namespace
}  // namespace fw

int main(int count, char** words) {
  const auto outcome = fw::simulate({words + 1, words + count});
  if (!outcome) std::fprintf(stderr, "%s\n", outcome.error().message.c_str());
  return outcome ? 0 : 1;
}
