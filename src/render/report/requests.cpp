#include "render/report/requests.h"

#include <cmath>

#include "core/base/text.h"

namespace fw {
namespace {

// Rounded up. Both Slurm's G and Kubernetes' Gi are powers of 1024.
std::string memory_text(double bytes, std::string_view suffix) {
  const auto mebibytes = static_cast<std::int64_t>(std::ceil(bytes / kMiB));
  return mebibytes % 1024 == 0 ? fmt::format("{}G{}", mebibytes / 1024, suffix)
                               : fmt::format("{}M{}", mebibytes, suffix);
}

std::string slurm_time(double seconds) { return format_slurm_duration(std::ceil(seconds / 60) * 60); }

bool is_unnamed_slice(const DeviceKind& device) { return device.is_slice && device.mig_profile.empty(); }

std::string kubernetes_resource(const DeviceKind& device, const Vendor& vendor) {
  if (device.is_slice)
    return device.mig_profile.empty() ? "# keep the request for a MIG slice"
                                      : "nvidia.com/mig-" + device.mig_profile;
  if (vendor.name == vendor::kAscend.name && contains(device.model, "310"))
    return contains(device.model, "310P") ? "huawei.com/Ascend310P" : "huawei.com/Ascend310";
  return std::string(vendor.kubernetes_resource);
}

// Two marks make a comment, even to sbatch.
std::vector<std::string> slurm_lines(const Sizing& sizing) {
  std::vector<std::string> lines;
  for (const std::string& flag : sbatch_flags(sizing)) lines.push_back("#SBATCH " + flag);
  if (sizing.gpus.advised > 0.0 && is_unnamed_slice(sizing.device))
    lines.emplace_back("## and keep the request for a MIG slice");
  if (sizing.gpus.advised == 0.0) lines.emplace_back("## and remove --gres or --gpus");
  if (sizing.smaller_gpu && !sizing.smaller_gpu->mig_profile.empty())
    lines.push_back(fmt::format("## or, where the cluster has MIG slices: --gres=gpu:{}:1",
                                sizing.smaller_gpu->mig_profile));
  return lines;
}

std::vector<std::string> kubernetes_lines(const Sizing& sizing, const Vendor& vendor) {
  std::vector<std::string> requests, limits;
  if (sizing.cores.advised) requests.push_back(fmt::format("    cpu: \"{:.0f}\"", *sizing.cores.advised));
  if (sizing.memory.advised) {
    requests.push_back("    memory: " + memory_text(*sizing.memory.advised, "i"));
    limits.push_back(requests.back());
  }
  if (sizing.gpus.advised > 0.0)
    limits.push_back(
        fmt::format("    {}: {:.0f}", kubernetes_resource(sizing.device, vendor), *sizing.gpus.advised));
  if (sizing.smaller_gpu && !sizing.smaller_gpu->mig_profile.empty())
    limits.push_back(fmt::format("    # or, where the cluster has MIG slices: nvidia.com/mig-{}: 1",
                                 sizing.smaller_gpu->mig_profile));
  std::vector<std::string> lines;
  for (const auto& [title, entries] : {std::pair("  requests:", &requests), {"  limits:", &limits}}) {
    if (!entries->empty()) lines.emplace_back(title);
    lines.insert(lines.end(), entries->begin(), entries->end());
  }
  if (!lines.empty()) lines.insert(lines.begin(), "resources:");
  return lines;
}

Cell size_cell(const Size& size) {
  return nested(record_of("", {{"reserved", size.reserved},
                               {"used", size.used},
                               {"advised", size.advised},
                               {"was_limit", boolean(size.was_limit)},
                               {"reason", size.reason}}));
}

}  // namespace

Platform platform_of(const JobAssessment& job) {
  return job.allocation.platform == "kubernetes" ? Platform::kPods : Platform::kSlurm;
}

std::vector<std::string> sbatch_flags(const Sizing& sizing, ShownFlags which) {
  const auto shows = [&](const Size& size) {
    return size.advised > 0.0 && (which == ShownFlags::kAll || size.changes());
  };
  std::vector<std::string> flags;
  if (shows(sizing.nodes)) flags.push_back(fmt::format("--nodes={:.0f}", *sizing.nodes.advised));
  if (shows(sizing.cores) && sizing.tasks.reserved > 1.0)
    flags.push_back(fmt::format("--ntasks-per-node={:.0f}", *sizing.tasks.advised));
  if (shows(sizing.cores))
    flags.push_back(fmt::format("--cpus-per-task={:.0f}", *sizing.cores.advised / *sizing.tasks.advised));
  if (shows(sizing.memory)) flags.push_back("--mem=" + memory_text(*sizing.memory.advised, ""));
  if (shows(sizing.gpus) && !is_unnamed_slice(sizing.device))
    flags.push_back(fmt::format("--gres=gpu:{}{:.0f}",
                                sizing.device.is_slice ? sizing.device.mig_profile + ":" : "",
                                *sizing.gpus.advised));
  if (shows(sizing.seconds)) flags.push_back("--time=" + slurm_time(*sizing.seconds.advised));
  return flags;
}

std::vector<std::string> request_lines(const Sizing& sizing, Platform platform, const Vendor& vendor) {
  return platform == Platform::kSlurm ? slurm_lines(sizing) : kubernetes_lines(sizing, vendor);
}

std::string changes_in_brief(const Sizing& sizing, Platform platform) {
  if (platform == Platform::kSlurm) return join(sbatch_flags(sizing, ShownFlags::kOnlyChanges), " ");
  std::vector<std::string> parts;
  if (sizing.cores.changes()) parts.push_back(fmt::format("cpu: {:.0f}", *sizing.cores.advised));
  if (sizing.memory.changes()) parts.push_back("memory: " + memory_text(*sizing.memory.advised, "i"));
  if (sizing.gpus.changes()) parts.push_back(fmt::format("devices: {:.0f}", *sizing.gpus.advised));
  return join(parts, ", ");
}

std::optional<Sheet> advice_record(const Sizing& sizing, const Vendor& vendor) {
  if (!sizing.withheld.empty()) return std::nullopt;
  std::optional<Sheet> smaller_gpu;
  if (const auto& smaller = sizing.smaller_gpu)
    smaller_gpu = record_of("", {{"memory_bytes", figure(smaller->memory)},
                                 {"mig_profile", smaller->mig_profile},
                                 {"reason", Verbatim(smaller->reason)}});
  return record_of("", {{"nodes", size_cell(sizing.nodes)},
                        {"cores", size_cell(sizing.cores)},
                        {"memory_bytes", size_cell(sizing.memory)},
                        {"gpus", size_cell(sizing.gpus)},
                        {"time_seconds", size_cell(sizing.seconds)},
                        {"smaller_gpu", nested(smaller_gpu)},
                        {"sbatch", request_lines(sizing, Platform::kSlurm, vendor)},
                        {"kubernetes", request_lines(sizing, Platform::kPods, vendor)},
                        {"caveats", sizing.caveats}});
}

}  // namespace fw
