#include "core/base/text.h"
#include "core/hardware/unified_memory.h"
#include "core/job/document.h"
#include "core/job/unrecorded_job.h"
#include "render/code/code_report.h"
#include "render/jobs/job_sheets.h"
#include "render/jobs/job_words.h"
#include "render/report/failure_record.h"
#include "render/report/json_workload.h"
#include "render/report/report.h"
#include "render/report/report_checks.h"
#include "render/report/report_cost.h"
#include "render/report/report_meters.h"
#include "render/report/requests.h"
#include "render/report/workload_text.h"

namespace fw {
namespace {

using namespace json;

Json metrics_object(const MetricStatistics& metrics) {
  Json object = Json::object();
  for (const auto& [key, statistics] : metrics.all()) {
    const Metric* metric = find_metric(key);
    const auto unless_bits = [&](double value) {
      return metric && metric->kind == Kind::kBits ? Json() : number(value);
    };
    object[key] = {{"mean", unless_bits(statistics.mean)},
                   {"min", unless_bits(statistics.min)},
                   {"max", number(statistics.max)},
                   {"last", number(statistics.last)},
                   {"stddev", unless_bits(statistics.stddev)},
                   {"coverage", number(statistics.coverage)}};
  }
  return object;
}

Json shares_object(const TimeSpent& spent) {
  Json shares = Json::object();
  for (const auto& [state, time] : spent.by_state)
    shares[std::string(state_name(state))] = number(spent.share_of(time));
  if (spent.start_up > 0) shares["start_up"] = number(spent.share_of(spent.start_up));
  if (spent.wind_down > 0) shares["wind_down"] = number(spent.share_of(spent.wind_down));
  return shares;
}

Json gpu_object(const GpuAssessment& gpu) {
  const GpuTimeline& timeline = gpu.timeline;
  const auto seconds = [&](std::optional<TimeRange> range) {
    return timeline.spans.empty() ? Json() : number(range ? to_seconds(range->length()) : 0);
  };
  Json object = {
      {"node", label_or_null(gpu.labels, label::kNode)},
      {"gpu", label_or_null(gpu.labels, label::kGpu)},
      {"uuid", label_or_null(gpu.labels, label::kUuid)},
      {"mig", label_or_null(gpu.labels, label::kMig)},
      {"name", text_or_null(gpu.inventory.name)},
      {"vendor", text_or_null(gpu.inventory.vendor)},
      {"mig_uuid", text_or_null(gpu.inventory.mig_uuid)},
      {"pci_address", text_or_null(gpu.inventory.pci_address)},
      {"memory_is_unified", has_unified_memory(gpu.inventory)},
      {"attribution", gpu.inventory.attribution ? Json(stored_name(*gpu.inventory.attribution)) : Json()},
      {"share", gpu.share == 1.0 ? Json() : number(gpu.share)},
      {"share_is_unknown", !gpu.share},
      {"numa_node", number(gpu.inventory.place.numa_node)},
      {"local_cpus", text_or_null(gpu.inventory.place.local_cpus.value_or(""))},
      {"pci_path", text_or_null(gpu.inventory.place.pci_path)},
      {"state", state_name(gpu.state())},
      {"states", timeline.spans.empty() ? Json{{"unknown", 1}} : shares_object(timeline.time_spent())},
      {"unused", gpu.unused},
      {"start_up_seconds", seconds(timeline.start_up)},
      {"wind_down_seconds", seconds(timeline.wind_down)},
      {"energy_joules", gpu.energy ? number(gpu.energy->joules) : Json()},
      {"energy_is_estimate", gpu.energy ? Json(gpu.energy->is_estimate) : Json()},
      {"energy_is_lower_bound", gpu.energy ? Json(gpu.energy->is_partial) : Json()},
      {"metrics", metrics_object(gpu.metrics)}};
  object["timeline"] = array_of(timeline.spans, [](const StateSpan& span) {
    return Json{{"start", number(to_seconds(span.range.start))},
                {"end", number(to_seconds(span.range.end))},
                {"state", state_name(span.state)}};
  });
  return object;
}

Json worker_object(const WorkerAssessment& worker) {
  return {{"node", label_or_null(worker.labels, label::kNode)},
          {"worker", label_or_null(worker.labels, label::kWorker)},
          {"cpu_seconds", number(worker.cpu_seconds)},
          {"memory_peak_bytes", number(worker.memory_peak())},
          {"memory_peak_is_lower_bound",
           worker.memory_peak() ? Json(worker.memory_peak_is_lower_bound()) : Json()},
          {"metrics", metrics_object(worker.metrics)}};
}

Json node_object(const NodeReport& node) {
  Fields fields = to_fields(node.host);
  for (const auto& [name, value] : to_fields(node.driver)) fields["driver_" + name] = value;
  Json inventory = Json::object();
  for (const auto& [name, value] : fields) {
    inventory[name] = is_one_of(name, {"cores", "memory_bytes", "driver_gpus"}) ? number(parse_number(value))
                                                                                : text_or_null(value);
  }
  return {{"node", node.node},
          {"inventory", inventory},
          {"metrics", metrics_object(node.metrics)},
          {"mounts", array_of(node.mounts,
                              [](const auto& mount) {
                                return Json{{"mount", mount.first},
                                            {"metrics", metrics_object(mount.second)}};
                              })},
          {"ports", array_of(node.ports, [](const auto& port) {
             return Json{{"port", port.first},
                         {"rate", text_or_null(port.second.inventory.rate)},
                         {"link_layer", text_or_null(port.second.inventory.link_layer)},
                         {"numa_node", number(port.second.inventory.place.numa_node)},
                         {"pci_path", text_or_null(port.second.inventory.place.pci_path)},
                         {"metrics", metrics_object(port.second.metrics)}};
           })}};
}

Json accounting_object(const Accounting& known) {
  Json object = {{"node_list", text_or_null(known.run.node_list)},
                 {"gpu_type", text_or_null(known.run.gpu_type)}};
  const auto into = [](Json& target) {
    return [&target](const char* name, std::optional<double> value) { target[name] = number(value); };
  };
  const auto add_to_object = into(object);
  Accounting::figures(known, add_to_object);
  object["jobstats_gpus"] = array_of(known.gpus, [&](const AccountedGpu& gpu) {
    Json row = {{"node", label_or_null(gpu.labels, label::kNode)},
                {"minor_number", label_or_null(gpu.labels, label::kGpu)}};
    const auto add_to_row = into(row);
    AccountedGpu::fields(gpu, add_to_row);
    return row;
  });
  return object;
}

Json brief_object(const Report& report) {
  return {{"run", describe_run(report)},
          {"meters", array_of(meters_of(report),
                              [](const Meter& meter) {
                                return Json{{"title", meter.title}, {"share", number(meter.share)}};
                              })},
          {"amounts", amounts_of(report)},
          {"phases", text_or_null(describe_phases(report, true))},
          {"waste", text_or_null(waste_line(report))},
          {"workload", array_of(workload_figures(report.assessment), [](const TitledLine& line) {
             return Json{{"title", line.title}, {"text", line.text}};
           })}};
}

Json column_object(const ColumnFigure& figure) {
  const SiteColumn& column = figure.column;
  return {{"name", column.name},
          {"long_name", text_or_null(column.long_name)},
          {"metric", column.metric->key},
          {"statistic", column.statistic->name},
          {"value", number(figure.overall)},
          {"docs_url", text_or_null(column.docs_url)}};
}

}  // namespace

std::string report_json(const Report& report) {
  Json job = sheet_value(job_record(report.assessment.job));
  const std::optional<Sheet> advice = advice_record(report.sizing, report.assessment.vendor());
  const std::optional<Sheet> failure = failure_record(report.assessment);
  job["oom_killed"] = report.assessment.was_oom_killed();
  const Verdict& verdict = report.verdict;
  Json fields = Json(
      {{"job", job},
       {"start", number(to_seconds(report.assessment.lived.start))},
       {"end", number(to_seconds(report.assessment.lived.end))},
       {"verdict",
        {{"state", verdict.state},
         {"headline", verdict.headline},
         {"evidence", verdict.evidence},
         {"advice", verdict.advice_sentences()},
         {"states", shares_object(job_time_spent(report.assessment))}}},
       {"failure", failure ? sheet_value(*failure) : Json()},
       {"totals", sheet_value(totals_record(report.totals))},
       {"gpus", array_of(report.assessment.gpus, gpu_object)},
       {"workers", array_of(report.assessment.workers, worker_object)},
       {"nodes", array_of(report.assessment.nodes, node_object)},

       {"accounting", report.accounting ? accounting_object(*report.accounting) : Json()},
       {"usage", report.hours.has_gpus() ? sheet_value(hours_record(report)) : Json()},
       {"brief", brief_object(report)},
       {"benchmarks", sheet_value(benchmarks_sheet(report.benchmarks))},
       {"checks", sheet_value(checks_sheet(report.checks))},
       {"fault",
        report.blame ? Json{{"class", report.blame->party}, {"reason", report.blame->reason}} : Json()},
       {"events", sheet_value(job_events_sheet(report.assessment.events))},
       {"findings", sheet_value(findings_sheet("", report.findings))},
       {"advice", advice ? sheet_value(*advice) : Json()},
       {"columns", array_of(report.columns, column_object)},
       {"site_notes",
        array_of(report.site_notes,
                 [](const ShownNote& note) { return Json{{"text", note.text}, {"style", note.style}}; })},
       {"losses", report.assessment.job.losses},
       {"resolution_seconds", report.resolution > 0 ? number(to_seconds(report.resolution)) : Json()},
       {"notes", report.notes}});
  fields["verdict"].update(sheet_value(cause_record(verdict)));
  fields["code"] = sheet_value(code_record(report));
  fields.update(workload_fields(report));
  return document(fields);
}

}  // namespace fw
