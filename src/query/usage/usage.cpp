#include "query/usage/usage.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/statistics.h"
#include "core/text.h"

namespace fw {
namespace {

constexpr std::size_t kPatternCount = std::size(kWastePatterns), kUsualJobRows = 100;
using ByPattern = std::array<double, kPatternCount>;

Names::Id name_in(const Holding& holding, std::string_view dimension) {
  if (dimension == "user") return holding.user;
  if (dimension == "account") return holding.account;
  if (dimension == "partition") return holding.partition;
  if (dimension == "model") return holding.model;
  if (dimension == "node") return holding.nodes;
  // A namespace owns its workloads, and so stands as their user.
  return holding.is_pod ? holding.user : dimension == "group" ? holding.account : 0;
}

// A tally while it is being summed. A job's holdings come together.
class Sum {
 public:
  void add(const Holding& holding, const Hours& hours, double share, std::size_t job) {
    if (job != job_) close_job();
    job_ = job;
    tally.add(hours, share);
    in_job_.held += hours.held;
    in_job_.measured += hours.measured;
    in_job_.active += hours.active;
    if (hours.held > 0 && holding.interruption != Cause::kNone)
      ++tally.interruptions[static_cast<std::size_t>(holding.interruption)];
    if (holding.productive_share >= 0) {
      tally.with_steps += hours.held * share;
      tally.in_steps += hours.held * share * holding.productive_share;
    }
    for (std::size_t i = 0; i < kPatternCount && holding.patterns.any(); ++i) {
      if (holding.patterns[i]) seconds[i] += kWastePatterns[i].seconds_in(hours) * share;
    }
  }

  Tally finish() {
    close_job();
    tally.median_activity = median(std::move(activities_));
    double most = 0;
    for (std::size_t i = 0; i < kPatternCount; ++i) {
      if (kWastePatterns[i].is_habit() || seconds[i] <= most) continue;
      most = seconds[i];
      tally.pattern = &kWastePatterns[i];
    }
    return std::move(tally);
  }

  Tally tally;
  ByPattern seconds{};

 private:
  void close_job() {
    if (job_ == 0) return;
    ++tally.jobs;
    tally.gpu_jobs += in_job_.held > 0;
    if (in_job_.measured > 0) activities_.push_back(in_job_.active / in_job_.measured);
    in_job_ = {};
  }

  std::size_t job_ = 0;
  GpuTime in_job_;
  std::vector<double> activities_;
};

class Tallier {
 public:
  Tallier(const Holdings& holdings, const UsageRequest& request, const Tariff& tariff)
      : names_(holdings.names),
        usage_{holdings.period, request, tariff},
        is_by_job_(request.by == "job"),
        is_by_node_(request.by == "node") {
    if (usage_.period.start <= 0) fit_period(holdings);
    const Millis length = usage_.period.length();
    step_ = request.step > 0       ? request.step
            : length <= 2 * kDay   ? kHour
            : length <= 100 * kDay ? kDay
                                   : 7 * kDay * (1 + length / (700 * kDay));
    for (Millis from = usage_.period.start; from < usage_.period.end; from += step_)
      usage_.trend.push_back({{}, {from, std::min(from + step_, usage_.period.end)}});
    for (std::size_t i = 0; i < kPatternCount; ++i) wastes_[i].pattern = &kWastePatterns[i];
  }

  void take(const Holding& holding) {
    if (!last_ || holding.id != last_->id || holding.user != last_->user) {
      close_job();
      ++job_;
    }
    last_ = &holding;
    const auto [price, is_new] = prices_.try_emplace(holding.model);
    if (is_new) price->second = usage_.tariff.price_of(names_[holding.model]);
    const Hours hours = Hours::of(holding.recorded, holding.held, holding.is_lost, price->second);
    in_job_.measured += hours.measured;
    in_job_.active += hours.active;
    const double share = share_wanted(holding);
    if (share == 0) return;

    totals_.add(holding, hours, share, job_);
    usage_.is_simulated |= holding.is_simulated;
    add_to_rows(holding, hours, share);
    add_to_trend(holding.time, hours, share);
    for (std::size_t i = 0; i < kPatternCount && holding.patterns.any(); ++i) {
      const double seconds = holding.patterns[i] ? kWastePatterns[i].seconds_in(hours) * share : 0;
      if (seconds <= 0) continue;
      wasted_in_job_[i] += seconds;
      job_wasted_ = true;
      if (price->second && !kWastePatterns[i].is_habit())
        wastes_[i].cost = wastes_[i].cost.value_or(0) + *price->second * seconds / to_seconds(kHour);
    }
  }

