#include <algorithm>
#include <cmath>

#include "analysis/code/rank_words.h"
#include "analysis/findings/finding_rules.h"
#include "analysis/training/job_model.h"
#include "analysis/workload/rank_places.h"

namespace fw {
namespace {

// In a synchronous job every rank's step takes as long as the slowest's, so the culprit is told by what else
// sets it apart.
class StragglerSearch {
 public:
  explicit StragglerSearch(const Evidence& facts)
      : job_(facts.job),
        limits_(facts.limits),
        places_(facts.job),
        stages_(job_model(facts.job).pipeline_stages) {
    gpus_ = job_.working_gpus();
    const std::string model = gpus_.empty() ? "" : gpus_[gpus_.size() / 2]->inventory.name;
    std::erase_if(gpus_, [&](const GpuAssessment* gpu) { return gpu->inventory.name != model; });
  }

  std::vector<Finding> run() {
    if (!job_.is_too_short()) {
      compare_ranks();
      compare_gpus();
    }
    const Found from_stacks =
        job_.code && job_.code->slow_ranks ? Found(fold_into(*job_.code->slow_ranks)) : Found();
    std::vector<Finding> findings;
    for (const auto& [place, signs] : signs_) {
      if (findings.size() < kNamed) {
        findings.push_back(finding_for(place, signs));
      } else {
        for (Labels& labels : place.labels()) findings.back().at_fault.push_back(std::move(labels));
      }
    }
    if (signs_.size() > kNamed)
      findings.back().message += fmt::format(" {} more lagged too.", signs_.size() - kNamed);
    if (from_stacks) findings.insert(findings.begin(), *from_stacks);
    return findings;
  }

 private:
  static constexpr std::size_t kNamed = 8, kFewestPeers = 4;
  struct Signs {
    std::vector<std::string> texts;
    Millis time = 0;
    bool is_hardware = false;
  };

  // A pipeline's stages differ by design, so fewer than a stage may stand apart.
  std::size_t most_together(std::size_t peers) const {
    if (!(stages_ >= 1.0)) return std::max<std::size_t>(1, peers / 32);
    return std::min(
        std::max<std::size_t>(1, peers / 4),
        std::max<std::size_t>(1, static_cast<std::size_t>(static_cast<double>(peers) / *stages_)) - 1);
  }

  std::vector<Outlier> outliers(const std::vector<WindowMeans>& window_means, OutlierRule rule) const {
    rule.least_time = static_cast<Millis>(limits_.straggler_seconds * kSecond);
    return find_outliers(window_means, job_.range, rule);
  }

  void note(const Place& place, const Outlier& outlier, std::string text, bool is_hardware = false) {
    Signs& signs = signs_[place];
    signs.texts.push_back(std::move(text));
    signs.time = std::max(signs.time, outlier.time);
    signs.is_hardware |= is_hardware;
  }

  void compare_ranks() {
    const Workload& workload = job_.workload;
    std::vector<WindowMeans> waits, step_times, collective_times;
    for (const StepFigures& rank : workload.ranks) {
      waits.push_back(rank.waits);
      step_times.push_back(rank.step_times);
    }
    const auto place = [&](const Labels& rank) { return places_.of_rank(label_value(rank, label::kRank)); };
    for (const Outlier& one : outliers(waits, {.relative_gap = 1,
                                               .absolute_gap = limits_.data_wait,
                                               .most_together = most_together(waits.size())}))
      note(
          place(workload.ranks[one.index].labels), one,
          fmt::format("it waited for data {} of the time, against {}", percent(one.own), percent(one.usual)));
    if (step_times.size() < kFewestPeers) step_times.clear();
    for (const Outlier& one : outliers(step_times, {.relative_gap = limits_.straggler_gap,
                                                    .most_together = most_together(step_times.size())}))
      note(place(workload.ranks[one.index].labels), one,
           fmt::format("its steps took {}, against {}", short_seconds(one.own), short_seconds(one.usual)));

    // The last to arrive waits least.
    constexpr double kMuchShorter = 0.5;
    for (const auto& [labels, times] : workload.collective_times) collective_times.push_back(times);
    if (collective_times.size() < kFewestPeers) return;
    for (const Outlier& one :
         outliers(collective_times, {.is_high = false,
                                     .relative_gap = kMuchShorter,
                                     .most_together = most_together(collective_times.size())}))
      note(place(workload.collective_times[one.index].first), one,
           fmt::format("it came last to collectives, spending {} in each, against {}", short_seconds(one.own),
                       short_seconds(one.usual)));
  }

