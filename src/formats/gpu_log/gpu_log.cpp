#include "formats/gpu_log/gpu_log.h"

#include <cmath>

#include "core/base/text.h"
#include "core/hardware/gpu_flags.h"
#include "core/hardware/gpu_info.h"
#include "core/hardware/xid.h"
#include "core/job/document.h"
#include "core/job/note.h"
#include "formats/gpu_log/codecarbon.h"
#include "formats/gpu_log/columns/conventions.h"
#include "formats/gpu_log/devices.h"
#include "formats/gpu_log/lost_gpus.h"
#include "formats/gpu_log/rows/row_times.h"
#include "formats/gpu_log/rows/row_values.h"
#include "formats/logs/tools/dcgm_dump.h"
#include "formats/training/lines/plain_print.h"

namespace fw {
namespace {

using Devices = std::vector<LoggedDevice>;

// Best first.
std::vector<const ColumnValues*> columns_of(const RowTable& table, const LoggedDevice& device,
                                            const Metric& metric) {
  std::vector<const ColumnValues*> columns;
  for (const ColumnValues& column : table.columns) {
    const auto present = [&](std::uint32_t row) { return !std::isnan(column.values[row]); };
    if (column.column.metric == &metric && column.column.gpu == device.column_gpu && !column.values.empty() &&
        std::any_of(device.rows.begin(), device.rows.end(), present)) {
      columns.push_back(&column);
    }
  }
  std::stable_sort(columns.begin(), columns.end(),
                   [](auto* a, auto* b) { return a->column.rank < b->column.rank; });
  return columns;
}

double value_in_row(const std::vector<const ColumnValues*>& columns, std::uint32_t row) {
  double value = columns[0]->values[row];
  for (const ColumnValues* other : std::span(columns).subspan(1)) {
    const double more = other->values[row];
    if (other->column.adds) {
      value += more;
    } else if (other->column.bit && !std::isnan(more)) {
      value = static_cast<double>(to_bits(value) | to_bits(more));
    } else if (std::isnan(value) && other->column.rank == columns[0]->column.rank) {
      value = more;  // The same quantity, under another header of the file.
    }
  }
  return value;
}

// Energy over power is time. Needs enough rows for the counter's own update period not to matter.
std::optional<Millis> interval_from_energy(const RowTable& table, const Devices& devices) {
  constexpr std::size_t kFewestRows = 20;
  double joules = 0, watts = 0;
  for (const LoggedDevice& device : devices) {
    const auto energy = columns_of(table, device, Key("gpu_energy").metric());
    const auto power = columns_of(table, device, Key("gpu_power").metric());
    if (energy.empty() || power.empty() || device.rows.size() < kFewestRows) continue;
    for (std::size_t i = 1; i < device.rows.size(); ++i) {
      const double step = value_in_row(energy, device.rows[i]) - value_in_row(energy, device.rows[i - 1]);
      const double draw = value_in_row(power, device.rows[i]);
      if (!(step >= 0) || !(draw > 0)) continue;
      joules += step;
      watts += draw;
    }
  }
  const double seconds = watts > 0 ? joules / watts : 0;
  return seconds >= 0.001 && seconds <= 3600 ? std::optional<Millis>(std::llround(seconds * kSecond))
                                             : std::nullopt;
}

// A new tick begins when a GPU comes round again.
void count_ticks(RowTable& table, const Devices& devices, Millis first, Millis interval) {
  std::vector<std::uint32_t> device_of_row(table.rows.size());
  for (std::uint32_t device = 0; device < devices.size(); ++device) {
    for (const std::uint32_t row : devices[device].rows) device_of_row[row] = device;
  }
  std::vector<Millis> last_seen(devices.size(), kNoTime);
  Millis time = first;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    if (table.rows[row].time == kNoTime) continue;
    if (last_seen[device_of_row[row]] == time) time += interval;
    table.rows[row].time = last_seen[device_of_row[row]] = time;
  }
}

// Sorts each GPU's rows by time, and returns the usual step between them.
Millis order_rows(const RowTable& table, Devices& devices, std::vector<std::string>& notes) {
  const auto earlier = [&](std::uint32_t a, std::uint32_t b) {
    return table.rows[a].time < table.rows[b].time;
  };
  std::vector<Millis> steps;
  bool reordered = false;
  for (LoggedDevice& device : devices) {
    for (std::size_t i = 1; i < device.rows.size(); ++i)
      steps.push_back(std::abs(table.rows[device.rows[i]].time - table.rows[device.rows[i - 1]].time));
    if (std::is_sorted(device.rows.begin(), device.rows.end(), earlier)) continue;
    reordered |= !std::is_sorted(device.rows.rbegin(), device.rows.rend(), earlier);
    std::stable_sort(device.rows.begin(), device.rows.end(), earlier);
  }
  if (reordered)
    notes.emplace_back(
        "Times run backwards in places, as when two jobs write one file. The rows were sorted by time.");
  return steps.empty() ? kSecond : median_step(std::move(steps));
}

bool spread_rows(RowTable& table, const Devices& devices, std::vector<std::string>& notes) {
  Millis length = 0;
  for (const LoggedDevice& device : devices)
    length = std::max(length, spread_shared_times(table, device.rows));
  if (length > 0)
    notes.push_back(fmt::format(
        "The log's times are whole {0}s. Samples that share one were spread evenly over that {0}.",
        length == kMinute ? "minute" : "second"));
  return length > 0;
}

// With the column that the user may take for a clock.
std::string lack_of_times(const RowTable& table) {
  const auto column = std::ranges::find_if(table.columns, [](const ColumnValues& one) {
    return one.column.role == Role::kTime && !one.column.is_guessed;
  });
  return column == table.columns.end() ? "the log has no times"
                                       : fmt::format("the log has no times: {} does not rise from row to row",
                                                     quoted_excerpt(column->column.title));
}

// Gives every row its final time. Returns the interval.
Result<Millis> place_in_time(RowTable& table, Devices& devices, const LogOptions& options,
                             std::vector<std::string>& notes) {
  Millis first = kForever;
  for (const Row& row : table.rows) first = row.time == kNoTime ? first : std::min(first, row.time);
  if (table.time_form != Timestamp::Form::kDated) {
    for (Row& row : table.rows) row.time += row.time == kNoTime ? 0 : options.start.value_or(0) - first;
    first = options.start.value_or(0);
  }
  if (table.time_form) {
    Millis step = order_rows(table, devices, notes);
    if (!table.has_times_between_rows && (step > 0 || !options.interval) &&
        spread_rows(table, devices, notes))
      step = order_rows(table, devices, notes);
    if (step > 0) return step;
    if (!options.interval)
      return fail(
          "most rows share their time with the row before. Give the time between samples with --interval, "
          "such as --interval 1s");
  }
  std::optional<Millis> interval = options.interval;
  if (!interval) {
    interval = interval_from_energy(table, devices);
    if (!interval)
      return fail("{}. Give the time between samples with --interval, such as --interval 1s",
                  lack_of_times(table));
    notes.push_back(fmt::format(
        "The log has no times. Its interval, {}, is an estimate from energy and power; --interval sets it.",
        format_duration(*interval)));
  }
  count_ticks(table, devices, first, *interval);
  return *interval;
}

// DCGM's field holds the last Xid for ever, so only a change is an event.
void add_xid_events(const RowTable& table, const LoggedDevice& device, GpuLog& log) {
  for (const ColumnValues& column : table.columns) {
    if (column.column.role != Role::kXid || column.values.empty()) continue;
    double last = column.values[device.rows[0]];
    for (const std::uint32_t row : device.rows) {
      const double code = column.values[row];
      if (code >= 1 && code < 1e6 && code != last)
        log.events.push_back(xid_event(std::llround(code), table.rows[row].time, device.labels));
      if (!std::isnan(code)) last = code;
    }
  }
}

void add_device(const RowTable& table, const LoggedDevice& device, GpuLog& log) {
  std::vector<Millis> times;
  times.reserve(device.rows.size());
  for (const std::uint32_t row : device.rows) times.push_back(table.rows[row].time);
  const std::vector<Millis> intervals = intervals_in_force(times, log.interval);
  for (const Metric& metric : catalogue()) {
    const auto columns = columns_of(table, device, metric);
    if (columns.empty()) continue;
    Series series{{std::string(metric.key), metric.kind, metric.precision, device.labels}, {}};
    series.points.resize(device.rows.size());
    Point* next = series.points.data();
    for (std::size_t i = 0; i < device.rows.size(); ++i) {
      *next = {
          times[i],
          columns.size() == 1 ? columns[0]->values[device.rows[i]] : value_in_row(columns, device.rows[i]),
          intervals[i]};
      next += !std::isnan(next->value);
    }
    series.points.resize(next - series.points.data());
    if (!series.points.empty()) log.series.push_back(std::move(series));
  }
  add_xid_events(table, device, log);
  const GpuInfo gpu{{.name = device.name, .attribution = Attribution::kLog}, device.labels};
  log.documents.push_back(to_document(gpu, EvenIfEmpty{&gpu.name}));
  log.span = {std::min(log.span.start, table.rows[device.rows.front()].time),
              std::max(log.span.end, table.rows[device.rows.back()].time)};
}

// A count such as `active_gpus`, which only a row that sums up many GPUs can have.
bool counts_gpus_by_state(const ColumnValues& column) {
  const std::string title = normal_title(column.column.title);
  const auto parts = split(title, '_');
  return column.column.role == Role::kIgnored && std::ranges::count(parts, "gpus") > 0 &&
         std::ranges::any_of(parts, [](std::string_view part) {
           return is_one_of(part, {"active", "busy", "idle", "free", "allocated"});
         });
}

void name_vendor(const RowTable& table, GpuLog& log) {
  std::vector<Column> columns;
  columns.reserve(table.columns.size());
  for (const ColumnValues& column : table.columns) columns.push_back(column.column);
  if (table.form != Layout::Form::kPlain || !is_amd_smi_header(columns)) return;
  for (Document& gpu : log.documents)
    gpu.fields.merge(to_fields(GpuInventory{.vendor = std::string(vendor::kAmd.name)}));
  // A card without the counter says 0.
  std::erase_if(log.series, [](const Series& series) {
    return series.info.key == Key("gpu_energy").name() && series.points.back().value == 0;
  });
}

void note_unread_columns(const RowTable& table, std::vector<std::string>& notes) {
  constexpr std::size_t kNamed = 8;
  std::vector<std::string> titles;
  for (const ColumnValues& column : table.columns) {
    const bool is_of_gpu = table.form != Layout::Form::kHwinfo || column.column.title.starts_with("GPU");
    if (column.column.role == Role::kIgnored && is_of_gpu && !is_one_of(column.column.title, {"", "-"}))
      titles.push_back(printable(
          column.column.title.substr(0, std::min<std::size_t>(40, column.column.title.find(" [")))));
  }
  // With a step and its loss or its length, the table is read as a training log too.
  const auto is_of_step = [](const std::string& title) {
    return rank_as_loss(title) > 0 || duration_named(lower(title));
  };
  if (std::ranges::any_of(titles, rank_as_step) && std::ranges::any_of(titles, is_of_step))
    std::erase_if(titles,
                  [&](const std::string& title) { return rank_as_step(title) > 0 || is_of_step(title); });
  if (titles.empty()) return;
  if (titles.size() > kNamed) {
    titles[kNamed] = fmt::format("and {} more", titles.size() - kNamed);
    titles.resize(kNamed + 1);
  }
  notes.push_back(fmt::format("Columns not read: {}.", join(titles, ", ")));
}

Result<void> check_most_rows_are_kept(const RowTable& table, const LogOptions& options) {
  const auto dropped = std::ranges::count(table.rows, kNoTime, &Row::time);
  if (dropped * 2 <= std::ssize(table.rows)) return {};
  return fail("line {}: {} of the {} rows from here on would be dropped, since {}", table.first_row_line,
              dropped, table.rows.size(),
              options.day_first ? "they have no date in the order that --date-order gives"
                                : "their times, or the names of their GPUs, are unlike the others'");
}

}  // namespace

