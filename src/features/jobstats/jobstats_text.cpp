#include "features/jobstats/jobstats_text.h"

#include <cmath>
#include <ctime>

#include "core/base/text.h"
#include "core/base/units.h"
#include "features/jobstats/rules/jobstats_summary.h"
#include "render/report/gpu_tables.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

using Node = JobstatsSummary::Node;

constexpr std::size_t kWidth = 80, kMeterCells = 50, kFewestForTable = 4;

std::string in_units(double bytes, double step) {
  constexpr std::string_view kUnits[] = {"B", "KB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= step && unit + 1 < std::size(kUnits); ++unit) bytes /= step;
  return fmt::format("{:.1f}{}", bytes, kUnits[unit]);
}

std::string used_size(double bytes) { return in_units(bytes, kKiB); }
std::string allocated_size(double bytes) { return replace_all(used_size(bytes), ".0GB", "GB"); }
std::string clock_time(double seconds) { return format_slurm_duration(std::floor(seconds)); }
std::string whole(std::optional<double> number) {
  return number ? fmt::format("{:.0f}", *number) : "unknown";
}

// Here alone, Jobstats counts in thousands.
std::string requested_memory(const AccountedRun& run) {
  std::string text = run.requested_memory;
  const std::size_t power = text.empty() ? std::string::npos : std::string_view("KMGT").find(text.back());
  const auto amount = parse_number(std::string_view(text).substr(0, text.size() - 1));
  if (power == std::string::npos || !amount) return text;
  for (const auto& [slurms, shorter] :
       {std::pair("000K", "M"), {"000M", "G"}, {"000G", "T"}, {".50G", ".5G"}, {".50T", ".5T"}})
    text = replace_all(text, slurms, shorter);
  if (!(run.cpus > 1.0)) return text + "B";
  return fmt::format("{}B ({} per CPU-core)", text,
                     replace_all(in_units(*amount * std::pow(1000, power + 1) / *run.cpus, 1000), ".0", ""));
}

std::string start_time(const AccountedRun& run) {
  const auto seconds = static_cast<std::time_t>(run.start.value_or(0));
  std::tm civil{};
  if (!::localtime_r(&seconds, &civil)) return "unknown";
  char day[16];
  return fmt::format("{} {}, {} at {}:{:02} {}",
                     std::string_view(day, std::strftime(day, sizeof day, "%a %b", &civil)), civil.tm_mday,
                     civil.tm_year + 1900, (civil.tm_hour + 11) % 12 + 1, civil.tm_min,
                     civil.tm_hour < 12 ? "AM" : "PM");
}

std::string cut_to_characters(const std::string& text, std::size_t most) {
  std::size_t characters = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0xc0) != 0x80 && ++characters > most) return text.substr(0, i) + "...";
  }
  return text;
}

std::vector<std::string> gpus_of(const Node& node) {
  std::set<std::string> keys;
  for (const JobstatsSummary::Figure& figure : node.figures) {
    if (!figure.gpu.empty()) keys.insert(figure.gpu);
  }
  return {keys.begin(), keys.end()};
}

std::optional<double> column_value(const Node& node, const std::string& gpu, const SiteColumn& column) {
  const auto [key, scale] = jobstats_key(column);
  const auto value = node.get(key, gpu);
  return value ? std::optional(*value / scale) : std::nullopt;
}

class JobstatsPage {
 public:
  JobstatsPage(const JobstatsReport& report, const JobstatsRules& limits, bool colour)
      : report_(report),
        run_(report.run),
        nodes_(report.summary.nodes),
        limits_(limits),
        terminal_{colour, kWidth - 2} {}

