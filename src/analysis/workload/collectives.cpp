#include "analysis/workload/collectives.h"

#include <algorithm>

#include "analysis/gpu/peaks.h"
#include "analysis/training/job_model.h"

namespace fw {
namespace {

// One rank drives one adapter.
std::optional<double> rate_of_ports(const JobAssessment& job, double ranks_per_node) {
  std::vector<double> rates;
  for (const auto& [name, port] :
       job.nodes.empty() ? std::map<std::string, PortReport>() : job.nodes[0].ports) {
    const std::string& rate = port.inventory.rate;  // "400 Gb/sec (4X NDR)".
    if (const auto gigabits = parse_number(rate.substr(0, rate.find(' '))))
      rates.push_back(*gigabits * 1e9 / 8);
  }
  if (rates.empty()) return std::nullopt;
  const double fastest = *std::max_element(rates.begin(), rates.end());
  return fastest * std::min(ranks_per_node, static_cast<double>(std::ranges::count(rates, fastest)));
}

std::optional<double> link_rate(const JobAssessment& job, const ModelSpec& model,
                                const Collective& collective) {
  if (!(collective.ranks > 1.0) || !collective.nodes) return std::nullopt;
  if (*collective.nodes > 1)
    return model.link_rate ? model.link_rate : rate_of_ports(job, *collective.ranks / *collective.nodes);
  const DevicePeaks* peaks =
      find_peaks(collective.gpu_name.empty() ? model.gpu_name.value_or("") : collective.gpu_name);
  return peaks && peaks->link > 0 ? std::optional(peaks->link * 1e9) : std::nullopt;
}

}  // namespace

void CollectiveHistory::take(const Subject& rank, TimeRange range, TimeRange span) {
  std::vector<double> bandwidths;
  for (const Point& point : within(rank.points(Key("collective_bus_bandwidth").name()), range))
    bandwidths.push_back(point.value);
  const auto number = [&](const char* name) { return parse_number(label_value(rank.labels, name)); };
  const auto size = number(label::kSize), ranks = number(label::kRanks);
  if (bandwidths.empty() || !size || !ranks) return;
  Largest& largest = inspected_[{*ranks, label_value(rank.labels, label::kOperation)}];
  if (*size > largest.size) largest = {*size, number(label::kNodes)};
  if (*size < largest.size) return;
  largest.bandwidths.push_back(*median(std::move(bandwidths)));
  largest.times.emplace_back(Labels{{label::kRank, label_value(rank.labels, label::kRank)},
                                    {label::kNode, label_value(rank.labels, label::kNode)}},
                             window_means_of(rank.points(Key("collective_time").name()), span));
}

void CollectiveHistory::finish(JobAssessment& job) {
  std::vector<Collective>& all = job.workload.collectives;
  for (Collective& result : all) result.source = result.rows ? "test" : "trace";
  std::pair<double, double> widest;
  for (auto& [group, largest] : inspected_) {
    all.push_back({.operation = group.second,
                   .ranks = group.first,
                   .nodes = largest.nodes,
                   .size = largest.size,
                   .bus_bandwidth = median(largest.bandwidths),
                   .source = "inspector"});
    // Only in a group of all ranks are their numbers the job's.
    if (std::pair(group.first, largest.size) <= widest ||
        static_cast<double>(largest.times.size()) != group.first)
      continue;
    widest = {group.first, largest.size};
    job.workload.collective_times = std::move(largest.times);
  }
  const ModelSpec model = job_model(job);
  for (Collective& collective : all) collective.link_rate = link_rate(job, model, collective);
}

void add_nccl_links(const NcclLinks& more, std::optional<NcclLinks>& links) {
  if (!links) links.emplace();
  using N = NcclLinks;
  for (const auto count : {&N::hosts, &N::links, &N::direct_links, &N::socket_links, &N::warnings})
    *links.*count = std::max(*links.*count, more.*count);
  links->world_size = std::max(links->world_size, more.world_size);
  links->lacks_rdma |= more.lacks_rdma;
  if (more.networks.size() > links->networks.size()) links->networks = more.networks;
  if (links->first_warning.empty()) links->first_warning = more.first_warning;
}

}  // namespace fw
