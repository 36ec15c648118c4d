#include "sources/all_sources.h"

#include "sources/accelerators/nvidia/driver_source.h"
#include "sources/host/filesystem_source.h"
#include "sources/host/node_source.h"
#include "sources/host/usage_source.h"

namespace fw {

std::vector<std::unique_ptr<Source>> make_sources(const WatchedJob& job, bool with_accelerators) {
  std::vector<std::unique_ptr<Source>> sources;
  sources.push_back(make_usage_source(job));
  sources.push_back(make_node_source(job));
  sources.push_back(make_filesystem_source(job));
  if (with_accelerators) sources.push_back(make_nvidia_source(job));
  return sources;
}

}  // namespace fw