Result<GpuLog> interpret_rows(RowTable& table, const LogOptions& options, std::vector<std::string> notes) {
  if (auto settled = settle_decimal_mark(table, options); !settled) return settled.error();
  if (auto settled = settle_times(table, options, &notes); !settled) return settled.error();
  if (auto kept = check_most_rows_are_kept(table, options); !kept) return kept.error();
  settle_values(table, notes);
  if (table.form == Layout::Form::kCodeCarbon) return read_codecarbon_rows(table, std::move(notes));
  if (std::any_of(table.columns.begin(), table.columns.end(),
                  [](const ColumnValues& column) { return column.column.role == Role::kField; }))
    return read_dcgm_rows(table, options, notes);
  Devices devices = find_devices(table, notes);
  const auto count = std::ranges::find_if(table.columns, counts_gpus_by_state);
  if (count != table.columns.end() && devices.size() == 1)
    return fail(
        "line {}: {} shows that each row sums up many GPUs. A log needs a row or columns for each GPU",
        table.first_row_line, quoted_excerpt(count->column.title));
  const auto interval = place_in_time(table, devices, options, notes);
  if (!interval) return interval.error();

  GpuLog log{.losses = table.losses,
             .span = {kForever, -kForever},
             .interval = *interval,
             .dated = table.time_form == Timestamp::Form::kDated || options.start};
  for (const LoggedDevice& device : devices) add_device(table, device, log);
  for (Event& event : lost_gpu_events(table, devices)) log.events.push_back(std::move(event));
  std::ranges::stable_sort(log.events, {}, &Event::time);
  if (log.series.empty() && log.events.empty())
    return fail("line {}: the rows hold no usable value{}", table.first_row_line,
                notes.empty() ? "" : ". " + notes[0].substr(0, notes[0].size() - 1));
  name_vendor(table, log);
  note_unread_columns(table, notes);
  for (std::string& text : notes) log.documents.push_back(note(std::move(text)));
  return log;
}

void GpuLog::shift(Millis offset) {
  for (Series& one : series) {
    for (Point& point : one.points) point.time += offset;
  }
  for (Event& event : events) event.time += offset;
  span = {span.start + offset, span.end + offset};
  dated = true;
}

}  // namespace fw