  std::string text() {
    out_ = "\n" + std::string(kWidth, '=');
    add_heading("Slurm Job Statistics");
    add_job();
    add_heading("Overall Utilization");
    add_meters();
    add_heading("Detailed Utilization");
    add_cpu_time();
    add_memory();
    if (report_.has_gpus()) {
      add_gpu_utilization();
      add_gpu_memory();
      add_columns();
    }
    if (report_.script) {
      add_heading("Batch Script");
      for (const std::string_view line : split(trim(*report_.script), '\n'))
        out_ += printable(replace_all(line, "\t", "    ")) + "\n";
    }
    add_notes();
    return out_ + "\n";
  }

 private:
  std::string red(std::string_view text, bool is_red = true) const {
    return terminal_.paint(is_red ? Colour::kBoldRed : Colour::kPlain, text);
  }

  void add_heading(std::string_view title) {
    out_ += fmt::format("\n{}\n{}\n", terminal_.paint(Colour::kBold, fmt::format("{:^{}}", title, kWidth)),
                        std::string(kWidth, '='));
  }

  void add_job() {
    const auto add = [&](std::string_view label, const std::string& value, bool is_red = false) {
      out_ += fmt::format("{:>15}: {}\n", label, red(printable(value), is_red));
    };
    add("Job ID", report_.typed_id);
    add("User/Account", run_.user + "/" + run_.account);
    add("Job Name",
        cut_to_characters(printable(run_.name), static_cast<std::size_t>(limits_.max_jobname_len)));
    add("State", run_.state, is_one_of(run_.state, {"OUT_OF_MEMORY", "TIMEOUT"}));
    add("Nodes", whole(run_.nodes));
    add("CPU Cores", whole(run_.cpus));
    add("CPU Memory", requested_memory(run_));
    if (report_.has_gpus()) add("GPUs", whole(run_.gpus));
    add("QOS/Partition", run_.qos + "/" + run_.partition);
    add("Cluster", run_.cluster);
    add("Start Time", start_time(run_));
    add("Run Time", clock_time(report_.seconds) + (run_.state == "RUNNING" ? " (in progress)" : ""));
    add("Time Limit",
        run_.time_limit                ? clock_time(*run_.time_limit)
        : run_.time_limit_word.empty() ? "unknown"
                                       : run_.time_limit_word,
        report_.wastes_time_limit && 100 * report_.seconds < limits_.time_efficiency_red * *run_.time_limit);
  }

  std::string meter(double percent, double red_below = 0) const {
    const std::string figure = fmt::format("{:.0f}%", std::clamp(percent, 0.0, 999.0));
    const std::size_t room = kMeterCells - figure.size(),
                      bars = std::min(room, static_cast<std::size_t>(std::clamp(percent, 0.0, 100.0) / 2));
    return "[" + red(fmt::format("{:<{}}{}", std::string(bars, '|'), room, figure), percent < red_below) +
           "]";
  }

  void add_meter(std::string_view title, const std::string& bar) {
    out_ += fmt::format("  {} {}\n", pad_right(clipped(title, 24), 16), bar);
  }

  static std::string instead_of_meter(JobstatsShare::Fault fault, std::string_view allocation) {
    return fault == JobstatsShare::kMissing    ? "(JSON is malformed)"
           : fault == JobstatsShare::kOverFull ? "(Value was erroneously found to be >100%)"
                                               : fmt::format("({} was found to be zero)", allocation);
  }

