#include "sources/accelerators/nvidia/attribution.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "os/files/files.h"
#include "sources/schedulers/slurm/slurm.h"
#include "sources/schedulers/slurm/slurm_gpus.h"

namespace fw::nvml {
namespace {

void mark(Board& board, Attribution attribution) {
  for (Unit& unit : board.units) unit.attribution = attribution;
}

// What a UUID, or an unambiguous start of one, names.
std::vector<Unit*> units_named(std::vector<Board>& boards, std::string_view entry) {
  std::vector<Unit*> units;
  int matches = 0;
  for (Board& board : boards) {
    const bool whole_board = entry.starts_with("GPU-") && board.uuid.starts_with(entry);
    matches += whole_board ? 1 : 0;
    for (Unit& unit : board.units) {
      // Drivers before 470 name a slice MIG-<board>/<GPU instance>/<compute instance>.
      const bool slice = unit.gpu_instance && entry.starts_with("MIG-") &&
                         (unit.uuid.starts_with(entry) ||
                          entry.starts_with(fmt::format("MIG-{}/{}/", board.uuid, *unit.gpu_instance)));
      matches += slice ? 1 : 0;
      if (whole_board || slice) units.push_back(&unit);
    }
  }
  return matches == 1 ? units : std::vector<Unit*>();
}

// As CUDA reads its variable: the list ends at the first entry that names nothing.
void mark_visible(std::vector<Board>& boards, std::string_view list) {
  for (const std::string_view entry : split(list, ',')) {
    if (const auto ordinal = parse_integer(trim(entry))) {
      if (*ordinal < 0 || *ordinal >= std::ssize(boards)) return;
      // CUDA gives a process one slice of a MIG board: the first.
      if (!boards[*ordinal].units.empty()) boards[*ordinal].units[0].attribution = Attribution::kVisible;
      continue;
    }
    const std::vector<Unit*> units = units_named(boards, trim(entry));
    if (units.empty()) return;
    for (Unit* unit : units) unit->attribution = Attribution::kVisible;
  }
}

// CUDA numbers the fastest GPU first, and only it knows which of two models that is.
bool ordinals_are_unknown(const std::vector<Board>& boards, std::string_view list,
                          const Environment& environment) {
  const auto differs = [&](const Board& board) {
    return board.answers && boards[0].answers && board.name != boards[0].name;
  };
  return !list.empty() && is_digit(list[0]) && split(list, ',').size() < boards.size() &&
         environment.text("CUDA_DEVICE_ORDER") != "PCI_BUS_ID" && std::ranges::any_of(boards, differs);
}

void mark_chosen(std::vector<Board>& boards, std::string_view list, std::vector<std::string>& notes) {
  for (const std::string_view entry : split(list, ',')) {
    std::vector<Unit*> units = units_named(boards, trim(entry));
    for (Board& board : boards) {
      if (list != "all" && parse_integer(trim(entry)) != board.index) continue;
      for (Unit& unit : board.units) units.push_back(&unit);
    }
    for (Unit* unit : units) unit->attribution = Attribution::kFlag;
    if (units.empty() && list != "all")
      notes.push_back(fmt::format("--gpus names {}, which is no GPU of this machine", quoted_excerpt(entry)));
  }
}

// Under Slurm's device cgroup we can open only the job's. Where its numbers cannot be read for certain, the
// job's processes tell, if they can.
void mark_allocated(std::vector<Board>& boards, std::string_view list, const Environment& environment,
                    bool pids_are_comparable) {
  std::vector<GpuInfo> gpus;
  std::vector<Unit*> units;
  for (Board& board : boards) {
    if (split(list, ',').size() == boards.size()) mark(board, Attribution::kAllocated);
    for (Unit& unit : board.units) {
      GpuInfo& gpu = gpus.emplace_back(
          GpuInfo{{.name = board.name, .vendor = "NVIDIA"}, {{label::kGpu, std::to_string(board.index)}}});
      if (unit.gpu_instance) gpu.labels[label::kMig] = std::to_string(*unit.gpu_instance);
      if (board.minor_number) gpu.minor_number = std::to_string(*board.minor_number);
      units.push_back(&unit);
    }
  }
  if (split(list, ',').size() == boards.size()) return;
  const auto [names, doubt] = name_gpus_of_own_job(list, environment, gpus);
  if (!doubt.empty() && pids_are_comparable) return;
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return names_gpu(name, gpus[i]); }))
      units[i]->attribution = doubt.empty() ? Attribution::kAllocated : Attribution::kGuessed;
  }
}

// Where the driver lists no processes, the file that each user of a GPU has open. Empty if there is none.
std::string telltale_device_file(KernelDriver driver, const WatchedJob& job) {
  // A Slurm job that we attach to is no tree of processes.
  if (driver == KernelDriver::kNvidia || !job.slurm_job.empty()) return "";
  const char* file = device_file_of(driver);
  return path_exists(job.host_root + file) ? file : "";
}

}  // namespace

LateAttribution attribute_units(std::vector<Board>& boards, const WatchedJob& job,
                                bool is_in_host_pid_namespace, std::vector<std::string>& notes) {
  if (!job.gpus.empty()) {
    mark_chosen(boards, job.gpus, notes);
    return {};
  }
  const Environment& environment = job.environment;
  const KernelDriver driver = boards.empty() ? KernelDriver::kNvidia : boards[0].driver;
  const bool pids_are_comparable = driver == KernelDriver::kNvidia && is_in_host_pid_namespace;
  const std::string visible = environment.text("CUDA_VISIBLE_DEVICES");
  const std::string allocated = slurm_gpu_list(environment);
  if (environment.has("CUDA_VISIBLE_DEVICES") && !ordinals_are_unknown(boards, visible, environment)) {
    mark_visible(boards, visible);
    const auto is_marked = [](const Board& board) {
      return std::ranges::any_of(board.units, [](const Unit& unit) { return unit.attribution.has_value(); });
    };
    if (!means_no_device(visible) && !boards.empty() && std::ranges::none_of(boards, is_marked)) {
      notes.push_back(fmt::format("CUDA_VISIBLE_DEVICES is {}, which names no GPU of this machine",
                                  quoted_excerpt(visible)));
    }
  } else if (!allocated.empty()) {
    mark_allocated(boards, allocated, environment, pids_are_comparable);
  } else if (pids_are_comparable) {
    return {.by_process_list = true, .takes_unlisted = true};
  } else if (std::string file = telltale_device_file(driver, job); !file.empty()) {
    return {.device_file = std::move(file), .gpus_behind_file = boards.size()};
  } else {
    for (Board& board : boards) mark(board, Attribution::kVisible);
  }
  return {.by_process_list = pids_are_comparable};
}

}  // namespace fw::nvml