  // Without the windows in which its utilization was under `least`.
  std::vector<WindowMeans> means_while_busy(WindowMeans GpuWindowMeans::* which, double least) const {
    std::vector<WindowMeans> window_means;
    for (const GpuAssessment* gpu : gpus_) {
      const WindowMeans& busy = gpu->window_means.utilization;
      WindowMeans& means = window_means.emplace_back(gpu->window_means.*which);
      for (std::size_t i = 0; i < means.size(); ++i)
        means[i] = i < busy.size() && busy[i] >= least ? means[i] : NAN;
    }
    return window_means;
  }

  void compare_gpus() {
    constexpr double kStarvedGap = 0.2;
    const std::size_t count = gpus_.size();
    if (count < kFewestPeers) return;
    const auto place = [&](const Outlier& one) { return places_.of_gpu(gpus_[one.index]->labels); };
    for (const Outlier& one :
         outliers(means_while_busy(&GpuWindowMeans::throttled, limits_.throttled_utilization),
                  {.relative_gap = 1, .absolute_gap = limits_.throttled_share, .most_together = count / 4}))
      note(place(one), one,
           fmt::format("heat or a hardware limit held it back {} of the time, against {}", percent(one.own),
                       percent(one.usual)),
           true);
    for (const Outlier& one :
         outliers(means_while_busy(&GpuWindowMeans::clock, limits_.throttled_utilization),
                  {.is_high = false,
                   .relative_gap = limits_.straggler_gap,
                   .most_together = most_together(count)}))
      note(place(one), one,
           fmt::format("its clock was {}, against {}", format_value(one.own, Unit::kHertz),
                       format_value(one.usual, Unit::kHertz)),
           true);

    // A few GPUs may well be one stage each.
    if (count < 2 * kFewestPeers && stages_ != 1.0) return;
    for (const Outlier& one :
         outliers(means_while_busy(&GpuWindowMeans::utilization, limits_.idle_utilization),
                  {.is_high = false, .absolute_gap = kStarvedGap, .most_together = most_together(count)})) {
      if (one.usual >= limits_.saturated_utilization)
        note(place(one), one,
             fmt::format("its utilization was {}, while the others spun at {}", percent(one.own),
                         percent(one.usual)));
    }
  }

  // Stacks show who waits for whom, which the other signs only suggest. Those of the same ranks become its
  // evidence. Of the rest only faults of the hardware are left, since they are measured.
  Finding fold_into(const SlowRanks& slow) {
    Finding finding{
        .id = "straggler", .message = describe_slow_ranks(slow), .advice = advice_for_slow_ranks(slow)};
    std::size_t folded = 0;
    for (const int rank : slow.slow.ranks) {
      const Place place = places_.of_rank(std::to_string(rank));
      const auto signs = signs_.extract(place);
      // A slow line of code says nothing against the node that ran it.
      const bool is_hardware = signs && signs.mapped().is_hardware;
      for (Labels& labels : (is_hardware ? place : Place{place.rank}).labels())
        finding.at_fault.push_back(std::move(labels));
      if (signs && folded++ < kNamed) finding.message += " " + finding_for(place, signs.mapped()).message;
    }
    std::erase_if(signs_, [](const auto& entry) { return !entry.second.is_hardware; });
    return finding;
  }

  Finding finding_for(const Place& place, Signs signs) const {
    for (const GpuAssessment* gpu : gpus_) {
      const auto errors =
          std::max({gpu->metrics.increase("gpu_pcie_replays"), gpu->metrics.increase("gpu_nvlink_crc_errors"),
                    gpu->metrics.increase("gpu_nvlink_replays")});
      if (gpu->labels == place.gpu && errors > 0.0)
        signs.texts.push_back("its links had " + counted(std::llround(*errors), "error"));
    }
    Finding finding{"straggler",
                    fmt::format("For {}, {} lagged its peers: {}.", format_duration(signs.time),
                                place.describe(job_.vendor()), join(signs.texts, "; ")),
                    place.labels()};
    if (signs.is_hardware)
      finding.advice =
          "In a synchronous job every rank waits for it. Rerun without that node, whose hardware needs a "
          "check.";
    return finding;
  }

  const JobAssessment& job_;
  const Thresholds& limits_;
  RankPlaces places_;
  std::optional<double> stages_;
  std::vector<const GpuAssessment*> gpus_;
  std::map<Place, Signs> signs_;
};

}  // namespace

std::vector<Finding> find_stragglers(const Evidence& facts) {
  // A server's replicas wait for nobody.
  return facts.job.job.kind == job_kind::kServing ? std::vector<Finding>() : StragglerSearch(facts).run();
}

}  // namespace fw
