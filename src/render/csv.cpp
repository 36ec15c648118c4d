#include "render/csv.h"

#include "core/text.h"
#include "render/list_text.h"

namespace fw {
namespace {

std::string cell(std::string_view text) { return csv_text_cell(text); }
std::string cell(std::optional<double> number) { return number ? fmt::format("{}", *number) : ""; }

template <class... Values>
std::string row(const Values&... values) {
  return join({cell(values)...}, ",") + "\n";
}

std::optional<double> figure(std::optional<int> value) {
  return value ? std::optional<double>(*value) : std::nullopt;
}

std::string_view truth(bool value) { return value ? "true" : "false"; }

void add_statistics(std::string& out, const Labels& labels, std::string_view state,
                    const MetricStatistics& metrics) {
  for (const auto& [key, statistics] : metrics.all()) {
    const Metric* metric = find_metric(key);
    const auto unless_bits = [&](double value) {
      return metric && metric->kind == Kind::kBits ? std::nullopt : std::optional(value);
    };
    out +=
        row(label_value(labels, label::kNode), label_value(labels, label::kWorker), gpu_display_name(labels),
            label_value(labels, label::kUuid), label_value(labels, label::kMount), state, key,
            metric ? unit_name(metric->unit) : "", unless_bits(statistics.mean), unless_bits(statistics.min),
            statistics.max, statistics.last, unless_bits(statistics.stddev), statistics.coverage);
  }
}

}  // namespace

std::string csv_text_cell(std::string_view text) {
  std::string safe = printable(text);
  const std::string_view content = trim(safe);
  if (!content.empty() && contains("=+-@", content.substr(0, 1))) safe.insert(0, "'");
  if (safe.find_first_of(",;\"") == std::string::npos) return safe;
  std::string quoted = "\"";
  for (const char c : safe) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string report_csv(const Report& report) {
  std::string out = "node,worker,gpu,uuid,mount,state,metric,unit,mean,min,max,last,stddev,coverage\n";
  for (const GpuAssessment& gpu : report.gpus)
    add_statistics(out, gpu.labels, state_name(gpu.state()), gpu.metrics);
  for (const WorkerAssessment& worker : report.workers)
    add_statistics(out, worker.labels, "", worker.metrics);
  for (const NodeReport& node : report.nodes) {
    add_statistics(out, {{label::kNode, node.node}}, "", node.metrics);
    for (const auto& [mount, metrics] : node.mounts)
      add_statistics(out, {{label::kNode, node.node}, {label::kMount, mount}}, "", metrics);
  }
  return out;
}

std::string series_csv(const SeriesView& view) {
  std::string out = "time,metric,unit,node,worker,gpu,uuid,mount,value\n";
  for (const SeriesLine& line : view.lines) {
    const Labels& labels = line.labels;
    std::string subject =
        row(line.metric->key, unit_name(line.metric->unit), label_value(labels, label::kNode),
            label_value(labels, label::kWorker), gpu_display_name(labels), label_value(labels, label::kUuid),
            label_value(labels, label::kMount));
    subject.pop_back();
    for (const Point& point : line.points) {
      const std::string value = line.metric->unit == Unit::kState
                                    ? cell(state_name(static_cast<GpuState>(point.value)))
                                    : cell(point.value);
      out += fmt::format("{},{},{}\n", to_seconds(point.time), subject, value);
    }
  }
  return out;
}

std::string job_list_csv(const JobList& list) {
  std::string out =
      "id,name,user,state,exit_code,signal,start,end,duration_seconds,verdict,gpus,gpu_hours,gpu_utilization,"
      "simulated\n";
  for (const Job& job : list.jobs) {
    const JobSummary summary = job.summary.value_or(JobSummary{});
    const auto when = [&](bool known, Millis time) {
      return known && job.dated ? std::optional(to_seconds(time)) : std::nullopt;
    };
    out += row(job.id, job.name, job.user, job_state_name(job.state), figure(job.ending.exit_code),
               figure(job.ending.signal), when(true, job.start), when(job.has_ended(), job.ending.time),
               to_seconds(job.lifetime().length()), summary.verdict,
               job.summary ? std::optional<double>(summary.gpus) : std::nullopt, summary.gpu_hours,
               summary.gpu_utilization, truth(job.simulated));
  }
  return out;
}

std::string catalogue_csv(const std::vector<const Metric*>& metrics) {
  std::string out = "group,key,per,kind,unit,precision,default,help\n";
  for (const Metric* metric : metrics) {
    out += row(metric->group, metric->key, per_name(metric->per), kind_name(metric->kind),
               unit_name(metric->unit),
               metric->kind == Kind::kDerived ? std::nullopt : std::optional(metric->precision),
               truth(metric->shown_by_default), metric->help);
  }
  return out;
}

std::string groups_csv() {
  std::string out = "group,metrics\n";
  for (const auto& [group, size] : group_sizes()) out += row(group, static_cast<double>(size));
  return out;
}

}  // namespace fw
