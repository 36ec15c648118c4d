#include "query/report_hours.h"

#include "analysis/usage/gres.h"
#include "core/workload.h"

namespace fw {

Hours recorded_hours(const Report& report) {
  Hours hours;
  for (const DeviceUsage& device : report.usage.devices) {
    const DeviceRate rate{device.share, report.tariff.price_of(device.name)};
    for (const auto& [time, gpu] : device.slices)
      hours.add(Hours::of(gpu, gpu.held,
                          time.end > report.job.latest_launch ? report.usage.end : AttemptEnd::kAsMeant,
                          rate));
  }
  return hours;
}

void add_accounted_hours(Report& report, const Rules& rules) {
  const Accounting& known = *report.accounting;
  const auto seconds = known.get("elapsed_seconds");
  const std::vector<AllocatedGpus> all =
      allocated_gpus(label_value(known.fields, "allocated_tres"), rules.tariff);
  if (seconds && all.empty() && known.get("gpus")) report.totals.gpu_hours = 0;
  if (!seconds || all.empty()) return;
  const double gpus = known.get("gpus").value_or(0);
  std::vector<double> means;
  for (const Document& gpu : known.gpus) {
    // A shared card's mean is not the job's.
    if (const auto mean = figure_in(gpu.fields, "utilization"); mean && gpus > 0) means.push_back(*mean);
  }
  const AttemptEnd end = attempt_end(report.job.state, report.job.ending.scheduler_state,
                                     report.blame ? report.blame->party : "");
  double boards = 0;
  bool is_sized = false;
  for (const AllocatedGpus& own : all) {
    report.hours.add(
        Hours::of(gpu_time_from_means(means, means.empty() ? 0 : *seconds * own.devices / gpus, rules),
                  own.devices * *seconds, end, {own.share, rules.tariff.price_of(own.type)}));
    boards += own.devices * own.share.value_or(0);
    is_sized |= own.share.has_value();
  }
  // Earlier attempts asked for the same.
  const double elapsed = known.get("total_elapsed_seconds").value_or(*seconds);
  report.totals.gpu_hours = is_sized ? std::optional(boards * elapsed / to_seconds(kHour)) : std::nullopt;
  if (!is_sized)
    report.notes.emplace_back(
        "The job had a share of a GPU whose size is not known, so it has no GPU-hours or cost.");
}

}  // namespace fw
