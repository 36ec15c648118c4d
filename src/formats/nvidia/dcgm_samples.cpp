#include "formats/nvidia/dcgm_samples.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/limits/tables.h"
#include "formats/prometheus/exposition.h"

namespace fw {
namespace {

using enum DcgmField::Use;

// Every slice of a MIG board repeats the board's power, clocks, heat and errors.
bool is_of_a_slice(const DcgmField& field) {
  const Metric& metric = field.rule.key.metric();
  return metric.unit == Unit::kBytes || metric.key.ends_with("_active") || metric.key.ends_with("_occupancy");
}

// In Kubernetes, Hostname may be the exporter's pod.
std::string node_of(const Labels& labels) {
  const std::string node = first_field(labels, "node|kubernetes_node|hostname");
  const std::string instance = first_field(labels, "instance");
  return node.empty() ? instance.substr(0, instance.rfind(':')) : node;
}

}  // namespace

std::size_t DcgmSamples::number_device(DeviceReport device) {
  const auto [known, is_new] = device_numbers_.try_emplace(subject_identity(device.labels), devices_.size());
  if (is_new) {
    boards_.push_back(devices_.size());
    devices_.push_back(std::move(device));
  }
  return known->second;
}

std::optional<std::size_t> DcgmSamples::device_of(const Labels& labels) {
  const std::string index = first_field(labels, "gpu"), uuid = first_field(labels, "uuid");
  if ((index.empty() && uuid.empty()) || labels.contains("nvlink") || labels.contains("nvswitch"))
    return std::nullopt;
  DeviceReport device(vendor::kNvidia, index.empty() ? std::to_string(devices_.size()) : index);
  if (!uuid.empty()) device.labels[label::kUuid] = uuid;
  if (const std::string node = node_of(labels); !node.empty()) device.labels[label::kNode] = node;
  device.describe(&GpuInventory::name, first_field(labels, "modelname"));
  device.describe(&GpuInventory::driver_version,
                  first_field(labels, "dcgm_fi_driver_version|dcgm_fi_system_driver_version"));
  device.set_pci_address(first_field(labels, "pci_bus_id"));
  const std::size_t board = number_device(device);
  const std::string instance = first_field(labels, "gpu_i_id");
  if (instance.empty()) return board;
  device = devices_[board];
  device.labels[label::kMig] = instance;
  if (const std::string profile = first_field(labels, "gpu_i_profile"); !profile.empty())
    device.inventory.name += " MIG " + profile;
  const std::size_t slice = number_device(std::move(device));
  boards_[slice] = board;
  return slice;
}

Result<void> DcgmSamples::add(std::size_t device, const DcgmField& field, Millis moment, double value) {
  if (samples_.size() >= limit::kLogValues.most) return limit::kLogValues.refusal();
  if (devices_.size() > limit::kLogGpus.most) return limit::kLogGpus.refusal();
  if (std::isnan(value)) return {};
  if (is_dcgm_blank(value, field.rule.key.metric().unit)) {
    ++losses[loss::kBlankMarker];
    return {};
  }
  saw_percent_ |= field.use == kPercentOrRatio && value > 1 && value <= 100;
  saw_ratio_ |=
      field.use == kPercentOrRatio ? value != std::floor(value) : is_base_unit_name(field.rule.names);
  samples_.push_back({moment, static_cast<std::uint32_t>(is_of_a_slice(field) ? device : boards_[device]),
                      static_cast<std::uint32_t>(&field - dcgm_fields().data()), value});
  return {};
}

DeviceReport DcgmSamples::report_of(std::span<const Sample> samples) const {
  DeviceReport device = devices_[samples[0].device];
  std::optional<double> free;
  double reserved = 0;
  for (const Sample& sample : samples) {
    const DcgmField& field = dcgm_fields()[sample.field];
    const bool is_percent = field.use == kPercentOrRatio && (saw_percent_ || !saw_ratio_);
    const double value = scaled(sample.value, is_percent ? 0.01 : field.rule.scale);
    auto& totals = device.seconds_in_state;
    switch (field.use) {
      case kFreeMemory: free = value; break;
      case kReservedMemory: reserved = value; break;
      case kLastXid:
        if (value >= 0 && value < 1e6) device.last_xid = std::llround(value);
        break;
      case kTimeInState:
        if (totals.empty() || totals.back().metric != &field.rule.key.metric())
          totals.push_back({&field.rule.key.metric(), value});
        break;
      default: apply_rule(field.rule, value, device);
    }
  }
  // Exporters leave out the total by default.
  const auto used = device.value("gpu_memory_used");
  if (used && free && !device.value("gpu_memory_total"))
    device.add("gpu_memory_total", *used + *free + reserved);
  return device;
}

Result<void> DcgmSamples::drain(const std::function<Result<void>(Millis, DeviceReport)>& visit) {
  std::vector<Sample> samples = std::exchange(samples_, {});
  const auto key = [](const Sample& sample) {
    return std::tuple(sample.moment, sample.device, sample.field);
  };
  std::ranges::stable_sort(samples, [&](const Sample& a, const Sample& b) { return key(a) < key(b); });
  samples.erase(std::unique(samples.begin(), samples.end(),
                            [&](const Sample& a, const Sample& b) { return key(a) == key(b); }),
                samples.end());
  for (auto first = samples.begin(); first != samples.end();) {
    const auto end = std::find_if(first, samples.end(), [&](const Sample& sample) {
      return sample.moment != first->moment || sample.device != first->device;
    });
    if (auto visited = visit(first->moment, report_of({first, end})); !visited) return visited;
    first = end;
  }
  return {};
}

Result<std::vector<DeviceReport>> DcgmSamples::read_scrape(std::string_view page) {
  samples_.clear();
  for (const std::string_view line : split(page, '\n')) {
    const DcgmField* field = find_dcgm_field(exposed_name(line));
    if (!field) continue;
    const auto sample = parse_exposed_sample(line);
    if (!sample) ++losses[loss::kDamagedLine];
    const auto device = sample ? device_of(sample->labels) : std::nullopt;
    if (auto added = device ? add(*device, *field, 0, sample->value) : Result<void>(); !added)
      return added.error();
  }
  std::vector<DeviceReport> reports;
  const auto drained = drain([&](Millis /*moment*/, DeviceReport report) {
    reports.push_back(std::move(report));
    return Result<void>();
  });
  return drained ? Result(std::move(reports)) : drained.error();
}

}  // namespace fw
