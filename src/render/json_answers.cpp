#include "core/text.h"
#include "render/comparison_text.h"
#include "render/json.h"
#include "render/json_values.h"
#include "render/requests.h"

namespace fw {
namespace {

using namespace json;

Json size_object(const Size& size) {
  return {{"reserved", number(size.reserved)},
          {"used", number(size.used)},
          {"advised", number(size.advised)},
          {"was_limit", size.was_limit},
          {"reason", text_or_null(size.reason)}};
}

Json worker_object(const WorkerUse& use) {
  return {{"node", text_or_null(use.node)},
          {"worker", text_or_null(use.worker)},
          {"cores_used", number(use.cores)},
          {"cores_reserved", number(use.cores_reserved)},
          {"memory_peak_bytes", number(use.memory)},
          {"memory_reserved_bytes", number(use.memory_reserved)},
          {"cpu_throttled", number(use.throttled)},
          {"io_pressure", number(use.io_wait)},
          {"oom_kills", number(use.oom_kills)},
          {"restarts", number(use.restarts)},
          {"gpus_used", number(use.gpus)},
          {"gpus_reserved", number(use.gpus_reserved)},
          {"gpu_utilization", number(use.gpu_utilization)},
          {"gpu_memory_peak_bytes", number(use.gpu_memory)},
          {"gpu_memory_bytes", number(use.gpu_memory_size)},
          {"gpu_state", use.gpus_reserved > 0 ? Json(state_name(use.gpu_state)) : Json()}};
}

Json run_object(const Report& report) {
  Json object = job_object(report.job);
  object["verdict"] = {{"state", report.verdict.state}, {"headline", report.verdict.headline}};
  return object;
}

Json words_array(std::string_view list) { return words(list); }

}  // namespace

Json json::advice_object(const Sizing& sizing, const Vendor& vendor) {
  if (!sizing.withheld.empty()) return nullptr;
  const auto& smaller = sizing.smaller_gpu;
  return {{"nodes", size_object(sizing.nodes)},
          {"cores", size_object(sizing.cores)},
          {"memory_bytes", size_object(sizing.memory)},
          {"gpus", size_object(sizing.gpus)},
          {"time_seconds", size_object(sizing.seconds)},
          {"smaller_gpu", smaller ? Json{{"memory_bytes", number(smaller->memory)},
                                         {"mig_profile", text_or_null(smaller->mig_profile)},
                                         {"reason", smaller->reason}}
                                  : Json()},
          {"sbatch", request_lines(sizing, Platform::kSlurm, vendor)},
          {"kubernetes", request_lines(sizing, Platform::kPods, vendor)},
          {"caveats", sizing.caveats}};
}

std::string summary_json(const Summary& summary) {
  const Report& report = summary.report;
  return document({{"job", run_object(report)},
                   {"start", number(to_seconds(report.lived.start))},
                   {"end", number(to_seconds(report.lived.end))},
                   {"workers", array_of(summary.workers, worker_object)},
                   {"findings", array_of(report.findings, finding_object)},
                   {"advice", advice_object(summary.sizing, report.vendor())},
                   {"advice_withheld", text_or_null(summary.sizing.withheld)}});
}

std::string comparison_json(const Comparison& comparison) {
  const auto setup = [](const SetupChange& change) {
    return Json{{"key", change.key},
                {"title", change.title},
                {"a", text_or_null(change.a)},
                {"b", text_or_null(change.b)}};
  };
  const auto figure = [](const Difference& one) {
    return Json{{"key", one.key},
                {"title", one.title},
                {"change_text", change_in_words(one)},
                {"unit", unit_name(one.unit)},
                {"a", number(one.a)},
                {"b", number(one.b)},
                {"change", number(one.change())},
                {"notable", one.is_notable}};
  };
  return document({{"a", run_object(comparison.a)},
                   {"b", run_object(comparison.b)},
                   {"headline", comparison.headline},
                   {"setup", array_of(comparison.setup, setup)},
                   {"figures", array_of(comparison.figures, figure)},
                   {"findings_only_in_a", array_of(comparison.gone, finding_object)},
                   {"findings_only_in_b", array_of(comparison.added, finding_object)}});
}

std::string guide_json(const Guide& guide) {
  const auto metric = [](const Metric* one) {
    return Json{{"key", one->key},
                {"title", one->title},
                {"help", one->help},
                {"reading", text_or_null(std::string(how_to_read(*one)))}};
  };
  const auto pattern = [](const Pattern* one) {
    return Json{{"id", one->id},
                {"title", one->title},
                {"explains", words_array(one->other_names)},
                {"metrics", words_array(one->metrics)},
                {"signs", one->signs},
                {"causes", one->causes},
                {"try", one->things_to_try},
                {"profilers", words_array(one->profilers)}};
  };
  const auto profiler = [](const Profiler* one) {
    return Json{{"id", one->id},
                {"title", one->title},
                {"shows", one->shows},
                {"command", one->command},
                {"pitfalls", one->pitfalls}};
  };
  return document(
      {{"metrics", array_of(guide.metrics, metric)},
       {"patterns", array_of(guide.patterns, pattern)},
       {"profilers", array_of(guide.profilers, profiler)},
       {"pitfalls", array_of(profiling_pitfalls(), [](std::string_view text) { return Json(text); })}});
}

std::string checks_json(const std::vector<Check>& checks) {
  return document({{"checks", array_of(checks, [](const Check& check) {
                      return Json{{"id", check.id},
                                  {"title", check.title},
                                  {"status", check.status_name()},
                                  {"detail", check.detail},
                                  {"fix", text_or_null(check.fix)}};
                    })}});
}

std::string prune_json(const PrunePlan& plan) {
  const auto removal = [](const PrunePlan::Removal& one) {
    Json object = job_object(one.job);
    object.update({{"bytes", number(one.bytes)}, {"reason", one.reason}});
    return object;
  };
  return document({{"dry_run", plan.is_dry_run},
                   {"jobs", array_of(plan.removals, removal)},
                   {"kept_jobs", plan.kept_jobs},
                   {"kept_bytes", number(plan.kept_bytes)}});
}

std::string samples_json_lines(const Job& job, const SampleRun& run) {
  std::string rest = document({{"job", job.id},
                               {"simulated", job.simulated},
                               {"metric", run.key},
                               {"unit", run.metric ? Json(unit_name(run.metric->unit)) : Json()},
                               {"labels", run.labels}});
  rest.resize(rest.rfind('}'));
  std::string out;
  for (const Point& point : run.points)
    out += fmt::format("{},\"time\":{},\"value\":{}}}\n", rest, to_seconds(point.time), point.value);
  return out;
}

std::string shadow_json(const ShadowComparison& comparison) {
  const auto job_of = [](const ShadowedJob& job) {
    Json object = {{"slurm_id", job.id}, {"user", text_or_null(job.user)}};
    for (const ShadowFigure& figure : job.figures)
      object[std::string(figure.key)] = {{"jobstats", number(figure.theirs)},
                                         {"flopwatch", number(figure.ours)},
                                         {"differs", figure.differs}};
    return object;
  };
  return document({{"jobs", array_of(comparison.jobs, job_of)},
                   {"differing", comparison.differing()},
                   {"without_summary", comparison.without_summary},
                   {"without_recording", comparison.without_recording}});
}

std::string counts_json(const Counts& counts) {
  Json object = Json::object();
  for (const auto& [name, count] : counts) object[name] = count;
  return document(object);
}

}  // namespace fw
