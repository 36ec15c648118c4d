#include "query/series/series_view.h"

#include <set>
#include "analysis/series/derive.h"
#include "analysis/series/statistics.h"
#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/hardware/node_info.h"
#include "core/job/document.h"
#include "core/metrics/series_merge.h"
#include "query/report/assess_job.h"
#include "query/report/gpu_roster.h"
#include "query/report/report_notes.h"
#include "query/series/bands.h"
#include "query/series/checked_series.h"

namespace fw {
namespace {

// Tells which subjects are wanted, and afterwards which wishes matched nothing.
class SubjectFilter {
 public:
  SubjectFilter(SeriesRequest request, const std::vector<Document>& documents)
      : request_(std::move(request)) {
    seen_["gpu"];
    for (const GpuInfo& gpu : read_all<GpuInfo>(documents)) {
      if (!gpu.worker.empty()) pods_[subject_identity(gpu.labels)] = gpu.worker;
      const std::string name = gpu_display_name(gpu.labels);
      std::replace(request_.gpus.begin(), request_.gpus.end(), gpu.mig_uuid, name);
      admits(gpu.labels);
      // A slice's power and clocks are its board's.
      if (gpu.labels.contains(label::kMig) && std::ranges::count(request_.gpus, name) > 0)
        sliced_boards_.push_back(board_identity(gpu.labels));
    }
  }

  bool admits(const Labels& labels) {
    const std::string node = label_value(labels, label::kNode);
    // A GPU or a mount belongs to its pod, or else to the worker of its node.
    const std::string worker = labels.contains(label::kWorker) ? label_value(labels, label::kWorker)
                               : pods_.contains(subject_identity(labels)) ? pods_.at(subject_identity(labels))
                                                                          : node;
    const bool by_node = matches("node", request_.nodes, {node});
    const bool by_worker = matches("worker", request_.workers, {worker});
    const bool by_gpu =
        !is_gpu(labels) || matches("gpu", request_.gpus,
                                   {gpu_display_name(labels), label_value(labels, label::kGpu),
                                    label_value(labels, label::kUuid)});
    const bool for_a_slice = is_gpu(labels) && !labels.contains(label::kMig) &&
                             std::ranges::count(sliced_boards_, board_identity(labels)) > 0;
    return by_node && by_worker && (by_gpu || for_a_slice);
  }

  Result<void> check() const {
    for (const auto& [what, wanted] :
         {std::pair("node", &request_.nodes), {"worker", &request_.workers}, {"gpu", &request_.gpus}}) {
      const auto seen = seen_.find(what);
      for (const std::string& name : *wanted) {
        if (seen == seen_.end() || std::ranges::count(seen->second, name) > 0) continue;
        return absent("the job has no {} {}.{}", what, quoted_excerpt(name),
                      is_digit(name[0]) ? "" : did_you_mean(name, seen->second));
      }
    }
    return {};
  }

 private:
  bool matches(const char* what, const std::vector<std::string>& wanted,
               const std::vector<std::string>& names) {
    if (wanted.empty()) return true;
    seen_[what].insert(seen_[what].end(), names.begin(), names.end());
    return std::find_first_of(wanted.begin(), wanted.end(), names.begin(), names.end()) != wanted.end();
  }

  SeriesRequest request_;
  std::vector<std::string> sliced_boards_;
  Labels pods_;
  std::map<std::string, std::vector<std::string>> seen_;
};

class LineMaker {
 public:
  LineMaker(const Job& job, const ResolvedRange& range, Aggregation aggregation)
      : range_(range),
        aggregation_(aggregation),
        interval_(job.schedule.interval_at(range.lived.end - job.start)),
        step_(choose_step(range.asked.length(), interval_)) {}

  Millis step() const { return step_; }

  std::optional<SeriesLine> from_points(const Metric& metric, const Subject& subject,
                                        PointSpan points) const {
    const auto statistics = shown_statistics(subject, metric, points, range_.weighted);
    if (!statistics) return std::nullopt;
    const bool keeps_detail = metric.kind == Kind::kCounter || metric.kind == Kind::kBits;
    SeriesLine line{&metric,
                    subject.labels,
                    if_known(statistics->last),
                    if_known(statistics->min),
                    if_known(statistics->mean),
                    statistics->max,
                    keeps_detail ? finer_step(step_, interval_) : step_};
    const PointSpan extremes =
        aggregation_ == Aggregation::kMax || aggregation_ == Aggregation::kMin
            ? subject.points(std::string(metric.key) +
                             (aggregation_ == Aggregation::kMax ? kMostSuffix : kLeastSuffix))
            : PointSpan();
    // A job's last sample can be stamped a moment after its end.
    line.points = coarsen(extremes.empty() ? points : extremes, metric.kind,
                          {range_.lived.start, range_.lived.end + 1}, line.step, aggregation_);
    const PointSpan shown = within(points, range_.lived);
    for (std::size_t i = 1; i < shown.size(); ++i) {
      if (shown[i].time - shown[i - 1].time >= line.step && follows_gap(shown, i))
        line.gaps.push_back({shown[i - 1].time, shown[i].time});
    }
    if (metric.kind == Kind::kBits) line.min = line.mean = std::nullopt;
    return line;
  }

