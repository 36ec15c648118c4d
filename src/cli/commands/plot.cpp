#include <algorithm>
#include <iterator>

#include "cli/command.h"
#include "cli/options/job_options.h"
#include "cli/options/model_options.h"
#include "cli/options/picture.h"
#include "cli/options/series_options.h"
#include "cli/options/sweep_options.h"
#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "os/process/desktop.h"
#include "os/process/process.h"
#include "query/jobs/job_labels.h"
#include "query/series/bands.h"
#include "query/series/overlay.h"
#include "render/page/html.h"
#include "render/plot/plot.h"
#include "render/series/series.h"

namespace fw {
namespace {

const Metric* usual_metric(const JobOutline& outline) {
  for (const Key key : {Key("gpu_utilization"), Key("gpu_sm_active"), Key("cpu_usage"), Key("train_loss")}) {
    if (std::count(outline.metrics.begin(), outline.metrics.end(), &key.metric()) > 0) return &key.metric();
  }
  return outline.metrics.empty() ? &Key("gpu_utilization").metric() : outline.metrics[0];
}

// The series of one job, or of several on one time axis.
struct Chart {
  SeriesView view;
  JobOutline outline;  // With only the metrics that are drawn.
};

Result<std::vector<OpenJob>> jobs_to_plot(const Context& context) {
  auto tagged = open_tagged_jobs(context);
  if (!tagged || (!tagged->empty() && context.arguments.operands.empty())) return tagged;
  auto jobs = open_jobs(context, context.arguments.operands);
  if (jobs) std::ranges::move(*tagged, std::back_inserter(*jobs));
  return jobs;
}

Result<SeriesView> plotted_series(const Context& context, const OpenJob& opened,
                                  const SeriesRequest& request) {
  if (opened.job.from_log && opened.job.lifetime().length() == 0)
    return fail(
        "the log tells of no time passing, so there is nothing to plot. flopwatch get shows its values");
  const auto asked = parse_range(context);
  const auto range = asked ? resolve_range(opened.job, *asked, context.now) : asked.error();
  return range ? build_series_view(*opened.store, opened.job, *range, request, context.settings.rules)
               : range.error();
}

// Of them all.
Result<JobOutline> outline_of(const Context& context, const std::vector<OpenJob>& jobs) {
  if (jobs.size() == 1) return build_job_outline(*jobs[0].store, jobs[0].job, context.now);
  JobOutline all;
  for (const auto& [store, job] : jobs) {
    const auto outline = build_job_outline(*store, job, context.now);
    if (!outline) return outline.error();
    for (const Metric* metric : outline->metrics) {
      if (std::ranges::count(all.metrics, metric) == 0) all.metrics.push_back(metric);
    }
  }
  return all;
}

Result<Chart> build_chart(const Context& context, const std::vector<OpenJob>& jobs, SeriesRequest request) {
  auto outline = outline_of(context, jobs);
  if (!outline) return outline.error();
  if (request.metrics.empty()) request.metrics = {usual_metric(*outline)};
  if (jobs.size() == 1) {
    request.has_totals = request.only_totals;
    request.most_lines = kLinesInAChart;
  }
  std::vector<SeriesView> views;
  for (const OpenJob& opened : jobs) {
    auto view = plotted_series(context, opened, request);
    if (!view && jobs.size() > 1)
      return Error{id_to_type(opened.job) + ": " + view.error().message, view.error().kind};
    if (!view) return view.error();
    views.push_back(std::move(*view));
  }
  Chart chart{jobs.size() == 1 ? std::move(views[0]) : overlay_jobs(std::move(views), request.metrics),
              std::move(*outline)};
  chart.outline.job = chart.view.job;
  chart.outline.metrics = request.metrics;
  for (const Metric* metric : chart.view.without_data) std::erase(chart.outline.metrics, metric);
  return chart;
}

// A page may be passed on, so it is drawn from jobs without their arguments.
Result<void> save_chart_page(const Context& context, const std::string& path, std::vector<OpenJob> jobs,
                             const SeriesRequest& request, Chart chart) {
  for (OpenJob& opened : jobs) opened.job = to_be_shared(context, opened.job);
  if (jobs.size() == 1) {
    chart.view.job = chart.outline.job = jobs[0].job;
  } else {
    auto shared = build_chart(context, jobs, request);
    if (!shared) return shared.error();
    chart = std::move(*shared);
  }
  return context.save("--export", path,
                      saved_page(chart.view.job.name, {{"outline", outline_json(chart.outline)},
                                                       {"series", series_json(chart.view)}}));
}

Result<void> check_for_samples(const Chart& chart) {
  for (const std::string& note : chart.view.quality.notes) complain(note);
  std::vector<std::string> missing;
  missing.reserve(chart.view.without_data.size());
  for (const Metric* metric : chart.view.without_data) missing.emplace_back(metric->key);
  if (chart.outline.metrics.empty())
    return fail("there are no samples of {}, so there is nothing to plot", join(missing, ", "));
  if (!missing.empty()) complain("not measured: " + join(missing, ", "));
  return {};
}

Result<void> plot(Context& context) {
  const Arguments& arguments = context.arguments;
  if (auto checked = check_picture_file(arguments); !checked) return checked;
  if (auto checked = check_output_file(arguments, "--export"); !checked) return checked;
  const auto request = parse_series_request(arguments);
  if (!request) return request.error();
  if (request->metrics.size() > limit::kPlotPanels.most)
    return misuse("{}. flopwatch report --html FILE has all", limit::kPlotPanels.refusal().message);
  const auto jobs = jobs_to_plot(context);
  auto chart = jobs ? build_chart(context, *jobs, *request) : jobs.error();
  if (!chart) return chart.error();
  if (auto checked = check_for_samples(*chart); !checked) return checked;

  std::string picture = arguments.text("--out"), page = arguments.text("--export");
  const std::string stem =
      fmt::format("{}-{}", as_file_name(chart->view.job.name), as_file_name(chart->outline.metrics[0]->key));
  if (picture.empty() && page.empty() && arguments.has("--open")) page = stem + ".html";
  if (picture.empty() && page.empty()) picture = stem + (can_draw_png() ? ".png" : ".svg");
  Result<void> saved;
  if (!picture.empty())
    saved =
        save_picture(context, picture, draw_plot(chart->view, chart->outline.metrics, chart->outline.events));
  if (saved && !page.empty()) saved = save_chart_page(context, page, *jobs, *request, std::move(*chart));
  return saved && arguments.has("--open") && !context.caller ? open_on_desktop(page.empty() ? picture : page)
                                                             : saved;
}

}  // namespace

Command plot_command() {
  return {"plot",
          "Draw the metrics of one job or many as PNG, SVG or HTML",
          job_operands(),
          std::vector<Option>{{"--out", "FILE", "A .png or .svg (default: JOB-METRIC.png)"},
                              {"--export", "FILE", "An HTML chart that needs no server"},
                              {"--open", "", "Then show it"},
                              tagged_jobs_option(),
                              share_arguments_option()} +
              series_options() + range_options() + log_options() + model_options(),
          "  flopwatch plot -m gpu_power --out power.png\n  flopwatch plot train.py -m "
          "gpu_utilization,cpu_usage --export chart.html --open\n  flopwatch plot --tag rates -m train_loss",
          plot};
}

}  // namespace fw
