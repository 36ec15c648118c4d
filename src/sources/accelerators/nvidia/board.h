#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sources/accelerators/nvidia/nvml_api.h"

namespace fw::nvml {

// What a job can be given: a whole board, or one MIG slice of it.
struct Unit {
  Device handle = nullptr;
  std::string uuid;
  std::string name;
  std::optional<unsigned> gpu_instance;
  std::string attribution;  // Why it is the job's. Empty while it is not.
};

struct Board {
  Device handle = nullptr;
  unsigned index = 0;
  std::optional<unsigned> minor_number;
  std::string uuid, name, pci_address;
  bool answers = true;       // False for one that was already lost when we looked.
  bool needs_reset = false;  // That is why it does not answer.
  bool is_pending = false;
  bool has_mig = false;
  std::vector<Unit> units;
};

}  // namespace fw::nvml
