#include "store/prometheus/names.h"
#include "core/job/document.h"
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
                         {"reservation", facts.reservation},
                         {label::kNode, facts.node},
                         {label::kWorker, facts.worker},
                         {"simulated", facts.simulated ? "true" : ""}});
}

namespace {

// The part of a GPU's inventory that its info series has as labels.
void info_fields(auto& gpu, auto& field) {
  field.always("name", gpu.name);
  field.always("vendor", gpu.vendor);
  field.always("pci_address", gpu.pci_address);
  field.always("mig_uuid", gpu.mig_uuid);
}
constexpr const char* kMinorNumberLabel = "minor_number";

}  // namespace

Labels gpu_info_labels(const GpuInfo& gpu) {
  FieldWriter writer{gpu.labels};
  info_fields(gpu, writer);
  writer.always(kMinorNumberLabel, gpu.minor_number.value_or(""));
  return without_blanks(std::move(writer.fields));
}

GpuInventory inventory_in_labels(const Labels& labels) {
  GpuInventory gpu;
  FieldReader reader(labels);
  info_fields(gpu, reader);
  if (const std::string minor = label_value(labels, kMinorNumberLabel); !minor.empty())
    gpu.minor_number = minor;
  return gpu;
}

}  // namespace fw
