#include "store/prometheus/read/group_reader.h"

#include <algorithm>
#include <deque>

#include "core/base/text.h"
#include "core/metrics/catalogue.h"
#include "formats/gpu_log/rows/row_times.h"
#include "store/prometheus/promql.h"
#include "store/prometheus/read/exporters.h"
#include "store/prometheus/run_together.h"

namespace fw {
namespace {

void infer_intervals(Points& points, Millis otherwise) {
  std::vector<Millis> times, steps;
  for (const Point& point : points) {
    if (!times.empty()) steps.push_back(point.time - times.back());
    times.push_back(point.time);
  }
  const std::vector<Millis> intervals =
      intervals_in_force(times, steps.size() > 1 ? median_step(std::move(steps)) : otherwise);
  for (std::size_t i = 0; i < points.size(); ++i) points[i].interval = intervals[i];
}

void set_scheduled_intervals(Series& series, const Placement& placement) {
  const auto pace = placement.paces.find(series.info.key);
  Millis before = placement.facts().start;
  for (Point& point : series.points) {
    const Millis elapsed = point.time - placement.facts().start;
    // `run` reads a GPU as soon as it has found it, and that reading covers no time.
    const bool is_before_first_tick = placement.facts().agent.empty() && &point == series.points.data() &&
                                      elapsed < placement.facts().schedule.next_after(0) &&
                                      point.time < placement.span().end;
    point.interval =
        elapsed <= 0 || is_before_first_tick
            ? 0
            : std::max(placement.facts().schedule.interval_at(elapsed),
                       pace == placement.paces.end() ? 0 : std::min(pace->second, point.time - before));
    before = point.time;
  }
}

// Even one missing step must be a gap.
void set_step_intervals(Points& points, Millis step, Kind kind) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Millis since = i == 0 ? step : points[i].time - points[i - 1].time;
    points[i].interval =
        since > step && kind != Kind::kCounter ? std::min(step, (since - 1) / kGapIntervals) : step;
  }
}

// One exporter's series for one group.
class ExporterRead {
 public:
  ExporterRead(Engine& engine, const PlacementGroup& group, const ExporterReader& reader,
               const SeriesSelector& selector, Millis step)
      : engine_(engine),
        group_(group),
        reader_(reader),
        selector_(selector),
        matchers_(group.matchers(reader.exporter)),
        step_(step),
        range_{std::max(group.span.start, selector.range.start),
               std::min(group.span.end, selector.range.end)} {
    for (const Placement* placement : group.placements)
      interval_ = std::max(interval_, placement->interval());
    if (step_ > 0) step_ = range_.length() / std::max<Millis>(1, (range_.length() + step_ / 2) / step_);
  }

  void plan(double expected_samples, std::vector<std::function<void()>>& tasks) {
    constexpr double kSamplesInRequest = 500'000;
    if (matchers_.empty() || range_.length() < 0) return;
    std::set<std::string> raw, counters;
    for (const Query& query : reader_.queries(engine_.names())) {
      if (!is_wanted(query)) continue;
      if (query.kind == Kind::kCounter) counters.insert(query.name);
      if (!query.expression.empty()) {
        plan_expression(query, tasks);
      } else if (step_ > 0) {
        plan_statistics(query, tasks);
      } else {
        raw.insert(query.name);
      }
    }
    // The samples on either side of the range tell what its edges cover, and a job's last can be stamped
    // after its end.
    const Millis margin = step_ > 0 ? 0 : std::max(kMinute, kGapIntervals * interval_);
    const TimeRange wide{std::max(range_.start - margin, group_.span.start), range_.end + margin};
    if (!raw.empty())
      add(tasks, {}, [=, this] {
        return engine_.samples(engine_.selector(raw, matchers_), wide,
                               1 + std::llround(expected_samples / kSamplesInRequest));
      });
    if (counters.empty() || (step_ == 0 && wide.start == group_.span.start)) return;
    // Where counters stood when the job began, and when the range did.
    for (const Millis start : std::set{group_.span.start, wide.start}) {
      const TimeRange head{start, start + (step_ > 0 ? std::min(2 * interval_, step_ - 1) : 2 * interval_)};
      add(tasks, {}, [=, this] { return engine_.samples(engine_.selector(counters, matchers_), head); });
    }
  }

