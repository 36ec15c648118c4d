#include "store/ledger/usage_tables.h"

#include <cmath>
#include <span>

#include "core/base/text.h"
#include "core/hardware/gpu_model.h"
#include "core/job/accounting.h"
#include "core/job/accounting_join.h"
#include "formats/slurm/hostlist.h"
#include "store/ledger/texts.h"

namespace fw {
namespace {

// Reads a text of cells from left to right. A million rows are read faster so than as columns.
class Packed {
 public:
  explicit Packed(std::string_view cells) : rest_(cells) {}
  bool is_used_up() const { return rest_.empty(); }
  std::string_view text() {
    const std::string_view cell = rest_.substr(0, rest_.find('\t'));
    rest_.remove_prefix(std::min(rest_.size(), cell.size() + 1));
    return cell;
  }
  Millis whole() { return parse_integer(text()).value_or(0); }
  void read(GpuTime& gpu, std::size_t parts) {
    for (const auto part : std::span(kGpuTimeParts).first(parts))
      gpu.*part = static_cast<double>(whole()) / kSteps;
  }

  static std::string of(const GpuTime& gpu) {
    std::string cells;
    for (const auto part : kGpuTimeParts) cells += fmt::format("{}\t", std::llround(gpu.*part * kSteps));
    return cells;
  }

 private:
  static constexpr double kSteps = 1000;
  std::string_view rest_;
};

std::string pack_slices(const std::vector<UsageSlice>& slices) {
  std::string out;
  for (const auto& [time, gpu] : slices)
    out += fmt::format("{}\t{}\t{}", time.start, time.end, Packed::of(gpu));
  return out;
}

std::vector<UsageSlice> unpack_slices(std::string_view packed_slices, std::size_t parts) {
  std::vector<UsageSlice> slices;
  for (Packed cells(packed_slices); !cells.is_used_up();)
    cells.read(slices.emplace_back(UsageSlice{{cells.whole(), cells.whole()}}).gpu, parts);
  return slices;
}

void read_names(auto& cells, std::initializer_list<Names::Id*> ids, Names& names) {
  for (Names::Id* id : ids) *id = names.id_of(cells.text());
}

// Reads a row from left to right.
class Cursor {
 public:
  explicit Cursor(const SqlCells& cells) : cells_(cells) {}
  std::string_view text() { return cells_.text(column_++); }
  std::optional<double> optional() { return cells_.number(column_++); }
  double number() { return optional().value_or(0); }

