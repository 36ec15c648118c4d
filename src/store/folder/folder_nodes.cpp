#include "store/folder/folder_nodes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/hardware/gpu_info.h"
#include "core/job/document.h"
#include "core/limits/recording.h"
#include "os/files/files.h"
#include "store/folder/layout.h"
#include "store/folder/node_events.h"
#include "store/folder/status_file.h"
#include "store/recording/recording_file.h"

namespace fw {
namespace {

using Files = std::vector<std::unique_ptr<RecordingFile>>;

// The agent's recordings that were written since then, or else its last. Oldest first.
Result<Files> read_recordings(const std::vector<std::string>& days, Millis since) {
  std::multimap<Millis, std::string, std::greater<>> newest_first;
  for (const std::string& day : days) {
    for (const std::string& path : recordings_in(day))
      newest_first.emplace(file_status(path).value_or(FileStatus{}).modified, path);
  }
  Files files;
  for (const auto& [modified, path] : newest_first) {
    if (modified < since && !files.empty()) break;
    auto content = read_file(path, limit::kRecording.most);
    if (!content) return content.error();
    auto file = RecordingFile::parse(std::move(*content));
    // `health` and drains leave recordings here too, which name no process.
    if (file && (*file)->outline().facts && !(*file)->outline().facts->process.empty())
      files.push_back(std::move(*file));
  }
  std::stable_sort(files.begin(), files.end(), [](const auto& a, const auto& b) {
    return a->outline().facts->start < b->outline().facts->start;
  });
  return files;
}

Millis last_seen(const std::unique_ptr<RecordingFile>& file) {
  return std::max(file->outline().facts->start, file->outline().sampled.end);
}

RecordedNode node_of(const Files& files, Millis since) {
  // Not the one that began last: the clock may have been put back since.
  const auto& newest = *std::max_element(
      files.rbegin(), files.rend(), [](const auto& a, const auto& b) { return last_seen(a) < last_seen(b); });
  const RecordingOutline& latest = newest->outline();
  const RecordingFacts& facts = *latest.facts;
  RecordedNode node{.name = facts.node,
                    .last_seen = last_seen(newest),
                    .interval = facts.schedule.shortest_interval(),
                    .agent_start = facts.start,
                    .was_stopped = latest.ending.has_value(),
                    .outages = outages_among(latest.documents)};
  // What has reached the store was written when that was over.
  std::erase_if(node.outages, [](const Outage& outage) { return outage.kind == outage_kind::kStoreAbsent; });
  for (const auto& file : files) {
    for (const Event& event : file->outline().events) {
      if (event.time >= since) node.events.push_back(event);
    }
  }
  node.series = [&files](const SeriesSelector& selector, const SubjectVisitor& visit) {
    std::vector<StoredSeries> stored;
    for (const auto& file : files) {
      for (StoredSeries& one : file->series(selector)) stored.push_back(std::move(one));
    }
    return visit_subjects(stored, selector, visit);
  };
  return node;
}

// For a node without a status file. Its GPUs have no readings then.
std::optional<NodeStatus> status_in_recordings(const std::vector<std::string>& days) {
  const auto files = read_recordings(days, kForever);
  if (!files || files->empty()) return std::nullopt;
  const RecordedNode node = node_of(*files, kForever);
  NodeStatus status{node.name, node.last_seen, node.interval, node.was_stopped};
  std::map<Labels, GpuInfo> gpus;
  for (const GpuInfo& gpu : read_all<GpuInfo>(files->front()->outline().documents)) gpus[gpu.labels] = gpu;
  for (const auto& [labels, gpu] : gpus) status.gpus.push_back({labels, gpu.name, gpu.mig_uuid});
  return status;
}

class FolderNodes : public NodeStore {
 public:
  FolderNodes(std::vector<std::string> roots, Millis now) : roots_(std::move(roots)), now_(now) {}

  Result<void> visit_nodes(Millis since, const Visitor& visit, std::vector<std::string>& problems) override {
    const Millis retired = now_ - kNodeRetiredAfter;
    std::map<std::string, std::vector<std::string>> days_by_node;
    for (const std::string& root : roots_) {
      for (const std::string& name : recorded_nodes(root)) {
        for (std::string& day : node_days(root, name, {retired, kForever}))
          days_by_node[name].push_back(std::move(day));
      }
    }
    for (const auto& [name, days] : days_by_node) {
      const auto files = read_recordings(days, since);
      if (!files) problems.push_back(files.error().message);
      if (!files || files->empty()) continue;
      if (const RecordedNode node = node_of(*files, since); node.last_seen >= retired) visit(node);
    }
    return {};
  }

  Result<std::vector<NodeStatus>> statuses(std::vector<std::string>& problems) override {
    std::vector<NodeStatus> all;
    for (const std::string& root : roots_) {
      if (const auto listed = list_directory(root + "/nodes"); !listed && path_exists(root + "/nodes"))
        return fail("{}. Only the store's owner can read its nodes: ask its server, or open the page",
                    listed.error().message);
      std::set<std::string> names;
      for (const auto& some : {recorded_nodes(root), list_subfolders(statuses_folder(root))})
        names.insert(some.begin(), some.end());
      for (const std::string& name : names) {
        const std::string path = status_path(root, name);
        auto status = read_status(path);
        if (status) {
          all.push_back(std::move(*status));
          continue;
        }
        if (path_exists(path)) problems.push_back(status.error().message);
        if (auto recorded = status_in_recordings(node_days(root, name, {})))
          all.push_back(std::move(*recorded));
      }
    }
    return all;
  }

 private:
  std::vector<std::string> roots_;
  Millis now_;
};

}  // namespace

std::unique_ptr<NodeStore> open_folder_nodes(std::vector<std::string> roots, Millis now) {
  return std::make_unique<FolderNodes>(std::move(roots), now);
}

}  // namespace fw
