#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/hardware/node_status.h"
#include "os/net/http_server.h"
#include "os/net/url.h"
#include "os/process/environment.h"
#include "sources/schedulers/kubernetes/kubernetes_api.h"
#include "store/prometheus/options.h"
#include "store/sink.h"

namespace fw {

// Other exporters' metrics, under their names.
struct NameSets {
  bool own = false, jobstats_cgroup = false, jobstats_gpu = false, dcgm = false;
};

// Makes what judges a job's readings as they come. Facts without an id stand for the node.
using MakeWatcher = std::function<std::unique_ptr<Sink>(const JobFacts& facts)>;

// What the agent tells of alerts.
struct AgentAlerts {
  MakeWatcher watch;
  std::function<void(const std::vector<std::string>& jobs)> settle;  // With the ids of all that run.
  std::function<void()> flush;
  std::function<std::vector<AgentAlert>()> standing;
};

struct AgentOptions {
  struct Listener {
    ListenOptions address;
    NameSets names;
  };

  std::string store;             // Empty to keep no files.
  bool store_is_shared = false;  // It is the site_store.
  std::string store_owner;       // As whom root writes it. Empty for root itself.
  EngineOptions engine;
  std::string scheduler = "slurm";  // Or kubernetes.
  KubernetesOptions kubernetes;

  std::string state_folder;  // Local. It holds the spool, the hooks' news, and what must outlast a restart.
  std::string host_root;
  std::string cluster, node;       // Empty to find them out.
  std::string gpu_order = "auto";  // How Slurm numbers GPUs: "minor", "pci", or as gres.conf implies.
  Millis interval = 10 * kSecond;
  double largest_spool = 2.0 * (1 << 30);
  bool reads_stacks = false;
  std::optional<Url> dcgm_exporter;
  std::vector<Listener> listeners;
  std::string dcgm_mapping, jobstats_mapping;  // Folders for the hooks to keep.
  Environment environment;
  std::function<void(const std::string&)> on_message;
  std::function<Result<AgentAlerts>()> start_alerts;  // Called once the state folder is ours.

  std::string heartbeat_file() const { return state_folder + "/lock"; }
};

}  // namespace fw