 private:
  const SqlCells& cells_;
  int column_ = 0;
};

enum Flag { kEndedEarly = 1, kSimulated = 2, kPod = 4, kEnded = 8, kUneven = 16, kHasShare = 32 };

// Rows that release 0.1.0 wrote lack the later parts, and have a MIG slice as a whole GPU.
constexpr std::size_t kPartsWithoutShare = 10;

void work_out_share(RecordedUse& use, const std::string& device) {
  constexpr double kThroughout = 0.99;
  use.is_multiplied_by_share = use.gpu.held < kThroughout * to_seconds(use.time.length());
  if (!contains(device, " MIG ")) return;
  use.share = board_share(device);
  use.gpu.apportion_energy(use.share.value_or(0));
  for (UsageSlice& slice : use.slices) slice.gpu.apportion_energy(use.share.value_or(0));
}

SqlRow row_of(const Job& job, const std::string& account, Millis part, const JobUsage& usage,
              std::size_t index) {
  const DeviceUsage& device = usage.devices[index];
  const auto& slices = device.slices;
  const TimeRange time = slices.empty()
                             ? TimeRange{std::max(job.start, part),
                                         part ? std::min(job.ending.time, part + kDay) : job.ending.time}
                             : TimeRange{slices.front().time.start, slices.back().time.end};
  const bool is_uneven = time.length() > kDay || job.latest_launch > job.start,
             is_last = job.has_ended() && (part == 0 || job.ending.time <= part + kDay);
  const std::string in_slurm = id_in_accounting(job).value_or(job.id);
  const int flags = (usage.end != AttemptEnd::kAsMeant) * kEndedEarly + job.simulated * kSimulated +
                    (job.scheduler == kKubernetes) * kPod + is_last * kEnded + is_uneven * kUneven +
                    kHasShare;
  std::vector<std::string> patterns = device.patterns;
  patterns.insert(patterns.end(), usage.traits.begin(), usage.traits.end());
  const std::string figures =
      join({in_slurm == job.id ? "" : in_slurm, ledger_text(job.name), ledger_text(job.user),
            ledger_text(account), ledger_text(job.partition), ledger_text(device.name),
            compress_hostlist(device.nodes), std::to_string(job.latest_launch), join(patterns, " "),
            usage.cause, usage.productive_share ? fmt::format("{:.5f}", *usage.productive_share) : "",
            Packed::of(device.total()) + (device.share ? fmt::format("{}", *device.share) : "")},
           "\t");
  return {job.id,
          ledger_key(job.user),
          std::to_string(part + static_cast<Millis>(index)),
          std::to_string(time.start),
          std::to_string(time.end),
          std::to_string(flags),
          figures,
          slices.size() > 1 ? SqlValue(pack_slices(slices)) : std::nullopt};
}

}  // namespace

Result<void> put_usage(Database& ledger, const Job& job, const std::string& account, Millis part,
                       const JobUsage& usage) {
  // A running job's devices may since have turned out to be of fewer kinds.
  auto done =
      ledger.execute("DELETE FROM job_usage WHERE id = ? AND user_name = ? AND part > ? AND part < ?",
                     {job.id, ledger_key(job.user), std::to_string(part), std::to_string(part + kDay)});
  for (std::size_t i = 0; done && i < usage.devices.size(); ++i)
    done = ledger.execute("REPLACE INTO job_usage VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                          row_of(job, account, part, usage, i));
  return done;
}

Result<std::deque<RecordedUse>> read_recorded_use(Database& ledger, TimeRange period, Names& names) {
  std::deque<RecordedUse> found;
  const auto ran = ledger.scan(
      fmt::format("SELECT id, start_ms, end_ms, flags, figures, CASE WHEN start_ms < {0} OR end_ms > {1} OR "
                  "flags & {2} THEN course END FROM job_usage WHERE end_ms >= {0} AND start_ms < {1}",
                  period.start, period.end, int{kUneven}),
      [&](const SqlCells& cells) {
        Cursor row(cells);
        RecordedUse& use = found.emplace_back();
        use.id = row.text();
        use.time = {static_cast<Millis>(row.number()), static_cast<Millis>(row.number())};
        const auto flags = static_cast<int>(row.number());
        use.is_simulated = flags & kSimulated;
        use.is_pod = flags & kPod;
        use.has_ended = flags & kEnded;
        Packed figures(row.text());
        const std::string_view in_slurm = figures.text();
        use.key = stable_hash(in_slurm.empty() ? use.id : in_slurm);
        read_names(figures, {&use.name, &use.user, &use.account, &use.partition, &use.device, &use.nodes},
                   names);
        use.last_attempt = {std::max(figures.whole(), use.time.start), use.time.end};
        use.patterns = names.id_of(figures.text());
        use.cause = names.id_of(figures.text());
        if (flags & kEndedEarly)
          use.end = names[use.cause] == "hardware" ? AttemptEnd::kHardware : AttemptEnd::kFailedOrTimedOut;
        const std::optional<double> productive = parse_number(figures.text());
        use.productive_share =
            productive >= 0.0 ? std::optional(static_cast<float>(*productive)) : std::nullopt;
        const std::size_t parts = flags & kHasShare ? std::size(kGpuTimeParts) : kPartsWithoutShare;
        figures.read(use.gpu, parts);
        use.slices = unpack_slices(row.text(), parts);
        if (flags & kHasShare) {
          if (const std::string_view share = figures.text(); share != "1") use.share = parse_number(share);
        } else {
          work_out_share(use, names[use.device]);
        }
      });
  return ran ? Result(std::move(found)) : ran.error();
}

// From job_usage, which is left as it is, so that doing it twice does no harm.
Result<void> apportion_measured_slices(Database& ledger) {
  Names names;
  const auto all = read_recorded_use(ledger, {0, kForever}, names);
  if (!all) return all.error();
  return ledger.transaction([&]() -> Result<void> {
    for (const RecordedUse& use : *all) {
      if (use.share == 1.0 || !use.has_ended) continue;
      const auto if_sized = [&](double value, double basis) {
        return use.share && basis > 0 ? SqlValue(fmt::format("{}", value)) : std::nullopt;
      };
      // An endless job's row is of its last day alone, and is left until it is measured again.
      auto done = ledger.execute(
          "UPDATE measured_jobs SET gpu_hours = ?, gpu_energy_joules = ? WHERE id = ? AND user_name = ? AND "
          "start_time > ?",
          {if_sized(use.gpu.held * use.share.value_or(0) / to_seconds(kHour), use.gpu.held),
           if_sized(use.gpu.joules, use.gpu.with_joules), use.id, ledger_key(names[use.user]),
           std::to_string((use.time.start - kHour) / kSecond)});
      if (!done) return done;
    }
    return {};
  });
}

Result<void> visit_allocated_use(Database& ledger, TimeRange period, Names& names,
                                 const std::function<void(const AllocatedUse&)>& visit) {
  // "+ 0" keeps both engines off the index, which is slower than the table when most rows are wanted.
  return ledger.scan(
      fmt::format("SELECT id, name, user_name, account, partition_name, node_list, qos, allocated_tres, "
                  "outcome, state, "
                  "attempt, end_time, elapsed_seconds, gpus, nodes, cpus, cpu_seconds, time_limit_seconds, "
                  "energy_joules, gpu_utilizations "
                  "FROM slurm_jobs WHERE start_time > 0 AND attempt + 0 < {} AND COALESCE(end_time, attempt "
                  "+ elapsed_seconds) >= {}",
                  (period.end + kSecond - 1) / kSecond, period.start / kSecond),
      [&](const SqlCells& cells) {
        Cursor row(cells);
        AllocatedUse use{.id = row.text()};
        read_names(row, {&use.name, &use.user, &use.account, &use.partition, &use.nodes, &use.qos}, names);
        use.tres = row.text();
        use.outcome = parse_job_state(row.text()).value_or(JobState::kEnded);
        use.state = row.text();
        const double start = row.number();
        const auto end = row.optional(), elapsed = row.optional();
        use.time = {std::llround(start) * kSecond,
                    std::llround(std::max(start, end.value_or(start + elapsed.value_or(0)))) * kSecond};
        use.seconds = elapsed.value_or(to_seconds(use.time.length()));
        for (double* figure :
             {&use.gpus, &use.node_count, &use.cpus, &use.cpu_seconds, &use.time_limit, &use.node_joules})
          *figure = row.number();
        use.utilizations = row.text();
        use.is_runaway = !end &&
                         is_one_of(use.state, {"RUNNING", "SUSPENDED", "COMPLETING", "CONFIGURING"}) &&
                         is_runaway(use.seconds, use.time_limit);
        visit(use);
      });
}

}  // namespace fw
