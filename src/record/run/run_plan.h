#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/workload/model.h"
#include "os/process/clock.h"
#include "record/run/shared_job.h"
#include "sources/schedulers/launch.h"
#include "sources/watched_job.h"
#include "store/prometheus/options.h"
#include "store/recording/records.h"
#include "store/sink.h"
#include "store/store.h"

namespace fw {

struct RunOptions {
  std::vector<std::string> command;
  std::string store;
  EngineOptions engine;  // With a write_url, the recording goes there too.

  std::string name, id, gpus, host_root;
  std::set<std::string> tags;
  Schedule schedule;
  Environment environment;
  std::optional<Url> dcgm_exporter;
  std::vector<std::string> logs;  // Files and folders.
  std::vector<UserPattern> patterns;
  std::vector<Url> servers;
  ModelSpec model;
  StackOptions::Choice stacks = StackOptions::Choice::kNotOffered;
  bool captures = false;
  std::string captured_output;  // Where the supervisor keeps it.

  // For `attach`: the job's first process, and its environment where ours is not.
  std::optional<pid_t> attach_to;
  std::optional<Environment> job_environment;

  // Both are called in the recorder, once the job is over. The first gives the text to print;
  // `elsewhere` is the store that took the job if the usual one could not.
  std::function<std::string(Store& store, const Job& job, const std::string& elsewhere)> summarise;
  std::function<void(Store& store, const Job& job)> keep_summary;

  // Makes what judges the readings as they come. It can speak to the user through `tell`.
  std::function<std::unique_ptr<Sink>(const JobFacts& facts, const SharedJob& shared,
                                      const std::function<void(const std::string&)>& on_message)>
      watch;
};

// All that is decided before the command starts. A recorder that replaces a crashed one gets the same.
struct RunPlan {
  RunOptions options;
  SteadyWallClock clock;
  Launch launch;
  RecordingFacts facts;
  WatchedJob job;
  bool id_is_shared = false;
  std::int64_t command_left_out = 0;  // Bytes.
  std::string own_step_file;          // Made for this run, and removed after it.
  std::string folder_link;            // Made a link to the job's folder, by which the job asks about itself.

  static RunPlan make(RunOptions options);
};

}  // namespace fw
