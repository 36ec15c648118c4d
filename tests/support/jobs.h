#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/code/stack_profile.h"
#include "core/metrics/tick.h"
#include "query/report/report.h"
#include "support/series.h"

namespace fw::test {

using Readings = std::map<std::string, double>;

// A job of constant plateaus, sampled each second and read through a store, as a recorded one is.
class JobBuilder {
 public:
  // A counter's value in a plateau is its growth per second.
  JobBuilder& add(const Labels& labels, const std::vector<Plateau>& plateaus);
  JobBuilder& host(Readings readings, const std::string& node = "a");
  JobBuilder& gpu(const std::vector<Plateau>& plateaus, const std::string& node = "a");
  JobBuilder& gpu(const Readings& readings) { return gpu({{kSeconds, readings}}); }
  JobBuilder& allocation(const Allocation& allocation);
  JobBuilder& document(Document one);
  JobBuilder& stacks(StackProfile profile);
  JobBuilder& event(const char* kind);
  JobBuilder& oom_kill();
  JobBuilder& ending(JobState state);

  Report report() const;
  JobAssessment assessment() const { return report().assessment; }
  std::vector<std::string> finding_ids() const;

  static constexpr int kSeconds = 1200;

 private:
  Tick tick_;
  JobState state_ = JobState::kSucceeded;
  int gpus_ = 0;
};

// Its GPU works, and ends with all the signs of a hang for `seconds`.
JobBuilder spinning_job(int seconds);
// Four GPUs, of which the last runs at this share of the others' clock.
JobBuilder job_with_a_slow_clock(double share);

}  // namespace fw::test
