#include "features/jobstats/jobstats_prometheus.h"

#include <cmath>

#include "core/base/text.h"
#include "features/jobstats/rules/jobstats_summary.h"
#include "store/prometheus/engine.h"

namespace fw {
namespace {

struct Question {
  std::string key, query;
  int decimals = 0;
};

std::string promql_string(std::string_view text) {
  return "'" + replace_all(replace_all(printable(text), "\\", "\\\\"), "'", "\\'") + "'";
}

std::vector<Question> cgroup_questions(const AccountedRun& run, std::int64_t seconds) {
  // From Slurm 26.05, the exporter may know a job by its SLUID alone.
  const auto by_either_id = [&](const std::string& query) {
    std::vector<std::string> parts;
    for (const std::string& id : {run.job_id, run.sluid}) {
      if (!id.empty())
        parts.push_back(replace_all(query, "{}",
                                    fmt::format("{{cluster={},jobid={},step='',task=''}}",
                                                promql_string(run.cluster), promql_string(id))));
    }
    return join(parts, " or ");
  };
  const auto peak = [&](const char* metric) {
    return by_either_id(fmt::format("max_over_time({}{{}}[{}s])", metric, seconds));
  };
  return {{"total_memory", peak("cgroup_memory_total_bytes")},
          {"used_memory", by_either_id(fmt::format(
                              "max_over_time((({0}{{}}+cgroup_memory_shmem_bytes{{}}) or 1*{0}{{}})[{1}s:])",
                              "cgroup_memory_rss_bytes", seconds))},
          {"total_time", peak("cgroup_cpu_total_seconds"), 1},
          {"cpus", peak("cgroup_cpus")}};
}

std::vector<Question> gpu_questions(const JobstatsOptions& options, const AccountedRun& run,
                                    std::int64_t seconds, const std::vector<SiteColumn>& columns) {
  const std::string selector =
      fmt::format("{{cluster={}{}}}", promql_string(run.cluster),
                  options.gpu_exporter_jobid ? ",jobid=" + promql_string(run.job_id) : "");
  const auto gauge = [&](std::string_view name) { return fmt::format("nvidia_gpu_{}{}", name, selector); };
  const auto over_time = [&](std::string_view operation, const std::string& series) {
    return fmt::format("{}_over_time({}[{}s:])", operation,
                       options.gpu_exporter_jobid ? series
                                                  : fmt::format("({} and nvidia_gpu_jobId == {})", series,
                                                                parse_integer(run.job_id).value_or(-1)),
                       seconds);
  };
  std::vector<Question> questions = {{"gpu_total_memory", over_time("max", gauge("memory_total_bytes"))},
                                     {"gpu_used_memory", over_time("max", gauge("memory_used_bytes"))},
                                     {"gpu_utilization",
                                      over_time("avg", fmt::format("({} or ({} * 100))", gauge("duty_cycle"),
                                                                   gauge("graphics_util_percent"))),
                                      1}};
  for (const SiteColumn& column : columns) {
    const std::string key = jobstats_key(column).name;
    if (const JobstatsMetric* metric = jobstats_metric(*column.metric))
      questions.push_back({key, over_time(key.substr(key.rfind('_') + 1), gauge(metric->name)),
                           column.metric->unit == Unit::kRatio ? 3 : 1});
  }
  return questions;
}

// What is set under [prometheus] holds here too, unless it is for an engine elsewhere.
EngineOptions access_to(const JobstatsOptions& options, EngineOptions engine) {
  for (const std::optional<Url>& other : {engine.url, engine.write_url}) {
    if (other && other->authority() != options.prometheus->authority())
      engine = {.tenant_header = engine.tenant_header, .time_limit = engine.time_limit};
  }
  engine.url = options.prometheus;
  if (!options.token_file.empty()) engine.token_file = options.token_file;
  if (!options.ca_file.empty()) engine.ca_file = options.ca_file;
  if (!options.tenant.empty()) engine.tenant = options.tenant;
  return engine;
}

void add_answer(const Question& question, const Fetched& answer, JobstatsSummary& summary) {
  for (const auto& [labels, points] : answer) {
    const std::string instance = label_value(labels, "instance"), gpu = label_value(labels, "minor_number");
    if (points.back().value < 0) continue;
    JobstatsSummary::Node& node = summary.node(instance.substr(0, instance.find(':')));
    if (!node.get(question.key, gpu)) node.add(question.key, gpu, points.back().value, question.decimals);
  }
}

}  // namespace

Result<JobstatsSummary> ask_jobstats_prometheus(const JobstatsOptions& options, const EngineOptions& engine,
                                                const AccountedRun& run, double seconds,
                                                const std::vector<SiteColumn>& columns,
                                                const MessageCallback& debug) {
  const std::int64_t range = std::max<std::int64_t>(1, std::llround(seconds));
  std::vector<Question> questions = cgroup_questions(run, range);
  if (run.gpus > 0.0) {
    for (Question& question : gpu_questions(options, run, range, columns))
      questions.push_back(std::move(question));
  }
  const double end = run.start.value_or(0) + seconds;
  Engine server(access_to(options, engine), std::llround(end * kSecond));
  JobstatsSummary summary;
  for (const Question& question : questions) {
    debug("asking Prometheus: " + question.query);
    add_answer(question, server.ask_as_jobstats(question.query, end), summary);
    if (const auto asked = server.take_outcome(); !asked)
      return fail("Prometheus at {}", asked.error().message);
  }
  return summary;
}

}  // namespace fw
