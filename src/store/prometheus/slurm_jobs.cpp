// Slurm jobs in the series of dcgm-exporter and of Jobstats' two exporters.

#include <algorithm>

#include "core/text.h"
#include "core/vendor.h"
#include "os/process.h"
#include "store/prometheus/foreign.h"
#include "store/prometheus/promql.h"

namespace fw {
namespace {

constexpr const char *kCgroupMarker = "cgroup_cpu_total_seconds",
                     *kGpuMarker = "nvidia_gpu_memory_total_bytes", *kGpuJob = "nvidia_gpu_jobId",
                     *kCluster = "cluster";
constexpr const char* kWholeJob = R"(,step="",task="")";

std::vector<Lead> leads(Engine& engine, const JobFilter& filter, TimeRange window) {
  if (!filter.name.empty() || (!filter.scheduler_id.empty() && !is_slurm_id(filter.scheduler_id))) return {};
  // An id is the cluster, a dash and the number.
  const std::string number = filter.id_prefix.substr(filter.id_prefix.rfind('-') + 1);
  if (!filter.id_prefix.empty() && is_slurm_id(filter.id_prefix)) return {};
  const std::string pattern = !filter.scheduler_id.empty() ? as_pattern(filter.scheduler_id)
                              : is_slurm_id(number)        ? as_pattern(number) + ".*"
                                                           : "[1-9].*";
  std::vector<Lead> found;
  std::vector<std::pair<std::string, const char*>> markers = {{kCgroupMarker, "jobid"},
                                                              {kGpuMarker, "jobid"}};
  for (const std::string& marker : dcgm_markers(engine)) markers.emplace_back(marker, "hpc_job");
  for (const auto& [name, key] : markers) {
    if (!engine.has(name)) continue;
    for (const auto& [labels, time] :
         first_sightings(engine, engine.selector({name}, label_matches(key, pattern)),
                         fmt::format("{},{}", key, kCluster), window)) {
      const std::string id = label_value(labels, key), cluster = label_value(labels, kCluster);
      if (is_slurm_id(id))
        found.push_back({slurm_job_id(cluster, id), time, {{"id", id}, {kCluster, cluster}}});
    }
  }
  return found;
}

class Search {
 public:
  Search(Engine& engine, const Lead& lead)
      : engine_(engine),
        id_(lead.keys.at("id")),
        in_cluster_(label_is(kCluster, lead.keys.at(kCluster))),
        facts_{{.id = lead.id,
                .scheduler = "slurm",
                .cluster = lead.keys.at(kCluster),
                .scheduler_ids = {id_}}} {}

  std::vector<Stay> run() {
    for (const Sighting& gpu : dcgm_sightings(engine_, label_is("hpc_job", id_) + in_cluster_))
      add_dcgm_gpu(gpu, {"hpc_job", kCluster}, stay_on(dcgm_node(gpu.labels), gpu));
    for (const Sighting& cgroup : seen(kCgroupMarker, label_is("jobid", id_) + kWholeJob))
      stay_on(host(cgroup.labels), cgroup).sources[Exporter::kJobstatsCgroup] = {
          {"instance", label_value(cgroup.labels, "instance")}, {"jobid", id_}, {"step", ""}, {"task", ""}};
    const auto labelled = seen(kGpuMarker, label_is("jobid", id_));
    for (const Sighting& gpu : labelled) add_jobstats_gpu(gpu.labels, stay_on(host(gpu.labels), gpu));
    if (is_known_to_us(engine_, stays_)) return {};
    for (const StayGroup& group : in_groups(stays_)) {
      if (labelled.empty()) add_gpus_by_value(group);
      find_user(group);
    }
    for (Stay& stay : stays_) stay.facts().user = facts_.user;
    complete_foreign_stays(engine_, stays_);
    return std::move(stays_);
  }

 private:
  static std::string host(const Labels& labels) {
    return dcgm_node({{"instance", label_value(labels, "instance")}});
  }

  std::vector<Sighting> seen(const std::string& name, const std::string& matchers) {
    return engine_.has(name) ? sightings(engine_, engine_.selector({name}, matchers + in_cluster_))
                             : std::vector<Sighting>();
  }

  Stay& stay_on(const std::string& node, const Sighting& sighting) {
    facts_.node = node;
    return stay_for(stays_, sighting, facts_);
  }

  static void add_jobstats_gpu(const Labels& labels, Stay& stay) {
    if (stay.sources.contains(Exporter::kDcgm)) return;
    stay.sources[Exporter::kJobstatsGpu] = {{"instance", label_value(labels, "instance")}};
    const std::string index = label_value(labels, labels.contains("ordinal") ? "ordinal" : "minor_number");
    stay.outline.documents.push_back({document_kind::kGpu,
                                      {{label::kNode, stay.facts().node},
                                       {label::kGpu, index},
                                       {label::kUuid, label_value(labels, "uuid")}},
                                      {{"name", label_value(labels, "name")},
                                       {"vendor", std::string(vendor::kNvidia.name)},
                                       {"attribution", "allocated"},
                                       {"minor_number", label_value(labels, "minor_number")}}});
  }

  // Older exporters give the job as a value, and not as a label.
  void add_gpus_by_value(const StayGroup& group) {
    constexpr Millis kLooks = 200;
    if (!engine_.has(kGpuJob) || !parse_integer(id_)) return;
    std::set<std::string> hosts;
    for (const Stay* stay : group.stays) hosts.insert(as_pattern(stay->facts().node));
    const std::string selector = engine_.selector(
        {kGpuJob},
        in_cluster_ +
            label_matches("instance", fmt::format("({})([.:].*)?", join({hosts.begin(), hosts.end()}, "|"))));
    const Millis step = std::max(group.stays[0]->interval(), group.span.length() / kLooks);
    for (const EngineSeries& gpu :
         engine_.steps(fmt::format("{} == {}", over_time("last", selector, 2 * step), id_),
                       {group.span.start, group.span.end + step}, step)) {
      for (Stay* stay : group.stays) {
        if (stay->facts().node == host(gpu.labels) &&
            !within(gpu.points, {stay->span().start, stay->span().end + step}).empty())
          add_jobstats_gpu(gpu.labels, *stay);
      }
    }
  }

  void find_user(const StayGroup& group) {
    const auto ask = [&](const char* name) {
      return facts_.user.empty() && engine_.has(name)
                 ? engine_.statistic("max", engine_.selector({name}, label_is("jobid", id_) + in_cluster_),
                                     {group.span.start - 1, group.span.end})
                 : Fetched();
    };
    for (const EngineSeries& info : ask("cgroup_info")) facts_.user = label_value(info.labels, "username");
    for (const EngineSeries& uid : ask("cgroup_uid")) {
      const auto number = static_cast<uid_t>(std::clamp(uid.points[0].value, 0.0, 4e9));
      facts_.user = name_of_user(number).empty() ? std::to_string(number) : name_of_user(number);
    }
  }

  Engine& engine_;
  std::string id_, in_cluster_;
  RecordingFacts facts_;
  std::vector<Stay> stays_;
};

}  // namespace

const JobFinder kSlurmJobs{leads,
                           [](Engine& engine, const Lead& lead) { return Search(engine, lead).run(); }};

}  // namespace fw
