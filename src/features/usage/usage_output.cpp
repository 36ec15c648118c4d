#include "features/usage/usage_output.h"

#include "core/base/text.h"
#include "render/report/report_cost.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

std::vector<SheetColumn<Tally>> tally_columns(const Usage& usage) {
  const bool is_by_job = usage.request.by == "job";
  std::vector<SheetColumn<Tally>> columns = {
      {{"jobs", is_by_job ? "" : "JOBS"},
       [](const Tally& row) { return FormattedNumber{row.jobs, std::to_string(row.jobs)}; }},
      {{"gpu_jobs"}, [](const Tally& row) { return figure(row.gpu_jobs); }}};
  for (const auto& [heading, cell] : hours_columns(usage.tariff)) {
    columns.push_back({heading, cell});
    if (heading.key == "activity")
      columns.push_back(
          {{"median_activity", is_by_job ? "" : "MEDIAN", Unit::kRatio}, &Tally::median_activity});
  }
  for (const auto& [name, cause] : {std::pair("hardware", InterruptedBy::kHardware),
                                    {"user", InterruptedBy::kUser},
                                    {"scheduler", InterruptedBy::kScheduler},
                                    {"unknown", InterruptedBy::kUnknown}})
    columns.push_back({{fmt::format("{}_interruptions", name)},
                       [which = cause](const Tally& row) { return figure(row.interrupted_by(which)); }});
  columns.push_back({{"mtbf_seconds_per_1000_gpus"}, &Tally::seconds_between_failures});
  columns.push_back({{"effective_training_share"}, &Tally::effective_training_share});
  columns.push_back(
      {{"pattern"}, [](const Tally& row) { return std::string(row.pattern ? row.pattern->id : ""); }});
  return columns;
}

std::vector<SheetColumn<Tally>> row_columns(const Usage& usage) {
  const std::string& by = usage.request.by;
  std::vector<SheetColumn<Tally>> columns = tally_columns(usage);
  for (auto& column : columns) {
    if (column.heading.key == "unknown_share_hours" && usage.totals.unknown_share > 0)
      column.heading.title = "SHARE UNKNOWN";
    if (column.heading.key == "lost_gpu_hours" && usage.totals.lost == 0) column.heading.title.clear();
  }
  if (by == "job")
    columns.insert(columns.begin(),
                   {{{"job_name", "NAME"}, &Tally::job_name}, {{"user", "USER"}, &Tally::user}});
  columns.insert(columns.begin(), {{{"name"}, &Tally::name}, {{"", upper(by)}, [](const Tally& row) {
                                                                return row.name.empty() ? "(none)" : row.name;
                                                              }}});
  return columns;
}

// A sheet of a large cluster's every node would take many times the memory of its tallies. There is always a
// first piece.
Result<void> write_rows(const Usage& usage,
                        const std::function<Result<void>(const Sheet&, bool is_first)>& write) {
  constexpr std::ptrdiff_t kAtOnce = 500;
  const auto columns = row_columns(usage);
  auto from = usage.rows.begin();
  do {
    const auto to = from + std::min(kAtOnce, usage.rows.end() - from);
    if (auto written = write(sheet_of<Tally>("rows", {from, to}, columns), from == usage.rows.begin());
        !written)
      return written;
    from = to;
  } while (from != usage.rows.end());
  return {};
}

Sheet waste_sheet(const std::string& key, const std::vector<Waste>& list, const Tariff& tariff) {
  using W = const Waste&;
  const bool is_waste = key == "waste";
  return sheet_of<Waste>(
      key, list,
      {{{"pattern"}, [](W waste) { return std::string(waste.pattern->id); }},
       {{"gpu_hours", "GPU-HOURS"}, [](W waste) { return in_hours(waste.seconds); }},
       {{"cost", "COST"}, [&](W waste) { return in_money(waste.cost, tariff); }},
       {{"kind", is_waste ? "KIND" : ""},
        [](W waste) { return std::string(waste_kind_name(waste.pattern->kind)); }},
       {{"jobs", "JOBS"}, [](W waste) { return FormattedNumber{waste.jobs, std::to_string(waste.jobs)}; }},
       {{"title"}, [](W waste) { return std::string(waste.pattern->title); }},
       {{"fix"}, [](W waste) { return std::string(waste.pattern->fix); }},
       {{"worst_job"}, &Waste::worst_job},
       {{"worst_job_name"}, &Waste::worst_name},
       {{"worst_user"}, &Waste::worst_user},
       {{"", is_waste ? "WASTE, AND WHAT TO CHANGE" : "HABIT OF THESE JOBS, AND WHAT TO CHANGE"},
        [](W waste) {
          return fmt::format("{}, most in {}. {}", waste.pattern->title, waste.worst_job, waste.pattern->fix);
        }}});
}

