#include "formats/profiles/tables.h"

#include <map>

#include <utility>
#include "core/base/text.h"
#include "formats/profiles/kernel_times.h"
#include "formats/text/cells.h"

namespace fw {
namespace {

enum class Table { kNone, kNsys, kNcu, kRocprofTrace, kRocprofStats, kRocprofCounters };

Table table_of(std::string_view line) {
  constexpr std::size_t kTooLongForAHeader = 4096;
  if (line.size() > kTooLongForAHeader || line.find_first_of("Nn") == std::string_view::npos)
    return Table::kNone;
  const std::string header = lower(line);
  if (contains(header, "time") && contains(header, "(%)") && contains(header, "total time"))
    return Table::kNsys;
  if (contains(header, "kernel name") && contains(header, "metric value")) return Table::kNcu;
  if (contains(header, "kernel_name") && contains(header, "counter_value")) return Table::kRocprofCounters;
  if (contains(header, "kernel_name") && contains(header, "start_timestamp")) return Table::kRocprofTrace;
  return contains(header, "totaldurationns") ? Table::kRocprofStats : Table::kNone;
}

// Two spaces part the columns of an aligned table, and one the words of a title or name.
std::vector<std::string_view> aligned_cells(std::string_view line) {
  std::vector<std::string_view> cells;
  for (line = trim(line); !line.empty(); line = trim(line.substr(cells.back().size())))
    cells.push_back(line.substr(0, line.find("  ")));
  return cells;
}

std::optional<double> seconds_in(std::string_view unit) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  for (const auto& [start, seconds] : kUnits) {
    if (unit.starts_with(start)) return seconds;
  }
  return std::nullopt;
}

class TableParser : public LogParser {
 public:
  Result<void> take(const Line& line) override {
    if (const Table table = table_of(line.text); table != Table::kNone) {
      take_header(table, line.text);
      return {};
    }
    if (trim(line.text).starts_with("**") || contains(line.text, "stats report") ||
        line.text.starts_with("Processing")) {
      report_ = lower(line.text);
      table_ = Table::kNone;
    }
    if (table_ == Table::kNone || line.text.find_first_of("0123456789") == std::string_view::npos ||
        line.text.starts_with("=="))
      return {};
    split_row(line.text);
    const auto taken = line.end == Line::End::kCut ? Result(false) : take_row();
    if (taken && !*taken)
      ++losses_[line.end == Line::End::kNewline ? loss::kDamagedLine : loss::kUnfinishedLine];
    return taken ? Result<void>() : taken.error();
  }

  Result<GpuLog> finish(const LogOptions& /*options*/) override {
    if (kernels_.empty() && calls_.empty())
      return fail("the profile has no row of a kernel. For nsys stats, ask for --report cuda_gpu_kern_sum");
    GpuLog log =
        GpuLog::of_documents((kernels_.empty() ? calls_ : kernels_)
                                 .documents(kernels_.empty() ? tool_ + " (calls of the host)" : tool_, {}));
    log.losses = losses_;
    add_losses(log.losses, (kernels_.empty() ? calls_ : kernels_).losses);
    return log;
  }

 private:
  void split_row(std::string_view line) {
    if (delimiter_ == kBlanks) cells_ = aligned_cells(line);
    if (delimiter_ != kBlanks) split_cells(line, delimiter_, cells_);
  }

  void take_header(Table table, std::string_view line) {
    const std::size_t mark = line.find_first_of(",;\t");
    delimiter_ = mark == std::string_view::npos ? kBlanks : line[mark];
    split_row(line);
    columns_.clear();
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const std::string title = lower(cells_[i]);
      columns_.try_emplace(title.starts_with("total time") ? "total time" : title, i);
      if (title.starts_with("total time"))
        time_unit_ = seconds_in(title.substr(title.find('(') + 1)).value_or(1e-9);
    }
    // Of nsys' other reports, ranges have a style, copies an operation, and calls a count of calls.
    const bool is_of_kernels =
        columns_.contains("instances") && columns_.contains("name") && !contains(report_, "nvtx");
    table_ = table == Table::kNsys && !is_of_kernels ? Table::kNone : table;
    tool_ = table == Table::kNsys ? "Nsight Systems" : table == Table::kNcu ? "Nsight Compute" : "rocprofv3";
  }

  std::string_view cell(const char* title) const {
    const auto column = columns_.find(title);
    return column == columns_.end() || column->second >= cells_.size() ? std::string_view()
                                                                       : cells_[column->second];
  }

  // The tools group thousands with commas. Beside semicolons, a comma is a spreadsheet's decimal mark.
  std::optional<double> number(const char* title) const {
    const auto written = parse_written_number(cell(title));
    if (!written || written->value < 0) return std::nullopt;
    return written->doubtful_mark == (delimiter_ == ';' ? '.' : ',') ? written->value * 1000 : written->value;
  }

  // Whether it was a whole row.
  Result<bool> take_row() {
    if (table_ == Table::kNcu) return take_metric();
    if (table_ == Table::kRocprofTrace) return take_dispatch();
    if (table_ == Table::kRocprofCounters) {
      if (std::exchange(last_launch_, cell("dispatch_id")) != cell("dispatch_id"))
        kernels_.add_total(cell("kernel_name"), 0, 1);
      return !cell("counter_value").empty();
    }
    const bool is_nsys = table_ == Table::kNsys;
    const auto time = number(is_nsys ? "total time" : "totaldurationns"),
               count = number(is_nsys ? "instances" : "calls");
    const std::string_view name = cell("name");
    if (!time || !count || name.empty()) return false;
    const bool is_call =
        !is_nsys && (name.starts_with("hsa_") || name.starts_with("__hip") ||
                     (name.starts_with("hip") && !contains(name, "(") && !contains(name, "<")));
    (is_call ? calls_ : kernels_).add_total(name, *time * (is_nsys ? time_unit_ : 1e-9), *count);
    return true;
  }

  Result<bool> take_dispatch() {
    const auto start = parse_integer(cell("start_timestamp")), end = parse_integer(cell("end_timestamp"));
    if (!(start >= 0 && end >= start)) return false;
    origin_ = origin_.value_or(*start);
    const auto added = kernels_.add_run(
        cell("kernel_name"), KernelTimes::Work::kKernel, std::string(cell("agent_id")),
        static_cast<double>(*start - *origin_) * 1e-9, static_cast<double>(*end - *start) * 1e-9);
    return added ? Result(true) : added.error();
  }

  bool take_metric() {
    const std::string metric = lower(cell("metric name")), unit = lower(cell("metric unit"));
    const std::string_view name = cell("kernel name");
    const auto value = number("metric value");
    if (value && is_one_of(metric, {"duration", "gpu__time_duration.sum"}) && seconds_in(unit))
      kernels_.add_total(name, *value * *seconds_in(unit), 1);
    if (value && unit == "%") kernels_.add_share(name, metric, *value / 100);
    return !name.empty();
  }

  Table table_ = Table::kNone;
  std::string tool_, report_, last_launch_;
  char delimiter_ = ',';
  double time_unit_ = 1e-9;
  std::map<std::string, std::size_t> columns_;
  std::vector<std::string_view> cells_;
  std::optional<std::int64_t> origin_;
  KernelTimes kernels_, calls_;
  Losses losses_;
};

}  // namespace

bool starts_profile_table(std::string_view line) { return table_of(line) != Table::kNone; }

std::unique_ptr<LogParser> make_profile_table_parser() { return std::make_unique<TableParser>(); }

}  // namespace fw
