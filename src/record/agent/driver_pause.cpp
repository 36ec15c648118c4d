#include "record/agent/driver_pause.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <type_traits>
#include <utility>

#include "core/base/text.h"
#include "core/hardware/driver_events.h"
#include "core/hardware/xid.h"
#include "core/metrics/series.h"
#include "sources/schedulers/node_status.h"

namespace fw {
namespace {

// Not std::async, whose future would wait for a call that hangs.
template <class Question>
auto ask_aside(Question question) {
  std::packaged_task<std::invoke_result_t<Question>()> task(std::move(question));
  auto answer = task.get_future();
  std::thread(std::move(task)).detach();
  return answer;
}

template <class Answer>
bool has_come(const std::future<Answer>& answer) {
  return answer.valid() && answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

// The operator stops NVML's clients by these. The first is for others' programs, and only its later releases
// have it.
std::optional<std::string> pausing_label(const KubernetesNode& node) {
  for (const std::string_view client : {"client", "device-plugin", "dcgm-exporter"}) {
    const std::string name = fmt::format("nvidia.com/gpu.deploy.{}", client),
                      value = label_value(node.labels, name);
    if (contains(value, "paused-for-") || (client == "client" && value == "false"))
      return fmt::format("{}={}", name, printable(value));
  }
  return std::nullopt;
}

}  // namespace

std::shared_ptr<DriverHold> DriverPause::new_hold() {
  hold_->is_released = true;
  return hold_ = std::make_shared<DriverHold>();
}

std::vector<Event> DriverPause::take_events() { return std::exchange(events_, {}); }

void DriverPause::add_event(Millis now, const char* kind, FaultClass fault_class, std::string text) {
  events_.push_back(
      {now, kind, {{label::kNode, node_}, {label::kDriver, "nvidia"}}, {}, fault_class, std::move(text)});
}

Millis DriverPause::time_between_questions() const { return std::clamp(6 * interval_, 2 * kSecond, kMinute); }

void DriverPause::follow_slurm(Millis now) {
  if (has_come(slurm_answer_)) is_drained_ = slurm_answer_.get().value_or(is_drained_);
  if (!gpu_jobs_.empty()) {
    is_drained_ = false;  // It would be old by the time that it matters.
  } else if ((hold_->is_open || is_paused_) && !slurm_answer_.valid() && now >= next_slurm_question_) {
    next_slurm_question_ = now + time_between_questions();
    slurm_answer_ = ask_aside([node = node_] {
      const auto is_out = is_out_of_service_in_slurm(node);
      return is_out ? std::optional(*is_out) : std::nullopt;
    });
  }
}

std::optional<std::string> DriverPause::outside_reason(
    const std::optional<KubernetesNode>& kubernetes) const {
  if (const auto label = kubernetes ? pausing_label(*kubernetes) : std::nullopt)
    return "the node has the label " + *label;
  if (!hold_->is_open && !is_paused_) return std::nullopt;
  if (is_requested_) return "it was told to by SIGUSR1";
  if (gpu_jobs_.empty() && (kubernetes ? kubernetes->is_cordoned : is_drained_))
    return kubernetes ? "the node is cordoned" : "the node is drained";
  return std::nullopt;
}

DriverPause::Step DriverPause::release(Millis now, const std::string& reason) {
  is_paused_ = hold_->is_released = true;
  has_told_of_absence_ = false;
  add_event(now, event_kind::kDriverReleased, FaultClass::kInfo,
            "The agent let go of the NVIDIA driver, since " + reason);
  return Step::kRelease;
}

// With the sources gone, only the probe can tell that the driver hangs.
void DriverPause::follow_probe(Millis now) {
  if (!probe_.valid() || has_come(probe_)) {
    if (std::exchange(has_probe_stalled_, false))
      add_event(now, event_kind::kSourceRecovered, FaultClass::kUnknown, "The NVIDIA driver answers again");
    return;
  }
  const Millis limit = std::clamp(kGapIntervals * interval_, 2 * kSecond, 30 * kSecond);
  if (now - probe_start_ >= limit && !std::exchange(has_probe_stalled_, true))
    add_event(probe_start_, event_kind::kSourceStalled, FaultClass::kUnknown,
              "Opening the NVIDIA driver stalled");
}

DriverPause::Step DriverPause::try_to_resume(Millis now) {
  constexpr Millis kTimeToUpgrade = 15 * kMinute;
  wanted_since_ = wanted_since_.value_or(now);
  const auto state = has_come(probe_) ? std::optional(probe_.get()) : std::nullopt;
  follow_probe(now);
  if (state == DriverState::kUpgraded) return Step::kRestart;
  if (state == DriverState::kReady || (state == DriverState::kNeedsReset && !gpu_jobs_.empty())) {
    is_paused_ = false;
    wanted_since_.reset();
    add_event(now, event_kind::kDriverResumed, FaultClass::kInfo,
              "The agent took up the NVIDIA driver again");
    return Step::kResume;
  }
  if (state == DriverState::kNeedsReset) wanted_since_ = now;
  if (now - *wanted_since_ > kTimeToUpgrade && !std::exchange(has_told_of_absence_, true))
    add_event(now, event_kind::kDriverError, FaultClass::kUnknown,
              "The NVIDIA driver has not come back within " + format_duration(kTimeToUpgrade));
  // A probe can get in the way of a reset, so they are rare while one is due.
  if (state) next_probe_ = now + (state == DriverState::kNeedsReset ? time_between_questions() : interval_);
  if (!probe_.valid() && now >= next_probe_) {
    probe_start_ = now;
    probe_ = ask_aside(probe_nvidia_driver);
  }
  return Step::kNothing;
}

DriverPause::Step DriverPause::update(Millis now, std::set<std::string> gpu_jobs,
                                      const std::optional<KubernetesNode>& kubernetes) {
  const bool has_new_job = !std::ranges::includes(gpu_jobs_, gpu_jobs);
  gpu_jobs_ = std::move(gpu_jobs);
  if (has_new_job) next_probe_ = now;
  if (has_new_job || (!hold_->is_open && !is_paused_)) is_requested_ = false;
  if (!kubernetes) follow_slurm(now);
  if (const auto reason = outside_reason(kubernetes)) {
    wanted_since_.reset();
    if (has_come(probe_)) probe_ = {};
    follow_probe(now);
    next_probe_ = now;
    return is_paused_ ? Step::kNothing : release(now, *reason);
  }
  if (is_paused_) return try_to_resume(now);
  if (hold_->gpus_needing_reset == 0 || !gpu_jobs_.empty()) return Step::kNothing;
  next_probe_ = now + time_between_questions();
  return release(now, "a GPU needs a reset");
}

}  // namespace fw
