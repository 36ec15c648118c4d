#include "sources/python/stack_source.h"

#include <optional>

#include "sources/python/stack_watch.h"
#include "sources/schedulers/slurm/slurm_meter.h"

namespace fw {
namespace {

class StackSource : public Source {
 public:
  explicit StackSource(const WatchedJob& job) : job_(job), scanner_(job.host_root) {}
  std::string name() const override { return "the job's stacks"; }
  Labels subject() const override { return job_.worker_labels(); }

  void sample(Readings& out) override {
    const bool is_first = !watch_;
    if (is_first) watch_.emplace(job_.stacks, job_.host_root, subject(), out.request.time);
    if (!job_.slurm_job.empty()) {
      slurm_.follow(scanner_.scan(true)[job_.slurm_job]);
      watch_->follow(slurm_.process_scope());
    } else if (is_first) {
      watch_->follow({.roots = {job_.tree}});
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
