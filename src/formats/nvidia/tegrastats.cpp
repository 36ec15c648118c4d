#include "formats/nvidia/tegrastats.h"

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "formats/text/boxes.h"
#include "formats/training/lines/line_fields.h"

namespace fw {
namespace {

// "99%@[1098,1098]", "99%@921", "22%", or on Thor only "@[314,314]".
void read_engine(std::string_view figures, DeviceReport& gpu) {
  if (const auto percent = contains(figures, "%") ? leading_figure(figures) : std::nullopt)
    gpu.add("gpu_utilization", *percent / 100);
  const std::size_t at = figures.find('@');
  if (at == std::string_view::npos) return;
  const std::string_view clocks = figures.substr(figures.substr(at).starts_with("@[") ? at + 2 : at + 1);
  if (const auto clock = leading_figure(clocks.substr(0, clocks.find(','))); clock > 0.0)
    gpu.add("gpu_sm_clock", *clock * 1e6);
}

// "[99%@1189,100%@1188,off,off]".
std::optional<double> cpu_share(std::string_view list) {
  double total = 0, cores = 0;
  for (const std::string_view core : split(list.substr(1, list.find(']') - 1), ',')) {
    const auto percent = contains(core, "%") ? leading_figure(core) : std::nullopt;
    total += percent.value_or(0);
    cores += percent ? 1 : 0;
  }
  return cores > 0 && contains(list, "]") ? std::optional(total / cores / 100) : std::nullopt;
}

// "5542mW/5310mW" or "5542/5310": now, and the mean so far.
std::optional<double> rail_watts(std::string_view figures) {
  const auto milliwatts = contains(figures, "/") ? leading_figure(figures) : std::nullopt;
  return milliwatts ? std::optional(*milliwatts / 1000) : std::nullopt;
}

// It writes the month first, wherever it runs.
std::string time_before(std::string_view text) {
  text = trim(text.substr(0, text.find_last_not_of(" :,-|]") + 1));
  if (text.starts_with('[')) text.remove_prefix(1);
  return has_shape(text, "00-00-0000 ")
             ? fmt::format("{}-{}{}", text.substr(6, 4), text.substr(0, 5), text.substr(10))
             : std::string(text);
}

}  // namespace

bool is_jetson_gpu_rail(std::string_view name) {
  return is_one_of(name, {"GPU", "VDD_GPU", "VDD_SYS_GPU", "POM_5V_GPU"});
}

bool is_jetson_input_rail(std::string_view name) { return is_one_of(name, {"VDD_IN", "POM_5V_IN", "VIN"}); }

ToolOutput parse_tegrastats(std::string_view line) {
  const std::string text = upper(line);
  const std::size_t start = text.find("RAM ");
  if (start == std::string::npos || !contains(text, "MB (LFB ")) return {};
  DeviceReport gpu(vendor::kNvidia, "0"), board;
  const auto parts = words(std::string_view(text).substr(start));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::string_view name = parts[i], figures = i + 1 < parts.size() ? parts[i + 1] : "";
    if (name == "RAM") {
      const UsedOfTotal memory = last_pair(figures);
      if (memory.used && memory.total > 0.0)
        board.add("node_memory_utilization", *memory.used / *memory.total);
    } else if (name == "CPU" && figures.starts_with('[')) {
      board.add("node_cpu_utilization", cpu_share(figures));
    } else if (is_one_of(name, {"GR3D_FREQ", "GR3D"})) {
      read_engine(figures, gpu);
    } else if (name.starts_with("GPU@") && name.ends_with('C')) {
      gpu.add("gpu_temperature", leading_figure(name.substr(4)));  // Switched off, it says -256.
    } else if (is_jetson_gpu_rail(name)) {
      gpu.add("gpu_power", rail_watts(figures));
    } else if (is_jetson_input_rail(name)) {
      board.add("node_power", rail_watts(figures));
    }
  }
  gpu.describe(&GpuInventory::name, "Jetson");
  gpu.time = board.time = time_before(line.substr(0, start));
  ToolOutput output{{std::move(gpu), std::move(board)}};
  std::erase_if(output.devices, [](const DeviceReport& device) { return device.readings.empty(); });
  return output;
}

}  // namespace fw
