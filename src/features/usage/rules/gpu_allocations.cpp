#include "features/usage/rules/gpu_allocations.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/cost/habits.h"
#include "analysis/health/blame.h"
#include "core/base/text.h"
#include "core/job/accounting_join.h"
#include "features/usage/rules/device_matcher.h"
#include "features/usage/rules/key_chains.h"
#include "features/usage/rules/node_energy.h"
#include "features/usage/rules/trend_bars.h"

namespace fw {
namespace {

std::vector<std::uint64_t> keys_of(const std::pmr::deque<RecordedUse>& recorded) {
  std::vector<std::uint64_t> keys;
  keys.reserve(recorded.size());
  for (const RecordedUse& use : recorded) keys.push_back(use.key);
  return keys;
}

InterruptedBy cause_named(std::string_view party) {
  return party.empty()          ? InterruptedBy::kNone
         : party == "hardware"  ? InterruptedBy::kHardware
         : party == "user"      ? InterruptedBy::kUser
         : party == "scheduler" ? InterruptedBy::kScheduler
                                : InterruptedBy::kUnknown;
}

// What accounting alone shows.
Patterns habits_of(const AllocatedUse& run) {
  constexpr double kUsualCoresPerGpu = 4, kTellingSeconds = to_seconds(15 * kMinute);
  if (run.outcome != JobState::kSucceeded || run.seconds < kTellingSeconds) return {};
  Patterns habits;
  if (run.cpus > kUsualCoresPerGpu * run.gpus && run.cpu_seconds > 0 &&
      has_too_many_cores({.reserved = run.cpus, .advised = run.cpu_seconds / run.seconds}, kMarginOverMean))
    habits |= pattern_of("too_many_cores");
  if (has_too_long_a_limit({.reserved = run.time_limit, .advised = run.seconds}, kMarginOverMean))
    habits |= pattern_of("time_limit_too_long");
  return habits;
}

class Joiner {
 public:
  Joiner(GpuAllocations& allocations, std::pmr::deque<RecordedUse> recorded, const Rules& rules)
      : out_(allocations),
        recorded_(std::move(recorded)),
        rules_(rules),
        devices_(allocations.names, rules.tariff),
        index_(keys_of(recorded_)) {}

  void take(std::span<const AllocatedUse> runs) {
    std::vector<std::uint64_t> keys;
    keys.reserve(runs.size());
    for (const AllocatedUse& run : runs) keys.push_back(stable_hash(run.id));
    const std::vector<KeyChains::Item> firsts = index_.firsts_with(keys);
    for (std::size_t i = 0; i < runs.size(); ++i) take(runs[i], keys[i], firsts[i]);
  }

  // `recorded` is the first row with its key.
  void take(const AllocatedUse& run, std::uint64_t key, KeyChains::Item recorded) {
    // Its recording, if there is one, then stands alone.
    if (run.is_runaway) {
      runaways_.emplace_back(run.id);
      return;
    }
    const std::vector<Grant>& grants = devices_.grants_in(run.tres);
    claim(recorded, run, grants);
    const auto blame = blame_for(run.outcome, run.state);
    std::string_view cause = blame ? std::string_view(blame->party) : "";
    if (!claimed_.empty() && !claimed_[0]->is_accounted) return amend_recordings(run, cause);
    for (const RecordedUse* use : claimed_) {
      if (use->cause != 0 && use->has_ended && run.time.overlap(use->last_attempt) > 0 &&
          cause != "hardware" && cause != "scheduler")
        cause = out_.names[use->cause];
    }
    const std::size_t first = out_.all.size();
    for (const Portion& portion : devices_.match(grants, claimed_, run.time)) {
      GpuAllocation whole = allocation_of(run, portion);
      if (!portion.use || !traits_of(*portion.use).delivers_as_it_goes)
        whole.end = attempt_end(run.outcome, run.state, cause);
      whole.interruption = cause_named(cause);
      add_pieces(whole, key, portion.use, Measure::kAllocation);
    }
    if (run.gpus > 0 && run.node_count > 0) {
      double& size = node_sizes_[{run.partition, grants[0].type}];
      size = std::max(size, std::ceil(run.gpus / run.node_count));
      if (run.node_count > 1 && claimed_.empty())
        wide_.push_back({first, out_.all.size(), &size, run.gpus, run.node_count});
    }
    node_uses_.push_back({run.time, run.nodes, static_cast<std::uint32_t>(first),
                          static_cast<std::uint32_t>(out_.all.size()), run.node_joules});
  }

