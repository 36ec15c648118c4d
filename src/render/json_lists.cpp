#include "analysis/gpu_state.h"
#include "render/json.h"
#include "render/json_values.h"
#include "render/list_text.h"

namespace fw {
namespace {

using namespace json;

Json lines_array(const std::vector<SeriesLine>& lines) {
  Json array = Json::array();
  for (const SeriesLine& line : lines) {
    Json points = Json::array();
    for (const Point& point : line.points)
      points.push_back(Json::array({number(to_seconds(point.time)), number(point.value)}));
    Json object = {{"metric", line.metric->key}, {"unit", unit_name(line.metric->unit)},
                   {"labels", line.labels},      {"last", number(line.last)},
                   {"min", number(line.min)},    {"mean", number(line.mean)},
                   {"max", number(line.max)},    {"step_seconds", number(to_seconds(line.step))}};
    if (line.members > 0) object["members"] = line.members;
    if (line.metric->unit == Unit::kState) object["states"] = kGpuStateNames;
    object["points"] = std::move(points);
    array.push_back(std::move(object));
  }
  return array;
}

}  // namespace

std::string series_json(const SeriesView& view) {
  return document({{"job", job_object(view.job)},
                   {"start", number(to_seconds(view.range.start))},
                   {"end", number(to_seconds(view.range.end))},
                   {"step_seconds", number(to_seconds(view.step))},
                   {"aggregation", aggregation_name(view.aggregation)},
                   {"series", lines_array(view.lines)},
                   {"totals", lines_array(view.totals)}});
}

std::string job_list_json(const JobList& list) {
  Json jobs = Json::array();
  for (const Job& job : list.jobs) {
    const auto& summary = job.summary;
    Json object = job_object(job);
    object["verdict"] = summary ? Json{{"state", summary->verdict}, {"headline", summary->headline}} : Json();
    object["gpus"] = summary ? Json(summary->gpus) : Json();
    object["gpu_hours"] = number(summary ? summary->gpu_hours : std::nullopt);
    object["gpu_utilization"] = number(summary ? summary->gpu_utilization : std::nullopt);
    object["columns"] = summary ? Json(summary->columns) : Json::object();
    jobs.push_back(std::move(object));
  }
  return document({{"jobs", jobs}, {"next", text_or_null(list.next)}});
}

std::string imported_json(const Job& job) {
  return document({{"job", job_object(job)}, {"losses", job.losses}});
}

std::string catalogue_json(const std::vector<const Metric*>& metrics) {
  Json array = Json::array();
  for (const Metric* metric : metrics) {
    array.push_back({{"key", metric->key},
                     {"group", metric->group},
                     {"per", per_name(metric->per)},
                     {"kind", kind_name(metric->kind)},
                     {"unit", unit_name(metric->unit)},
                     {"precision", metric->kind == Kind::kDerived ? Json() : number(metric->precision)},
                     {"default", metric->shown_by_default},
                     {"title", metric->title},
                     {"help", metric->help}});
  }
  return document({{"metrics", array}});
}

std::string groups_json() {
  Json array = Json::array();
  for (const auto& [group, size] : group_sizes()) array.push_back({{"group", group}, {"metrics", size}});
  return document({{"groups", array}});
}

}  // namespace fw
