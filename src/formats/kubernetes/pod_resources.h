#pragma once

#include <map>
#include <vector>

#include "core/labels.h"
#include "core/result.h"

namespace fw {

// The accelerators of a pod, as the kubelet's pod-resources API names them.
struct PodDevices {
  std::vector<std::string> ids;      // In the terms of GpuTable::resolve.
  std::vector<std::string> claimed;  // "DRIVER/POOL/DEVICE", from dynamic resource allocation.
};

// A ListPodResourcesResponse, by "NAMESPACE/NAME".
Result<std::map<std::string, PodDevices>> parse_pod_resources(std::string_view message);

}  // namespace fw
