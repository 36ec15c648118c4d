#include <algorithm>
#include <map>

#include <array>
#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/hardware/node_info.h"
#include "core/hardware/unified_memory.h"
#include "core/hardware/vendor.h"
#include "core/job/document.h"
#include "core/job/event_text.h"
#include "features/doctor/survey.h"
#include "os/process/process.h"
#include "sources/accelerators/vendor_tools.h"
#include "sources/host/node/wsl.h"

namespace fw {
namespace {

using enum Check::Status;

constexpr Key kEssentials[] = {"gpu_utilization", "gpu_memory_used", "gpu_temperature", "gpu_power"};
constexpr Key kExtras[] = {"gpu_energy", "gpu_sm_clock", "gpu_ecc_uncorrected", "gpu_pcie_rx",
                           "gpu_nvlink_rx"};

// One vendor's part of the survey.
Survey part_of(const Survey& survey, const Vendor& vendor) {
  Survey part;
  std::set<std::string> boards;
  for (const Document& document : survey.documents) {
    const auto gpu = read_as<GpuInfo>(document);
    const auto driver = read_as<DriverInfo>(document);
    if (!(gpu && gpu->vendor == vendor.name) && !(driver && driver->vendor == vendor.name)) continue;
    part.documents.push_back(document);
    if (is_gpu(document.labels)) boards.insert(board_identity(document.labels));
  }
  const auto is_its = [&](const Labels& labels) {
    const std::string driver = label_value(labels, label::kDriver);
    return is_gpu(labels) ? boards.contains(board_identity(labels))
                          : driver == vendor.tool || driver == lower(vendor.name);
  };
  std::copy_if(survey.subjects.begin(), survey.subjects.end(), std::back_inserter(part.subjects),
               [&](const Subject& subject) { return is_its(subject.labels); });
  std::copy_if(survey.events.begin(), survey.events.end(), std::back_inserter(part.events),
               [&](const Event& event) { return is_its(event.labels); });
  return part;
}

bool any_gpu_named(const Survey& survey, std::string_view word) {
  return std::ranges::any_of(read_all<GpuInfo>(survey.documents),
                             [&](const GpuInfo& gpu) { return names_device(gpu.name, word); });
}

bool any_unified_memory(const Survey& survey) {
  return std::ranges::any_of(read_all<GpuInfo>(survey.documents), has_unified_memory);
}

constexpr bool kMeasured = true, kUnmeasured = false;

std::string titles_of(std::span<const Key> keys, const Survey& survey, bool measured) {
  std::vector<std::string> titles;
  for (const Key key : keys) {
    if (survey.has(key) == measured) titles.emplace_back(key.metric().title);
  }
  return join(titles, ", ");
}

std::string describe_devices(const Survey& part) {
  std::map<std::string, int> by_model;
  std::string version;
  for (const GpuInfo& gpu : read_all<GpuInfo>(part.documents)) ++by_model[gpu.name];
  for (const DriverInfo& driver : read_all<DriverInfo>(part.documents)) version = driver.version;
  std::vector<std::string> parts;
  parts.reserve(by_model.size() + 1);
  for (const auto& [name, count] : by_model)
    parts.push_back(fmt::format("{} x {}", count, name.empty() ? "unnamed" : name));
  if (!parts.empty() && !version.empty()) parts.push_back("driver " + version);
  return join(parts, ", ");
}

const Event* first_fault(const Survey& part) {
  const auto is_fault = [&](const Event& event) {
    if (event.kind != event_kind::kSourceStalled)
      return event.kind == event_kind::kDriverError || event.fault_class == FaultClass::kHardware;
    return std::ranges::none_of(part.events, [&](const Event& later) {
      return later.kind == event_kind::kSourceRecovered && later.labels == event.labels;
    });
  };
  const auto found = std::ranges::find_if(part.events, is_fault);
  return found == part.events.end() ? nullptr : &*found;
}

Check check_vendor(const Survey& survey, const Vendor& vendor, const std::string& id, std::string absence) {
  const Survey part = part_of(survey, vendor);
  Check check{id, fmt::format("{} {}s", vendor.name, vendor.noun), kOk, describe_devices(part)};
  if (const Event* fault = first_fault(part)) {
    const std::string where =
        is_gpu(fault->labels) ? fmt::format(" ({} {})", vendor.noun, gpu_display_name(fault->labels)) : "";
    return {
        id, check.title, kFault, fmt::format("{}{}.", event_text(*fault, vendor), where),
        fmt::format("Run {} yourself. If it fails too, or shows the same, tell the machine's administrators.",
                    vendor.tool)};
  }
  if (check.detail.empty() && part.documents.empty()) return {id, check.title, kAbsent, std::move(absence)};
  if (check.detail.empty())
    return {id, check.title, kLimited, "The driver runs, but shows us no device.",
            "Run this inside a job or container that was given one."};
  const std::string missing = titles_of(kEssentials, part, kUnmeasured),
                    extras = titles_of(kExtras, part, kMeasured);
  check.detail += vendor.phrase(fmt::format(". Measured: {}{}{}.", titles_of(kEssentials, part, kMeasured),
                                            extras.empty() ? "" : ", ", extras));
  if (any_unified_memory(part)) check.detail += " Its memory is shared with the CPU.";
  if (missing.empty()) return check;
  check.status = kLimited;
  check.detail += vendor.phrase(fmt::format(" The driver does not give: {}.", missing));
  if (any_gpu_named(part, "nvgpu") && !part.has("gpu_memory_used"))
    check.fix = "Only root can read this GPU's memory, in /sys/kernel/debug/nvmap.";
  return check;
}

Check check_profiling(const Survey& survey) {
  Check check{"profiling_counters", "Profiling counters", kOk,
              "SM, Tensor Core and memory-bandwidth activity are measured."};
  if (survey.has("gpu_sm_active") && survey.has("gpu_tensor_active") && survey.has("gpu_dram_active"))
    return check;
  check.status = kLimited;
  // DCGM does not serve these either.
  const char* lack = is_wsl(survey.job.host_root) ? "WSL's driver does not give them"
                     : any_unified_memory(part_of(survey, vendor::kNvidia))
                         ? "This GPU's driver does not give them"
                         : nullptr;
  check.detail =
      fmt::format("Not measured: {}. {}, so verdicts will more often be 'busy'.",
                  titles_of(std::array<Key, 3>{"gpu_sm_active", "gpu_tensor_active", "gpu_dram_active"},
                            survey, kUnmeasured),
                  lack ? lack : "NVML has them only on Hopper and later");
  if (lack) return check;
  check.fix = survey.job.dcgm_exporter
                  ? "Add DCGM_FI_PROF_SM_ACTIVE, _PIPE_TENSOR_ACTIVE and _DRAM_ACTIVE to the exporter's "
                    "counters file. If they are there, profiling may be paused: dcgmi profile --resume."
                  : "On a data-centre card where dcgm-exporter runs, add --dcgm-exporter localhost:9400. "
                    "GeForce cards have none.";
  return check;
}

Check check_exporter(const Survey& survey) {
  const std::string title = "dcgm-exporter";
  if (!survey.job.dcgm_exporter)
    return {"dcgm_exporter", title, kAbsent, "None was named with --dcgm-exporter."};
  for (const Event& event : survey.events) {
    if (event.kind == event_kind::kExporterError)
      return {"dcgm_exporter", title, kFault, event.text + ".",
              "Check the address, and that it is this machine's own exporter. Its usual port is 9400."};
  }
  return {"dcgm_exporter", title, kOk,
          fmt::format("It answers at {}.", survey.job.dcgm_exporter->authority())};
}

Check check_attribution(const Survey& survey) {
  const bool is_under_windows = is_wsl(survey.job.host_root);
  if (is_under_windows || any_gpu_named(survey, "nvgpu"))
    return {"attribution", "The job's devices", kLimited,
            fmt::format("{} lists no processes. A job's GPUs are those in CUDA_VISIBLE_DEVICES, or else all, "
                        "once it opens {}. Their readings include {}.",
                        is_under_windows ? "Under WSL the driver" : "This driver",
                        is_under_windows ? kWslGpuDevice : "/dev/nvmap",
                        is_under_windows ? "what Windows does" : "other programs' work"),
            "If a job's GPU is missed, or it uses only some, name them with --gpus."};
  if (in_host_pid_namespace())
    return {"attribution", "The job's devices", kOk,
            "Those that are allocated or visible to it, or that its processes run on."};
  return {
      "attribution", "The job's devices", kLimited,
      "In a container the driver's process ids are not ours, so every visible device counts as the job's.",
      "If the job uses only some, name them with --gpus."};
}

}  // namespace

void check_accelerators(const Survey& survey, std::vector<Check>& checks) {
  checks.push_back(check_vendor(
      survey, vendor::kNvidia, "nvidia",
      is_wsl(survey.job.host_root)
          ? "There is no libnvidia-ml.so.1 with a running driver, in /usr/lib/wsl/lib either. Under WSL it "
            "comes from NVIDIA's driver for Windows: install no Linux driver. A container needs --gpus."
          : "There is no libnvidia-ml.so.1 with a running driver. A container needs --gpus or --nv to get "
            "one."));
  const bool has_nvidia = checks.back().status == kOk || checks.back().status == kLimited;
  if (has_nvidia) checks.push_back(check_profiling(survey));
  checks.push_back(check_exporter(survey));
  checks.push_back(check_vendor(survey, vendor::kAmd, "amd", "There is no amdgpu card in /sys/class/drm."));
  for (const VendorTool& tool : vendor_tools()) {
    checks.push_back(check_vendor(survey, tool.vendor, lower(tool.vendor.name),
                                  fmt::format("{} is not installed.", tool.vendor.tool)));
  }
  if (std::ranges::any_of(survey.subjects, [](const Subject& subject) { return is_gpu(subject.labels); }))
    checks.push_back(check_attribution(survey));
}

}  // namespace fw
