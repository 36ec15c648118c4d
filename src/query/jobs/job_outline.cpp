#include "query/jobs/job_outline.h"

#include <algorithm>

#include "core/hardware/gpu_info.h"
#include "core/hardware/node_info.h"
#include "core/job/document.h"
#include "core/metrics/catalogue.h"
#include "core/metrics/open_metrics.h"

namespace fw {
namespace {

bool can_show(const Metric& metric, const std::set<std::string>& keys) {
  const auto has = [&](Key key) { return keys.contains(std::string(key.name())); };
  if (has(Key(metric))) return true;
  if (metric.kind == Kind::kHistogram) return keys.contains(std::string(metric.key) + kSumSuffix);
  if (metric.unit == Unit::kState)
    return has("gpu_utilization") || has("gpu_engine_active") || has("gpu_sm_active");
  if (metric.key == "train_mfu_estimate") return has("gpu_tensor_active") && has("gpu_sm_clock");
  if (metric.key == "train_mfu")
    return has("train_tokens") || has("train_tokens_per_gpu") || has("train_samples") ||
           has("train_mfu_reported");
  if (metric.key == "inference_mbu") return can_show(Key("inference_itl").metric(), keys);
  return !metric.source.empty() && can_show(*find_metric(metric.source), keys) &&
         (metric.divisor.empty() || keys.contains(std::string(metric.divisor)));
}

}  // namespace

Result<JobOutline> build_job_outline(Store& store, const Job& job, Millis now) {
  const auto keys = store.series_keys(job);
  if (!keys) return keys.error();
  const auto documents = store.documents(job);
  if (!documents) return documents.error();
  auto events = store.events(job);
  if (!events) return events.error();

  JobOutline outline{.job = job, .events = std::move(*events)};
  for (const Metric& metric : catalogue()) {
    if (can_show(metric, *keys)) outline.metrics.push_back(&metric);
  }
  for (const std::string& key : *keys) {
    if (const Metric* own = key.starts_with(kStepNumberPrefix) ? open_metric(key, Kind::kGauge) : nullptr)
      outline.metrics.push_back(own);
  }
  for (const Document& document : *documents) {
    const std::string node = label_value(document.labels, label::kNode);
    if (is_a<HostInfo>(document)) outline.workers.insert(node);
    if (!node.empty() && (is_a<HostInfo>(document) || is_a<GpuInfo>(document))) outline.nodes.insert(node);
    if (!is_a<GpuInfo>(document)) continue;
    outline.gpus.insert(gpu_display_name(document.labels));
    outline.vendor = &vendor_named(from_fields<GpuInventory>(document.fields).vendor);
  }
  if (job.state == JobState::kRunning)
    outline.next_sample = job.schedule.next_after(std::max<Millis>(0, now - job.start)) - (now - job.start);
  return outline;
}

}  // namespace fw