  // For each step, the state that took most of it.
  std::optional<SeriesLine> from_timeline(const Metric& metric, const GpuAssessment& gpu) const {
    const std::vector<StateSpan>& spans = gpu.timeline.spans;
    if (spans.empty()) return std::nullopt;
    SeriesLine line{.metric = &metric,
                    .labels = gpu.labels,
                    .last = static_cast<double>(spans.back().state),
                    .step = step_};
    auto span = spans.begin();
    for (Millis start = range_.weighted.start; span != spans.end(); start += step_) {
      const TimeRange bucket{start, start + step_};
      std::map<GpuState, Millis> times;
      for (auto at = span; at != spans.end() && at->range.start < bucket.end; ++at)
        times[at->state] += at->range.overlap(bucket);
      if (!times.empty())
        line.points.push_back(
            {std::min(bucket.end, range_.lived.end), static_cast<double>(leading_state(times)), step_});
      while (span != spans.end() && span->range.end <= bucket.end) ++span;
    }
    return line;
  }

 private:
  ResolvedRange range_;
  Aggregation aggregation_;
  Millis interval_, step_;
};

// The keys that tell how much of a memory there is.
std::vector<Key> capacity_keys(const Metric& metric) {
  if (metric.key == "gpu_memory_used") return {"gpu_memory_total"};
  return is_one_of(metric.key, {"memory_usage", "memory_peak", "memory_cache", "memory_with_swap"})
             ? std::vector<Key>{"memory_limit", "memory_request"}
             : std::vector<Key>();
}

// Without a reservation, a worker may use all of its machine's.
std::optional<double> capacity_of(const Metric& metric, const Subject& subject,
                                  const std::vector<Document>& documents) {
  std::optional<double> capacity;
  for (const Key key : capacity_keys(metric)) {
    if (const PointSpan points = subject.points(key.name()); !points.empty())
      capacity = tighter(capacity, points.back().value);
  }
  if (capacity || capacity_keys(metric).empty() || is_gpu(subject.labels)) return capacity;
  const Labels node = {{label::kNode, label_value(subject.labels, label::kNode)}};
  const auto host = std::ranges::find_if(documents, [&](const Document& document) {
    return is_a<HostInfo>(document) && document.labels == node;
  });
  return host == documents.end() ? std::nullopt : from_fields<HostInfo>(host->fields).memory_bytes;
}

// A gauge is shown as it is stored, and a week of it is too much to copy.
PointSpan stored_or_derived(const Subject& subject, const Metric& metric, Points& derived) {
  const PointSpan stored = metric.kind == Kind::kGauge ? subject.points(metric.key) : PointSpan();
  if (!stored.empty()) return stored;
  derived = shown_points(subject, metric);
  return derived;
}

// Totals and derived metrics are worked out sample by sample.
std::vector<std::string> only_charted(const SeriesRequest& request) {
  std::vector<std::string> keys, inputs;
  for (const Metric* metric : request.metrics) {
    const bool is_as_stored = metric->kind == Kind::kGauge && metric->source.empty() &&
                              (!request.has_totals || metric->combine == Combine::kNever);
    for (std::string& key : input_keys(*metric)) (is_as_stored ? keys : inputs).push_back(std::move(key));
  }
  std::erase_if(keys, [&](const std::string& key) { return std::ranges::count(inputs, key) > 0; });
  return keys;
}

struct Gathered {
  const Metric* metric;
  SeriesCombiner total;
  std::vector<SeriesLine> lines;
};

bool needs_report(const Gathered& one) {
  return one.metric->unit == Unit::kState ||
         (one.metric->per == Per::kJob && one.lines.empty() &&
          (one.metric->kind == Kind::kDerived || one.metric == &Key("train_tokens").metric()));
}

// The series that need the model, or the number of GPUs.
Points job_points(const Workload& workload, const Metric& metric) {
  if (&metric == &Key("inference_mbu").metric())
    return workload.inference ? workload.inference->mbu_points : Points();
  if (!workload.training) return {};
  const Training& training = *workload.training;
  const auto mfu =
      training.mfu && training.mfu->source != "estimate" ? std::optional(training.mfu->value) : std::nullopt;
  const auto usual = metric.unit == Unit::kRatio ? mfu : training.tokens_per_second;
  Points points = usual ? training.pace : Points();
  for (Point& point : points) point.value *= *usual;
  std::erase_if(points, [&](const Point& point) { return !is_possible(metric, point.value); });
  return points;
}

void add_from_report(const JobAssessment& report, const LineMaker& maker, SubjectFilter& filter,
                     Gathered& one) {
  if (one.metric->unit != Unit::kState) {
    const Points points = job_points(report.workload, *one.metric);
    if (auto line = maker.from_points(*one.metric, {}, points)) one.lines.push_back(std::move(*line));
    one.total.add(points);
    return;
  }
  for (const GpuAssessment& gpu : report.gpus) {
    if (auto line = filter.admits(gpu.labels) ? maker.from_timeline(*one.metric, gpu) : std::nullopt)
      one.lines.push_back(std::move(*line));
  }
}

const Vendor& vendor_of(const std::vector<Document>& documents) {
  const auto gpu = std::ranges::find_if(documents, is_a<GpuInfo>);
  return gpu == documents.end() ? vendor::kNvidia
                                : vendor_named(from_fields<GpuInventory>(gpu->fields).vendor);
}

void select_inputs(const Metric& metric, SeriesSelector& selector) {
  for (std::string& key : input_keys(metric)) selector.keys.push_back(std::move(key));
  for (const Key key : capacity_keys(metric)) selector.keys.emplace_back(key.name());
}

void assemble(std::vector<Gathered>& gathered, const LineMaker& maker, bool only_totals, SeriesView& view) {
  for (Gathered& one : gathered) {
    if (one.lines.empty()) view.without_data.push_back(one.metric);
    const bool wants_total = one.metric->combine != Combine::kNever && (only_totals || one.lines.size() > 1);
    if (auto total = wants_total ? maker.from_points(*one.metric, {}, one.total.result()) : std::nullopt) {
      total->members = std::ssize(one.lines);
      (only_totals ? view.lines : view.totals).push_back(std::move(*total));
    }
    if (!only_totals)
      view.lines.insert(view.lines.end(), std::make_move_iterator(one.lines.begin()),
                        std::make_move_iterator(one.lines.end()));
  }
}

}  // namespace

Result<SeriesView> build_series_view(Store& store, const Job& job, const ResolvedRange& range,
                                     const SeriesRequest& request, const Rules& rules) {
  const LineMaker maker(job, range, request.aggregation);
  const auto documents = store.documents(job);
  if (!documents) return documents.error();
  const GpuRoster roster(*documents, range.lived);
  SubjectFilter filter(request, *documents);
  SeriesSelector selector{
      .range = range.weighted, .step = maker.step(), .charted = {only_charted(request), range.lived}};
  const bool wants_estimate = std::ranges::count(request.metrics, &Key("train_mfu_estimate").metric()) > 0;
  std::vector<Gathered> gathered;
  for (const Metric* metric : request.metrics) {
    gathered.push_back({metric, {metric->kind, metric->combine}});
    select_inputs(*metric, selector);
  }
  std::set<Labels> logs;  // Ranks that all print the same steps each record them.
  const auto read = read_checked_series(store, job, selector, [&](Subject subject) {
    if (!filter.admits(subject.labels) ||
        (subject.labels.contains(label::kOrigin) && !logs.insert(subject.labels).second))
      return;
    if (wants_estimate && is_gpu(subject.labels))
      add_mfu_estimate(subject, rules.gpu_name(roster.inventory_of(subject.labels)));
    for (Gathered& one : gathered) {
      Points derived;
      const PointSpan points = stored_or_derived(subject, *one.metric, derived);
      auto line = maker.from_points(*one.metric, subject, points);
      if (!line) continue;
      line->capacity = capacity_of(*one.metric, subject, *documents);
      one.lines.push_back(std::move(*line));
      if (request.has_totals)
        one.total.add(points, is_gpu(subject.labels) ? roster.held(subject.labels).back().end : -kForever);
    }
  });
  if (!read) return read.error();

  if (std::ranges::any_of(gathered, needs_report)) {
    const auto report = assess_job(store, job, *documents, range, rules);
    if (!report) return report.error();
    for (Gathered& one : gathered) {
      if (needs_report(one)) add_from_report(*report, maker, filter, one);
    }
  }
  if (auto checked = filter.check(); !checked) return checked.error();
  SeriesView view{job, range.asked, maker.step(), request.aggregation};
  view.vendor = &vendor_of(*documents);
  view.quality = store.take_quality();
  for (std::string& text : describe_losses(losses_of(*read))) view.quality.notes.insert(std::move(text));
  assemble(gathered, maker, request.only_totals, view);
  fold_into_bands(view, request.most_lines);
  return view;
}

}  // namespace fw
