#include "sources/workload/log_source.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/text.h"
#include "formats/text/cells.h"
#include "formats/text/line_reader.h"
#include "formats/training/tensorboard.h"
#include "os/files.h"
#include "os/process.h"
#include "os/tool.h"
#include "sources/workload/live_scanner.h"

namespace fw {
namespace {

constexpr std::size_t kMostPerTick = std::size_t{4} << 20, kMostFiles = 64;

// One text or TensorBoard file.
class FollowedFile {
 public:
  FollowedFile(GrowingFile file, LiveScanner& scanner) : file_(std::move(file)), scanner_(scanner) {}

  const std::string& path() const { return file_.path(); }

  void read(std::size_t& allowance, Readings& out) {
    const GrowingFile::News news = file_.read(std::max<std::size_t>(allowance, kMostPerTick / kMostFiles));
    allowance -= std::min(allowance, news.bytes.size());
    if (news.has_skipped) ++out.tick.losses[loss::kSkippedOutput];
    if (news.starts_anew) {
      lines_.reset();
      events_.reset();
    }
    if (!lines_ && !events_ && !news.bytes.empty()) begin(news.bytes);
    if (events_) events_->feed(news.bytes, out.tick.losses);
    // A failure, such as a huge run of NUL bytes, costs only what was read with it.
    if (lines_ && (!lines_->feed(news.bytes) || (out.occasion.ending && !lines_->finish()))) {
      ++out.tick.losses[loss::kDamagedLine];
      lines_.reset();
    }
    if (!news.bytes.empty()) scanner_.mark_arrival(news.modified);
  }

 private:
  void begin(std::string_view bytes) {
    if (starts_event_file(bytes)) {
      events_.emplace([this](const StepRecord& record) { scanner_.take(record); });
      return;
    }
    lines_.emplace(
        [this](const Line& line) {
          if (line.end != Line::End::kGoesOn) scanner_.take(without_decoration(line.text, plain_line_));
          return Result<void>();
        },
        LineReader::LongLines::kInPieces);
  }

  GrowingFile file_;
  LiveScanner& scanner_;
  std::optional<LineReader> lines_;
  std::optional<EventFileReader> events_;
  std::string plain_line_;
};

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

class LogSource : public Source {
 public:
  LogSource(WatchedJob job, const std::vector<GrowingFile>& files) : job_(std::move(job)), scanner_(job_) {
    for (const GrowingFile& file : files) follow(file);
  }

  std::string name() const override { return "the job's logs"; }
  Labels subject() const override { return job_.node_labels(); }

  void sample(Readings& out) override {
    if (std::exchange(job_.workload.wants_slurms_output, false)) {
      for (const std::string& path : slurms_output_files(job_.environment))
        follow(GrowingFile(path).skip_to_end());
    }
    if (listing_.due(out.occasion) || out.occasion.time - job_.start < 2 * kMinute) {
      for (const std::string& folder : job_.workload.folders) look_into(folder, kDeepest);
      follow_resumed_logs();
    }
    if (out.occasion.interval == 0) return;
    std::size_t allowance = kMostPerTick;
    for (const auto& file : files_) file->read(allowance, out);
    scanner_.drain(out);
  }

 private:
  static constexpr int kDeepest = 2;

  void follow(GrowingFile file) {
    const auto is_same = [&](const auto& known) {
      return known->path() == file.path() || is_same_file(known->path(), file.path());
    };
    if (files_.size() < kMostFiles && std::none_of(files_.begin(), files_.end(), is_same))
      files_.push_back(std::make_unique<FollowedFile>(std::move(file), scanner_));
  }

  // A folder of logs may hold checkpoints, and the logs of earlier runs. Each name is judged once.
  void look_into(const std::string& folder, int depth) {
    constexpr std::size_t kMostNames = 10'000;
    for (const std::string& name : list_directory(folder).value_or({})) {
      const std::string path = fmt::format("{}/{}", folder, name);
      if (passed_over_.size() >= kMostNames || passed_over_.contains(path)) continue;
      const FileStatus status = file_status(path).value_or(FileStatus{});

      if (status.is_directory && depth > 0) {
        look_into(path, depth - 1);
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
  LiveScanner scanner_;
  std::vector<std::unique_ptr<FollowedFile>> files_;
  std::set<std::string> passed_over_;
  std::map<std::string, EarlierLog> earlier_logs_;
  SlowReading listing_;
};

}  // namespace

std::unique_ptr<Source> make_log_source(const WatchedJob& job) {
  const WorkloadInputs& inputs = job.workload;
  return inputs.logs.empty() && inputs.folders.empty() && !inputs.wants_slurms_output
             ? nullptr
             : std::make_unique<LogSource>(job, inputs.logs);
}

std::unique_ptr<Source> make_step_file_source(const WatchedJob& job) {
  WatchedJob alone = job;
  alone.workload = {};
  return job.workload.step_files.empty()
             ? nullptr
             : std::make_unique<LogSource>(std::move(alone), job.workload.step_files);
}

}  // namespace fw
