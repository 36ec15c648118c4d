#include "server/parameters.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/text.h"
#include "formats/text/timestamp.h"
#include "query/series/metric_selection.h"

namespace fw {
namespace {

std::vector<std::string> list_in(const Fields& query, const char* name) {
  const std::string text = label_value(query, name);
  std::vector<std::string> items;
  for (const std::string_view item : split(text, ',')) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

Result<std::size_t> count_in(const Fields& query, const char* name, std::size_t usual) {
  const auto count = query.contains(name) ? parse_integer(query.at(name)) : static_cast<std::int64_t>(usual);
  return count > 0 ? Result(static_cast<std::size_t>(*count)) : misuse("{} must be 1 or more", name);
}

}  // namespace

Result<RangeRequest> range_in(const Fields& query) {
  constexpr double kLatest = 1e11;
  RangeRequest range;
  for (const auto& [name, time] : {std::pair("start", &range.start), {"end", &range.end}}) {
    if (!query.contains(name)) continue;
    auto seconds = parse_number(query.at(name));
    if (const auto dated = seconds ? std::nullopt : parse_dated_time(query.at(name)))
      seconds = to_seconds(*dated);
    if (!(seconds > -kLatest && seconds < kLatest))
      return misuse("{} must be in seconds since the epoch, or a date such as 2026-03-01", name);
    *time = std::llround(*seconds * kSecond);
  }
  if (range.start && range.end && range.end <= range.start) return misuse("end must be later than start");
  if (!query.contains("window")) return range;
  if (range.start || range.end) return misuse("give either window, or start and end");
  if (query.at("window") == "lifetime") return RangeRequest{.is_lifetime = true};
  const auto window = parse_duration(query.at("window"));
  return window ? Result(RangeRequest{*window}) : window.error();
}

Result<SeriesRequest> series_request_in(const Fields& query) {
  const auto metrics = select_metrics(list_in(query, "metric"), list_in(query, "group"));
  if (!metrics) return metrics.error();
  const auto aggregation = query.contains("agg") ? parse_aggregation(query.at("agg")) : Aggregation::kInstant;
  if (!aggregation) return misuse("agg is instant, mean, max or min");
  const std::string totals = query.contains("totals") ? query.at("totals") : "also";
  if (!is_one_of(totals, {"also", "only", "none"})) return misuse("totals is also, only or none");
  const auto most = count_in(query, "max_series", kAllJobs);
  if (!most) return most.error();
  return SeriesRequest{metrics->empty() ? default_metrics() : *metrics,
                       list_in(query, "node"),
                       list_in(query, "worker"),
                       list_in(query, "gpu"),
                       *aggregation,
                       totals == "only",
                       totals != "none",
                       *most};
}

Result<ThreadChoice> thread_choice_in(const Fields& query) {
  return parse_thread_choice(list_in(query, "rank"), label_value(query, "role"));
}

Result<JobSearch> search_in(const Fields& query) {
  constexpr std::size_t kUsualLimit = 50, kFullPage = 10'000;
  const auto range = range_in(query);
  if (!range) return range.error();
  const auto limit = count_in(query, "limit", kUsualLimit);
  if (!limit) return limit.error();
  const auto text = [&](const char* name) { return label_value(query, name); };
  if (!is_one_of(text("order"), {"", "asc", "desc"})) return misuse("order is asc or desc");
  if (!is_one_of(text("arrays"), {"", "folded"})) return misuse("arrays can only be folded");
  const auto set_in = [&](const char* name) {
    const std::vector<std::string> items = list_in(query, name);
    return std::set(items.begin(), items.end());
  };
  JobSearch search{.filter = {.id_prefix = text("id_prefix"),
                              .scheduler_id = text("scheduler_id"),
                              .name = text("name"),
                              .name_part = text("name_part"),
                              .user = text("user"),
                              .range = {range->start.value_or(-kForever), range->end.value_or(kForever)},
                              .account = text("account"),
                              .tags = set_in("tag"),
                              .arrays = set_in("array")},
                   .nodes = list_in(query, "node"),
                   .words = text("search"),
                   .order = {query.contains("sort") ? text("sort") : "created", text("order") == "asc"},
                   .page = {std::min(*limit, kFullPage), text("after")},
                   .folds_arrays = text("arrays") == "folded"};
  if (search.order.key.starts_with('-')) search.order = {search.order.key.substr(1), false};
  for (const std::string& name : list_in(query, "state")) {
    const auto state = parse_job_state(name);
    if (!state) return misuse("no state is called {}", quoted_excerpt(name));
    search.filter.states.push_back(*state);
  }
  return search;
}

Result<UsageRequest> usage_request_in(const Fields& query) {
  constexpr std::size_t kUsualRows = 200;
  const auto limit = count_in(query, "limit", kUsualRows);
  if (!limit) return limit.error();
  const auto offset = query.contains("offset") ? parse_integer(query.at("offset")) : 0;
  if (!(offset >= 0)) return misuse("offset must be 0 or more");
  UsageRequest request{
      .limit = *limit, .offset = static_cast<std::size_t>(*offset), .search = label_value(query, "search")};
  for (const std::string& name : list_in(query, "without")) {
    if (name == "job" || std::ranges::count(kUsageDimensions, name) == 0)
      return misuse("without takes what jobs may lack, such as account or qos, and not {}",
                    quoted_excerpt(name));
    request.where[name] = "";
  }
  for (const auto& [name, value] : query) {
    if (name == "by" || name == "sort") (name == "by" ? request.by : request.sort) = value;
    if (std::count(kUsageDimensions.begin(), kUsageDimensions.end(), name) > 0) request.where[name] = value;
  }
  const auto checked = check_usage_request(request);
  return checked ? Result(std::move(request)) : checked.error();
}

}  // namespace fw
