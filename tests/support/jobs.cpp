#include "support/jobs.h"

#include <memory>

#include "core/hardware/gpu_info.h"
#include "core/job/document.h"
#include "store/memory_store.h"

namespace fw::test {

JobBuilder& JobBuilder::add(const Labels& labels, const std::vector<Plateau>& plateaus) {
  Readings totals;
  Millis time = 0;
  for (const Plateau& plateau : plateaus) {
    for (int second = 0; second < plateau.seconds; ++second) {
      tick_.batches.push_back({labels, {}, time += kSecond, kSecond});
      for (const auto& [key, value] : plateau.readings) {
        const Metric* metric = find_metric(key);
        tick_.batches.back().readings.push_back(
            {metric, metric->kind == Kind::kCounter ? totals[key] += value : value});
      }
    }
  }
  return *this;
}

JobBuilder& JobBuilder::host(Readings readings, const std::string& node) {
  if (readings.contains("memory_usage")) readings.emplace("memory_shared", 0);
  return add({{"node", node}, {"worker", node}}, {{kSeconds, readings}});
}

JobBuilder& JobBuilder::gpu(const std::vector<Plateau>& plateaus, const std::string& node) {
  const Labels labels = {{"node", node}, {"gpu", std::to_string(gpus_++)}};
  tick_.documents.push_back(to_document(GpuInfo{{.name = "NVIDIA H100 80GB HBM3"}, labels}));
  return add(labels, plateaus);
}

JobBuilder& JobBuilder::allocation(const Allocation& allocation) {
  tick_.documents.push_back(to_document(allocation));
  return *this;
}

JobBuilder& JobBuilder::document(Document one) {
  tick_.documents.push_back(std::move(one));
  return *this;
}

JobBuilder& JobBuilder::stacks(StackProfile profile) {
  tick_.stacks.push_back(std::make_shared<const StackProfile>(std::move(profile)));
  return *this;
}

JobBuilder& JobBuilder::event(const char* kind) {
  tick_.events.push_back({kSecond, kind});
  return *this;
}

JobBuilder& JobBuilder::oom_kill() {
  tick_.events.push_back({kSeconds * kSecond, event_kind::kOomKill, {{"node", "a"}, {"worker", "a"}}});
  return ending(JobState::kKilled);
}

JobBuilder& JobBuilder::ending(JobState state) {
  state_ = state;
  return *this;
}

Report JobBuilder::report() const {
  MemoryStore store({{.schedule = Schedule(kSecond)}, state_}, kForever);
  static_cast<void>(store.write(tick_));
  return *build_report(store, store.job(), *resolve_range(store.job(), {}, 0), {});
}

std::vector<std::string> JobBuilder::finding_ids() const {
  std::vector<std::string> ids;
  for (const Finding& finding : report().findings) ids.emplace_back(finding.id.name());
  return ids;
}

JobBuilder spinning_job(int seconds) {
  const auto at = [](double memory, double watts) {
    return Readings{
        {"gpu_utilization", 1}, {"gpu_memory_busy", memory}, {"gpu_power", watts}, {"gpu_power_limit", 700}};
  };
  return JobBuilder().gpu({{JobBuilder::kSeconds - seconds, at(0.4, 600)}, {seconds, at(0, 130)}});
}

JobBuilder job_with_a_slow_clock(double share) {
  JobBuilder job;
  for (const double own : {1.0, 1.0, 1.0, share})
    job.gpu({{"gpu_utilization", 1}, {"gpu_sm_clock", own * 2e9}});
  return job;
}

}  // namespace fw::test
