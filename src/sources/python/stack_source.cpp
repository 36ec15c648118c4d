#include "sources/python/stack_source.h"

#include <fmt/core.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <utility>

#include "core/base/text.h"
#include "formats/kernel/proc.h"
#include "sources/python/stack_watch.h"
#include "sources/schedulers/slurm/slurm_meter.h"

namespace fw {
namespace {

// Root can attach to a process of anybody's Slurm job.
std::optional<uid_t> user_of_attached_job(const WatchedJob& job) {
  if (!job.tree.is_member || job.environment.text("SLURM_JOB_ID").empty()) return std::nullopt;
  const std::string status = read_or_empty(fmt::format("/proc/{}/status", job.tree.pid));
  const auto ids = words(text_field(status, "Uid").value_or(""));
  return static_cast<uid_t>(parse_integer(ids.empty() ? "" : ids[0]).value_or(-1));
}

class StackSource : public Source {
 public:
  explicit StackSource(const WatchedJob& job) : job_(job), scanner_(job.host_root) {}
  std::string name() const override { return "the job's stacks"; }
  Labels subject() const override { return job_.worker_labels(); }

  void sample(Readings& out) override {
    const bool is_first = !watch_;
    if (is_first) watch_.emplace(job_.stacks, job_.host_root, subject(), out.request.time);
    if (!job_.slurm_job.empty()) {
      slurm_.follow(scanner_.scan(/*is_thorough=*/true)[job_.slurm_job]);
      ProcessScope scope = slurm_.process_scope();
      scope.user = ::getuid();  // We are a step of the job.
      watch_->follow(std::move(scope));
    } else if (is_first) {
      watch_->follow({.roots = {job_.tree}, .user = user_of_attached_job(job_)});
    }
    watch_->take(out.request, out.tick);
  }

 private:
  WatchedJob job_;
  SlurmScanner scanner_;
  SlurmMeter slurm_;
  std::optional<StackWatch> watch_;
};

}  // namespace

std::unique_ptr<Source> make_stack_source(const WatchedJob& job) {
  return job.stacks.choice == StackOptions::Choice::kNotOffered ? nullptr
                                                                : std::make_unique<StackSource>(job);
}

}  // namespace fw