  void convert(std::vector<Series>& all) {
    for (auto& [form, parts] : results_) {
      std::map<Placement*, SeriesOfPlacement> by_placement;
      for (const EngineSeries& series : joined(parts)) {
        for (Placement* placement : group_.owners(reader_.exporter, series.labels))
          by_placement[placement].push_back(&series);
      }
      for (Placement* placement : group_.placements) {
        for (Series& series : reader_.convert(*placement, by_placement[placement])) {
          if (!form.suffix.empty() && series.info.kind == Kind::kCounter) continue;
          settle(series, *placement, *form.step);
          series.info.key += form.suffix;
          if (!series.points.empty()) all.push_back(std::move(series));
        }
      }
      parts.clear();
    }
  }

 private:
  struct Form {
    std::string suffix;
    std::optional<Millis> step;  // That of the read, unless it is given.
    auto operator<=>(const Form&) const = default;
  };

  bool is_wanted(const Query& query) const {
    const auto& keys = selector_.keys;
    const auto is_open = [](const std::string& key) { return !find_metric(key) && !contains(key, ":m"); };
    if (query.keys.empty()) return keys.empty() || std::any_of(keys.begin(), keys.end(), is_open);
    // The agent's recording of a job has only its worker's series, and that of the node has few of those.
    const Metric* metric = find_metric(query.keys[0]);
    const bool is_of_agent =
        std::none_of(group_.placements.begin(), group_.placements.end(),
                     [](const Placement* placement) { return placement->facts().agent.empty(); });
    if (reader_.exporter == Exporter::kOurJob && is_of_agent && metric->per != Per::kWorker &&
        metric->per != Per::kWorkerOrNode)
      return false;
    return keys.empty() ||
           std::find_first_of(keys.begin(), keys.end(), query.keys.begin(), query.keys.end()) != keys.end();
  }

  void add(std::vector<std::function<void()>>& tasks, Form form, std::function<Fetched()> fetch,
           std::string name = "") {
    if (!form.step) form.step = step_;
    tasks.emplace_back(
        [&into = results_[form].emplace_back(), fetch = std::move(fetch), name = std::move(name)] {
          into = fetch();
          for (EngineSeries& series : into) {
            if (!name.empty()) series.labels["__name__"] = name;
          }
        });
  }

  // They end with the range, so that nothing of a later job is in them.
  TimeRange grid(Millis step, Millis window) const {
    return {range_.end - (range_.length() - window) / step * step, range_.end};
  }

  void plan_expression(const Query& query, std::vector<std::function<void()>>& tasks) {
    // A rate needs two scrapes, however slow they are.
    constexpr Millis kFinest = 30 * kSecond, kShortestWindow = 2 * kMinute;
    const Millis step = std::max({step_, interval_, kFinest}),
                 window = std::max({step, 4 * interval_, kShortestWindow});
    if (range_.length() < window) return;
    std::string text = replace_all(query.expression, "$window", fmt::format("{}ms", window)), expanded;
    for (std::size_t at = text.find("$("); at != std::string::npos; at = text.find("$(")) {
      const std::size_t end = text.find(')', at), comma = std::min(end, text.find(',', at));
      expanded += text.substr(0, at) + engine_.selector({text.substr(at + 2, comma - at - 2)},
                                                        text.substr(comma, end - comma) + matchers_);
      text.erase(0, end + 1);
    }
    add(
        tasks, {"", step}, [=, this] { return engine_.steps(expanded + text, grid(step, window), step); },
        query.name);
  }

