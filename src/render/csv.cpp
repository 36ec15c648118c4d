#include "render/csv.h"

#include <cmath>
#include "core/text.h"
#include "render/list_text.h"

namespace fw {
namespace {

std::string cell(std::string_view text) { return csv_text_cell(text); }
std::string cell(std::optional<double> number) {
  return number && !std::isnan(*number) ? fmt::format("{}", *number) : "";
}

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
    out += row(label_value(labels, label::kNode), label_value(labels, label::kWorker),
               gpu_display_name(labels), label_value(labels, label::kUuid),
               label_value(labels, label::kMount), state, key, metric ? unit_name(metric->unit) : "",
               unless_bits(statistics.mean), unless_bits(statistics.min), statistics.max, statistics.last,
               unless_bits(statistics.stddev), statistics.coverage, label_value(labels, label::kPort));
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
  std::string out = "node,worker,gpu,uuid,mount,state,metric,unit,mean,min,max,last,stddev,coverage,port\n";
  for (const GpuAssessment& gpu : report.gpus)
    add_statistics(out, gpu.labels, state_name(gpu.state()), gpu.metrics);
  for (const WorkerAssessment& worker : report.workers)
    add_statistics(out, worker.labels, "", worker.metrics);
  for (const NodeReport& node : report.nodes) {
    add_statistics(out, {{label::kNode, node.node}}, "", node.metrics);
    for (const auto& [mount, metrics] : node.mounts)
      add_statistics(out, {{label::kNode, node.node}, {label::kMount, mount}}, "", metrics);
    for (const auto& [name, port] : node.ports)
      add_statistics(out, {{label::kNode, node.node}, {label::kPort, name}}, "", port.metrics);
  }
  return out;
}

std::string series_csv(const SeriesView& view) {
  std::string out = "time,metric,unit,node,worker,gpu,uuid,mount,value,port,rank,operation,size\n";
  for (const SeriesLine& line : view.lines) {
    const Labels& labels = line.labels;
    std::string subject =
        row(line.metric->key, unit_name(line.metric->unit), label_value(labels, label::kNode),
            label_value(labels, label::kWorker), gpu_display_name(labels), label_value(labels, label::kUuid),
            label_value(labels, label::kMount));
    subject.pop_back();
    const std::string later_columns =
        row(label_value(labels, label::kPort), label_value(labels, label::kRank),
            label_value(labels, label::kOperation), label_value(labels, label::kSize));
    for (const Point& point : line.points) {
      const std::string value = line.metric->unit == Unit::kState
                                    ? cell(state_name(static_cast<GpuState>(point.value)))
                                    : cell(point.value);
      out += fmt::format("{},{},{},{}", to_seconds(point.time), subject, value, later_columns);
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

std::string summary_csv(const Summary& summary) {
  std::string out =
      "node,worker,cores_used,cores_reserved,memory_peak_bytes,memory_reserved_bytes,cpu_throttled,io_"
      "pressure,oom_kills,restarts,gpus_used,gpus_reserved,gpu_utilization,gpu_memory_peak_bytes,gpu_state,"
      "advised_cores,advised_memory_bytes,advised_gpus,advised_time_seconds\n";
  const Sizing& sizing = summary.sizing;
  for (const WorkerUse& use : summary.workers) {
    out += row(use.node, use.worker, use.cores, use.cores_reserved, use.memory, use.memory_reserved,
               use.throttled, use.io_wait, use.oom_kills, use.restarts, use.gpus, use.gpus_reserved,
               use.gpu_utilization, use.gpu_memory, use.gpus_reserved > 0 ? state_name(use.gpu_state) : "",
               sizing.cores.advised, sizing.memory.advised, sizing.gpus.advised, sizing.seconds.advised);
  }
  return out;
}

std::string comparison_csv(const Comparison& comparison) {
  std::string out = "key,unit,a,b,change,notable\n";
  for (const SetupChange& change : comparison.setup)
    out += row(change.key, "text", change.a, change.b, "", truth(true));
  for (const Difference& one : comparison.figures)
    out += row(one.key, unit_name(one.unit), one.a, one.b, one.change(), truth(one.is_notable));
  return out;
}

std::string checks_csv(const std::vector<Check>& checks) {
  std::string out = "id,title,status,detail,fix\n";
  for (const Check& check : checks)
    out += row(check.id, check.title, check.status_name(), check.detail, check.fix);
  return out;
}

std::string prune_csv(const PrunePlan& plan) {
  std::string out = "id,name,user,bytes,reason,deleted\n";
  for (const PrunePlan::Removal& one : plan.removals)
    out += row(one.job.id, one.job.name, one.job.user, one.bytes, one.reason, truth(!plan.is_dry_run));
  return out;
}

std::string samples_csv(const Job& job, const SampleRun& run) {
  const auto named = [&](const char* name) { return label_value(run.labels, name); };
  std::string subject = row(run.key, run.metric ? unit_name(run.metric->unit) : "", named(label::kNode),
                            named(label::kWorker), gpu_display_name(run.labels), named(label::kUuid),
                            named(label::kMount), named(label::kPort), job.id, truth(job.simulated));
  subject.pop_back();
  std::string out;
  const std::string later_columns = row(named(label::kRank), named(label::kOperation), named(label::kSize));
  for (const Point& point : run.points)
    out += fmt::format("{},{},{},{}", to_seconds(point.time), subject, point.value, later_columns);
  return out;
}

std::string mfu_csv(const Mfu& mfu) {
  return "mfu,convention,peak_flops,peak_source,precision\n" +
         row(mfu.value, mfu.convention, mfu.peak->flops, mfu.peak->origin, mfu.peak->precision);
}

std::string shadow_csv(const ShadowComparison& comparison) {
  std::string out = "slurm_id,user,figure,jobstats,flopwatch,differs\n";
  for (const ShadowedJob& job : comparison.jobs) {
    for (const ShadowFigure& figure : job.figures)
      out += row(job.id, job.user, figure.key, figure.theirs, figure.ours, truth(figure.differs));
  }
  return out;
}

std::string counts_csv(const std::vector<std::pair<const char*, std::int64_t>>& counts) {
  std::string out = "what,count\n";
  for (const auto& [name, count] : counts) out += fmt::format("{},{}\n", name, count);
  return out;
}

}  // namespace fw
