#include "formats/gpu_log/lost_gpus.h"

#include <cmath>

#include "core/base/text.h"
#include "formats/nvidia/lost_gpu.h"

namespace fw {
namespace {

using Devices = std::vector<LoggedDevice>;

constexpr const char* kLostText = "The driver has lost this GPU";

Event lost_event(Millis time, Labels gpu, std::string text) {
  return {time, event_kind::kGpuLost, std::move(gpu), {}, FaultClass::kHardware, std::move(text)};
}

// Sizes and limits are remembered by the driver, and go on being given.
int live_readings_in(const RowTable& table, std::uint32_t row) {
  return static_cast<int>(std::ranges::count_if(table.columns, [&](const ColumnValues& column) {
    return column.column.metric && !column.values.empty() && !std::isnan(column.values[row]) &&
           is_one_of(column.column.metric->key,
                     {"gpu_utilization", "gpu_power", "gpu_temperature", "gpu_sm_clock"});
  }));
}

// Sound GPUs give "Unknown Error" too, for a sensor that they lack or for a moment. A lost one gave readings,
// and then none to the end.
std::optional<std::uint32_t> start_of_unknown_errors(const RowTable& table, const LoggedDevice& device) {
  const auto last_sound = std::find_if(device.rows.rbegin(), device.rows.rend(), [&](std::uint32_t row) {
    return table.rows[row].smi_error != SmiError::kUnknownError || live_readings_in(table, row) > 0;
  });
  if (last_sound - device.rows.rbegin() < 2 || last_sound == device.rows.rend() ||
      live_readings_in(table, *last_sound) == 0)
    return std::nullopt;
  return *last_sound.base();
}

std::optional<Event> event_in_rows(const RowTable& table, const LoggedDevice& device) {
  const auto said = std::ranges::find_if(
      device.rows, [&](std::uint32_t row) { return table.rows[row].smi_error > SmiError::kUnknownError; });
  const auto row = said != device.rows.end() ? *said : start_of_unknown_errors(table, device);
  if (!row) return std::nullopt;
  return lost_event(
      table.rows[*row].time, device.labels,
      table.rows[*row].smi_error == SmiError::kNeedsReset ? "This GPU needs a reset" : kLostText);
}

// By its index or address, or else as the one GPU whose rows stop at the line.
const LoggedDevice* device_of(const LostLine& line, const RowTable& table, const Devices& devices) {
  std::vector<const LoggedDevice*> stopped;
  bool can_be_named = false;
  for (const LoggedDevice& device : devices) {
    const RowIdentity& identity = table.identities[table.rows[device.rows[0]].identity];
    if (!identity.bus.empty() && !line.address.empty()) {
      if (normal_pci_address(identity.bus) == line.address) return &device;
      can_be_named = true;
    } else if (!identity.gpu.empty() && !line.index.empty()) {
      if (identity.gpu == line.index) return &device;
      can_be_named = true;
    }
    const std::size_t last = std::ranges::max(device.rows);
    if (last < line.next_row && last + 2 * devices.size() > line.next_row) stopped.push_back(&device);
  }
  return stopped.size() == 1 && !can_be_named ? stopped[0] : nullptr;
}

Millis time_of(const LostLine& line, const RowTable& table) {
  const auto has_time = [](const Row& row) { return row.time != kNoTime; };
  const auto before = std::find_if(table.rows.rend() - static_cast<std::ptrdiff_t>(line.next_row),
                                   table.rows.rend(), has_time);
  return before != table.rows.rend() ? before->time : std::ranges::find_if(table.rows, has_time)->time;
}

}  // namespace

SmiError smi_error_in(const std::vector<std::string_view>& cells) {
  SmiError worst = SmiError::kNone;
  for (const std::string_view cell : cells) {
    if (!cell.starts_with('[') && !cell.starts_with("GPU ") && !cell.starts_with("Unknown ")) continue;
    const std::string text = lower(cell);
    if (says_gpu_is_lost(text)) return SmiError::kLost;
    if (contains(text, "gpu requires reset")) worst = SmiError::kNeedsReset;
    if (contains(text, "unknown error")) worst = std::max(worst, SmiError::kUnknownError);
  }
  return worst;
}

bool take_lost_gpu_line(std::string_view line, RowTable& table) {
  const auto device = read_lost_gpu_line(line);
  if (!device) return false;
  const std::string index = label_value(device->labels, label::kGpu);
  const LostLine lost{parse_integer(index) ? index : "", device->inventory.pci_address, table.rows.size()};
  table.lost_lines.try_emplace(lost.index + " " + lost.address, lost);
  return true;
}

std::vector<Event> lost_gpu_events(const RowTable& table, const Devices& devices) {
  std::vector<Event> events;
  for (const LoggedDevice& device : devices) {
    if (auto event = table.has_smi_errors ? event_in_rows(table, device) : std::nullopt)
      events.push_back(std::move(*event));
  }
  for (const auto& [name, line] : table.lost_lines) {
    if (line.next_row > table.rows.size()) continue;
    const LoggedDevice* device = device_of(line, table, devices);
    if (!device) {
      events.push_back(lost_event(time_of(line, table),
                                  {{label::kGpu, line.address.empty() ? line.index : line.address}},
                                  kLostText));
    } else if (std::ranges::find(events, device->labels, &Event::labels) == events.end()) {
      events.push_back(lost_event(time_of(line, table), device->labels, kLostText));
    }
  }
  return events;
}

}  // namespace fw
