#include "formats/devices/device_report.h"

#include <cmath>

#include <algorithm>
#include <iterator>
#include "core/base/text.h"
#include "core/hardware/xid.h"
#include "formats/text/cells.h"

namespace fw {

DeviceReport::DeviceReport(const Vendor& vendor, std::string index)
    : labels{{label::kGpu, std::move(index)}}, inventory{.vendor = std::string(vendor.name)} {}

void DeviceReport::add(Key key, std::optional<double> value) {
  // Cards without a sensor say 0 °C.
  if (!value || std::isnan(*value) || (key.metric().unit == Unit::kCelsius && *value == 0)) return;
  readings.push_back({&key.metric(), *value});
}

void DeviceReport::describe(std::string GpuInventory::* field, std::string_view text) {
  if ((inventory.*field).empty() && !is_missing_cell(trim(text))) inventory.*field = trim(text);
}

void DeviceReport::set_pci_address(std::string_view text) {
  const std::string address = normal_pci_address(text);
  if (address.empty()) return;
  inventory.pci_address = address;
  if (!vendor_named(inventory.vendor).is_nvidia()) labels.try_emplace(label::kUuid, address);
}

std::optional<double> DeviceReport::value(Key key) const {
  for (const Reading& reading : readings) {
    if (reading.metric == &key.metric()) return reading.value;
  }
  return std::nullopt;
}

void count_power_once(const DeviceReport& first_chip, DeviceReport& other_chip) {
  const auto is_power = [](const Reading& reading) { return reading.metric->unit == Unit::kWatts; };
  std::copy_if(other_chip.readings.begin(), other_chip.readings.end(),
               std::back_inserter(other_chip.card_readings), is_power);
  std::erase_if(other_chip.readings, is_power);
  other_chip.inventory.power_counted_on = label_value(first_chip.labels, label::kGpu);
}

std::string normal_pci_address(std::string_view text) {
  const auto parts = split(trim(text), ':');
  if (parts.size() != 3 || parts[2].size() != 4 || parts[2][2] != '.') return "";
  const auto domain = parse_integer(parts[0], 16), bus = parse_integer(parts[1], 16);
  const auto device = parse_integer(parts[2].substr(0, 2), 16),
             function = parse_integer(parts[2].substr(3), 16);
  if (!(domain >= 0 && bus >= 0 && device >= 0 && function >= 0)) return "";
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", *domain, *bus, *device, *function);
}

void FaultChanges::take(const DeviceReport& device, Millis time, std::vector<Event>& events) {
  // DCGM's field holds the last Xid for ever, so the first value is of some earlier time.
  if (last_xid_ && device.last_xid > 0 && device.last_xid != last_xid_)
    events.push_back(xid_event(*device.last_xid, time, device.labels));
  if (device.last_xid) last_xid_ = device.last_xid;
  if (device.is_lost && !is_lost_)
    events.push_back({time,
                      event_kind::kGpuLost,
                      device.labels,
                      {},
                      FaultClass::kHardware,
                      "The driver has lost this GPU"});
  is_lost_ = device.is_lost;
  if (device.recovery && *device.recovery != recovery_)
    events.push_back(recovery_event(*device.recovery, time, device.labels));
  recovery_ = device.recovery.value_or(recovery_);
  if (!device.bad_health.empty() && device.bad_health != bad_health_) {
    events.push_back({time,
                      event_kind::kDeviceHealth,
                      device.labels,
                      {},
                      FaultClass::kHardware,
                      fmt::format("The driver gives its health as {}", quoted_excerpt(device.bad_health))});
  }
  bad_health_ = device.bad_health;
}

}  // namespace fw
