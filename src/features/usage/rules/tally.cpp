#include "features/usage/rules/tally.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/series/statistics.h"
#include "core/base/text.h"
#include "core/hardware/gpu_model.h"
#include "core/limits/cluster.h"
#include "features/usage/rules/node_sums.h"
#include "features/usage/rules/trend_bars.h"
#include "formats/slurm/hostlist.h"

namespace fw {
namespace {

constexpr std::size_t kUsualJobRows = 100;
constexpr const char* kUndivided = "(not divided)";

using NameIn = Names::Id (*)(const GpuAllocation&);

NameIn name_in(std::string_view dimension) {
  using A = const GpuAllocation&;
  if (dimension == "user") return [](A one) { return one.user; };
  if (dimension == "account") return [](A one) { return one.account; };
  if (dimension == "partition") return [](A one) { return one.partition; };
  if (dimension == "qos") return [](A one) { return one.qos; };
  if (dimension == "model") return [](A one) { return one.model; };
  // A namespace owns its workloads, and so stands as their user.
  if (dimension == "group") return [](A one) { return one.is_pod ? one.user : one.account; };
  return [](A one) { return one.is_pod ? one.user : 0; };
}

class Tallier {
 public:
  Tallier(const GpuAllocations& allocations, const UsageRequest& request, const Tariff& tariff)
      : names_(allocations.names),
        usage_{allocations.period, request, tariff},
        is_by_job_(request.by == "job"),
        is_by_node_(request.by == "node"),
        row_name_(name_in(request.by)),
        search_(lower(request.search)) {
    if (request.where.contains("node")) wanted_node_ = request.where.at("node");
    usage_.notes = allocations.notes;
    if (usage_.period.start <= 0) fit_period(allocations);
    for (const TimeRange bar : trend_bars(usage_.period, request.step)) usage_.trend.push_back({{}, bar});
    for (std::size_t i = 0; i < kPatternCount; ++i) wastes_[i].pattern = &kWastePatterns[i];
  }

