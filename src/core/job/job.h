#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.h"
#include "core/job/event.h"
#include "core/metrics/schedule.h"

namespace fw {

enum class JobState {
  kRunning,
  kSucceeded,
  kFailed,
  kKilled,
  kUnfinished,
  kImported,
  kDetached,
  kEnded,
  kCancelled,
  kTimeout
};

std::string_view job_state_name(JobState state);
std::optional<JobState> parse_job_state(std::string_view name);
std::vector<std::string> job_state_names();

namespace job_kind {
inline constexpr const char* kTraining = "training";
inline constexpr const char* kServing = "serving";
inline constexpr const char* kInteractive = "interactive";
inline constexpr const char* kOther = "other";
}  // namespace job_kind

inline constexpr const char* kKubernetes = "kubernetes";  // As a scheduler.
// With a name after it, it stands for a node where a job is expected.
inline constexpr const char* kNodePrefix = "node:";

// What is known of a job from the moment that it starts.
struct JobFacts {
  std::string id;
  std::string name;
  std::string user;
  std::string command;  // With secrets masked.
  std::string kind = job_kind::kOther;
  std::string scheduler;
  std::string cluster;
  std::vector<std::string> scheduler_ids;  // An array task has two.
  Millis created = 0;                      // When it was run or imported; lists are ordered by it.
  Millis start = 0;
  Schedule schedule;
  bool from_log = false;
  bool dated = true;  // False for a log without a clock, whose times count from 0.
  bool simulated = false;
  std::string account, partition, qos, reservation;
  bool endless = false;  // A service, which is not meant to finish.
  std::set<std::string> tags;
};

struct Ending {
  Millis time = 0;
  std::optional<int> exit_code;
  std::optional<int> signal;

  // `attach` learns neither of those: either it left the job running, or the job ended unseen.
  bool detached = false;
  std::optional<double> largest_resident;  // The peak of its largest process. Stored as a document.

  std::string scheduler_state;  // Such as "TIMEOUT". It outranks what any one command says.
  std::string cancel_reason;    // A sentence, if `idle` cancelled it.

  bool succeeded() const { return exit_code == 0; }
  bool failed() const { return signal || exit_code.value_or(0) != 0; }
};

// The conclusions that a list shows, kept so that lists need not read series.
struct JobSummary {
  std::string rules;  // Stamp of the rules that made it.
  std::string verdict;
  std::string headline;
  std::int64_t gpus = 0;
  std::optional<double> gpu_hours;
  std::optional<double> gpu_utilization;
  std::map<std::string, double> columns;  // The site's stored columns, by name.
  std::string account;
  std::string cause;
  std::optional<double> step_seconds, tokens_per_second, samples_per_second, loss;
  bool diverged = false;  // Its loss became NaN, and stayed so.
  std::vector<std::string> nodes;
};

struct Job : JobFacts {
  JobState state = JobState::kUnfinished;
  Ending ending;                      // Without an end record, the time is that of the last sample.
  std::set<std::string> other_names;  // Of its other commands.
  Millis latest_launch = 0;           // When the last group of overlapping recordings began.
  std::int64_t recordings = 1;
  std::int64_t ended_in_latest_launch = 0;
  Losses losses;
  std::optional<JobSummary> summary;

  TimeRange lifetime() const { return {start, ending.time}; }
  bool has_ended() const { return state != JobState::kRunning && state != JobState::kUnfinished; }
  // Takes its state and status from an ending that has a scheduler_state.
  void end_as(const Ending& by_scheduler);
};

// Eight letters and digits. It starts with a letter, so it never looks like a scheduler's id.
std::string make_job_id(std::uint64_t entropy);
// What every recorder calls a Slurm job.
std::string slurm_job_id(std::string_view cluster, std::string_view raw_id);
// Whether it is like 12345, 12345_7 or 12345+1.
bool is_slurm_id(std::string_view text);
// A scheduler's id that comes again after this long is another job's.
inline constexpr Millis kIdReusedAfter = 14 * kDay;
// Ids name folders: up to 128 letters, digits, '.', '_' and '-', the first a letter or digit.
bool is_valid_job_id(std::string_view id);
// `text` with every character that an id cannot hold replaced.
std::string as_file_name(std::string_view text);

}  // namespace fw