  void add_meters() {
    const auto of_memory = [&](const JobstatsShare& share) {
      return share.fault ? instead_of_meter(share.fault, "Allocated memory")
                         : meter(std::nearbyint(share.percent()));
    };
    const JobstatsShare &cpu = report_.cpu, &gpu = report_.gpu;
    add_meter("CPU utilization", cpu.fault ? instead_of_meter(cpu.fault, "Total CPU time")
                                           : meter(std::floor(cpu.percent() + 0.05),
                                                   report_.has_gpus() ? 0 : limits_.cpu_util_red));
    add_meter("CPU memory usage", of_memory(report_.memory));
    if (!report_.has_gpus()) return;
    add_meter("GPU utilization", gpu.fault ? "(Value is unknown)"
                                 : gpu.allocated > 0
                                     ? meter(std::nearbyint(gpu.percent()), limits_.gpu_util_red)
                                     : fmt::format("[{:^{}}]", "GPU utilization is unknown", kMeterCells));
    add_meter("GPU memory usage", of_memory(report_.gpu_memory));
    for (const SiteColumn& column : report_.columns) {
      if (!column.overall) continue;
      WeightedMean mean;
      for_each_gpu(
          [&](const Node& node, const std::string& key) { mean.add(column_value(node, key, column), 1); });
      add_meter(column_title(column), column.metric->unit == Unit::kRatio
                                          ? meter(std::nearbyint(100 * *mean.value()))
                                          : format_value(*mean.value(), column.metric->unit));
    }
  }

  template <class Visit>
  void for_each_gpu(Visit visit) const {
    for (const Node& node : nodes_) {
      for (const std::string& gpu : gpus_of(node)) visit(node, gpu);
    }
  }

  // Returns whether its rows can follow.
  bool begin_block(std::string_view title, JobstatsShare::Fault fault) {
    out_ += fmt::format("{}  {}\n", out_.ends_with("=\n") ? "" : "\n", title);
    if (fault) out_ += fmt::format("      An error was encountered ({})\n", static_cast<int>(fault));
    return !fault;
  }

  void add_row(const Node& node, const std::string& gpu, const std::string& text) {
    out_ += fmt::format("      {}{}: {}\n", printable(node.name),
                        gpu.empty() ? "" : fmt::format(" (GPU {})", printable(gpu)), text);
  }

  void add_cpu_time() {
    const JobstatsShare& total = report_.cpu;
    if (!begin_block("CPU utilization per node (CPU time used/run time)", total.fault)) return;
    for (const Node& node : nodes_) {
      const double used = *node.get("total_time"), held = *node.get("cpus") * report_.seconds;
      add_row(node, "",
              fmt::format("{}/{} (efficiency={:.1f}%){}", clock_time(used), clock_time(held),
                          100 * used / held, used == 0 ? " " + red("<-- CPU node was not used") : ""));
    }
    if (run_.nodes > 1.0)
      out_ += fmt::format("  Total used/runtime: {}/{}, efficiency={:.1f}%\n", clock_time(total.used),
                          clock_time(total.allocated), total.percent());
  }

  void add_memory() {
    const JobstatsShare& total = report_.memory;
    if (!begin_block("CPU memory usage per node - used/allocated",
                     total.fault == JobstatsShare::kOverFull ? JobstatsShare::kNone : total.fault))
      return;
    const auto per_core = [&](double used, double allocated, double cores) {
      return run_.cpus == 1.0 || cores <= 0
                 ? ""
                 : fmt::format("({}/{} per core of {:.0f})", used_size(used / cores),
                               allocated_size(allocated / cores), cores);
    };
    for (const Node& node : nodes_) {
      const double used = *node.get("used_memory"), allocated = *node.get("total_memory");
      add_row(node, "",
              fmt::format("{}/{} {}", used_size(used), allocated_size(allocated),
                          per_core(used, allocated, *node.get("cpus"))));
    }
    if (run_.nodes > 1.0)
      out_ +=
          fmt::format("  Total used/allocated: {}/{} {}\n", used_size(total.used), used_size(total.allocated),
                      per_core(total.used, total.allocated, *total_up(report_.summary).cpus));
  }

  void add_gpu_utilization() {
    if (!begin_block("GPU utilization per node", report_.gpu.fault)) return;
    for_each_gpu([&](const Node& node, const std::string& gpu) {
      const auto figure = std::ranges::find_if(
          node.figures, [&](const auto& one) { return one.key == "gpu_utilization" && one.gpu == gpu; });
      add_row(node, gpu,
              figure == node.figures.end()        ? "GPU utilization is unknown"
              : parse_number(figure->text) == 0.0 ? "0% " + red("<-- GPU was not used")
                                                  : figure->text + "%");
    });
  }

