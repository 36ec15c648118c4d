#include "sources/all_sources.h"

#include "sources/accelerators/nvidia/coverage.h"
#include "sources/accelerators/nvidia/driver_source.h"
#include "sources/accelerators/nvidia/exporter_source.h"
#include "sources/accelerators/other_vendors.h"
#include "sources/host/node/filesystem_source.h"
#include "sources/host/node/kernel_log_source.h"
#include "sources/host/node/node_power_source.h"
#include "sources/host/node/node_source.h"
#include "sources/host/node/rdma_source.h"
#include "sources/host/processes/usage_source.h"
#include "sources/python/stack_source.h"
#include "sources/schedulers/allocation_source.h"
#include "sources/schedulers/slurm/slurm_meter.h"
#include "sources/workload/log_source.h"
#include "sources/workload/server_source.h"

namespace fw {

Sources make_machine_sources(WatchedJob job, std::shared_ptr<DriverHold> hold) {
  Sources sources;
  sources.push_back(make_node_source(job));
  sources.push_back(make_filesystem_source(job));
  sources.push_back(make_rdma_source(job));
  if (auto meter = job.is_whole_machine ? make_node_power_source(job) : nullptr)
    sources.push_back(std::move(meter));
  if (job.gpus == "none") return sources;
  job.nvml = std::make_shared<NvmlCoverage>();
  sources.push_back(make_nvidia_source(job, std::move(hold)));
  sources.push_back(make_kernel_log_source(job));
  if (job.dcgm_exporter) sources.push_back(make_exporter_source(job));
  sources.push_back(make_other_vendors_source(job));
  return sources;
}

Sources make_sources(const WatchedJob& job) {
  Sources sources = make_machine_sources(job);
  sources.insert(sources.begin(),
                 job.slurm_job.empty() ? make_usage_source(job) : make_slurm_usage_source(job));
  sources.push_back(make_stack_source(job));
  sources.push_back(make_allocation_source(job));
  sources.push_back(make_log_source(job));
  sources.push_back(make_step_file_source(job));
  for (const Url& server : job.workload.servers) sources.push_back(make_server_source(job, server));
  std::erase(sources, nullptr);
  return sources;
}

}  // namespace fw
