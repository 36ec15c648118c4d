#include "render/jobs/job_words.h"

#include <csignal>

#include <cmath>
#include "core/base/text.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

constexpr std::pair<int, const char*> kSignals[] = {
    {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
    {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
    {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
    {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"},
    {SIGXFSZ, "SIGXFSZ"}, {SIGSYS, "SIGSYS"}};

std::string describe_gpus(const JobAssessment& job) {
  std::map<std::string, std::int64_t> by_model;
  for (const GpuAssessment& gpu : job.gpus) {
    const std::string& name = gpu.inventory.name;
    ++by_model[name.starts_with("NVIDIA ") ? name.substr(7) : name];
  }
  std::vector<std::string> models;
  models.reserve(by_model.size());
  for (const auto& [name, count] : by_model)
    models.push_back(name.empty() ? counted(count, job.vendor().noun) : fmt::format("{} x {}", count, name));
  constexpr std::size_t kNamedModels = 2;
  return models.size() > kNamedModels ? counted(std::ssize(job.gpus), job.vendor().noun)
                                      : join(models, " and ");
}

std::string signal_name(int signal) {
  for (const auto& [number, name] : kSignals) {
    if (number == signal) return name;
  }
  return fmt::format("signal {}", signal);
}

}  // namespace

std::string cause_of_end(const Job& job, bool oom_killed) {
  if (!job.ending.cancel_reason.empty()) return "idle GPUs";
  if (job.state != JobState::kFailed && job.state != JobState::kKilled) return "";
  const Ending& ending = job.ending;
  const std::string status = ending.signal     ? signal_name(*ending.signal)
                             : ending.failed() ? fmt::format("exit code {}", *ending.exit_code)
                                               : "";
  const std::string reason = oom_killed ? "out of memory"
                             : ending.scheduler_state == "FAILED" && !status.empty()
                                 ? ""
                                 : replace_all(lower(ending.scheduler_state), "_", " ");
  return reason.empty() || status.empty() ? reason + status : fmt::format("{} ({})", reason, status);
}

std::string figure_text(std::string_view key, std::optional<double> value, Unit unit) {
  // Runs are ranked by these two, so they keep more digits.
  if (value && key == "step_seconds" && *value < to_seconds(kMinute)) {
    std::string text = short_seconds(*value);
    std::erase(text, ' ');
    return text;
  }
  return value && key == "loss" ? fmt::format("{:.4g}", *value) : shown(value, unit);
}

std::string describe_run(const Report& report) {
  const Job& job = report.assessment.job;
  const bool is_whole = report.assessment.lived == job.lifetime() ||
                        report.assessment.lived == TimeRange{job.latest_launch, job.ending.time};
  const std::string length = format_duration((is_whole ? report.assessment.lived : job.lifetime()).length());
  const std::string cause = cause_of_end(job, report.assessment.was_oom_killed());
  std::string text;
  switch (job.state) {
    case JobState::kRunning: text = "running for " + length; break;
    case JobState::kSucceeded: text = "finished in " + length; break;
    case JobState::kFailed: text = fmt::format("failed after {}: {},", length, cause); break;
    case JobState::kKilled: text = fmt::format("killed after {}: {},", length, cause); break;
    case JobState::kUnfinished: text = "unfinished, last seen after " + length; break;
    case JobState::kDetached: text = "watched for " + length; break;
    case JobState::kEnded:
      text = job.ending.scheduler_state.empty() && job.scheduler.empty()
                 ? fmt::format("ended after {} under watch", length)
                 : fmt::format("{} after {}", job.ending.scheduler_state == "REQUEUED" ? "requeued" : "ended",
                               length);
      break;
    case JobState::kCancelled:
      text =
          cause.empty() ? "cancelled after " + length : fmt::format("cancelled after {}: {},", length, cause);
      break;
    case JobState::kTimeout: text = "stopped at its time limit after " + length; break;
    case JobState::kImported:
      text = report.assessment.is_snapshot()
                 ? (report.assessment.gpus.empty() && report.assessment.workers.empty() ? "saved results"
                                                                                        : "a snapshot")
                 : "a log of " + length;
      break;
  }
  if (!report.assessment.gpus.empty())
    text += (report.assessment.is_snapshot() ? " of " : " on ") + describe_gpus(report.assessment);
  if (const auto gpus = report.accounting ? report.accounting->run.gpus : std::nullopt; gpus > 0.0) {
    const std::string& type = report.accounting->run.gpu_type;
    text +=
        " on " + (type.empty() ? counted(std::llround(*gpus), "GPU") : fmt::format("{} x {}", *gpus, type));
  }
  if (const std::size_t nodes = report.assessment.node_count(); nodes > 1)
    text += fmt::format(" {} {} nodes", report.assessment.gpus.empty() ? "on" : "in", nodes);
  if (text.ends_with(',')) text.pop_back();
  if (!is_whole)
    text +=
        fmt::format("; this covers {} of it, from {} in", format_duration(report.assessment.lived.length()),
                    format_duration(report.assessment.lived.start - job.start));
  return text;
}

}  // namespace fw
