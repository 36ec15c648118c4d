#include "store/ledger/ledger.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text.h"
#include "core/job/accounting_join.h"
#include "formats/slurm/js1.h"
#include "store/ledger/schema.h"
#include "store/ledger/texts.h"
#include "store/ledger/usage/usage_cache.h"

namespace fw {
namespace {

constexpr std::size_t kHeldRows = 20'000, kHeldBytes = 8 << 20;

// `printable` is for the columns that take any summary or host list.
SqlValue text_value(std::string_view text, std::string (*fit)(std::string_view) = ledger_text) {
  return text.empty() ? std::nullopt : SqlValue(fit(text));
}

SqlValue number_value(std::optional<double> value, bool is_whole = false) {
  if (!value || !std::isfinite(*value)) return std::nullopt;
  return is_whole || *value == std::floor(*value) ? std::to_string(std::llround(*value))
                                                  : fmt::format("{}", *value);
}

std::string seconds(Millis time) { return std::to_string(time / kSecond); }

std::vector<std::string> run_columns(const std::string& table = "") {
  std::vector<std::string> names;
  for (const auto& [name, field] : kRunTexts) names.push_back(table + name);
  for (const auto& [name, field] : kRunNumbers) names.push_back(table + name);
  return names;
}

// Returns the first cell after its own.
SqlRow::const_iterator read_run(const SqlRow& row, AccountedRun& run) {
  auto cell = row.begin();
  for (const auto& [name, field] : kRunTexts) run.*field = cell++->value_or("");
  for (const auto& [name, field] : kRunNumbers) run.*field = parse_number(cell++->value_or(""));
  return cell;
}

// For the attempts `a` of the job that `j` is one of.
std::string same_job(const char* from, const char* to) {
  return fmt::format(
      "FROM slurm_jobs a WHERE a.id = j.id AND COALESCE(a.user_name, '') = COALESCE(j.user_name, '') AND "
      "a.attempt BETWEEN j.attempt {} AND j.attempt {}",
      fmt::format(fmt::runtime(from), seconds(kIdReusedAfter)),
      fmt::format(fmt::runtime(to), seconds(kIdReusedAfter)));
}
std::string is_last_attempt() { return fmt::format("NOT EXISTS (SELECT 1 {})", same_job("+ 1", "+ {}")); }

struct Conditions {
  std::string sql = is_last_attempt();
  SqlRow values;

