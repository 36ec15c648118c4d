#pragma once

#include <string>
#include <vector>

#include "formats/devices/device_report.h"

namespace fw {

struct AmdCard {
  std::string folder;  // Its PCI device, in sysfs.
  DeviceReport identity;
  std::vector<std::string> compute_ids;  // The compute driver's gpu_id for each of its partitions.
};

struct AmdCards {
  std::vector<AmdCard> cards;              // By PCI address, which is how amd-smi numbers them.
  std::vector<std::size_t> runtime_order;  // See DeviceList.
  std::string driver_version;
};

AmdCards find_amd_cards(const std::string& host_root);

// Where the compute driver lists its processes.
std::string amd_process_folder(const std::string& host_root);
// Those with memory or a queue there. A process can hold an empty context on every card.
std::vector<int> processes_on(const AmdCard& card, const std::string& host_root);

}  // namespace fw