  void add_gpu_memory() {
    if (!begin_block("GPU memory usage per node - maximum used/total", report_.gpu_memory.fault)) return;
    for_each_gpu([&](const Node& node, const std::string& gpu) {
      const auto used = node.get("gpu_used_memory", gpu), size = node.get("gpu_total_memory", gpu);
      add_row(node, gpu,
              used && size > 0.0 ? fmt::format("{}/{} ({:.1f}%)", used_size(*used), allocated_size(*size),
                                               100 * *used / *size)
                                 : "GPU memory usage is unknown");
    });
  }

  void add_table(std::string_view title, const std::vector<SiteColumn>& columns) {
    if (columns.empty()) return;
    std::vector<TextTable::Heading> headings = {{"Node"}, {"GPU"}};
    for (const SiteColumn& column : columns) headings.push_back(figures(clipped(column.name, 24)));
    TextTable table(std::move(headings));
    for_each_gpu([&](const Node& node, const std::string& gpu) {
      std::vector<std::string> cells = {printable(node.name), printable(gpu)};
      for (const SiteColumn& column : columns)
        cells.push_back(shown(column_value(node, gpu, column), column.metric->unit));
      table.add(std::move(cells));
    });
    begin_block(title, JobstatsShare::kNone);
    out_ += table.render({terminal_.colour}, "      ");
  }

  void add_columns() {
    std::vector<SiteColumn> details, links;
    std::set<std::string> documents;
    for (const SiteColumn& column : report_.columns) {
      if (column.per_gpu) (column.metric->group == "gpu-interconnect" ? links : details).push_back(column);
      if (!column.docs_url.empty()) documents.insert(column.docs_url);
    }
    if (details.size() + links.size() >= kFewestForTable) {
      add_table("Detailed GPU metrics", details);
      add_table("GPU data transfer", links);
    } else {
      details.insert(details.end(), links.begin(), links.end());
      for (const SiteColumn& column : details) {
        begin_block(printable(column_title(column)) + " per node", JobstatsShare::kNone);
        for_each_gpu([&](const Node& node, const std::string& gpu) {
          const auto value = column_value(node, gpu, column);
          add_row(node, gpu, value ? format_value(*value, column.metric->unit) : "unknown");
        });
      }
    }
    for (const std::string& url : documents) out_ += fmt::format("\n  What these mean: {}\n", printable(url));
  }

  void add_notes() {
    report_.has_fault() || !report_.notes.empty() ? add_heading("Notes") : void(out_ += "\n");
    const auto name_fault = [&](const JobstatsShare& share, std::string_view what,
                                std::string_view more = "") {
      if (share.fault) out_ += fmt::format("  * The {} could not be determined.{}\n", what, more);
    };
    name_fault(report_.cpu, "CPU utilization");
    name_fault(report_.memory, "CPU memory usage", " Try the grafana dashboard.");
    name_fault(report_.gpu, "GPU utilization");
    name_fault(report_.gpu_memory, "GPU memory usage");
    if (report_.has_fault()) out_ += "  * No other notes will be shown.\n\n";
    for (const auto& [text, style] : report_.notes)
      out_ += terminal_.wrap("  * ", text,
                             style == "bold-red" ? Colour::kBoldRed
                             : style == "bold"   ? Colour::kBold
                                                 : Colour::kPlain) +
              "\n";
  }

  const JobstatsReport& report_;
  const AccountedRun& run_;
  const std::vector<Node>& nodes_;
  const JobstatsRules& limits_;
  Terminal terminal_;
  std::string out_;
};

}  // namespace

std::string jobstats_text(const JobstatsReport& report, const JobstatsRules& limits, bool colour) {
  return JobstatsPage(report, limits, colour).text();
}

}  // namespace fw