  void finish() {
    for (const RecordedUse& use : recorded_) {
      if (!use.is_accounted) take_unaccounted(use);
    }
    for (const Wide& job : wide_) {
      for (std::size_t i = job.first; i < job.end && is_spread(job.gpus, job.nodes, *job.node_size); ++i)
        out_.all[i].patterns |= pattern_of("spread_over_nodes");
    }
    add_node_energy(node_uses_, out_);
    for (GpuAllocation& allocation : out_.all)
      allocation.model = devices_.model_of(allocation.device, allocation.gres_type);
    if (!runaways_.empty())
      out_.notes.push_back(
          fmt::format("Slurm has no end for {} long past the time limit, such as {}. Only what was recorded "
                      "of such a job is counted. sacctmgr show runawayjobs mends them.",
                      counted(std::ssize(runaways_), "job"), printable(runaways_[0])));
    const KeyChains jobs(std::move(keys_));
    out_.by_job = jobs.grouped();
    forgive_limits_of_requeued_jobs(jobs);
  }

 private:
  struct Traits {
    Patterns patterns;
    bool delivers_as_it_goes = false;
  };
  struct Wide {
    std::size_t first, end;
    const double* node_size;
    double gpus, nodes;
  };
  enum class Measure : std::uint8_t { kAllocation, kRecording };

  // Leaves in `claimed_` the rows of the job that recorded most of the run.
  void claim(KeyChains::Item first, const AllocatedUse& run, const std::vector<Grant>& grants) {
    claimed_.clear();
    const RecordedUse* fullest = nullptr;
    for (auto item = first; item != KeyChains::kNone; item = index_.next_after(item)) {
      RecordedUse& use = recorded_[item];
      if (!is_same_job({out_.names[run.user], run.time}, {out_.names[use.user], use.time})) continue;
      use.is_accounted =
          run.gpus > 0 || use.gpu.held == 0 || (grants[0].is_shared && !use.is_multiplied_by_share);
      claimed_.push_back(&use);
      if (!fullest || use.gpu.measured > fullest->gpu.measured) fullest = &use;
    }
    if (claimed_.size() > 1)
      std::erase_if(claimed_, [&](const RecordedUse* use) { return use->id != fullest->id; });
  }

  // Accounting was not told of the GPUs, so the recording is the measure.
  void amend_recordings(const AllocatedUse& run, std::string_view cause) {
    for (RecordedUse* use : claimed_) {
      if (cause != "hardware" || run.time.overlap(use->last_attempt) == 0) continue;
      use->cause = out_.names.id_of(cause);
      use->has_ended = true;
      if (!traits_of(*use).delivers_as_it_goes) use->end = AttemptEnd::kHardware;
    }
  }

  // An earlier attempt may have needed the time that the last did not.
  void forgive_limits_of_requeued_jobs(const KeyChains& jobs) {
    const std::vector<std::uint32_t>& order = out_.by_job;
    for (std::size_t i = 1; i < order.size(); ++i) {
      if (jobs.key_of(order[i]) != jobs.key_of(order[i - 1])) continue;
      GpuAllocation &one = out_.all[order[i - 1]], &next = out_.all[order[i]];
      if (one.interruption == next.interruption) continue;
      for (GpuAllocation* attempt : {&one, &next}) attempt->patterns &= ~pattern_of("time_limit_too_long");
    }
  }

  GpuAllocation allocation_of(const AllocatedUse& run, const Portion& portion) {
    GpuAllocation allocation{run, claimed_.empty() ? out_.names.keep(run.id) : claimed_[0]->id, run.time};
    allocation.gres_type = portion.type;
    allocation.share = portion.share;
    allocation.held = portion.devices * run.seconds;
    if (portion.use) describe(*portion.use, allocation);
    if (!claimed_.empty()) return allocation;
    allocation.patterns = habits_of(run);
    take_summary(run, portion.devices, allocation);
    return allocation;
  }

  const Traits& traits_of(const RecordedUse& use) {
    const auto [known, is_new] = traits_.try_emplace(use.patterns);
    if (!is_new) return known->second;
    for (const std::string_view id : words(out_.names[use.patterns])) {
      known->second.patterns |= pattern_named(id);
      known->second.delivers_as_it_goes |= is_one_of(id, {job_kind::kInteractive, job_kind::kServing});
    }
    return known->second;
  }

