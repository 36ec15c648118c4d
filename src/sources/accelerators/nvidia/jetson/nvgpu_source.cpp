#include "sources/accelerators/nvidia/jetson/nvgpu_source.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/job/document.h"
#include "formats/kernel/proc.h"
#include "os/process/process.h"
#include "sources/accelerators/device_track.h"
#include "sources/accelerators/nvidia/attribution.h"
#include "sources/accelerators/nvidia/device_users.h"
#include "sources/accelerators/nvidia/jetson/jetson_sensors.h"
#include "sources/accelerators/nvidia/unit_document.h"
#include "sources/host/node/machine_memory.h"

namespace fw {
namespace {

// As NVML names it.
std::string nvgpu_name(const std::string& devfreq_folder) {
  const std::string chip = read_or_empty(devfreq_folder + "/device/of_node/compatible");
  return contains(chip, "ga10b")   ? "Orin (nvgpu)"
         : contains(chip, "gv11b") ? "Xavier (nvgpu)"
                                   : "Jetson (nvgpu)";
}

// Its last line is "total", and a figure such as "123456K".
std::optional<double> nvmap_total(std::string_view clients) {
  const auto total = text_field(clients, "total");
  if (!total || !total->ends_with('K')) return std::nullopt;
  return times(parse_number(total->substr(0, total->size() - 1)), kKiB);
}

class NvgpuSource : public Source {
 public:
  NvgpuSource(nvml::Board board, const std::string& devfreq_folder, const nvml::LateAttribution& late,
              const WatchedJob& job)
      : board_(std::move(board)),
        job_(job),
        labels_(nvml::labels_of(board_, job)),
        sensors_(job.host_root, devfreq_folder),
        memory_total_(MachineMemory(job.host_root).read().total),
        meminfo_(job.host_root + "/proc/meminfo"),
        nvmap_clients_(job.host_root + "/sys/kernel/debug/nvmap/iovmm/clients") {
    if (!late.device_file.empty()) users_.emplace(late.device_file, job.tree);
  }

  std::string name() const override { return "the GPU driver"; }
  Labels subject() const override { return labels_; }

  void sample(Readings& out) override {
    if (users_) {
      if (!users_->includes_job(out.request)) return;
      users_.reset();
      board_.units[0].attribution = Attribution::kProcess;
      nvml::add_unit_to_job(board_, board_.units[0], job_, out);
    }
    // From JetPack 6 on only debugfs has it, which is root's.
    out.add(labels_, "gpu_memory_used",
            either(nvmap_total(nvmap_clients_.read()), number_field(meminfo_.read(), "NvMapMemUsed")));
    out.add(labels_, "gpu_memory_total", memory_total_);
    sensors_.fill_in(labels_, job_.node_labels(), out);
  }

 private:
  nvml::Board board_;
  WatchedJob job_;
  Labels labels_;
  JetsonSensors sensors_;
  std::optional<double> memory_total_;
  KernelFile meminfo_, nvmap_clients_;
  std::optional<DeviceUsers> users_;  // Until it is the job's.
};

}  // namespace

void discover_nvgpu(const std::string& devfreq_folder, const std::string& driver_version,
                    const WatchedJob& job, Readings& out) {
  const std::string name = nvgpu_name(devfreq_folder);
  std::vector<nvml::Board> boards = {
      {.name = name, .driver = nvml::KernelDriver::kNvgpu, .units = {{.name = name}}}};
  out.tick.documents.push_back(describe_driver(vendor::kNvidia, driver_version, 1, job));
  std::vector<std::string> problems;
  const nvml::LateAttribution late = nvml::attribute_units(boards, job, in_host_pid_namespace(), problems);
  for (std::string& text : problems)
    out.add_event(event_kind::kGpuNotFound, job.node_labels(), std::move(text));
  const bool is_the_jobs = boards[0].units[0].attribution.has_value();
  if (is_the_jobs) nvml::add_unit_to_job(boards[0], boards[0].units[0], job, out);
  if (is_the_jobs || !late.device_file.empty())
    out.discovered.push_back(std::make_unique<NvgpuSource>(std::move(boards[0]), devfreq_folder, late, job));
}

}  // namespace fw
