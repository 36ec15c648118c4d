// Jobs of agents whose /metrics the engine scrapes. They have no name, events or exit status.

#include <algorithm>
#include <iterator>

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/job/allocation.h"
#include "core/job/document.h"
#include "store/prometheus/jobs/series_lifetimes.h"
#include "store/prometheus/names.h"
#include "store/prometheus/promql.h"

namespace fw {
namespace {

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
    found.push_back({label_value(labels, kJobIdLabel), time});
  return found;
}

RecordingFacts facts_of(const Labels& labels) {
  const auto text = [&](const char* name) { return label_value(labels, name); };
  const std::string workload = text("workload");
  RecordingFacts facts{{.id = text(kJobIdLabel),
                        .name = workload.substr(workload.find('/') + 1),
                        .user = text("user"),
                        .scheduler = workload.empty() ? "slurm" : kKubernetes,
                        .scheduler_ids = {workload.empty() ? text("slurm_job_id") : workload},
                        .account = text("account"),
                        .partition = text("partition"),
                        .qos = text("qos")}};
  facts.node = text(label::kNode);
  facts.worker = text(label::kWorker);
  return facts;
}

Labels gpu_of(const Labels& labels) {
  Labels gpu = labels;
  std::erase_if(gpu, [](const auto& entry) {
    return !is_one_of(entry.first, {label::kNode, label::kGpu, label::kUuid, label::kMig});
  });
  return gpu;
}

void add_gpus(Engine& engine, const std::string& of_job, std::vector<Placement>& placements) {
  std::map<Labels, GpuInventory> inventories;
  std::set<std::string> described;
  for (const SeriesLifetime& held :
       series_lifetimes(engine, engine.selector({engine_name::kGpuJobInfo}, of_job))) {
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
    gpu.worker = placement.facts().worker;
    placement.outline.documents.push_back(to_document(gpu));
  }
}

std::vector<Placement> scraped_placements(Engine& engine, const JobCandidate& candidate) {
  const std::string of_job = label_is(kJobIdLabel, candidate.id) + only_scraped();
  std::vector<Placement> found;
  for (const SeriesLifetime& lifetime :
       series_lifetimes(engine, engine.selector({engine_name::kJobInfo}, of_job))) {
    // The agent learns some of the labels a moment after the others.
    const RecordingFacts facts = facts_of(lifetime.labels);
    RecordingFacts& known = placement_for(found, lifetime, facts).facts();
    for (const auto text : {&JobFacts::user, &JobFacts::account, &JobFacts::partition, &JobFacts::qos})
      known.*text = std::max(known.*text, facts.*text);
  }
  add_gpus(engine, of_job, found);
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

// A wrapper may have recorded one step of a job that a scraped agent saw whole.
std::vector<Placement> written_and_scraped_placements(Engine& engine, const JobCandidate& candidate) {
  std::vector<Placement> found = written_placements(engine, candidate);
  const bool is_whole = std::ranges::any_of(found, [](const Placement& written) {
    return !written.facts().agent.empty() || written.facts().scheduler.empty();
  });
  if (!is_whole) std::ranges::move(scraped_placements(engine, candidate), std::back_inserter(found));
  return found;
}

const JobFinder kScrapedJobs{scraped_candidates, written_and_scraped_placements};

}  // namespace fw
