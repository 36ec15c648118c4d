#include "query/series/overlay.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/base/text.h"
#include "query/jobs/job_labels.h"
#include "query/series/bands.h"

namespace fw {
namespace {

Job stand_in_for(const std::vector<SeriesView>& views) {
  Job all{{.name = counted(std::ssize(views), "job"), .dated = false}, JobState::kEnded};
  for (const SeriesView& view : views) {
    all.simulated |= view.job.simulated;
    all.ending.time = std::max(all.ending.time, view.job.lifetime().length());
    if (view.job.state == JobState::kRunning) all.state = JobState::kRunning;
  }
  return all;
}

std::vector<std::string> labels_of_jobs(const std::vector<SeriesView>& views) {
  std::vector<std::string_view> commands;
  commands.reserve(views.size());
  for (const SeriesView& view : views) commands.push_back(view.job.command);
  std::vector<std::string> labels;
  for (const CommandArguments& arguments : differing_arguments(commands))
    labels.push_back(job_label(views[labels.size()].job, arguments));
  return labels;
}

std::vector<SeriesLine> take_lines(SeriesView& view, const Metric* metric) {
  const bool has_total = std::ranges::count(view.totals, metric, &SeriesLine::metric) > 0;
  std::vector<SeriesLine> taken;
  for (SeriesLine& line : has_total ? view.totals : view.lines) {
    if (line.metric == metric) taken.push_back(std::move(line));
  }
  if (taken.size() == 1) taken[0].labels.clear();
  return taken;
}

void count_from(Millis start, SeriesLine& line) {
  for (Point& point : line.points) point.time -= start;
  for (TimeRange& gap : line.gaps) gap = {gap.start - start, gap.end - start};
}

}  // namespace

SeriesView overlay_jobs(std::vector<SeriesView> views, const std::vector<const Metric*>& metrics) {
  SeriesView all{stand_in_for(views), {kForever, 0}, 0, views[0].aggregation};
  all.vendor = views[0].vendor;
  for (const SeriesView& view : views) {
    const Job& job = view.job;
    all.range = {std::min(all.range.start, std::max<Millis>(0, view.range.start - job.start)),
                 std::max(all.range.end, std::min(view.range.end, job.ending.time) - job.start)};
    all.step = std::max(all.step, view.step);
    all.quality.notes.insert(view.quality.notes.begin(), view.quality.notes.end());
    if (view.vendor != all.vendor) all.vendor = &vendor::kNvidia;
  }
  const std::vector<std::string> labels = labels_of_jobs(views);
  for (const Metric* metric : metrics) {
    const std::size_t first = all.lines.size();
    std::vector<std::string> without;
    for (std::size_t job = 0; job < views.size(); ++job) {
      std::vector<SeriesLine> lines = take_lines(views[job], metric);
      if (lines.empty()) without.push_back(id_to_type(views[job].job));
      for (SeriesLine& line : lines) {
        count_from(views[job].job.start, line);
        line.job = labels[job];
        all.lines.push_back(std::move(line));
      }
    }
    if (all.lines.size() == first) {
      all.without_data.push_back(metric);
    } else if (!without.empty()) {
      all.quality.notes.insert(
          fmt::format("{} has no value to draw in {}", metric->key, printable(join(without, ", "))));
    }
  }
  fold_into_bands(all, kLinesInAChart);
  return all;
}

}  // namespace fw