std::string division_text(const Tally& totals, const Terminal& terminal) {
  constexpr std::size_t kBar = 24;
  TextTable table({{""}, {""}, figures("SHARE"), figures("GPU-HOURS"), {""}});
  const auto add = [&](const char* title, std::optional<double> seconds, const char* meaning) {
    if (seconds)
      table.add({title, terminal.meter(*seconds / totals.held, kBar), percent(*seconds / totals.held),
                 hours_text(*seconds), terminal.paint(Colour::kDim, meaning)});
  };
  add("Useful", totals.if_measured(totals.useful), "");
  add("Idle", totals.if_measured(totals.idle), "allocated, with no work");
  add("Small", totals.if_measured(totals.small), "on a small part of the device");
  const auto if_any = [](double seconds) { return seconds > 0 ? std::optional(seconds) : std::nullopt; };
  add("Lost", if_any(totals.lost), "steps whose work was not kept");
  add("Interrupted", if_any(totals.interrupted), "failed or timed out; not waste");
  add("Hardware", if_any(totals.hardware), "the cluster's loss; not waste");
  add("Unmeasured", totals.unmeasured, "not known to be idle or useful");
  return table.render(terminal, "  ");
}

std::string reliability_text(const Tally& totals) {
  std::vector<std::string> causes;
  for (const auto& [name, cause] : {std::pair("by the hardware", InterruptedBy::kHardware),
                                    {"by the job itself", InterruptedBy::kUser},
                                    {"by the scheduler", InterruptedBy::kScheduler},
                                    {"by something unknown", InterruptedBy::kUnknown}}) {
    if (totals.interrupted_by(cause) > 0)
      causes.push_back(fmt::format("{} {}", totals.interrupted_by(cause), name));
  }
  std::string text =
      causes.empty() ? "No job was interrupted." : fmt::format("Interrupted: {}.", join(causes, ", "));
  if (const auto seconds = totals.seconds_between_failures())
    text += fmt::format(" Per 1,000 GPUs, that is a hardware failure every {}.",
                        format_value(*seconds, Unit::kSeconds));
  if (const auto share = totals.effective_training_share())
    text += fmt::format(" Effective training time: {}, over the {} of the hours with step logs.",
                        percent(*share), percent(totals.with_steps / totals.held));
  return text;
}

std::string figures_text(const Usage& usage, const Terminal& terminal) {
  const Tally& totals = usage.totals;
  std::string out, activity = "None of the hours has measurements, so none is called idle or useful.";
  const auto add = [&](const char* title, const std::string& text) {
    if (!text.empty())
      out += terminal.wrap("  " + terminal.paint(Colour::kDim, fmt::format("{:<13}", title)), text);
  };
  if (totals.activity()) {
    activity = fmt::format("{} by GPU-hours, and {} in the median job", percent(*totals.activity()),
                           percent(*totals.median_activity));
    if (!usage.request.where.empty())
      activity += fmt::format(" (the cluster: {} and {})", percent(*usage.cluster_activity),
                              percent(*usage.cluster_median_activity));
    activity += fmt::format(". {} of the hours have measurements.", percent(totals.measured / totals.held));
  }
  add("Activity", activity);
  if (totals.priced > 0)
    add("Cost", fmt::format("{}{}{}.", money_text(totals.cost, usage.tariff),
                            totals.priced < totals.held * 0.9999
                                ? fmt::format(" for the {} of the hours that have a price",
                                              percent(totals.priced / totals.held))
                                : "",
                            totals.known_waste() ? fmt::format(", of which {} was wasted",
                                                               money_text(totals.wasted_cost, usage.tariff))
                                                 : ""));
  if (totals.unknown_share > 0)
    add("Not counted",
        unknown_share_text(totals) + " prices.shards_per_gpu and mps_per_gpu size those of Slurm.");
  add("Energy", energy_text(totals, usage.tariff));
  add("Reliability", reliability_text(totals));
  return out;
}

