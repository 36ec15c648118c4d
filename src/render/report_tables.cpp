#include "render/report_tables.h"

#include "render/state_strips.h"
#include "render/text_table.h"

namespace fw {
namespace {

constexpr std::size_t kMostRows = 16;

struct GpuColumn {
  const char* title;
  Key key;
  double Statistics::* statistic = &Statistics::mean;
};

constexpr GpuColumn kActivity[] = {
    {"Util", "gpu_utilization"},     {"SM", "gpu_sm_active"},
    {"Tensor", "gpu_tensor_active"}, {"DRAM", "gpu_dram_active"},
    {"Mem busy", "gpu_memory_busy"}, {"Max memory", "gpu_memory_used", &Statistics::max},
    {"Power", "gpu_power"},          {"Max temp", "gpu_temperature", &Statistics::max},
    {"Clock", "gpu_sm_clock"}};
constexpr GpuColumn kLinks[] = {{"PCIe in", "gpu_pcie_rx"},
                                {"PCIe out", "gpu_pcie_tx"},
                                {"NVLink in", "gpu_nvlink_rx"},
                                {"NVLink out", "gpu_nvlink_tx"}};

std::string shown(std::optional<double> value, Unit unit) { return value ? format_value(*value, unit) : ""; }

std::string gpu_table(const Report& report, const std::vector<const GpuAssessment*>& gpus,
                      std::span<const GpuColumn> columns, bool with_energy, const Terminal& terminal) {
  std::vector<TextTable::Heading> headings = {{"GPU"}};
  for (const GpuColumn& column : columns) headings.push_back(figures(column.title));
  headings.push_back(figures("Energy"));
  TextTable table(std::move(headings));
  for (const GpuAssessment* gpu : gpus) {
    std::vector<std::string> cells = {gpu_row_name(report, *gpu)};
    for (const GpuColumn& column : columns)
      cells.push_back(shown(gpu->metrics.get(column.key, column.statistic), column.key.metric().unit));
    cells.push_back(with_energy && gpu->energy ? (gpu->energy->is_partial    ? "≥"
                                                  : gpu->energy->is_estimate ? "~"
                                                                             : "") +
                                                     format_value(gpu->energy->joules, Unit::kJoules)
                                               : "");
    table.add(std::move(cells));
  }
  return table.has_figures() ? table.render(terminal, "  ") : "";
}

std::string rows_left_out(std::size_t count, const Terminal& terminal) {
  return count == 0
             ? ""
             : terminal.paint(Colour::kDim, fmt::format("  and {} more; --all shows them", count)) + "\n";
}

}  // namespace

std::vector<const GpuAssessment*> gpus_to_show(const Report& report, bool all_rows) {
  std::vector<const GpuAssessment*> gpus;
  gpus.reserve(report.gpus.size());
  for (const GpuAssessment& gpu : report.gpus) gpus.push_back(&gpu);
  if (all_rows || gpus.size() <= kMostRows) return gpus;
  const auto has_finding = [&](const GpuAssessment* gpu) {
    return !gpu->unused &&
           std::any_of(report.findings.begin(), report.findings.end(), [&](const Finding& finding) {
             return std::count(finding.at_fault.begin(), finding.at_fault.end(), gpu->labels) > 0;
           });
  };
  const auto rest = std::stable_partition(gpus.begin(), gpus.end(), has_finding);
  std::stable_partition(rest, gpus.end(), [&](const GpuAssessment* gpu) {
    return !gpu->unused && state_name(gpu->state()) != report.verdict.state;
  });
  gpus.resize(kMostRows);
  std::sort(gpus.begin(), gpus.end());
  return gpus;
}

std::string gpu_tables(const Report& report, const std::vector<const GpuAssessment*>& gpus,
                       const Terminal& terminal) {
  const std::string activity = gpu_table(report, gpus, kActivity, true, terminal);
  const std::string links = gpu_table(report, gpus, kLinks, false, terminal);
  return activity + (activity.empty() || links.empty() ? "" : "\n") + links +
         rows_left_out(report.gpus.size() - gpus.size(), terminal);
}

std::string worker_table(const Report& report, const Terminal& terminal, bool all_rows) {
  TextTable table({{"Worker"},
                   figures("Cores"),
                   figures("of"),
                   figures("Max memory"),
                   figures("of"),
                   figures("Processes"),
                   figures("I/O wait"),
                   figures("Read"),
                   figures("Disk write")});
  const std::size_t count = all_rows ? report.workers.size() : std::min(report.workers.size(), kMostRows);
  for (const WorkerAssessment& worker : std::span(report.workers).first(count)) {
    const HostLoad& load = worker.load;
    if (!load.cores) continue;
    table.add({clipped(label_value(worker.labels, label::kWorker), 24), shown(load.cores, Unit::kNumber),
               shown(load.capacity, Unit::kNumber), shown(worker.metrics.max("memory_usage"), Unit::kBytes),
               shown(worker.memory_capacity(), Unit::kBytes),
               shown(worker.metrics.max("process_count"), Unit::kCount),
               shown(load.io_pressure, Unit::kRatio), shown(load.file_read, Unit::kBytesPerSecond),
               shown(load.disk_write, Unit::kBytesPerSecond)});
  }
  return table.has_figures()
             ? table.render(terminal, "  ") + rows_left_out(report.workers.size() - count, terminal)
             : "";
}

}  // namespace fw
