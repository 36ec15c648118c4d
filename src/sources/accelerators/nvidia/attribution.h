#pragma once

#include <string>
#include <vector>

#include "sources/accelerators/nvidia/board.h"
#include "sources/watched_job.h"

namespace fw::nvml {

// How other units may yet become the job's.
struct LateAttribution {
  bool by_process_list = false;
  // Nothing names the job's GPUs, so each is the job's whose driver turns out to list no processes.
  bool takes_unlisted = false;
  // Or they all are, once the job has this open.
  std::string device_file;
  std::size_t gpus_behind_file = 0;

  bool is_possible() const { return by_process_list || !device_file.empty(); }
};

// Marks the units that the job was given or shown, among the boards that we may open. Problems are added to
// `notes`.
LateAttribution attribute_units(std::vector<Board>& boards, const WatchedJob& job,
                                bool is_in_host_pid_namespace, std::vector<std::string>& notes);

}  // namespace fw::nvml
