#include "analysis/rules/site.h"

#include "core/base/text.h"

namespace fw {

const Statistic* find_statistic(std::string_view name) {
  for (const Statistic& statistic : kStatistics) {
    if (statistic.name == name) return &statistic;
  }
  return nullptr;
}

std::vector<SiteColumn> default_columns() {
  constexpr bool kOverall = true;
  const auto column = [](const char* name, Key key, std::string_view statistic = "mean",
                         bool overall = false) {
    return SiteColumn{
        .name = name, .metric = &key.metric(), .statistic = find_statistic(statistic), .overall = overall};
  };
  return {column("SM", "gpu_sm_active", "mean", kOverall),
          column("OCC", "gpu_sm_occupancy"),
          column("TC", "gpu_tensor_active", "mean", kOverall),
          column("INT", "gpu_int_active"),
          column("FP16 Max", "gpu_fp16_active", "max"),
          column("FP32 Avg", "gpu_fp32_active"),
          column("FP64 Max", "gpu_fp64_active", "max"),
          column("DRAM BW", "gpu_dram_active", "mean", kOverall),
          column("Power", "gpu_power"),
          column("Temp", "gpu_temperature"),
          column("PCIe Recv", "gpu_pcie_rx"),
          column("PCIe Sent", "gpu_pcie_tx"),
          column("NVLink Recv", "gpu_nvlink_rx"),
          column("NVLink Sent", "gpu_nvlink_tx")};
}

std::string Rules::summary_stamp() const {
  std::string stored;
  for (const SiteColumn& column : columns) {
    if (column.store)
      stored += fmt::format("{}\n{}\n{}\n", column.name, column.metric->key, column.statistic->name);
  }
  return stored.empty() ? stamp() : fmt::format("{}-{:016x}", stamp(), stable_hash(stored));
}

std::string Rules::gpu_name(const GpuInventory& inventory) const {
  return model.gpu_name.value_or(inventory.name);
}

}  // namespace fw
