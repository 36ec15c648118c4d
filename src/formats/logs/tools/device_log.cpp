#include "formats/logs/tools/device_log.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/job/document.h"
#include "core/job/note.h"
#include "core/limits/tables.h"
#include "formats/gpu_log/rows/row_times.h"

namespace fw {
namespace {

bool is_same_time(const Stamp& a, const Stamp& b) {
  const auto key = [](const Timestamp& time) {
    return std::tuple(time.month_first, time.day_first, time.number);
  };
  return a.time && b.time ? key(*a.time) == key(*b.time) : !a.time && !b.time;
}

// By the rules of a table's rows, which settle the order of day and month from the whole file.
Result<RowTable> settle_stamps(const std::vector<Stamp>& stamps, const LogOptions& options) {
  const Stamp& first =
      *std::ranges::find_if(stamps, [](const Stamp& stamp) { return stamp.time.has_value(); });
  RowTable table{.identities = {{.time_form = first.time->form, .has_seconds = true}},
                 .first_time_text = first.text,
                 .first_row_line = first.line};
  for (const Stamp& stamp : stamps)
    table.rows.push_back(stamp.time && stamp.time->form == first.time->form ? row_at(*stamp.time) : Row{});
  if (auto settled = settle_times(table, options); !settled) return settled.error();
  return table;
}

// Runs that share a stamp are surely of that second only where nearly every second has a stamp.
bool spread_over_seconds(RowTable& table, std::size_t stamps) {
  const std::vector<Row>& rows = table.rows;
  if (stamps < 3 || std::ranges::count(rows, kNoTime, &Row::time) > 0 ||
      !std::ranges::is_sorted(rows, {}, &Row::time) ||
      rows.back().time - rows.front().time >= static_cast<Millis>(stamps) * kSecond * 3 / 2)
    return false;
  std::vector<std::uint32_t> all(rows.size());
  std::iota(all.begin(), all.end(), 0);
  return spread_shared_times(table, all) > 0;
}

Points in_time(Points points, const std::vector<Millis>& times) {
  for (Point& point : points) point.time = times[point.time];
  std::erase_if(points, [](const Point& point) { return point.time == kNoTime; });
  std::ranges::stable_sort(points, {}, &Point::time);
  points.erase(std::unique(points.begin(), points.end(),
                           [](const Point& a, const Point& b) { return a.time == b.time; }),
               points.end());
  return points;
}

Points shares_of_time(PointSpan seconds) {
  Points shares;
  for (std::size_t i = 1; i < seconds.size(); ++i) {
    const double share =
        (seconds[i].value - seconds[i - 1].value) / to_seconds(seconds[i].time - seconds[i - 1].time);
    if (share >= 0) shares.push_back({seconds[i].time, std::min(share, 1.0)});
  }
  return shares;
}

std::optional<Millis> usual_step(PointSpan points) {
  std::vector<Millis> steps;
  for (std::size_t i = 1; i < points.size(); ++i) steps.push_back(points[i].time - points[i - 1].time);
  return steps.empty() ? std::nullopt : std::optional(median_step(std::move(steps)));
}

void settle_intervals(GpuLog& log, std::optional<Millis> stated) {
  std::vector<Millis> steps;
  for (const Series& series : log.series) {
    if (const auto step = usual_step(series.points)) steps.push_back(*step);
    log.span = {std::min(log.span.start, series.points.front().time),
                std::max(log.span.end, series.points.back().time)};
  }
  log.interval = steps.empty() ? stated.value_or(kSecond) : median_step(steps);
  // A look at each metric in turn is still one look.
  const bool is_snapshot = steps.empty() && log.span.length() <= kMinute;
  if (is_snapshot) log.span.start = log.span.end;
  for (Series& series : log.series) {
    Points& points = series.points;
    if (is_snapshot) points[0].time = log.span.end;
    std::vector<Millis> times;
    for (const Point& point : points) times.push_back(point.time);
    const std::vector<Millis> intervals =
        intervals_in_force(times, points.size() > 2 ? *usual_step(points) : log.interval);
    for (std::size_t i = 0; i < points.size(); ++i) points[i].interval = intervals[i];
  }
}

}  // namespace

Stamp Stamp::of(std::string_view text, std::int64_t line) {
  return {parse_timestamp(text), std::string(text), line};
}

std::optional<Stamp> Stamp::of_line(const Line& line) {
  constexpr std::size_t kTooLongForATime = 64;
  constexpr std::string_view kTrimmings = "#=-* \t";
  std::string_view text =
      line.text.substr(std::min(line.text.find_first_not_of(kTrimmings), line.text.size()));
  text = text.substr(0, text.find_last_not_of(kTrimmings) + 1);
  if (text.empty() || text.size() > kTooLongForATime || !(contains(text, ":") || parse_number(text)))
    return std::nullopt;
  Stamp stamp = of(text, line.number);
  return stamp.time && stamp.time->form != Timestamp::Form::kNumber ? std::optional(std::move(stamp))
                                                                    : std::nullopt;
}

bool DeviceLog::is_new_tick(const Device& device, const DeviceReport& report, const Stamp& stamp) const {
  if (ticks_.empty() || !is_same_time(ticks_.back(), stamp)) return true;
  return std::ranges::any_of(report.readings, [&](const Reading& reading) {
    const auto known = device.series.find(reading.metric);
    return known != device.series.end() && known->second.back().time == std::ssize(ticks_) - 1;
  });
}

Result<void> DeviceLog::add(const ToolOutput& output, const Stamp& stamp) {
  add_losses(losses, output.losses);
  for (const DeviceReport& device : output.devices) {
    if (auto added = add(device, device.time.empty() ? stamp : Stamp::of(device.time, stamp.line)); !added)
      return added;
  }
  return {};
}

// A lost GPU may tell nothing but its address, and where it is left out those after it move up in the list.
DeviceLog::Device& DeviceLog::device_of(const DeviceReport& report) {
  const std::string& address = report.inventory.pci_address;
  const auto is_at_address = [&](const Device& device) {
    return device.inventory.pci_address == address && !device.labels.contains(label::kMig) &&
           label_value(device.labels, label::kNode) == label_value(report.labels, label::kNode);
  };
  Labels labels = report.labels;
  const auto namesake = devices_.find(subject_identity(labels));
  const bool is_new = namesake == devices_.end();
  const bool is_in_doubt = !address.empty() && !labels.contains(label::kUuid) &&
                           !labels.contains(label::kMig) &&
                           (is_new ? report.is_lost : !is_at_address(namesake->second));
  if (!is_new && !is_in_doubt) return namesake->second;
  if (is_in_doubt) {
    const auto known =
        std::ranges::find_if(devices_, [&](const auto& entry) { return is_at_address(entry.second); });
    if (known != devices_.end()) return known->second;
    if (!is_new && (report.is_lost || namesake->second.series.empty())) labels[label::kGpu] = address;
  }
  return devices_.try_emplace(subject_identity(labels), Device{labels}).first->second;
}

Result<void> DeviceLog::add(const DeviceReport& device, const Stamp& stamp) {
  Device& known = device_of(device);
  if (devices_.size() > limit::kLogGpus.most) return limit::kLogGpus.refusal();
  values_ += device.readings.size();
  if (values_ > limit::kLogValues.most) return limit::kLogValues.refusal();
  // nvidia-smi tells of a lost GPU before it prints the time, so that line waits for the report that follows.
  const bool awaits_time = device.is_lost && device.readings.empty() &&
                           device.inventory.driver_version.empty() &&
                           (!stamp.time || (!ticks_.empty() && is_same_time(ticks_.back(), stamp)));
  if (!awaits_time && is_new_tick(known, device, stamp)) ticks_.push_back(stamp);
  const Millis tick = std::ssize(ticks_) - (awaits_time ? 0 : 1);
  if (known.inventory != device.inventory) fill_in(known.inventory, to_fields(device.inventory));
  for (const auto& [metric, value] : device.readings) {
    if (is_possible(*metric, value)) {
      known.series[metric].push_back({tick, value});
    } else {
      ++losses[loss::kImpossibleValue];
    }
  }
  for (const auto& [metric, value] : device.seconds_in_state)
    known.seconds_in_state[metric].push_back({tick, value});
  const std::size_t earlier = events_.size();
  known.troubles.take(device, tick, events_);
  for (Event& event : std::span(events_).subspan(earlier)) event.labels = known.labels;
  damaged_in_a_row_ = 0;
  return {};
}

Result<void> DeviceLog::skip_damage(std::int64_t line, const std::string& cause) {
  ++losses[loss::kDamagedLine];
  if (first_damage_.empty()) first_damage_ = fmt::format("line {}: {}", line, cause);
  if (++damaged_in_a_row_ > limit::kLogDamage.most)
    return fail("{}; {}", first_damage_, limit::kLogDamage.refusal().message);
  return {};
}

Result<std::vector<Millis>> DeviceLog::place_ticks(const LogOptions& options, GpuLog& log) {
  std::size_t with_own_time = 0;
  for (std::size_t i = 0; i < ticks_.size(); ++i)
    with_own_time += ticks_[i].time && (i == 0 || !is_same_time(ticks_[i], ticks_[i - 1]));
  std::vector<Millis> times;
  Millis first = kForever;
  log.dated = false;
  if (with_own_time > 0) {
    auto table = settle_stamps(ticks_, options);
    if (!table) return table.error();
    if (!options.interval && spread_over_seconds(*table, with_own_time)) {
      with_own_time = ticks_.size();
      notes.insert(
          "The log's times are whole seconds. Samples that share one were spread evenly over that second.");
    }
    log.dated = table->time_form == Timestamp::Form::kDated;
    for (const Row& row : table->rows) times.push_back(row.time);
    for (const Millis time : times) first = time == kNoTime ? first : std::min(first, time);
  }
  const Millis start = log.dated ? first : options.start.value_or(0);
  log.dated |= options.start.has_value();
  if (with_own_time * 2 > ticks_.size()) {
    for (Millis& time : times) time += time == kNoTime ? 0 : start - first;
    if (const auto untimed = std::ranges::count(times, kNoTime)) losses[loss::kDamagedLine] += untimed;
    return times;
  }
  if (ticks_.size() > 1 && !options.interval)
    return fail(
        "the log does not give each sample a time. Give the time between samples with --interval, such as "
        "--interval 1s");
  times.resize(ticks_.size());
  for (std::size_t i = 0; i < times.size(); ++i)
    times[i] = start + static_cast<Millis>(i) * options.interval.value_or(0);
  return times;
}

void DeviceLog::add_documents(GpuLog& log) {
  std::set<std::string> sliced_boards;
  for (const auto& [identity, device] : devices_) {
    if (device.labels.contains(label::kMig)) sliced_boards.insert(board_identity(device.labels));
  }
  for (auto& [identity, device] : devices_) {
    if (!is_gpu(device.labels) ||
        (!device.labels.contains(label::kMig) && sliced_boards.contains(board_identity(device.labels))))
      continue;
    device.inventory.attribution = Attribution::kLog;
    log.documents.push_back(to_document(GpuInfo{std::move(device.inventory), device.labels}));
  }
  if (!first_damage_.empty()) notes.insert(fmt::format("The first damage is at {}.", first_damage_));
  for (const std::string& text : notes) log.documents.push_back(note(text));
}

Result<GpuLog> DeviceLog::finish(const LogOptions& options) {
  if (devices_.empty())
    return first_damage_.empty() ? fail("the file holds no reading that flopwatch can use")
                                 : Error{first_damage_};
  GpuLog log{.span = {kForever, -kForever}};
  if (ticks_.empty()) ticks_.emplace_back();
  const auto times = place_ticks(options, log);
  if (!times) return times.error();
  for (auto& entry : devices_) {
    Device& device = entry.second;
    const auto add_series = [&](const Metric& metric, Points points) {
      const SeriesInfo info{std::string(metric.key),
                            metric.kind == Kind::kDerived ? Kind::kGauge : metric.kind, metric.precision,
                            device.labels};
      if (!points.empty()) log.series.push_back({info, std::move(points)});
    };
    for (auto& [metric, points] : device.series) add_series(*metric, in_time(std::move(points), *times));
    for (auto& [metric, points] : device.seconds_in_state)
      add_series(*metric, shares_of_time(in_time(std::move(points), *times)));
  }
  // A log of Xids or of identities alone has no series, but still a span.
  for (const Millis time : *times) {
    if (time != kNoTime && log.series.empty())
      log.span = {std::min(log.span.start, time), std::max(log.span.end, time)};
  }
  settle_intervals(log, options.interval);
  for (Event& event : events_) {
    event.time = (*times)[std::min(event.time, std::ssize(*times) - 1)];
    if (event.time == kNoTime) continue;
    event.time = std::clamp(event.time, log.span.start, log.span.end);
    log.events.push_back(std::move(event));
  }
  add_documents(log);
  log.losses = std::move(losses);
  return log;
}

}  // namespace fw