  Usage finish() {
    close_job();
    usage_.totals = totals_.finish();
    usage_.cluster_activity = cluster_.activity();
    usage_.cluster_median_activity = median(std::move(activities_));
    for (auto& [name, sum] : sums_) {
      usage_.rows.push_back(sum.finish());
      usage_.rows.back().name = name;
    }
    keep_first_rows();
    std::stable_sort(wastes_.begin(), wastes_.end(),
                     [](const Waste& a, const Waste& b) { return a.seconds > b.seconds; });
    for (const Waste& waste : wastes_) {
      if (waste.seconds > 0) (waste.pattern->is_habit() ? usage_.habits : usage_.waste).push_back(waste);
    }
    return std::move(usage_);
  }

 private:
  void fit_period(const Holdings& holdings) {
    TimeRange seen{usage_.period.end, 0};
    for (const Holding& holding : holdings.all)
      seen = {std::min(seen.start, holding.time.start), std::max(seen.end, holding.time.end)};
    usage_.period = {seen.start, std::max(seen.start, seen.end)};
  }

  const std::vector<std::string>& nodes_of(const Holding& holding) {
    const auto [known, is_new] = nodes_.try_emplace(holding.nodes);
    if (is_new) known->second = nodes_in(names_[holding.nodes]);
    if (known->second.empty()) known->second.emplace_back();
    return known->second;
  }

  // A job's nodes get equal parts of it.
  double share_wanted(const Holding& holding) {
    const UsageRequest& request = usage_.request;
    double share = 1;
    for (const auto& [dimension, name] : request.where) {
      if (dimension == "node") {
        const auto& nodes = nodes_of(holding);
        share = static_cast<double>(std::count(nodes.begin(), nodes.end(), name)) /
                static_cast<double>(nodes.size());
      } else if (names_[name_in(holding, dimension)] != name) {
        return 0;
      }
    }
    return !request.may_see || request.may_see(names_[holding.user], names_[holding.account]) ? share : 0;
  }

  void add_to_rows(const Holding& holding, const Hours& hours, double share) {
    if (is_by_job_) {
      if (!one_job_) one_job_.emplace();
      one_job_->add(holding, hours, share, job_);
      return;
    }
    const Names::Id id = name_in(holding, usage_.request.by);
    std::vector<Sum*>& rows = rows_of_[id];
    if (rows.empty() && is_by_node_) {
      const Labels& where = usage_.request.where;
      for (const std::string& node : nodes_of(holding)) {
        if (!where.contains("node") || where.at("node") == node) rows.push_back(&sums_[node]);
      }
    }
    if (rows.empty()) rows.push_back(&sums_[names_[id]]);
    for (Sum* row : rows) row->add(holding, hours, share / static_cast<double>(rows.size()), job_);
  }

  void add_to_trend(TimeRange time, const Hours& hours, double share) {
    for (std::size_t i = (time.start - usage_.period.start) / step_;
         i < usage_.trend.size() && usage_.trend[i].time.start < time.end; ++i)
      usage_.trend[i].add(hours, share * static_cast<double>(usage_.trend[i].time.overlap(time)) /
                                     static_cast<double>(time.length()));
  }

