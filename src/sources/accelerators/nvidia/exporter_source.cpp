#include "sources/accelerators/nvidia/exporter_source.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/job/document.h"
#include "core/readings/frozen_readings.h"
#include "formats/nvidia/dcgm_samples.h"
#include "os/net/http_client.h"
#include "sources/accelerators/claims.h"
#include "sources/accelerators/device_track.h"
#include "sources/accelerators/nvidia/coverage.h"
#include "sources/schedulers/slurm/slurm.h"

namespace fw {
namespace {

constexpr Millis kTimeLimit = 5 * kSecond;
constexpr int kFailuresBeforeEvent = 3;

// The exporter numbers the machine's GPUs, and Slurm's device cgroup only the job's. Empty without that.
std::vector<std::string> renumbered_gpus(const Environment& environment) {
  const std::string allocated = slurm_gpu_list(environment),
                    visible = environment.text("CUDA_VISIBLE_DEVICES");
  const auto indexes = split(allocated, ',');
  for (const std::string_view entry : split(visible, ',')) {
    if (!allocated.empty() && parse_integer(entry) && std::ranges::count(indexes, entry) == 0)
      return {indexes.begin(), indexes.end()};
  }
  return {};
}

class ExporterSource : public Source {
 public:
  explicit ExporterSource(WatchedJob job) : job_(std::move(job)), url_(*job_.dcgm_exporter) {
    if (url_.target.empty() || url_.target == "/") url_.target = "/metrics";
  }

  std::string name() const override { return "dcgm-exporter"; }
  Labels subject() const override { return job_.node_labels(); }

  void sample(Readings& out) override {
    if (!job_.nvml->has_driver().has_value() || (out.request.ending && failures_ > 0)) return;
    const char* reason = loss::kFailedRead;
    const auto outcome = scrape(out, reason);
    if (outcome) {
      failures_ = 0;
      has_worked_ = true;
      return;
    }
    ++out.tick.losses[reason];
    if (++failures_ == (has_worked_ ? kFailuresBeforeEvent : 1))
      out.add_event(event_kind::kExporterError, subject(),
                    fmt::format("dcgm-exporter at {}: {}", url_.authority(), outcome.error().message));
  }

 private:
  // `reason` is what a failure counts as.
  Result<void> scrape(Readings& out, const char*& reason) {
    const auto body = http_get(url_, kTimeLimit);
    if (!body) return body.error();
    auto reports = samples_.read_scrape(*body);
    add_losses(out.tick.losses, std::exchange(samples_.losses, {}));
    if (!reports) return reports.error();
    if (reports->empty()) return fail("the page holds no DCGM_FI_ metric of a GPU");
    if (auto fresh = refuse_if_frozen(*reports, out.request.time); !fresh) {
      reason = loss::kFrozenSample;
      return fresh;
    }
    for (DeviceReport& report : *reports) {
      report.labels[label::kNode] = job_.node;
      // Between the exporter's rounds these totals stand still, and then they jump.
      report.seconds_in_state.clear();
    }
    const std::set<std::string> boards = job_.nvml->board_uuids();
    if (!boards.empty()) return fill_in(*reports, boards, out);
    if (tracks_.empty()) take_inventory(*reports, out);
    for (DeviceReport& report : *reports) {
      const auto track = tracks_.find(subject_identity(report.labels));
      if (track != tracks_.end()) track->second.record(std::move(report), out.request.interval, out);
    }
    return {};
  }

  // The page freezes as a whole, so its GPUs are watched as one. Its first repeats are recorded, and enough
  // of them that whoever reads the recording sees them for frozen too.
  Result<void> refuse_if_frozen(const std::vector<DeviceReport>& reports, Millis now) {
    constexpr int kRecorded = 2;
    GpuSample page;
    for (const DeviceReport& report : reports) {
      for (const auto& [key, total] : kSampleFields) {
        if (const auto value = report.value(key)) page.*total = (page.*total).value_or(0) + *value;
      }
    }
    const auto since = freeze_.take(now, page);
    frozen_pages_ = since ? frozen_pages_ + 1 : 0;
    if (frozen_pages_ <= kRecorded) return {};
    return fail("its values have not changed for {}", format_duration(now - *since));
  }

  Result<void> fill_in(const std::vector<DeviceReport>& reports, const std::set<std::string>& boards,
                       Readings& out) const {
    const auto is_here = [&](const DeviceReport& report) {
      return boards.contains(label_value(report.labels, label::kUuid));
    };
    if (std::ranges::none_of(reports, is_here)) return fail("it lists none of this machine's GPUs");
    // NVML's rates need two readings, so at the start it is not yet known what it gives.
    if (out.request.interval == 0) return {};
    for (const DeviceReport& report : reports) {
      const auto device = job_.nvml->device(report.labels);
      for (const auto& [metric, value] : report.readings) {
        if (device && !device->metrics.contains(metric)) out.add(device->labels, Key(*metric), value);
      }
    }
    return {};
  }

  void take_inventory(const std::vector<DeviceReport>& reports, Readings& out) {
    DeviceList list{.visibility_variables = {{"CUDA_VISIBLE_DEVICES"}}};
    for (const DeviceReport& report : reports) {
      if (!report.labels.contains(label::kMig)) list.devices.push_back(report.labels);
    }
    std::ranges::sort(list.devices, subject_less);
    std::set<std::string> sliced;
    for (const DeviceReport& report : reports) {
      if (report.labels.contains(label::kMig)) sliced.insert(board_identity(report.labels));
    }
    const std::vector<std::string> openable = renumbered_gpus(job_.environment);
    for (std::size_t i = 0; i < list.devices.size(); ++i) {
      if (openable.empty() || std::ranges::count(openable, label_value(list.devices[i], label::kGpu)) > 0)
        list.runtime_order.push_back(i);
    }
    const Claims claims = claim_devices(list, job_, out);
    out.tick.documents.push_back(
        describe_driver(vendor::kNvidia, reports[0].inventory.driver_version, list.devices.size(), job_));
    for (const DeviceReport& report : reports) {
      const auto board = std::ranges::find_if(list.devices, [&](const Labels& labels) {
        return board_identity(labels) == board_identity(report.labels);
      });
      const auto attribution =
          board == list.devices.end() ? std::nullopt : claims.attributions[board - list.devices.begin()];
      if (!attribution) continue;
      DeviceTrack& track =
          tracks_.try_emplace(subject_identity(report.labels), report, attribution, false, job_)
              .first->second;
      // A sliced board has series, and only its slices are listed.
      if (report.labels.contains(label::kMig) || !sliced.contains(board_identity(report.labels)))
        track.claim({}, job_, out);
    }
    out.source_is_done = tracks_.empty();
  }

  WatchedJob job_;
  Url url_;
  DcgmSamples samples_;
  std::map<std::string, DeviceTrack> tracks_;
  FreezeWatch freeze_{FreezeWatch::Jitter::kCertain};
  std::int64_t frozen_pages_ = 0;
  int failures_ = 0;
  bool has_worked_ = false;
};

}  // namespace

std::unique_ptr<Source> make_exporter_source(const WatchedJob& job) {
  return std::make_unique<ExporterSource>(job);
}

}  // namespace fw
