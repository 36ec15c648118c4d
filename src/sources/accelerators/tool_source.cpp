#include "sources/accelerators/tool_source.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <set>
#include "core/base/text.h"
#include "core/job/note.h"
#include "os/process/tool.h"
#include "sources/accelerators/claims.h"
#include "sources/accelerators/device_track.h"

namespace fw {
namespace {

constexpr Millis kTimeLimit = 10 * kSecond;
constexpr double kShareOfCore = 0.1;  // The tool runs on the job's cores.
constexpr int kFailuresBeforeEvent = 3, kAbsencesBeforeEvent = 3;
constexpr Millis kRestAfterManyFailures = kMinute, kQuick = 200;

bool skips_a_number(const std::vector<DeviceReport>& devices) {
  return std::any_of(devices.begin(), devices.end(), [&](const DeviceReport& device) {
    return parse_integer(label_value(device.labels, label::kGpu)) >= std::ssize(devices);
  });
}

class ToolSource : public Source {
 public:
  ToolSource(const VendorTool& tool, std::string path, bool is_main, WatchedJob job)
      : tool_(tool), path_(std::move(path)), is_main_(is_main), job_(std::move(job)) {}

  std::string name() const override { return std::string(tool_.vendor.tool); }
  Labels subject() const override { return {{label::kNode, job_.node}, {label::kDriver, name()}}; }

  void sample(Readings& out) override {
    if (out.request.ending && (pace_ > kQuick || failures_ > 0)) return;  // The job's exit must not wait.
    const Millis asked = out.request.time, started = time_since_boot();
    ToolRun run;
    ToolOutput output = ask(run);
    // Programs number devices by their place in the list, so one that is left out would shift the rest.
    if (devices_.empty() && skips_a_number(output.devices)) {
      if (ToolOutput again = ask(run); again.devices.size() > output.devices.size())
        output = std::move(again);
    }
    pace_ =
        std::max<Millis>(time_since_boot() - started, std::llround(run.cpu_seconds / kShareOfCore * kSecond));
    out.rest_until = asked + pace_;
    if (output.devices.empty()) {
      note_failure(run, out);
      return;
    }
    failures_ = 0;
    add_losses(out.tick.losses, output.losses);

    if (output.devices.size() > devices_.size())
      take_inventory(output.devices, contains(lower(run.output), "process"), out);
    record(output, out);
    out.source_is_done = !may_be_the_jobs_ && ++answers_ >= kAbsencesBeforeEvent;
  }

 private:
  struct Device {
    DeviceTrack track;
    int absences = 0;
  };

  // A tool that fails for one sick device may still print the others.
  ToolOutput ask(ToolRun& run) {
    for (std::size_t choice = working_arguments_.value_or(0);; ++choice) {
      std::vector<std::string> command = tool_.arguments[choice];
      command.insert(command.begin(), path_);
      run = run_tool(command, kTimeLimit);
      ToolOutput output = run.timed_out ? ToolOutput{} : tool_.parse(run.output);
      if (!output.devices.empty()) working_arguments_ = choice;
      if (working_arguments_ || run.timed_out || choice + 1 == tool_.arguments.size()) return output;
    }
  }

  void take_inventory(const std::vector<DeviceReport>& reports, bool lists_processes, Readings& out) {
    DeviceList list{.visibility_variables = {tool_.visibility_variables},
                    .is_main = is_main_,
                    .lists_processes = lists_processes};
    for (const DeviceReport& report : reports) {
      list.runtime_order.push_back(list.devices.size());
      list.devices.push_back(report.labels);
    }
    const Claims claims = claim_devices(list, job_, out);
    for (std::size_t i = 0; i < reports.size(); ++i)
      devices_.try_emplace(subject_identity(reports[i].labels),
                           Device{{reports[i], claims.attributions[i], claims.by_process, job_}});
    out.tick.documents.push_back(
        describe_driver(tool_.vendor, reports[0].inventory.driver_version, reports.size(), job_));
    may_be_the_jobs_ |= claims.by_process ||
                        std::ranges::any_of(claims.attributions, [](auto why) { return why.has_value(); });
  }

  void record(const ToolOutput& output, Readings& out) {
    const Millis interval = out.request.interval ? std::max(out.request.interval, pace_) : 0;
    for (auto& [identity, device] : devices_) ++device.absences;
    std::set<std::string> cards;
    for (DeviceReport report : output.devices) {
      const auto known = devices_.find(subject_identity(report.labels));
      if (known == devices_.end() || std::exchange(known->second.absences, 0) == 0) continue;
      if (!known->second.track.claim(report.pids, job_, out)) continue;
      // Without the card's first chip, the job's own first takes its power, unless another rank may.
      const std::string first_chip = report.inventory.power_counted_on.value_or("");
      if (cards.insert(first_chip.empty() ? label_value(report.labels, label::kGpu) : first_chip).second &&
          job_.ranks == 1)
        report.readings.insert(report.readings.end(), report.card_readings.begin(),
                               report.card_readings.end());
      known->second.track.record(std::move(report), interval, out);
    }
    for (const auto& [identity, device] : devices_) {
      if (device.absences != kAbsencesBeforeEvent || !device.track.is_claimed()) continue;
      out.add_event(event_kind::kGpuLost, device.track.labels(), name() + " no longer lists this GPU");
      out.tick.events.back().fault_class = FaultClass::kHardware;
    }
  }

  void note_failure(const ToolRun& run, Readings& out) {
    const std::string_view said = trim(split(trim(run.output), '\n')[0]);
    const std::string text =
        fmt::format("{} {}{}", name(), run.failure.empty() ? "showed no device" : run.failure,
                    said.empty() ? "" : ": " + quoted_excerpt(said));
    // A tool can be installed where there is no such device, as on a login node.
    const bool is_expected =
        !devices_.empty() || run.timed_out || !job_.gpus.empty() || tool_.has_device_files(job_.host_root) ||
        std::any_of(tool_.visibility_variables.begin(), tool_.visibility_variables.end(),
                    [&](const char* variable) { return job_.environment.has(variable); });
    ++failures_;
    if (is_expected) ++out.tick.losses[loss::kFailedRead];
    const bool is_news = failures_ == (devices_.empty() || run.timed_out ? 1 : kFailuresBeforeEvent);
    if (is_news && is_expected) {
      out.add_event(event_kind::kDriverError, subject(), text);
      if (run.timed_out) out.tick.events.back().time += kTimeLimit;
    }
    if (is_news && !is_expected) out.tick.documents.push_back(note(text + "."));
    if (failures_ < kFailuresBeforeEvent) return;
    out.source_is_done = !is_expected;
    out.rest_until +=
        std::min(kRestAfterManyFailures, out.request.interval * (failures_ - kFailuresBeforeEvent));
  }

  const VendorTool& tool_;
  std::string path_;
  bool is_main_;
  WatchedJob job_;
  std::optional<std::size_t> working_arguments_;
  std::map<std::string, Device> devices_;
  Millis pace_ = 0;
  int failures_ = 0, answers_ = 0;
  bool may_be_the_jobs_ = false;
};

}  // namespace

std::unique_ptr<Source> make_tool_source(const VendorTool& tool, std::string path, bool is_main,
                                         const WatchedJob& job) {
  return std::make_unique<ToolSource>(tool, std::move(path), is_main, job);
}

}  // namespace fw