  void close_job() {
    if (in_job_.measured > 0) activities_.push_back(in_job_.active / in_job_.measured);
    cluster_.GpuTime::add(std::exchange(in_job_, {}));
    for (std::size_t i = 0; i < kPatternCount && job_wasted_; ++i) {
      const double seconds = std::exchange(wasted_in_job_[i], 0);
      Waste& waste = wastes_[i];
      waste.seconds += seconds;
      waste.jobs += seconds > 0;
      if (seconds > waste.worst_seconds)
        std::tie(waste.worst_seconds, waste.worst_job, waste.worst_name, waste.worst_user) =
            std::tie(seconds, last_->id, names_[last_->name], names_[last_->user]);
    }
    job_wasted_ = false;
    if (!one_job_) return;
    Tally& row = usage_.rows.emplace_back(one_job_->finish());
    one_job_.reset();
    std::tie(row.name, row.job_name, row.user) =
        std::tie(last_->id, names_[last_->name], names_[last_->user]);
    if (usage_.rows.size() / 2 > most_rows() + kUsualJobRows) keep_first_rows();
  }

  std::size_t most_rows() const {
    return usage_.request.limit.value_or(is_by_job_ ? kUsualJobRows : usage_.rows.size());
  }

  void keep_first_rows() {
    std::vector<Tally>& rows = usage_.rows;
    const bool by_waste = usage_.request.sort == "waste";
    const auto weight = [&](const Tally& row) {
      return std::pair(by_waste ? row.wasted() : row.held, row.held);
    };
    const auto kept = static_cast<std::ptrdiff_t>(std::min(rows.size(), most_rows()));
    std::partial_sort(rows.begin(), rows.begin() + kept, rows.end(), [&](const Tally& a, const Tally& b) {
      return weight(a) != weight(b) ? weight(a) > weight(b) : natural_less(a.name, b.name);
    });
    usage_.rows_left_out += rows.size() - kept;
    rows.resize(kept);
  }

  const Names& names_;
  Usage usage_;
  bool is_by_job_, is_by_node_, job_wasted_ = false;
  Millis step_ = 0;
  const Holding* last_ = nullptr;
  std::size_t job_ = 0;
  Sum totals_;
  std::optional<Sum> one_job_;
  std::map<std::string, Sum> sums_;
  std::unordered_map<Names::Id, std::vector<Sum*>> rows_of_;
  std::unordered_map<Names::Id, std::vector<std::string>> nodes_;
  std::unordered_map<Names::Id, std::optional<double>> prices_;
  std::array<Waste, kPatternCount> wastes_;
  ByPattern wasted_in_job_{};
  // Of every job, wanted or not.
  GpuTime in_job_;
  Hours cluster_;
  std::vector<double> activities_;
};

}  // namespace

std::optional<double> Tally::seconds_between_failures() const {
  const auto failures = static_cast<double>(interrupted_by(Cause::kHardware));
  return failures > 0 ? std::optional(held / 1000 / failures) : std::nullopt;
}

Result<void> check_usage_request(const UsageRequest& request) {
  if (std::count(kUsageDimensions.begin(), kUsageDimensions.end(), request.by) == 0)
    return misuse("usage is by {}, not {}.{}", join(kUsageDimensions, ", "), quoted_excerpt(request.by),
                  did_you_mean(request.by, kUsageDimensions));
  return is_one_of(request.sort, {"gpu_hours", "waste"})
             ? Result<void>()
             : misuse("usage is sorted by gpu_hours or waste, not {}", quoted_excerpt(request.sort));
}

TimeRange usage_period(const RangeRequest& request, Millis now) {
  const Millis end = request.end.value_or(std::max(now, request.start.value_or(0)));
  return {request.is_lifetime
              ? 0
              : std::max<Millis>(0, request.start.value_or(end - request.window.value_or(7 * kDay))),
          end};
}

Usage tally_usage(const Holdings& holdings, const UsageRequest& request, const Tariff& tariff) {
  Tallier tallier(holdings, request, tariff);
  for (const std::uint32_t index : holdings.by_job) tallier.take(holdings.all[index]);
  return tallier.finish();
}

}  // namespace fw
