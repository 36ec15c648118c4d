#include "render/report/json_workload.h"

#include "core/base/text.h"
#include "render/report/mfu.h"

namespace fw {
namespace {

using namespace json;

Json rank_object(const StepFigures& rank) {
  return {{"rank", number(parse_number(label_value(rank.labels, label::kRank)))},
          {"node", label_or_null(rank.labels, label::kNode)},
          {"last_step", number(rank.last_step)},
          {"step_seconds", number(rank.seconds)},
          {"data_wait", number(rank.data_wait)}};
}

Json training_object(const Training& training, const std::vector<StepFigures>& ranks) {
  Json object = {{"producer", text_or_null(training.producer)},
                 {"steps", number(training.steps)},
                 {"last_step", number(training.last_step)},
                 {"step_seconds", number(training.step_seconds)},
                 {"mean_step_seconds", number(training.mean_step_seconds)},
                 {"loss", number(training.loss)},
                 {"nan_step", number(training.nan_step)},
                 {"tokens_per_second", number(training.tokens_per_second)},
                 {"tokens_per_second_per_gpu", number(training.tokens_per_gpu)},
                 {"samples_per_second", number(training.samples_per_second)},
                 {"flops_per_gpu", number(training.flops_per_gpu)},
                 {"gpus", number(training.devices)},
                 {"data_wait", number(training.data_wait)},
                 {"between_steps", number(training.between_steps)},
                 {"data_bytes_per_second_per_node", number(training.data_rate_per_node)},
                 {"productive_share", number(training.productive_share)},
                 {"tokens_per_joule", number(training.tokens_per_joule)}};
  object.update(sheet_value(mfu_record(training.mfu)));
  object.update({{"mfu_reported", number(training.reported_mfu)},
                 {"mfu_estimate", number(training.estimated_mfu)},
                 {"mfu_missing", text_or_null(training.why_no_mfu)},
                 {"ranks", array_of(ranks, rank_object)}});
  return object;
}

Json latency_object(const Latency& latency) {
  const auto seconds = [](const std::optional<Quantile>& quantile, bool is_lower_bound) {
    return quantile && quantile->is_lower_bound == is_lower_bound ? number(quantile->seconds) : Json();
  };
  return {{"mean", number(latency.mean)},
          {"p50", seconds(latency.p50, false)},
          {"p99", seconds(latency.p99, false)},
          {"p50_above", seconds(latency.p50, true)},
          {"p99_above", seconds(latency.p99, true)},
          {"count", number(latency.count)}};
}

Json inference_object(const Inference& server) {
  return {{"server", text_or_null(server.info.software)},
          {"model", text_or_null(server.info.model.value_or(""))},
          {"ttft_seconds", latency_object(server.ttft)},
          {"itl_seconds", latency_object(server.itl)},
          {"latency_seconds", latency_object(server.request)},
          {"queue_seconds", latency_object(server.queue)},
          {"requests", number(server.requests)},
          {"failures", number(server.failures)},
          {"tokens", number(server.tokens)},
          {"prompt_tokens", number(server.prompt_tokens)},
          {"preemptions", number(server.preemptions)},
          {"requests_per_second", number(server.requests_per_second)},
          {"tokens_per_second", number(server.tokens_per_second)},
          {"requests_per_second_per_user", number(server.requests_per_user)},
          {"tokens_per_second_per_user", number(server.tokens_per_user)},
          {"running", number(server.running)},
          {"waiting", number(server.waiting)},
          {"waiting_max", number(server.most_waiting)},
          {"queued_share", number(server.queued_share)},
          {"kv_cache", number(server.kv_cache)},
          {"kv_cache_max", number(server.most_kv_cache)},
          {"best_tokens_per_second", number(server.best_tokens_per_second)},
          {"ttft_target_seconds", number(server.ttft_target)},
          {"itl_target_seconds", number(server.itl_target)},
          {"mbu", number(server.mbu)},
          {"mbu_basis", text_or_null(server.mbu_basis)}};
}

Json collective_object(const Collective& one) {
  return {{"operation", one.operation},
          {"ranks", number(one.ranks)},
          {"nodes", number(one.nodes)},
          {"size_bytes", number(one.size)},
          {"bus_bandwidth", number(one.bus_bandwidth)},
          {"link_rate", number(one.link_rate)},
          {"share_of_link", number(one.share_of_link())},
          {"average_bus_bandwidth", number(one.average_bus_bandwidth)},
          {"sizes", number(one.rows)},
          {"source", one.source},
          {"hosts", one.hosts},
          {"failure", text_or_null(one.failure)}};
}

Json nccl_object(const NcclLinks& nccl) {
  return {{"networks", text_or_null(nccl.networks)},
          {"hosts", nccl.hosts > 0 ? number(nccl.hosts) : Json()},
          {"links", number(nccl.links)},
          {"gpudirect_links", number(nccl.direct_links)},
          {"socket_links", number(nccl.socket_links)},
          {"warnings", number(nccl.warnings)}};
}

Json kernel_object(const ProfiledKernel& kernel) {
  return {{"name", kernel.name},
          {"seconds", number(kernel.seconds)},
          {"share", number(kernel.share)},
          {"count", number(kernel.count)},
          {"compute_throughput", number(kernel.compute)},
          {"memory_throughput", number(kernel.memory)},
          {"dram_throughput", number(kernel.dram)},
          {"occupancy", number(kernel.occupancy)}};
}

Json profile_object(const Profile& profile) {
  return {{"tool", profile.tool},
          {"span_seconds", number(profile.span)},
          {"idle", number(profile.idle)},
          {"compute", number(profile.compute)},
          {"non_compute", number(profile.non_compute)},
          {"communication", number(profile.communication)},
          {"overlap", number(profile.overlap)},
          {"launches", number(profile.kernel_count)},
          {"tiny_kernels", number(profile.tiny_kernels)},
          {"kernels", array_of(profile.kernels, kernel_object)}};
}

Json score_object(const Score& score) {
  const ScoreRule& rule = score.rule;
  return {{"id", rule.id},
          {"layer", rule.layer},
          {"title", rule.title},
          {"unit", unit_name(rule.unit)},
          {"value", number(score.value)},
          {"status", score.status},
          {"note", text_or_null(score.note)},
          {"healthy_min", number(rule.healthy_min)},
          {"healthy_max", number(rule.healthy_max)},
          {"act", number(rule.act)}};
}

}  // namespace

Json workload_fields(const Report& report) {
  const Workload& workload = report.assessment.workload;
  return {{"training", workload.training ? training_object(*workload.training, workload.ranks) : Json()},
          {"inference", workload.inference ? inference_object(*workload.inference) : Json()},
          {"collectives", array_of(workload.collectives, collective_object)},
          {"nccl", workload.nccl && workload.nccl->says_anything() ? nccl_object(*workload.nccl) : Json()},
          {"profile", workload.profile ? profile_object(*workload.profile) : Json()},
          {"scorecard", array_of(report.scorecard, score_object)}};
}

}  // namespace fw
