#include <algorithm>
#include <cmath>

#include "analysis/code/rank_words.h"
#include "analysis/findings/finding_rules.h"
#include "analysis/workload/flight_records.h"
#include "analysis/workload/rank_places.h"

namespace fw {
namespace {

using Ranks = std::set<std::int64_t>;

constexpr const char* kSeeStacks = "The ranks' stacks show which one they waited for, and where it was.";

// "ranks 9 and 14". It also puts them among those at fault.
std::string blame(const JobAssessment& job, const std::vector<Place>& places, Finding& finding) {
  std::vector<std::string> names, numbers;
  for (const Place& place : places) {
    for (Labels& labels : place.labels()) finding.at_fault.push_back(std::move(labels));
    names.push_back(place.describe(job.vendor()));
    if (place.node.empty() && place.gpu.empty()) numbers.push_back(place.rank);
  }
  return numbers.size() > 1 && numbers.size() == names.size() ? "ranks " + list_in_words(numbers)
                                                              : list_in_words(names);
}

std::string blame(const JobAssessment& job, const Ranks& ranks, Finding& finding) {
  const RankPlaces known(job);
  std::vector<Place> places;
  for (const std::int64_t rank : ranks) places.push_back(known.of_rank(std::to_string(rank)));
  return blame(job, places, finding);
}

// Those that were idle for most of the time in which the others hung.
std::vector<Place> odd_ones_out(const JobAssessment& job, TimeRange hang) {
  const RankPlaces places(job);
  std::vector<Place> odd;
  for (const GpuAssessment* gpu : job.working_gpus()) {
    Millis idle = gpu->timeline.wind_down ? gpu->timeline.wind_down->overlap(hang) : 0;
    for (const TimeRange range : gpu->timeline.ranges_in(GpuState::kIdle)) idle += range.overlap(hang);
    if (idle * 2 > hang.length()) odd.push_back(places.of_gpu(gpu->labels));
  }
  return odd;
}

const StalledRanks* stall_in_stacks(const JobAssessment& job) {
  return job.code && job.code->stall ? &*job.code->stall : nullptr;
}

// Stacks show what the GPUs and the logs only suggest, so then those name nobody.
bool stacks_name_culprit(const JobAssessment& job) {
  return stall_in_stacks(job) && !stall_in_stacks(job)->elsewhere.empty();
}

Found ranks_behind(const Evidence& facts) {
  const CollectiveStall stall = find_collective_stall(facts.job.workload.flight_records);
  if (stall.waiting.empty() && stall.behind.empty()) return {};
  Finding finding{"hung_ranks", fmt::format("By the flight recorder, {} waited in a collective ({})",
                                            counted(std::ssize(stall.waiting), "rank"), stall.operation)};
  if (!stall.behind.empty()) {
    finding.message += fmt::format(" that {} never reached.", blame(facts.job, stall.behind, finding));
  } else if (!stall.no_dump.empty()) {
    finding.message += fmt::format(", and there is no dump of {}.", blame(facts.job, stall.no_dump, finding));
    finding.advice = "A rank that died leaves no dump. If the others' dumps exist, give them too.";
  } else {
    finding.message += " that every member had reached.";
    finding.advice = "No rank is behind. Suspect the network, or calls whose sizes or order differ.";
  }
  return finding;
}

Found hung_ranks(const Evidence& facts) {
  const StalledRanks* stall = stall_in_stacks(facts.job);
  Found dumped = ranks_behind(facts);
  if (!stall) return dumped;
  Finding finding{.id = "hung_ranks", .message = describe_stall(*stall), .advice = advice_for_stall(*stall)};
  const std::vector<int> culprits = ranks_at_fault(*stall);
  blame(facts.job, Ranks(culprits.begin(), culprits.end()), finding);
  if (!dumped || (!culprits.empty() && dumped->at_fault != finding.at_fault)) return finding;
  finding.message += " " + dumped->message;
  finding.at_fault = dumped->at_fault;
  if (culprits.empty()) finding.advice = dumped->advice;
  return finding;
}

Found collective_timeout(const Evidence& facts) {
  const Workload& workload = facts.job.workload;
  Ranks waited, suspects;
  const WatchdogTimeout* first = nullptr;
  for (const WatchdogTimeout& timeout : workload.timeouts) {
    if (!timeout.sequence) continue;
    waited.insert(parse_integer(label_value(timeout.labels, label::kRank)).value_or(0));
    if (!first) first = &timeout;
  }
  if (!first) return {};
  for (const WatchdogTimeout& timeout : workload.timeouts) {
    const std::int64_t rank = parse_integer(label_value(timeout.labels, label::kRank)).value_or(0);
    if (timeout.last_enqueued && timeout.last_enqueued < first->sequence && !waited.contains(rank))
      suspects.insert(rank);
  }
  const auto limit = first->limit_seconds;
  Finding finding{"collective_timeout",
                  fmt::format("PyTorch's watchdog stopped {} that had waited{} in {} number {}.",
                              counted(std::ssize(waited), "rank"), limit ? " " + short_seconds(*limit) : "",
                              first->operation.value_or(""), *first->sequence)};
  if (stacks_name_culprit(facts.job)) {
    finding.advice = kSeeStacks;
    return finding;
  }
  if (!suspects.empty()) {
    finding.message += fmt::format(" It was never issued by {}.", blame(facts.job, suspects, finding));
    return finding;
  }
  // Each rank that waited says so. Past the highest of them, only the job's size tells who else there is.
  const auto size =
      std::max(workload.nccl ? workload.nccl->world_size : std::nullopt, workload.logged.model.devices);
  for (std::int64_t rank = 0;
       rank < std::max<std::int64_t>(std::llround(std::min(size.value_or(0), 1e6)), *waited.rbegin());
       ++rank) {
    if (!waited.contains(rank)) suspects.insert(rank);
  }
  if (!suspects.empty() && workload.flight_records.empty())
    finding.message +=
        fmt::format(" Suspect those that printed no such error: {}.", blame(facts.job, suspects, finding));
  return finding;
}

}  // namespace

Found suspected_hang(const Evidence& facts) {
  TimeRange longest{0, 0};
  const auto gpus = gpus_where(facts.job, [&](const GpuAssessment& gpu) {
    const std::vector<TimeRange> hangs = gpu.timeline.ranges_in(GpuState::kHung);
    for (const TimeRange hang : hangs) longest = hang.length() > longest.length() ? hang : longest;
    return !hangs.empty();
  });
  if (gpus.empty()) return {};
  Finding finding{"suspected_hang"};
  const std::vector<Place> odd = odd_ones_out(facts.job, longest);
  const bool has_culprit = !odd.empty() && odd.size() <= gpus.size();
  finding.message = fmt::format(
      "{} looked busy for {} with no memory traffic and flat, low power.",
      has_culprit ? counted(std::ssize(gpus), facts.job.vendor().noun) : name_gpus(facts.job, gpus),
      format_duration(longest.length()));
  if (stacks_name_culprit(facts.job)) {
    finding.advice = kSeeStacks;
    return finding;
  }
  if (!has_culprit) {
    finding.at_fault = gpus;
    return finding;
  }
  finding.message +=
      fmt::format(" They probably wait for {}, which went idle.", blame(facts.job, odd, finding));
  finding.advice = "flopwatch stacks shows where that rank was, or else py-spy dump --pid PID.";
  return finding;
}

FindingRules hang_rules() { return {hung_ranks, suspected_hang, collective_timeout}; }

}  // namespace fw
