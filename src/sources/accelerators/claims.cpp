#include "sources/accelerators/claims.h"

#include <algorithm>

#include "core/base/text.h"
#include "os/process/process.h"
#include "sources/schedulers/slurm/slurm.h"

namespace fw {
namespace {

using Positions = std::vector<std::size_t>;

std::optional<std::size_t> with_uuid(const DeviceList& list, std::string_view entry) {
  for (std::size_t i = 0; i < list.devices.size() && !entry.empty(); ++i) {
    if (lower(label_value(list.devices[i], label::kUuid)).starts_with(lower(entry))) return i;
  }
  return std::nullopt;
}

// As the runtimes read their variables: the list ends at the first entry that names nothing.
Positions narrowed(const DeviceList& list, const Positions& visible, std::string_view value) {
  Positions left;
  for (const std::string_view entry : split(value, ',')) {
    const auto ordinal = parse_integer(trim(entry));
    const auto position = !ordinal                                          ? with_uuid(list, trim(entry))
                          : *ordinal >= 0 && *ordinal < std::ssize(visible) ? std::optional(visible[*ordinal])
                                                                            : std::nullopt;
    if (!position) break;
    left.push_back(*position);
  }
  return left;
}

std::optional<Positions> visible_devices(const DeviceList& list, const WatchedJob& job, Readings& out) {
  std::optional<Positions> visible;
  std::string previous;
  for (const auto& names : list.visibility_variables) {
    const auto name = std::ranges::find_if(names, [&](const char* one) { return job.environment.has(one); });
    if (name == names.end()) continue;
    const std::string value = job.environment.text(*name);
    if (visible && value == previous) continue;  // Slurm puts one list in every vendor's variable.
    visible = narrowed(list, visible.value_or(list.runtime_order), value);
    previous = value;
    if (visible->empty() && !list.runtime_order.empty() && !means_no_device(value))
      out.add_event(
          event_kind::kGpuNotFound, job.node_labels(),
          fmt::format("{} is {}, which names no GPU of this machine", *name, quoted_excerpt(value)));
  }
  return visible;
}

Positions with_index(const DeviceList& list, std::string_view index) {
  Positions found;
  for (std::size_t i = 0; i < list.devices.size() && list.is_main; ++i) {
    if (label_value(list.devices[i], label::kGpu) == index) found.push_back(i);
  }
  return found;
}

Positions chosen_devices(const DeviceList& list, const WatchedJob& job, Readings& out) {
  Positions chosen;
  for (std::size_t i = 0; i < list.devices.size() && job.gpus == "all"; ++i) chosen.push_back(i);
  for (const std::string_view entry :
       job.gpus == "all" ? std::vector<std::string_view>() : split(job.gpus, ',')) {
    Positions found = with_index(list, trim(entry));
    if (const auto named = parse_integer(trim(entry)) ? std::nullopt : with_uuid(list, trim(entry)))
      found.push_back(*named);
    if (found.empty() && list.is_main)
      out.add_event(event_kind::kGpuNotFound, job.node_labels(),
                    fmt::format("--gpus names {}, which is no GPU of this machine", quoted_excerpt(entry)));
    chosen.insert(chosen.end(), found.begin(), found.end());
  }
  return chosen;
}

// Under Slurm's device cgroup we can open only the job's, whatever their numbers. Otherwise Slurm's
// number may well be the index.
Positions allocated_devices(const DeviceList& list, std::string_view indexes) {
  const auto entries = split(indexes, ',');
  if (entries.size() == list.runtime_order.size()) return list.runtime_order;
  Positions allocated;
  for (const std::string_view entry : entries) {
    for (const std::size_t position : with_index(list, entry)) allocated.push_back(position);
  }
  return allocated;
}

}  // namespace

Claims claim_devices(const DeviceList& list, const WatchedJob& job, Readings& out) {
  Claims claims{std::vector<std::optional<Attribution>>(list.devices.size()),
                job.gpus.empty() && list.lists_processes && in_host_pid_namespace()};
  const auto mark = [&](const Positions& positions, Attribution attribution) {
    for (const std::size_t position : positions) claims.attributions[position] = attribution;
  };
  if (!job.gpus.empty()) mark(chosen_devices(list, job, out), Attribution::kFlag);
  if (!job.gpus.empty() || !list.is_main) return claims;

  if (const auto visible = visible_devices(list, job, out)) {
    mark(*visible, Attribution::kVisible);
  } else if (const std::string allocated = slurm_gpu_list(job.environment); !allocated.empty()) {
    const Positions positions = allocated_devices(list, allocated);
    mark(positions, positions == list.runtime_order ? Attribution::kAllocated : Attribution::kGuessed);
  } else if (!claims.by_process) {
    mark(list.runtime_order, Attribution::kVisible);
  }
  return claims;
}

}  // namespace fw