std::string usage_text(const Usage& usage, const Terminal& terminal) {
  const Tally& totals = usage.totals;
  const std::string whose =
      usage.request.where.empty() ? "" : " (" + cell_text(usage.request.where, Unit::kNumber) + ")";
  const std::string period =
      fmt::format("from {} to {}{}", format_local_time(usage.period.start).substr(0, 16),
                  format_local_time(usage.period.end).substr(0, 16), whose);
  std::string notes;
  for (const std::string& note : usage.notes) notes += terminal.wrap("  ", note, Colour::kYellow);
  if (totals.jobs == 0)
    return terminal.wrap("", fmt::format("No job is known {}. --lifetime shows all, and flopwatch slurm sync "
                                         "or import reads Slurm's accounting.",
                                         period)) +
           notes;
  std::string head =
      terminal.wrap(
          "",
          fmt::format("{} in {}, {}", totals.if_sized(0) ? gpu_hours_text(totals.held) : "Shares of GPUs",
                      counted(totals.jobs, "job"), period),
          Colour::kBold) +
      notes;
  if (usage.is_simulated)
    head += terminal.wrap("  ", "SIMULATED DATA is among these figures.", Colour::kYellow);
  if (!totals.has_gpus()) return head + "  No job is known to have held a GPU.\n";
  auto columns = row_columns(usage);
  std::erase_if(columns, [](const auto& column) { return column.heading.title.empty(); });
  const Sheet rows = sheet_of("rows", usage.rows, columns);
  const std::size_t more = usage.rows_left_out;
  return stack({head, totals.held > 0 ? division_text(totals, terminal) : "", figures_text(usage, terminal),
                sheet_text(rows, terminal) +
                    (more > 0 ? terminal.wrap("  ", fmt::format("... and {} more. --limit shows them.", more),
                                              Colour::kDim)
                              : ""),
                sheet_text(waste_sheet("waste", usage.waste, usage.tariff), terminal),
                sheet_text(waste_sheet("habits", usage.habits, usage.tariff), terminal)});
}

Result<void> write_usage_csv(const Usage& usage, const WriteText& write) {
  return write_rows(usage, [&](const Sheet& piece, bool is_first) {
    return write(is_first ? sheet_csv(piece) : csv_rows(piece));
  });
}

Result<void> write_usage_json(const Usage& usage, const WriteText& write) {
  Sheet totals = sheet_of<Tally>("totals", {usage.totals}, tally_columns(usage));
  totals.is_record = true;
  std::vector<SheetColumn<TrendPoint>> trend = {
      {{"start"}, [](const TrendPoint& point) { return Instant{point.time.start}; }},
      {{"end"}, [](const TrendPoint& point) { return Instant{point.time.end}; }},
      {{"local_start"}, [](const TrendPoint& point) { return format_local_time(point.time.start); }}};
  for (const auto& [heading, cell] : hours_columns(usage.tariff)) trend.push_back({heading, cell});
  const std::string head =
      sheets_json({record_of("", {{"start", Instant{usage.period.start}},
                                  {"end", Instant{usage.period.end}},
                                  {"time_zone", std::string(local_parts(usage.period.end).tm_zone)},
                                  {"by", usage.request.by},
                                  {"where", usage.request.where},
                                  {"simulated", boolean(usage.is_simulated)},
                                  {"rows_left_out", figure(usage.rows_left_out)},
                                  {"notes", usage.notes}}),
                   tariff_record(usage.tariff), totals,
                   record_of("cluster", {{"activity", usage.cluster_activity},
                                         {"median_activity", usage.cluster_median_activity}}),
                   waste_sheet("waste", usage.waste, usage.tariff),
                   waste_sheet("habits", usage.habits, usage.tariff), sheet_of("trend", usage.trend, trend)});
  const auto written = write_rows(usage, [&](const Sheet& piece, bool is_first) {
    const std::string list = bare_json(piece);
    return write((is_first ? head.substr(0, head.rfind('}')) + ",\"rows\":[" : ",") +
                 list.substr(1, list.size() - 2));
  });
  return written ? write("]}\n") : written;
}

}  // namespace

Answer usage_answer(const Usage& usage, const Terminal& terminal) {
  Answer answer{.text = [&usage, terminal] { return usage_text(usage, terminal); },
                .json = [&](const WriteText& write) { return write_usage_json(usage, write); },
                .csv = [&](const WriteText& write) { return write_usage_csv(usage, write); }};
  for (const std::string& note : usage.notes) answer.csv_notes.push_back("warning: " + note);
  if (usage.rows_left_out > 0 && !usage.request.limit)
    answer.csv_notes.push_back(
        fmt::format("there are {} more rows: --limit shows them", usage.rows_left_out));
  return answer;
}

std::string usage_json(const Usage& usage) { return answer_text(usage_answer(usage, {}), Format::kJson); }

}  // namespace fw
