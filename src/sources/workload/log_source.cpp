#include "sources/workload/log_source.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/job/document.h"
#include "core/job/program_error.h"
#include "core/limits/recording.h"
#include "os/files/files.h"
#include "os/process/process.h"
#include "os/process/tool.h"
#include "sources/workload/log_follower.h"

namespace fw {
namespace {

// Under srun a task's output is a pipe, and only the controller knows the file that it ends in.
std::vector<std::string> slurms_output_files(const Environment& environment) {
  const std::string scontrol = find_tool("scontrol");
  const auto id = environment.integer("SLURM_JOB_ID");
  std::vector<std::string> paths;
  const std::string answer =
      scontrol.empty() || !id ? ""
                              : run_tool({scontrol, "show", "job", std::to_string(*id)}, 5 * kSecond).output;
  // An array's own id lists all its tasks.
  bool is_ours = false;
  for (const std::string_view line : split(answer, '\n')) {
    if (line.starts_with("JobId=")) is_ours = line.starts_with(fmt::format("JobId={} ", *id));
    if (is_ours && (trim(line).starts_with("StdOut=/") || trim(line).starts_with("StdErr=/")))
      paths.push_back(replace_all(trim(line).substr(trim(line).find('/')), "%j", std::to_string(*id)));
  }
  return paths;
}

// Once.
void tell_of_unseen_output(WorkloadInputs& inputs, Readings& out) {
  const UnseenOutput unseen{std::exchange(inputs.misses_output, false),
                            std::exchange(inputs.misses_errors, false)};
  if (unseen.output || unseen.errors) out.tick.documents.push_back(to_document(unseen));
}

// For a job with no log to follow.
class NoLogSource : public Source {
 public:
  explicit NoLogSource(const WatchedJob& job) : inputs_(job.workload), node_(job.node_labels()) {}

  std::string name() const override { return "the job's logs"; }
  Labels subject() const override { return node_; }
  void sample(Readings& out) override {
    tell_of_unseen_output(inputs_, out);
    out.source_is_done = true;
  }

 private:
  WorkloadInputs inputs_;
  Labels node_;
};

class LogSource : public Source {
 public:
  LogSource(WatchedJob job, std::vector<GrowingFile> files, double share_of_core)
      : job_(std::move(job)),
        first_files_(std::move(files)),
        scanner_(job_),
        follower_(scanner_, share_of_core) {}

  std::string name() const override { return "the job's logs"; }
  Labels subject() const override { return job_.node_labels(); }

  void sample(Readings& out) override {
    const SampleRequest& request = out.request;
    if (!request.is_between_ticks) find_files(request);
    tell_of_unseen_output(job_.workload, out);
    if (request.interval == 0) return;
    if (request.ending) {
      follower_.read_to_end(request.time, losses_);
    } else if (const auto soon = follower_.keep_up(request, losses_)) {
      out.look_again = request.time + *soon;
    }
    if (request.is_between_ticks) return;
    out.tick.losses = std::exchange(losses_, {});
    scanner_.drain(out);
  }

 private:
  void follow(GrowingFile file) { follower_.follow(std::move(file), losses_); }

  void find_files(const SampleRequest& request) {
    constexpr int kLevelsBelow = 2;
    for (GrowingFile& file : std::exchange(first_files_, {})) follow(std::move(file));
    if (std::exchange(job_.workload.wants_slurms_output, false)) {
      for (const std::string& path : slurms_output_files(job_.environment)) {
        follow(GrowingFile(path).skip_to_end());
        job_.workload.misses_output = job_.workload.misses_errors = false;
      }
    }
    if (!listing_.due(request) && request.time - job_.start >= 2 * kMinute) return;
    // A folder of many checkpoints or samples is slow to list.
    listing_budget_.earn(request);
    if (!listing_budget_.affords() && !request.ending) return;
    std::int64_t unjudged = 0;
    listing_budget_.spend_on([&] {
      for (const std::string& folder : job_.workload.folders) look_into(folder, kLevelsBelow, unjudged);
      follow_resumed_logs();
    });
    limit::kFolderEntries.count(losses_, unjudged - counted_unjudged_);
    counted_unjudged_ = std::max(counted_unjudged_, unjudged);
  }

  // A folder of logs may hold checkpoints, and the logs of earlier runs. Each name is judged once.
  void look_into(const std::string& folder, int depth, std::int64_t& unjudged) {
    for (const std::string& name : list_directory(folder).value_or({})) {
      const std::string path = fmt::format("{}/{}", folder, name);
      if (passed_over_.contains(path)) continue;
      const FileStatus status = file_status(path).value_or(FileStatus{});
      if (status.is_directory && depth > 0) {
        look_into(path, depth - 1, unjudged);
        continue;
      }
      if (passed_over_.size() >= limit::kFolderEntries.most) {
        ++unjudged;
        continue;
      }
      passed_over_.insert(path);
      const bool is_log = contains(name, "tfevents") || name.ends_with(".log") || name.ends_with(".jsonl") ||
                          name.ends_with(".out");
      // NCCL's Inspector names each file after its host, whose recorder reads it.
      const bool is_another_hosts =
          contains(name, "-pid") && !name.starts_with(host_name().substr(0, host_name().find('.')));
      if (!is_log || is_another_hosts) continue;
      // A file's time lags the clock by a little, and some filesystems keep only whole seconds.
      const Millis lag = status.modified % kSecond == 0 ? kSecond : 20;
      if (status.modified >= job_.start - lag) {
        follow(GrowingFile(path));
      } else {
        earlier_logs_.emplace(path, EarlierLog{GrowingFile(path).skip_to_end(), status.modified});
      }
    }
  }

  void follow_resumed_logs() {
    std::erase_if(earlier_logs_, [&](const auto& entry) {
      const bool has_changed =
          file_status(entry.first).value_or(FileStatus{}).modified > entry.second.modified;
      if (has_changed) follow(entry.second.rest);
      return has_changed;
    });
  }

  struct EarlierLog {
    GrowingFile rest;
    Millis modified;
  };

  WatchedJob job_;
  std::vector<GrowingFile> first_files_;
  LiveScanner scanner_;
  LogFollower follower_;
  Losses losses_;  // Since the last tick.
  std::set<std::string> passed_over_;
  std::map<std::string, EarlierLog> earlier_logs_;
  SlowReading listing_;
  CpuBudget listing_budget_{cpu_share::kListingFolders, 0.01};
  std::int64_t counted_unjudged_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_log_source(const WatchedJob& job) {
  const WorkloadInputs& inputs = job.workload;
  if (!inputs.logs.empty() || !inputs.folders.empty() || inputs.wants_slurms_output)
    return std::make_unique<LogSource>(job, inputs.logs, cpu_share::kLogs);
  return inputs.misses_output || inputs.misses_errors ? std::make_unique<NoLogSource>(job) : nullptr;
}

std::unique_ptr<Source> make_step_file_source(const WatchedJob& job) {
  WatchedJob alone = job;
  alone.workload = {};
  return job.workload.step_files.empty()
             ? nullptr
             : std::make_unique<LogSource>(std::move(alone), job.workload.step_files, cpu_share::kSteps);
}

}  // namespace fw
