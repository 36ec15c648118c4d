#include "store/ledger/usage_tables.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/base/text.h"
#include "core/job/accounting.h"
#include "core/job/accounting_join.h"
#include "formats/slurm/hostlist.h"
#include "store/ledger/schema.h"
#include "store/ledger/texts.h"
#include "store/ledger/usage/packed_usage.h"
#include "store/ledger/usage/usage_cache.h"
#include "store/ledger/usage/usage_row.h"

namespace fw {
namespace {

UsageRow row_of(const Job& job, const std::string& account, Millis part, const JobUsage& usage,
                std::size_t index) {
  const DeviceUsage& device = usage.devices[index];
  const auto& slices = device.slices;
  const TimeRange time = slices.empty()
                             ? TimeRange{std::max(job.start, part),
                                         part ? std::min(job.ending.time, part + kDay) : job.ending.time}
                             : TimeRange{slices.front().time.start, slices.back().time.end};
  std::vector<std::string> patterns = device.patterns;
  patterns.insert(patterns.end(), usage.traits.begin(), usage.traits.end());
  return {.id = job.id,
          .user_key = ledger_key(job.user),
          .part = part + static_cast<Millis>(index),
          .slurm_id = printable(id_in_accounting(job).value_or(job.id)),
          .name = ledger_text(job.name),
          .user = ledger_text(job.user),
          .account = ledger_text(account),
          .partition = ledger_text(job.partition),
          .qos = ledger_text(job.qos),
          .device = ledger_text(device.name),
          .nodes = compress_hostlist(device.nodes),
          .patterns = join(patterns, " "),
          .cause = usage.cause,
          .time = time,
          .last_attempt_start = job.latest_launch,
          .share = device.share,
          .productive_share = usage.productive_share,
          .gpu = device.total(),
          .slices = slices,
          .has_ended = job.has_ended() && (part == 0 || job.ending.time <= part + kDay),
          .ended_early = usage.end != AttemptEnd::kAsMeant,
          .is_simulated = job.simulated,
          .is_pod = job.scheduler == kKubernetes,
          .is_uneven = time.length() > kDay || job.latest_launch > job.start};
}

TimedRows recorded_rows() {
  TimedRows rows{.table = "job_usage",
                 .start = "start_ms",
                 .end = "end_ms",
                 .unit = 1,
                 .texts = {"id", "slurm_id", "name", "COALESCE(long_user_name, user_name)", "account",
                           "partition_name", "qos", "node_list", "device", "patterns", "cause",
                           "CASE WHEN uneven OR {cut} THEN slices END"},
                 .numbers = {"last_attempt_ms", "device_share", "productive_share", "has_ended",
                             "ended_early", "simulated", "kubernetes", "share_applied"}};
  for (const GpuTimeColumn& column : kGpuTimeColumns) rows.numbers.emplace_back(column.name);
  return rows;
}

void read_recorded(CellBlock::Row row, Names& names, RecordedUse& use) {
  use.id = names.keep(row.text());
  const std::string_view in_slurm = row.text();
  use.key = stable_hash(in_slurm.empty() ? use.id : in_slurm);
  for (Names::Id* id : {&use.name, &use.user, &use.account, &use.partition, &use.qos, &use.nodes, &use.device,
                        &use.patterns, &use.cause})
    *id = row.name();
  use.slices = parse_usage_slices(row.text());
  use.time = {row.whole(), row.whole()};
  use.last_attempt = {std::max(row.whole(), use.time.start), use.time.end};
  use.share = row.optional();
  use.productive_share = row.optional();
  use.has_ended = row.whole() != 0;
  if (row.whole() != 0)
    use.end = names[use.cause] == "hardware" ? AttemptEnd::kHardware : AttemptEnd::kFailedOrTimedOut;
  for (bool* flag : {&use.is_simulated, &use.is_pod, &use.is_multiplied_by_share}) *flag = row.whole() != 0;
  for (const GpuTimeColumn& column : kGpuTimeColumns) use.gpu.*column.part = row.number();
}

TimedRows allocated_rows() {
  return {.table = "slurm_jobs",
          .start = "attempt",
          .end = "end_time",
          .unit = kSecond,
          .texts = {"id", "name", "user_name", "account", "partition_name", "qos", "node_list",
                    "allocated_tres", "outcome", "state", "gpu_utilizations"},
          .numbers = {"elapsed_seconds", "start_time > 0", "gpus", "nodes", "cpus", "cpu_seconds",
                      "time_limit_seconds", "energy_joules"}};
}

// Empty for one that never started, or that has no end and had not reached the period.
std::optional<AllocatedUse> read_allocated(CellBlock::Row row, TimeRange period) {
  const std::int64_t start = row.whole();
  const auto end = row.optional(), elapsed = row.optional();
  const auto last = static_cast<std::int64_t>(end.value_or(static_cast<double>(start) + elapsed.value_or(0)));
  if (row.whole() == 0 || !(end || elapsed) || last < period.start / kSecond) return std::nullopt;
  AllocatedUse use{.id = row.text()};
  for (Names::Id* id : {&use.name, &use.user, &use.account, &use.partition, &use.qos, &use.nodes})
    *id = row.name();
  use.tres = row.text();
  use.outcome = parse_job_state(row.text()).value_or(JobState::kEnded);
  use.state = row.text();
  use.utilizations = row.text();
  use.time = {start * kSecond, std::max(start, last) * kSecond};
  use.seconds = elapsed.value_or(to_seconds(use.time.length()));
  for (double* figure :
       {&use.gpus, &use.node_count, &use.cpus, &use.cpu_seconds, &use.time_limit, &use.node_joules})
    *figure = row.number();
  use.is_runaway = !end && is_one_of(use.state, {"RUNNING", "SUSPENDED", "COMPLETING", "CONFIGURING"}) &&
                   is_runaway(use.seconds, use.time_limit);
  return use;
}

// A scratch ledger with the period's rows, unpacked.
Result<std::unique_ptr<Database>> unpacked_copy(Database& ledger, TimeRange period) {
  auto copy = open_sqlite(kScratchDatabase, Access::kWrite);
  auto done = copy ? prepare_schema(**copy, Access::kWrite) : copy.error();
  if (done) done = copy_packed_usage(ledger, period, **copy);
  return done ? std::move(copy) : done.error();
}

}  // namespace

Result<void> put_usage(Database& ledger, const Job& job, const std::string& account, Millis part,
                       const JobUsage& usage) {
  std::vector<UsageRow> rows;
  for (std::size_t i = 0; i < usage.devices.size(); ++i) {
    const Millis end = rows.emplace_back(row_of(job, account, part, usage, i)).time.end;
    if (auto dropped = drop_cached_rows(ledger, "job_usage", {end, end}); !dropped) return dropped;
  }
  // A running job's devices may since have turned out to be of fewer kinds.
  const auto done =
      ledger.execute("DELETE FROM job_usage WHERE id = ? AND user_name = ? AND part > ? AND part < ?",
                     {job.id, ledger_key(job.user), std::to_string(part), std::to_string(part + kDay)});
  return done ? write_usage_rows(ledger, rows) : done;
}

Result<void> read_recorded_use(Database& ledger, TimeRange period, Names& names,
                               std::pmr::deque<RecordedUse>& found) {
  const auto is_packed = has_packed_usage(ledger);
  if (!is_packed) return is_packed.error();
  if (*is_packed) {
    const auto copy = unpacked_copy(ledger, period);
    return copy ? read_recorded_use(**copy, period, names, found) : copy.error();
  }
  return visit_timed_rows(ledger, recorded_rows(), period, names, [&](std::span<const CellBlock::Row> rows) {
    for (const CellBlock::Row& row : rows) read_recorded(row, names, found.emplace_back());
  });
}

Result<void> visit_allocated_use(Database& ledger, TimeRange period, Names& names,
                                 const std::function<void(std::span<const AllocatedUse>)>& visit) {
  std::vector<AllocatedUse> runs;
  return visit_timed_rows(ledger, allocated_rows(), period, names, [&](std::span<const CellBlock::Row> rows) {
    runs.clear();
    for (const CellBlock::Row& row : rows) {
      if (const auto run = read_allocated(row, period)) runs.push_back(*run);
    }
    visit(runs);
  });
}

Result<void> refresh_usage_cache(Database& ledger, Millis now) {
  const auto cached = cache_timed_rows(ledger, recorded_rows(), now);
  return cached ? cache_timed_rows(ledger, allocated_rows(), now) : cached;
}

}  // namespace fw