  void plan_statistics(const Query& query, std::vector<std::function<void()>>& tasks) {
    const std::string selector = engine_.selector({query.name}, matchers_);
    const auto each_step = [&](const char* statistic, const char* suffix) {
      add(
          tasks, {suffix},
          [=, this] {
            return engine_.steps(over_time(statistic, selector, step_), grid(step_, step_), step_);
          },
          query.name);
    };
    const bool is_chart = selector_.step > 0, is_bits = query.kind == Kind::kBits;
    each_step(is_bits && is_chart ? "max" : is_bits || query.kind == Kind::kCounter ? "last" : "avg", "");
    if (query.kind == Kind::kCounter || !query.has_extremes || (is_bits && is_chart)) return;

    TimeRange shared = range_;
    for (const Placement* placement : group_.placements)
      shared = {std::max(shared.start, placement->span().start + (reader_.is_of_machine ? interval_ + 1 : 0)),
                std::min(shared.end, placement->span().end)};
    for (const auto& [statistic, suffix] : {std::pair("min", kLeastSuffix), {"max", kMostSuffix}}) {
      // The most utilization of each step tells whether a GPU was idle in it.
      if (is_chart || shared.length() < range_.length() - step_ - interval_ ||
          (query.keys[0] == "gpu_utilization" && std::string_view(suffix) == kMostSuffix)) {
        each_step(statistic, suffix);
      } else {
        add(
            tasks, {suffix, shared.length()},
            [=, this, name = statistic] { return engine_.statistic(name, selector, shared); }, query.name);
      }
    }
  }

  static const Fetched& joined(std::deque<Fetched>& parts) {
    Fetched& all = parts[0];
    for (std::size_t i = 1; i < parts.size(); ++i)
      std::move(parts[i].begin(), parts[i].end(), std::back_inserter(all));
    if (parts.size() == 1) return all;
    std::sort(all.begin(), all.end(),
              [](const EngineSeries& a, const EngineSeries& b) { return a.labels < b.labels; });
    for (std::size_t i = 1; i < all.size(); ++i) {
      if (all[i].labels != all[i - 1].labels) continue;
      Points both;
      std::set_union(all[i - 1].points.begin(), all[i - 1].points.end(), all[i].points.begin(),
                     all[i].points.end(), std::back_inserter(both),
                     [](const Point& a, const Point& b) { return a.time < b.time; });
      all[i].points = std::move(both);
      all[i - 1].points.clear();
    }
    std::erase_if(all, [](const EngineSeries& series) { return series.points.empty(); });
    return all;
  }

  void settle(Series& series, const Placement& placement, Millis step) const {
    Points& points = series.points;
    const TimeRange span = placement.span();
    const bool is_counter = series.info.kind == Kind::kCounter,
               is_shared = reader_.is_of_machine && placement.facts().agent != RecordingFacts::kOfNode;
    if (reader_.is_of_machine || !placement.is_written) {
      // A step may reach beyond the placement only where nothing of another job can be in it.
      const Millis slack = step == 0 ? 0 : is_shared ? placement.interval() : step;
      const Millis first = span.start + (is_counter ? 0 : step - slack), last = span.end + slack;
      std::erase_if(points, [&](const Point& point) { return point.time < first || point.time > last; });
    }
    if (points.empty()) return;
    // A gauge that reaches back before the start tells of the job before.
    if (is_shared && step == 0 && !is_counter && placement.is_written &&
        points[0].time < span.start + 2 * placement.interval())
      points.erase(points.begin());
    if (is_shared && series.info.key == "gpu_xid_errors") {
      for (const double earlier = points[0].value; Point & point : points)
        point.value = std::max(0.0, point.value - earlier);
    }
    if (step > 0) return set_step_intervals(points, step, series.info.kind);
    placement.is_written && !placement.facts().from_log ? set_scheduled_intervals(series, placement)
                                                        : infer_intervals(points, placement.interval());
  }

  Engine& engine_;
  const PlacementGroup& group_;
  const ExporterReader& reader_;
  const SeriesSelector& selector_;
  std::string matchers_;
  Millis step_, interval_ = 1;
  TimeRange range_;
  std::map<Form, std::deque<Fetched>> results_;
};

}  // namespace

std::vector<Series> read_group(Engine& engine, const PlacementGroup& group, const SeriesSelector& selector,
                               Millis step, double expected_samples) {
  std::deque<ExporterRead> reads;
  std::vector<std::function<void()>> tasks;
  for (const ExporterReader& reader : exporter_readers())
    reads.emplace_back(engine, group, reader, selector, step).plan(expected_samples, tasks);
  run_together(tasks);
  std::vector<Series> all;
  for (ExporterRead& read : reads) read.convert(all);
  return all;
}

}  // namespace fw
