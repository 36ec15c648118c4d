// Jobs of agents whose /metrics the engine scrapes. They have no name, events or exit status.

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/job/allocation.h"
#include "core/job/document.h"
#include "store/prometheus/agent_names.h"
#include "store/prometheus/jobs/series_lifetimes.h"
#include "store/prometheus/names.h"
#include "store/prometheus/promql.h"

namespace fw {
namespace {

constexpr const char* kAttempt = "attempt";  // A label that only by_attempt gives.

const std::string& only_scraped() {
  static const std::string matcher = label_is(kRecordingLabel, "");
  return matcher;
}

std::vector<JobCandidate> scraped_candidates(Engine& engine, const JobFilter& filter, TimeRange window) {
  if (!engine.has(engine_name::kJobInfo)) return {};
  std::string matchers = only_scraped();
  if (!filter.id_prefix.empty())
    matchers += label_matches(kJobIdLabel, as_pattern(printable(filter.id_prefix)) + ".*");
  if (!filter.user.empty()) matchers += label_is("user", printable(filter.user));
  if (is_slurm_id(filter.scheduler_id)) matchers += label_is("slurm_job_id", filter.scheduler_id);
  if (!filter.name.empty()) matchers += label_matches("workload", ".*/" + as_pattern(printable(filter.name)));
  std::vector<JobCandidate> found;
  for (const auto& [labels, time] :
       first_seen(engine, engine.selector({engine_name::kJobInfo}, matchers), kJobIdLabel, window))
    found.push_back({.id = label_value(labels, kJobIdLabel), .latest_start = time, .is_scraped = true});
  return found;
}

// Not a label of the agent's: a site's own `cluster` label would clash with it.
std::string cluster_in_id(const std::string& id, const std::string& slurm_id) {
  if (!id.ends_with("-" + slurm_id) || id == slurm_job_id("", slurm_id)) return "";
  return id.substr(0, id.size() - slurm_id.size() - 1);
}

RecordingFacts facts_of(const Labels& labels) {
  const auto text = [&](const char* name) { return label_value(labels, name); };
  const std::string workload = text("workload");
  RecordingFacts facts{
      {.id = text(kJobIdLabel),
       .name = workload.substr(workload.find('/') + 1),
       .user = text("user"),
       .scheduler = workload.empty() ? "slurm" : kKubernetes,
       .cluster = workload.empty() ? cluster_in_id(text(kJobIdLabel), text("slurm_job_id")) : "",
       .scheduler_ids = {workload.empty() ? text("slurm_job_id") : workload},
       .account = text("account"),
       .partition = text("partition"),
       .qos = text("qos"),
       .reservation = text("reservation")}};
  facts.node = text(label::kNode);
  facts.worker = text(label::kWorker);
  facts.launch = text(kAttempt);
  return facts;
}

Labels gpu_of(const Labels& labels) {
  Labels gpu = labels;
  std::erase_if(gpu, [](const auto& entry) {
    return !is_one_of(entry.first, {label::kNode, label::kGpu, label::kUuid, label::kMig});
  });
  return gpu;
}

using Lifetimes = std::vector<SeriesLifetime>;

using AttemptStarts = std::map<std::string, std::set<Millis>>;  // By node.

// A requeued job may be back within a few scrapes. That matters only if it then has other GPUs.
AttemptStarts attempt_starts(Engine& engine, const std::string& of_job, const Lifetimes& held) {
  constexpr Millis kStep = 2 * kMinute;  // Slurm waits this long before it starts a job again.
  TimeRange common, all{kForever, -kForever};
  for (const SeriesLifetime& gpu : held) {
    if (gpu.labels.contains("workload")) return {};  // Each attempt has its own pod.
    common = {std::max(common.start, gpu.span.start), std::min(common.end, gpu.span.end)};
    all = {std::min(all.start, gpu.span.start), std::max(all.end, gpu.span.end)};
  }
  if (common.start <= common.end) return {};
  AttemptStarts starts;
  const std::string selector = engine.selector({engine_name::kJobStart}, of_job);
  const auto of_all = [&](const char* statistic) {
    std::map<Labels, double> values;
    for (EngineSeries& series : engine.statistic(statistic, selector, {all.start - 1, all.end}))
      values[std::move(series.labels)] = series.points[0].value;
    return values;
  };
  // Most often a label was only learnt late.
  if (of_all("min") == of_all("max")) return {};
  for (const char* statistic : {"min", "max"}) {
    for (const EngineSeries& series :
         engine.steps(over_time(statistic, selector, kStep), {all.start, all.end + kStep}, kStep)) {
      for (const Point& point : series.points)
        starts[label_value(series.labels, label::kNode)].insert(as_millis(point.value));
    }
  }
  return starts;
}

Lifetimes by_attempt(const Lifetimes& lifetimes, const AttemptStarts& starts) {
  Lifetimes pieces;
  for (SeriesLifetime rest : lifetimes) {
    const auto of_node = starts.find(label_value(rest.labels, label::kNode));
    for (const Millis start :
         of_node == starts.end() || of_node->second.size() < 2 ? std::set<Millis>() : of_node->second) {
      if (start > rest.span.end) break;
      if (start > rest.span.start && rest.labels.contains(kAttempt)) {
        pieces.emplace_back(rest).span.end = std::max(rest.span.start, start - rest.interval);
        rest.span.start = start;
      }
      rest.labels[kAttempt] = std::to_string(start);
    }
    pieces.push_back(std::move(rest));
  }
  return pieces;
}

void add_gpus(Engine& engine, const Lifetimes& gpus, std::vector<Placement>& placements) {
  std::map<Labels, GpuInventory> inventories;
  std::set<std::string> described;
  for (const SeriesLifetime& held : gpus) {
    Placement& placement = placement_for(placements, held, facts_of(held.labels));
    const TimeRange at_first{held.span.start - 1, held.span.start + held.interval};
    if (described.insert(placement.facts().node).second) {
      for (const EngineSeries& gpu : engine.samples(
               engine.selector({engine_name::kGpuInfo}, label_is(label::kNode, placement.facts().node)),
               at_first))
        inventories[gpu_of(gpu.labels)] = inventory_in_labels(gpu.labels);
    }
    GpuInfo gpu{inventories[gpu_of(held.labels)], gpu_of(held.labels)};
    gpu.attribution = Attribution::kAllocated;
    gpu.share = label_value(held.labels, kShareLabel);
    gpu.worker = placement.facts().worker;
    placement.outline.documents.push_back(to_document(gpu));
  }
}

std::vector<Placement> scraped_placements(Engine& engine, const JobCandidate& candidate,
                                          const std::set<std::string>& except_nodes) {
  const std::string of_job = label_is(kJobIdLabel, candidate.id) + only_scraped();
  const auto lifetimes_of = [&](const char* name) {
    Lifetimes all = series_lifetimes(engine, engine.selector({name}, of_job));
    std::erase_if(all, [&](const SeriesLifetime& one) {
      return except_nodes.contains(label_value(one.labels, label::kNode));
    });
    return all;
  };
  const Lifetimes job = lifetimes_of(engine_name::kJobInfo);
  if (job.empty()) return {};
  const Lifetimes held = lifetimes_of(engine_name::kGpuJobInfo);
  const AttemptStarts starts = attempt_starts(engine, of_job, held);
  std::vector<Placement> found;
  for (const SeriesLifetime& lifetime : by_attempt(job, starts)) {
    // The agent learns some of the labels a moment after the others.
    const RecordingFacts facts = facts_of(lifetime.labels);
    RecordingFacts& known = placement_for(found, lifetime, facts).facts();
    for (const auto text :
         {&JobFacts::user, &JobFacts::account, &JobFacts::partition, &JobFacts::qos, &JobFacts::reservation})
      known.*text = std::max(known.*text, facts.*text);
  }
  add_gpus(engine, by_attempt(held, starts), found);
  for (Placement& placement : found) {
    const RecordingFacts& facts = placement.facts();
    placement.sources[Exporter::kOurJob] = placement.worker();
    placement.sources[Exporter::kOurJob].insert({{kJobIdLabel, candidate.id}, {kRecordingLabel, ""}});
    placement.sources[Exporter::kOurNode] = {{label::kNode, facts.node}, {kJobIdLabel, ""}};
    if (facts.scheduler == kKubernetes)
      placement.sources[Exporter::kInferenceServer] = {{"namespace", facts.account}, {"pod", facts.worker}};
    placement.outline.documents.push_back(to_document(Allocation{.platform = facts.scheduler}));
  }
  end_past_placements(found, engine.now());
  return found;
}

}  // namespace

// A wrapper may have recorded one step of a job that a scraped agent saw whole, and only some agents may
// write.
std::vector<Placement> written_and_scraped_placements(Engine& engine, const JobCandidate& candidate) {
  std::vector<Placement> found = written_placements(engine, candidate);
  std::set<std::string> whole_nodes;
  bool is_scheduled = false;
  for (const Placement& written : found) {
    if (!written.facts().agent.empty()) whole_nodes.insert(written.facts().node);
    is_scheduled |= !written.facts().scheduler.empty();
  }
  // A search by tag or name finds only the wrapper.
  if (!candidate.is_scraped && !(is_scheduled && whole_nodes.empty())) return found;
  std::ranges::move(scraped_placements(engine, candidate, whole_nodes), std::back_inserter(found));
  return found;
}

const JobFinder kScrapedJobs{scraped_candidates, written_and_scraped_placements};

}  // namespace fw