  void take(const GpuAllocation& allocation) {
    if (!last_ || allocation.id != last_->id || allocation.user != last_->user) {
      close_job();
      ++job_;
    }
    last_ = &allocation;
    const auto [price, is_new] = prices_.try_emplace({allocation.device, allocation.gres_type});
    if (is_new)
      price->second = usage_.tariff.price_of(names_[allocation.device], names_[allocation.gres_type]);
    const Hours hours =
        Hours::of(allocation.recorded, allocation.held, allocation.end, {allocation.share, price->second});
    in_job_.measured += hours.measured;
    in_job_.active += hours.active;
    const double share = share_wanted(allocation);
    if (share == 0) return;

    totals_.add(allocation, hours, share, job_);
    usage_.is_simulated |= allocation.is_simulated;
    add_to_rows(allocation, hours, share);
    add_to_trend(allocation.time, hours, share);
    for (std::size_t i = 0; i < kPatternCount && allocation.patterns.any(); ++i) {
      const double seconds = allocation.patterns[i] ? seconds_wasted(kWastePatterns[i], hours) * share : 0;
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
    if (!most_rows()) usage_.rows.reserve(by_name_.size() + sums_.size() + by_node_.size());
    for (auto& [name, sum] : by_name_) add_row(names_[name], sum.finish());
    for (auto& [name, sum] : sums_) add_row(name, sum.finish());
    by_node_.finish([&](const std::string& node, const Tally& tally) { add_row(node, tally); });
    if (undivided_jobs_ > 0)
      usage_.notes.push_back(fmt::format(
          "{}: {}, past the limit {} ({}).", wanted_node_ ? "Left out" : "Not divided among nodes",
          counted(undivided_jobs_, "job"), limit::kHostNames.name, limit::kHostNames.describe()));
    keep_first_rows();
    usage_.rows.erase(usage_.rows.begin(),
                      usage_.rows.begin() + std::min(usage_.request.offset, usage_.rows.size()));
    std::ranges::stable_sort(wastes_, std::ranges::greater(), &Waste::seconds);
    for (const Waste& waste : wastes_) {
      if (waste.seconds > 0) (waste.pattern->is_habit() ? usage_.habits : usage_.waste).push_back(waste);
    }
    return std::move(usage_);
  }

 private:
  void fit_period(const GpuAllocations& allocations) {
    TimeRange seen{usage_.period.end, 0};
    for (const GpuAllocation& allocation : allocations.all)
      seen = {std::min(seen.start, allocation.time.start), std::max(seen.end, allocation.time.end)};
    usage_.period = {seen.start, std::max(seen.start + (allocations.all.empty() ? 0 : kSecond), seen.end)};
  }

  // A job's nodes get equal parts of it. Empty past the limit on host names.
  std::optional<double> share_of_node(const GpuAllocation& allocation, const std::string& wanted) {
    const auto [known, is_new] = node_shares_.try_emplace(allocation.nodes);
    double all = 0, found = 0;
    if (is_new && visit_nodes(names_[allocation.nodes], [&](const std::string& node) {
          ++all;
          found += node == wanted ? 1 : 0;
        }))
      known->second = all > 0 ? found / all : wanted.empty() ? 1 : 0;
    return known->second;
  }

  // A fuller name, such as a100_80gb, narrows the model.
  bool is_of_model(const GpuAllocation& allocation, const std::string& wanted) {
    const auto [known, is_new] = wanted_models_.try_emplace({allocation.device, allocation.gres_type});
    if (is_new)
      known->second = names_[allocation.model] == lower(wanted) ||
                      names_device(names_[allocation.device], wanted) ||
                      names_device(names_[allocation.gres_type], wanted);
    return known->second;
  }

  double share_wanted(const GpuAllocation& allocation) {
    const UsageRequest& request = usage_.request;
    for (const auto& [dimension, name] : request.where) {
      if (dimension == "model" && !is_of_model(allocation, name)) return 0;
      if (dimension != "node" && dimension != "model" && names_[name_in(dimension)(allocation)] != name)
        return 0;
    }
    if (request.may_see && !request.may_see(names_[allocation.user], names_[allocation.account])) return 0;
    const auto share = wanted_node_ ? share_of_node(allocation, *wanted_node_) : 1;
    is_undivided_ |= !share;
    return share.value_or(0);
  }

  TallySum& row_of(const GpuAllocation& allocation) {
    if (is_by_job_) return one_job_ ? *one_job_ : one_job_.emplace();
    if (!is_by_node_) return by_name_[row_name_(allocation)];
    is_undivided_ |= by_node_.is_past_limit();
    return sums_[wanted_node_ ? std::string_view(*wanted_node_) : by_node_.is_past_limit() ? kUndivided : ""];
  }

  void add_to_rows(const GpuAllocation& allocation, const Hours& hours, double share) {
    if (!is_by_node_ || wanted_node_ ||
        !by_node_.add(names_[allocation.nodes], allocation, hours, share, job_))
      row_of(allocation).add(allocation, hours, share, job_);
  }

  void add_row(std::string_view name, Tally tally) {
    const auto is_found_in = [&](std::string_view text) { return contains(lower(text), search_); };
    if (!search_.empty() && !is_found_in(name) && !is_found_in(tally.job_name) && !is_found_in(tally.user))
      return;
    if (const auto most = most_rows(); most && usage_.rows.size() / 2 > *most + kUsualJobRows)
      keep_first_rows();
    tally.name = name;
    usage_.rows.push_back(std::move(tally));
  }

  void add_to_trend(TimeRange time, const Hours& hours, double share) {
    if (usage_.trend.empty()) return;
    std::size_t i = std::partition_point(usage_.trend.begin(), usage_.trend.end() - 1,
                                         [&](const TrendPoint& bar) { return bar.time.end <= time.start; }) -
                    usage_.trend.begin();
    if (time.length() == 0) return usage_.trend[i].add(hours, share);
    for (; i < usage_.trend.size() && usage_.trend[i].time.start < time.end; ++i)
      usage_.trend[i].add(hours, share * share_in(usage_.trend[i].time, time));
  }

  void close_job() {
    if (in_job_.measured > 0) activities_.push_back(in_job_.active / in_job_.measured);
    cluster_.GpuTime::add(std::exchange(in_job_, {}));
    for (std::size_t i = 0; i < kPatternCount && job_wasted_; ++i) {
      const double seconds = std::exchange(wasted_in_job_[i], 0);
      Waste& waste = wastes_[i];
      waste.seconds += seconds;
      waste.jobs += seconds > 0;
      // Among equals it is the same job, in whatever order the ledger gave them.
      if (seconds > waste.worst_seconds || (seconds > 0 && seconds == waste.worst_seconds &&
                                            stable_hash(last_->id) < stable_hash(waste.worst_job)))
        std::tie(waste.worst_seconds, waste.worst_job, waste.worst_name, waste.worst_user) =
            std::tie(seconds, last_->id, names_[last_->name], names_[last_->user]);
    }
    job_wasted_ = false;
    undivided_jobs_ += std::exchange(is_undivided_, false) ? 1 : 0;
    if (!one_job_) return;
    Tally row = one_job_->finish();
    one_job_.reset();
    std::tie(row.job_name, row.user) = std::tie(names_[last_->name], names_[last_->user]);
    add_row(last_->id, std::move(row));
  }

  std::optional<std::size_t> most_rows() const {
    const UsageRequest& request = usage_.request;
    if (!request.limit && !is_by_job_) return std::nullopt;
    return request.offset + request.limit.value_or(kUsualJobRows);
  }

  void keep_first_rows() {
    std::vector<Tally>& rows = usage_.rows;
    const bool by_waste = usage_.request.sort == "waste";
    const auto weight = [&](const Tally& row) {
      return std::pair(by_waste ? row.wasted() : row.held, row.held);
    };
    const auto kept = static_cast<std::ptrdiff_t>(std::min(rows.size(), most_rows().value_or(rows.size())));
    std::partial_sort(rows.begin(), rows.begin() + kept, rows.end(), [&](const Tally& a, const Tally& b) {
      return weight(a) != weight(b) ? weight(a) > weight(b) : natural_less(a.name, b.name);
    });
    usage_.rows_left_out += rows.size() - kept;
    rows.resize(kept);
  }

  const Names& names_;
  Usage usage_;
  bool is_by_job_, is_by_node_, job_wasted_ = false, is_undivided_ = false;
  NameIn row_name_;
  std::string search_;
  const GpuAllocation* last_ = nullptr;
  std::size_t job_ = 0;
  TallySum totals_;
  std::optional<TallySum> one_job_;
  std::unordered_map<Names::Id, TallySum> by_name_;
  std::unordered_map<std::string_view, TallySum> sums_;  // By node, of what `by_node_` does not take.
  NodeSums by_node_;
  std::optional<std::string> wanted_node_;
  std::unordered_map<Names::Id, std::optional<double>> node_shares_;
  std::int64_t undivided_jobs_ = 0;
  std::map<std::pair<Names::Id, Names::Id>, std::optional<double>> prices_;
  std::map<std::pair<Names::Id, Names::Id>, bool> wanted_models_;
  std::array<Waste, kPatternCount> wastes_;
  ByPattern wasted_in_job_{};
  // Of every job, wanted or not.
  GpuTime in_job_;
  Hours cluster_;
  std::vector<double> activities_;
};

}  // namespace

std::optional<double> Tally::seconds_between_failures() const {
  const auto failures = static_cast<double>(interrupted_by(InterruptedBy::kHardware));
  return failures > 1 ? std::optional(held / 1000 / failures) : std::nullopt;
}

Result<void> check_usage_request(const UsageRequest& request) {
  if (std::ranges::count(kUsageDimensions, request.by) == 0)
    return misuse("usage is by {}, not {}.{}", join(kUsageDimensions, ", "), quoted_excerpt(request.by),
                  did_you_mean(request.by, kUsageDimensions));
  return is_one_of(request.sort, {"gpu_hours", "waste"})
             ? Result<void>()
             : misuse("usage is sorted by gpu_hours or waste, not {}", quoted_excerpt(request.sort));
}

Usage tally_usage(const GpuAllocations& allocations, const UsageRequest& request, const Tariff& tariff) {
  Tallier tallier(allocations, request, tariff);
  for (const std::uint32_t index : allocations.by_job) tallier.take(allocations.all[index]);
  return tallier.finish();
}

}  // namespace fw
