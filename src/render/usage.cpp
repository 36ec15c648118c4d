#include "render/usage.h"

#include "core/text.h"
#include "render/text_table.h"

namespace fw {
namespace {

using T = const Tally&;

Worded in_hours(std::optional<double> seconds) {
  return seconds ? Worded{*seconds / to_seconds(kHour), hours_text(*seconds)} : Worded{};
}
Worded in_money(std::optional<double> amount, const Tariff& tariff) {
  return {amount, money_text(amount, tariff)};
}

template <class Item>
std::vector<SheetColumn<Item>> hours_columns(const Tariff& tariff) {
  using H = const Hours&;
  return {{{"gpu_hours", "GPU-HOURS"}, [](H hours) { return in_hours(hours.if_sized(hours.held)); }},
          {{"measured_share", "MEASURED", Unit::kRatio}, [](H hours) { return hours.share(hours.measured); }},
          {{"activity", "ACTIVITY", Unit::kRatio}, [](H hours) { return hours.activity(); }},
          {{"useful_gpu_hours"}, [](H hours) { return in_hours(hours.if_measured(hours.useful)); }},
          {{"idle_gpu_hours", "IDLE"}, [](H hours) { return in_hours(hours.if_measured(hours.idle)); }},
          {{"small_gpu_hours", "SMALL"}, [](H hours) { return in_hours(hours.if_measured(hours.small)); }},
          {{"lost_gpu_hours", "LOST"}, [](H hours) { return in_hours(hours.lost); }},
          {{"interrupted_gpu_hours"}, [](H hours) { return in_hours(hours.interrupted); }},
          {{"hardware_gpu_hours"}, [](H hours) { return in_hours(hours.hardware); }},
          {{"wasted_gpu_hours"}, [](H hours) { return in_hours(hours.known_waste()); }},
          {{"unmeasured_gpu_hours"}, [](H hours) { return in_hours(hours.unmeasured); }},
          {{"unknown_share_hours"}, [](H hours) { return in_hours(hours.unknown_share); }},
          {{"energy_joules", "GPU ENERGY", Unit::kJoules}, [](H hours) { return hours.gpu_energy(); }},
          {{"estimated_energy_joules"},
           [](H hours) { return hours.gpu_energy() ? std::optional(hours.estimated_joules) : std::nullopt; }},
          {{"energy_share"}, [](H hours) { return hours.share(hours.with_joules); }},
          {{"node_energy_joules"}, [](H hours) { return hours.node_energy(); }},
          {{"node_energy_share"}, [](H hours) { return hours.share(hours.with_node_joules); }},
          {{"facility_energy_joules"}, [&](H hours) { return tariff.facility_joules(hours.site_energy()); }},
          {{"carbon_grams"}, [&](H hours) { return tariff.carbon_grams(hours.site_energy()); }},
          {{"energy_cost"}, [&](H hours) { return tariff.energy_cost(hours.site_energy()); }},
          {{"cost", "COST"}, [&](H hours) { return in_money(hours.if_priced(hours.cost), tariff); }},
          {{"wasted_cost"},
           [&](H hours) { return hours.known_waste() ? hours.if_priced(hours.wasted_cost) : std::nullopt; }},
          {{"hardware_cost"}, [](H hours) { return hours.if_priced(hours.hardware_cost); }},
          {{"priced_share"}, [](H hours) { return hours.share(hours.priced); }}};
}

std::vector<SheetColumn<Tally>> tally_columns(const Usage& usage) {
  const bool is_by_job = usage.request.by == "job";
  std::vector<SheetColumn<Tally>> columns = {
      {{"jobs", is_by_job ? "" : "JOBS"}, [](T row) { return Worded{row.jobs, std::to_string(row.jobs)}; }},
      {{"gpu_jobs"}, [](T row) { return figure(row.gpu_jobs); }}};
  for (auto& column : hours_columns<Tally>(usage.tariff)) {
    columns.push_back(std::move(column));
    if (columns.back().heading.key == "activity")
      columns.push_back(
          {{"median_activity", is_by_job ? "" : "MEDIAN", Unit::kRatio}, &Tally::median_activity});
  }
  for (const auto& [name, cause] : {std::pair("hardware", Cause::kHardware),
                                    {"user", Cause::kUser},
                                    {"scheduler", Cause::kScheduler},
                                    {"unknown", Cause::kUnknown}})
    columns.push_back({{fmt::format("{}_interruptions", name)},
                       [which = cause](T row) { return figure(row.interrupted_by(which)); }});
  columns.push_back({{"mtbf_seconds_per_1000_gpus"}, &Tally::seconds_between_failures});
  columns.push_back({{"effective_training_share"}, &Tally::effective_training_share});
  columns.push_back({{"pattern"}, [](T row) { return std::string(row.pattern ? row.pattern->id : ""); }});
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
  columns.insert(columns.begin(), {{{"name"}, &Tally::name}, {{"", upper(by)}, [](T row) {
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
       {{"kind", is_waste ? "KIND" : ""}, [](W waste) { return std::string(waste.pattern->kind); }},
       {{"jobs", "JOBS"}, [](W waste) { return Worded{waste.jobs, std::to_string(waste.jobs)}; }},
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

Sheet tariff_record(const Tariff& tariff) {
  return record_of("", {{"currency", tariff.currency},
                        {"pue", tariff.pue},
                        {"carbon_grams_per_kwh", tariff.carbon_grams_per_kwh}});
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
  for (const auto& [name, cause] : {std::pair("by the hardware", Cause::kHardware),
                                    {"by the job itself", Cause::kUser},
                                    {"by the scheduler", Cause::kScheduler},
                                    {"by something unknown", Cause::kUnknown}}) {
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

}  // namespace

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

Sheet hours_record(const Report& report) {
  Sheet sheet = sheet_of<Hours>("usage", {report.hours}, hours_columns<Hours>(report.tariff));
  const Sheet tariff = tariff_record(report.tariff);
  sheet.headings.insert(sheet.headings.end(), tariff.headings.begin(), tariff.headings.end());
  sheet.rows[0].insert(sheet.rows[0].end(), tariff.rows[0].begin(), tariff.rows[0].end());
  sheet.is_record = true;
  return sheet;
}

Result<void> write_usage_csv(const Usage& usage, const WriteText& write) {
  return write_rows(usage, [&](const Sheet& piece, bool is_first) {
    const std::string text = sheet_csv(piece);
    return write(std::string_view(text).substr(is_first ? 0 : text.find('\n') + 1));
  });
}

Result<void> write_usage_json(const Usage& usage, const WriteText& write) {
  Sheet totals = sheet_of<Tally>("totals", {usage.totals}, tally_columns(usage));
  totals.is_record = true;
  std::vector<SheetColumn<TrendPoint>> trend = hours_columns<TrendPoint>(usage.tariff);
  trend.insert(trend.begin(), {{{"start"}, [](const TrendPoint& point) { return Instant{point.time.start}; }},
                               {{"end"}, [](const TrendPoint& point) { return Instant{point.time.end}; }}});
  const std::string head =
      sheets_json({record_of("", {{"start", Instant{usage.period.start}},
                                  {"end", Instant{usage.period.end}},
                                  {"by", usage.request.by},
                                  {"where", usage.request.where},
                                  {"simulated", truth(usage.is_simulated)},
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

std::string usage_json(const Usage& usage) {
  std::string json;
  static_cast<void>(write_usage_json(usage, [&](std::string_view piece) {
    json += piece;
    return Result<void>();
  }));
  return json;
}

Answer idle_answer(const IdleJobs& idle, Millis least, const std::vector<IdleOutcome>& outcomes,
                   const Tariff& tariff, const Terminal& terminal) {
  using J = const IdleJob&;
  std::vector<SheetColumn<IdleJob>> columns = {
      {{"job", "JOB"}, [](J one) { return one.job.id; }},
      {{"name"}, [](J one) { return one.job.name; }},
      {{"", "NAME"},
       [](J one) { return clipped(one.job.name, 24) + (one.job.simulated ? " (simulated)" : ""); }},
      {{"user", "USER"}, [](J one) { return one.job.user; }},
      {{"account", "ACCOUNT"}, [](J one) { return one.job.account; }},
      {{"simulated"}, [](J one) { return truth(one.job.simulated); }},
      {{"gpus"}, [](J one) { return figure(one.gpus); }},
      {{"idle_gpus", "IDLE GPUS"},
       [](J one) { return Worded{one.idle_gpus, fmt::format("{} of {}", one.idle_gpus, one.gpus)}; }},
      {{"idle_since"}, [](J one) { return Instant{one.idle.start}; }},
      {{"idle_seconds", "FOR", Unit::kSeconds}, [](J one) { return figure(to_seconds(one.idle.length())); }},
      {{"cost_per_hour", "AN HOUR"}, [&](J one) { return in_money(one.cost_per_hour, tariff); }}};
  if (!outcomes.empty()) {
    columns.push_back(
        {{"action", "ACTION"}, [&](J one) { return outcomes[&one - idle.jobs.data()].action; }});
    columns.push_back({{"detail", "WHY"}, [&](J one) { return outcomes[&one - idle.jobs.data()].detail; }});
  }
  std::int64_t gpus = 0;
  for (J one : idle.jobs) gpus += one.idle_gpus;
  const Sheet rows = sheet_of("rows", idle.jobs, columns);
  const std::string head =
      fmt::format("{} had no work for {} or more, in {} of {} with GPUs.", counted(gpus, "GPU"),
                  format_duration(least), idle.jobs.size(), counted(idle.running, "running job"));
  return {{record_of("totals", {{"jobs", figure(idle.jobs.size())},
                                {"idle_gpus", figure(gpus)},
                                {"running_jobs", figure(idle.running)}}),
           rows},
          stack({terminal.wrap("", head), sheet_text(rows, terminal)})};
}

}  // namespace fw