  void add(const std::string& condition, const SqlRow& more) {
    sql += " AND " + condition;
    values.insert(values.end(), more.begin(), more.end());
  }
};

Conditions conditions_of(const JobFilter& filter) {
  Conditions where;
  if (!filter.id_prefix.empty())
    where.add("id >= ? AND id < ?", {printable(filter.id_prefix), printable(filter.id_prefix) + "~"});
  if (!filter.scheduler_id.empty())
    where.add("(job_id = ? OR scheduler_id = ?)", SqlRow(2, printable(filter.scheduler_id)));
  if (!filter.name.empty()) where.add("name = ?", {printable(filter.name)});
  // SQLite knows the cases of ASCII only.
  if (!filter.name_part.empty() &&
      std::ranges::all_of(filter.name_part, [](unsigned char c) { return c < 0x80; }))
    where.add("INSTR(LOWER(name), LOWER(?)) > 0", {printable(filter.name_part)});
  if (!filter.user.empty()) where.add("user_name = ?", {printable(filter.user)});
  if (!filter.account.empty()) where.add("account = ?", {printable(filter.account)});
  if (!filter.tags.empty()) where.add("0 = 1", {});  // Only a recording has tags.
  std::vector<std::string> tasks;
  SqlRow bounds;
  for (const std::string& array : filter.arrays) {
    tasks.emplace_back("(scheduler_id >= ? AND scheduler_id < ?)");
    bounds.insert(bounds.end(), {printable(array) + "_", printable(array) + "_~"});
  }
  if (!tasks.empty()) where.add("(" + join(tasks, " OR ") + ")", bounds);
  SqlRow states;
  for (const JobState state : filter.states) states.emplace_back(job_state_name(state));
  if (!states.empty()) where.add(fmt::format("outcome IN ({})", sql_marks(states.size())), states);
  if (filter.range.end < kForever) where.add("attempt <= ?", {seconds(filter.range.end)});
  if (filter.range.start > -kForever)
    where.add("(end_time >= ? OR end_time IS NULL)", {seconds(filter.range.start)});
  return where;
}

}  // namespace

Result<Ledger> Ledger::open(const std::string& address, Access access) {
  auto database = open_database(address, access);
  if (!database) return database.error();
  if (auto prepared = prepare_schema(**database, access); !prepared) return prepared.error();
  Ledger ledger;
  ledger.database_ = std::move(*database);
  constexpr std::int64_t kWithMemoryTotal = 14;
  ledger.has_memory_total_ = parse_integer(ledger.progress("schema").value_or("")) >= kWithMemoryTotal;
  return ledger;
}

std::string Ledger::selected_run(const std::string& table) const {
  const std::string columns = join(run_columns(table), ", ");
  return has_memory_total_ ? columns : replace_all(columns, table + "memory_total_bytes", "NULL");
}

Result<void> Ledger::add(const AccountedRun& run) {
  const Job job = run.as_job();
  SqlRow& row =
      held_.emplace_back(SqlRow{job.id, std::to_string(run.attempt()),
                                run.state.empty() ? std::nullopt : SqlValue(job_state_name(job.state))});
  row.reserve(row.size() + std::size(kRunTexts) + std::size(kRunNumbers));
  using R = AccountedRun;
  for (const auto& [name, field] : kRunTexts)
    row.push_back(text_value(run.*field, field == &R::cluster ? ledger_key
                                         : field == &R::admin_comment || field == &R::node_list
                                             ? printable
                                             : ledger_text));
  for (const auto& [name, field] : kRunNumbers)
    row.push_back(number_value(run.*field, field != &R::cpu_seconds && field != &R::gpu_utilization_peak));
  // So that a report over a million jobs need not unpack their summaries.
  row.push_back(text_value(join(gpu_percents_in(run.admin_comment), " "), printable));
  for (const SqlValue& cell : row) held_bytes_ += cell ? cell->size() : 0;
  if (run.end)
    held_ends_ = {std::min<Millis>(held_ends_.start, std::llround(*run.end)),
                  std::max<Millis>(held_ends_.end, std::llround(*run.end))};
  return held_.size() < kHeldRows && held_bytes_ < kHeldBytes ? Result<void>() : write_held();
}

Result<void> Ledger::write_held() {
  std::vector<std::string> columns = run_columns();
  columns.insert(columns.begin(), "outcome");
  columns.emplace_back("gpu_utilizations");
  const TimeRange ends = std::exchange(held_ends_, {kForever, -kForever});
  auto written = database_->transaction([&] {
    if (auto dropped = drop_cached_rows(*database_, "slurm_jobs", ends); !dropped) return dropped;
    return database_->insert(
        fmt::format("INSERT INTO slurm_jobs (id, attempt, {})", join(columns, ", ")), held_,
        upsert_clause(*database_, columns, "id, attempt", "end_time IS NOT NULL AND {} IS NULL"));
  });
  held_.clear();
  held_bytes_ = 0;
  return written;
}

Result<void> Ledger::commit() {
  if (auto written = write_held(); !written) return written;
  // A row without times stands in only until one with times is known.
  std::vector<SqlRow> outdated;
  auto outcome = database_->run(
      "SELECT id FROM slurm_jobs j WHERE attempt = 0 AND EXISTS (SELECT 1 FROM slurm_jobs a WHERE a.id = "
      "j.id AND a.attempt > 0)",
      {}, [&](const SqlRow& row) { outdated.push_back(row); });
  if (!outcome || outdated.empty()) return outcome;
  return database_->transaction([&] {
    for (const SqlRow& id : outdated) {
      if (outcome) outcome = database_->execute("DELETE FROM slurm_jobs WHERE id = ? AND attempt = 0", id);
    }
    return outcome;
  });
}

Result<void> Ledger::put(const MeasuredJob& measured) {
  const Job& job = measured.job;
  const JobSummary& summary = *job.summary;
  std::vector<std::string> site_columns;
  site_columns.reserve(summary.columns.size());
  for (const auto& [name, value] : summary.columns) site_columns.push_back(fmt::format("{}={}", name, value));
  const std::pair<const char*, SqlValue> cells[] = {
      {"slurm_id",
       job.scheduler_ids.empty() ? std::nullopt : SqlValue(slurm_job_id(job.cluster, job.scheduler_ids[0]))},
      {"name", text_value(job.name)},
      {"account", text_value(summary.account)},
      {"outcome", std::string(job_state_name(job.state))},
      {"start_time", seconds(job.start)},
      {"end_time", job.has_ended() ? SqlValue(seconds(job.ending.time)) : std::nullopt},
      {"verdict", text_value(summary.verdict)},
      {"headline", text_value(summary.headline)},
      {"gpus", std::to_string(summary.gpus)},
      {"gpu_hours", number_value(summary.gpu_hours)},
      {"gpu_utilization", number_value(summary.gpu_utilization)},
      {"gpu_energy_joules", number_value(measured.gpu_energy)},
      {"cpu_seconds", number_value(measured.cpu_seconds)},
      {"memory_peak_bytes", number_value(measured.memory_peak, true)},
      {"site_columns", text_value(join(site_columns, ","))},
      {"jobstats", text_value(measured.jobstats, printable)}};
  std::vector<std::string> columns;
  SqlRow row = {job.id, text_value(job.user, ledger_key).value_or("")};
  for (const auto& [column, value] : cells) {
    columns.emplace_back(column);
    row.push_back(value);
  }
  return database_->insert(fmt::format("INSERT INTO measured_jobs (id, user_name, {})", join(columns, ", ")),
                           {&row, 1}, upsert_clause(*database_, columns, "id, user_name"));
}

Result<std::vector<AccountedRun>> Ledger::jobs(const JobFilter& filter, std::size_t limit,
                                               const std::optional<Job>& after) {
  Conditions where = conditions_of(filter);
  if (after) {
    const std::string second = seconds(after->created);
    where.add("attempt <= ? AND (attempt < ? OR id < ?)",
              {second, second, after->created % kSecond ? "~" : printable(after->id)});
  }
  std::vector<AccountedRun> found;
  std::vector<std::size_t> requeued;
  auto ran = database_->run(fmt::format("SELECT {}, (SELECT COUNT(*) {}) FROM slurm_jobs j WHERE {} ORDER BY "
                                        "attempt DESC, id DESC LIMIT {}",
                                        selected_run(), same_job("- {}", "- 1"), where.sql, limit),
                            where.values, [&](const SqlRow& row) {
                              const auto rest = read_run(row, found.emplace_back());
                              if (parse_integer(rest[0].value_or("")) > 0)
                                requeued.push_back(found.size() - 1);
                            });
  for (const std::size_t index : requeued) {
    AccountedRun& job = found[index];
    if (ran)
      ran = database_->run(fmt::format("SELECT {} FROM slurm_jobs WHERE id = ? AND COALESCE(user_name, '') = "
                                       "? AND attempt >= ? AND attempt < ?",
                                       selected_run()),
                           {job.as_job().id, job.user, seconds(job.attempt() * kSecond - kIdReusedAfter),
                            std::to_string(job.attempt())},
                           [&](const SqlRow& row) { read_run(row, job.earlier.emplace_back()); });
  }
  return ran ? Result(std::move(found)) : ran.error();
}

std::optional<Job> Ledger::accounting_of(const Job& recorded) {
  const auto id = id_in_accounting(recorded);
  if (!id) return std::nullopt;
  const TimeRange launch{recorded.latest_launch, recorded.ending.time};
  const JobFilter near{.scheduler_id = recorded.scheduler_ids[0], .range = with_join_slack(launch)};
  for (const AccountedRun& run : jobs(near, kAllJobs, {}).value_or({})) {
    Job job = run.as_job();
    if (job.id == *id && is_same_job({run.user, run.time()}, {recorded.user, launch})) return job;
  }
  return std::nullopt;
}

Result<void> Ledger::visit_runs_ended_in(TimeRange range,
                                         const std::function<void(const AccountedRun&)>& visit) {
  return database_->run(
      fmt::format("SELECT {} FROM slurm_jobs WHERE end_time BETWEEN ? AND ? ORDER BY attempt",
                  selected_run()),
      {seconds(range.start), seconds(range.end)}, [&](const SqlRow& row) {
        AccountedRun run;
        read_run(row, run);
        visit(run);
      });
}

Result<KeptMeasurements> Ledger::measurements_of(const Job& job) {
  const TimeRange ends = possible_recorded_ends(job.lifetime());
  KeptMeasurements found;
  const auto ran = database_->run(
      "SELECT verdict, headline, jobstats FROM measured_jobs WHERE slurm_id = ? AND user_name = ? AND "
      "end_time BETWEEN ? AND ?",
      {job.id, printable(job.user), seconds(ends.start), seconds(ends.end)},
      [&](const SqlRow& row) { found = {row[0].value_or(""), row[1].value_or(""), row[2].value_or("")}; });
  return ran ? Result(std::move(found)) : ran.error();
}

// With no slack before the start, so that a quick requeue never gets the attempt before's summary.
Result<std::vector<MeasuredRun>> Ledger::unpublished(Millis since) {
  std::vector<MeasuredRun> found;
  const auto ran = database_->run(
      fmt::format("SELECT {}, m.id, m.jobstats FROM measured_jobs m JOIN slurm_jobs j ON j.id = m.slurm_id "
                  "AND j.user_name = m.user_name "
                  "WHERE m.end_time >= ? AND m.end_time BETWEEN j.start_time AND j.end_time + {} AND "
                  "j.state <> 'REQUEUED' AND m.jobstats IS NOT NULL "
                  "AND COALESCE(m.published_attempt, 0) <> j.attempt AND {} ORDER BY m.end_time",
                  selected_run("j."), seconds(kLatestRecordedEnd), is_last_attempt()),
      {seconds(since)}, [&](const SqlRow& row) {
        MeasuredRun& measured = found.emplace_back();
        const auto rest = read_run(row, measured.run);
        measured.id_in_store = *rest[0];
        measured.jobstats = *rest[1];
      });
  return ran ? Result(std::move(found)) : ran.error();
}

Result<void> Ledger::mark_published(const MeasuredRun& measured) {
  return database_->execute(
      "UPDATE measured_jobs SET published_attempt = ? WHERE id = ? AND user_name = ?",
      {std::to_string(measured.run.attempt()), measured.id_in_store, measured.run.user});
}

Result<std::string> Ledger::progress(const std::string& name) {
  const auto found =
      database_->value("SELECT value FROM progress WHERE name = ?", {text_value(name, ledger_key)});
  return found ? Result(found->value_or("")) : found.error();
}

Result<void> Ledger::set_progress(const std::string& name, const std::string& value) {
  return database_->execute("REPLACE INTO progress VALUES (?, ?)", {text_value(name, ledger_key), value});
}

}  // namespace fw