  void describe(const RecordedUse& use, GpuAllocation& allocation) {
    for (const auto name : {&JobNames::name, &JobNames::user, &JobNames::account, &JobNames::partition,
                            &JobNames::qos, &JobNames::nodes}) {
      if (allocation.*name == 0) allocation.*name = use.*name;
    }
    allocation.id = use.id;
    allocation.device = use.device;
    allocation.patterns = traits_of(use).patterns;
    allocation.productive_share = use.productive_share;
    allocation.is_pod = use.is_pod;
    allocation.is_simulated = use.is_simulated;
  }

  void take_summary(const AllocatedUse& run, double devices, GpuAllocation& allocation) const {
    if (run.utilizations.empty()) return;
    const std::vector<double> means = parse_percents(run.utilizations);
    allocation.recorded = gpu_time_from_means(means, run.seconds, devices, run.gpus, rules_);
    allocation.patterns |=
        patterns_of_summary(allocation.recorded, static_cast<double>(means.size()) >= run.gpus);
  }

  void take_unaccounted(const RecordedUse& use) {
    GpuAllocation allocation;
    describe(use, allocation);
    allocation.share = use.share;
    allocation.time = use.time;
    if (use.end != AttemptEnd::kAsMeant && use.last_attempt.start > use.time.start) {
      allocation.time.end = std::min(use.last_attempt.start, use.time.end);
      add_pieces(allocation, use.key, &use, Measure::kRecording);
      if (use.last_attempt.start >= use.time.end) return;
      allocation.time = use.last_attempt;
    }
    allocation.end = use.end;
    if (use.has_ended) allocation.interruption = cause_named(out_.names[use.cause]);
    add_pieces(allocation, use.key, &use, Measure::kRecording);
  }

  // A long recorded job is cut into days, so that a trend shows when it wasted.
  void add_pieces(const GpuAllocation& whole, std::uint64_t key, const RecordedUse* use, Measure measure) {
    const TimeRange period = out_.period,
                    inside{std::max(whole.time.start, period.start), std::min(whole.time.end, period.end)};
    if (inside.length() < 0 ||
        (inside.length() == 0 && (whole.time.length() > 0 || inside.start == period.end)))
      return;
    const bool is_cut = use && !use->slices.empty() && inside.length() > kDay;
    Millis from = inside.start;
    do {
      GpuAllocation& piece = out_.all.emplace_back(whole);
      piece.time = {from, is_cut ? std::min(inside.end, next_midnight(from)) : inside.end};
      const double share = whole.time.length() > 0 ? share_in(piece.time, whole.time) : 1;
      // Slurm's times are whole seconds, and a recording begins in the prolog.
      const TimeRange asked{piece.time.start, piece.time.end == whole.time.end
                                                  ? std::min(period.end, piece.time.end + kSecond)
                                                  : piece.time.end};
      piece.recorded = use ? use->during(measure == Measure::kRecording ? piece.time : asked) : GpuTime();
      if (!use) piece.recorded.add(whole.recorded, share);
      // Only accounting knew that it was a part.
      if (use && use->share == 1.0 && whole.share != 1.0)
        piece.recorded.apportion_energy(whole.share.value_or(0));
      piece.held = measure == Measure::kRecording ? piece.recorded.held : whole.held * share;
      if (piece.time.end < whole.time.end) piece.interruption = InterruptedBy::kNone;
      keys_.push_back(key + piece.user);
      from = piece.time.end;
    } while (from < inside.end);
  }

  GpuAllocations& out_;
  std::pmr::deque<RecordedUse> recorded_;

  const Rules& rules_;
  DeviceMatcher devices_;
  std::vector<RecordedUse*> claimed_;  // By the current run.
  std::vector<std::string> runaways_;
  KeyChains index_;                  // Of `recorded_`.
  std::vector<std::uint64_t> keys_;  // Each allocation's job.
  std::unordered_map<Names::Id, Traits> traits_;
  // The most GPUs that any job had on one node, by partition and model.
  std::map<std::pair<Names::Id, Names::Id>, double> node_sizes_;
  std::vector<Wide> wide_;
  std::pmr::deque<NodeUse> node_uses_{recorded_.get_allocator()};
};

}  // namespace

Result<void> join_allocations(GpuAllocations& allocations, std::pmr::deque<RecordedUse> recorded,
                              const AllocatedRuns& runs, const Rules& rules) {
  Joiner joiner(allocations, std::move(recorded), rules);
  auto read = runs([&](std::span<const AllocatedUse> some) { joiner.take(some); });
  if (read) joiner.finish();
  return read;
}

}  // namespace fw
