#include "store/prometheus/names.h"
namespace fw {
namespace {

Labels without_blanks(Labels labels) {
  std::erase_if(labels, [](const auto& entry) { return entry.second.empty(); });
  return labels;
}

}  // namespace

// Not its name: that is the user's text, and arrives late.
Labels job_info_labels(const RecordingFacts& facts) {
  const bool is_pod = facts.scheduler == kKubernetes;
  const std::string id = facts.scheduler_ids.empty() ? "" : facts.scheduler_ids[0];
  return without_blanks({{kJobIdLabel, facts.id},
                         {is_pod ? "workload" : "slurm_job_id", id},
                         {"user", facts.user},
                         {"account", facts.account},
                         {"partition", facts.partition},
                         {"qos", facts.qos},
                         {label::kNode, facts.node},
                         {label::kWorker, facts.worker},
                         {"simulated", facts.simulated ? "true" : ""}});
}

Labels gpu_info_labels(const Document& gpu) {
  Labels labels = gpu.labels;
  for (const char* field : kGpuInfoFields) labels[field] = label_value(gpu.fields, field);
  return without_blanks(std::move(labels));
}

}  // namespace fw
