#include "store/ledger/usage_tables.h"

#include <cmath>

#include "core/text.h"
#include "formats/slurm/hostlist.h"

namespace fw {
namespace {

constexpr std::size_t kLongestKey = 128, kLongestText = 1000;

SqlValue text(std::string_view value, std::size_t longest = kLongestText) {
  return printable(value.substr(0, longest));
}

std::string encode(const std::vector<UsageSlice>& slices) {
  std::string out;
  for (const auto& [time, gpu] : slices) {
    out += fmt::format("{} {}", time.start, time.length());
    for (const auto& [name, part] : kGpuTimeParts) out += fmt::format(" {:.9g}", gpu.*part);
    out += ';';
  }
  return out;
}

std::vector<UsageSlice> decode(std::string_view course) {
  std::vector<UsageSlice> slices;
  for (const std::string_view entry : split(course, ';')) {
    const auto cells = words(entry);
    if (cells.size() < 2 + std::size(kGpuTimeParts)) continue;
    const Millis start = parse_integer(cells[0]).value_or(0);
    UsageSlice& slice = slices.emplace_back(UsageSlice{{start, start + parse_integer(cells[1]).value_or(0)}});
    for (std::size_t i = 0; i < std::size(kGpuTimeParts); ++i)
      slice.gpu.*kGpuTimeParts[i].second = parse_number(cells[i + 2]).value_or(0);
  }
  return slices;
}

// Reads a row from left to right.
class Cursor {
 public:
  explicit Cursor(const SqlCells& cells) : cells_(cells) {}
  std::string_view text() { return cells_.text(column_++); }
  std::optional<double> optional() { return cells_.number(column_++); }
  double number() { return optional().value_or(0); }
  Millis whole() { return std::llround(number()); }
  void read(JobNames& job, Names& names) {
    for (Names::Id* id : {&job.name, &job.user, &job.account, &job.partition, &job.model, &job.nodes})
      *id = names.id_of(text());
  }

 private:
  const SqlCells& cells_;
  int column_ = 0;
};

enum Flag { kLost = 1, kSimulated = 2, kPod = 4, kEnded = 8, kUneven = 16 };

}  // namespace

Result<void> put_usage(Database& ledger, const Job& job, const std::string& account, Millis part,
                       const JobUsage& usage) {
  const auto& slices = usage.slices;
  const TimeRange time = slices.empty()
                             ? TimeRange{std::max(job.start, part),
                                         part ? std::min(job.ending.time, part + kDay) : job.ending.time}
                             : TimeRange{slices.front().time.start, slices.back().time.end};
  const bool is_uneven = time.length() > kDay || job.latest_launch > job.start,
             is_last = job.has_ended() && (part == 0 || job.ending.time <= part + kDay);
  const bool is_slurms = job.scheduler == "slurm" && !job.scheduler_ids.empty();
  std::vector<std::pair<std::string, SqlValue>> cells = {
      {"id", job.id},
      {"user_name", text(job.user, kLongestKey)},
      {"part", std::to_string(part)},
      {"slurm_id", is_slurms && slurm_job_id(job.cluster, job.scheduler_ids[0]) != job.id
                       ? SqlValue(slurm_job_id(job.cluster, job.scheduler_ids[0]))
                       : std::nullopt},
      {"name", text(job.name)},
      {"account", text(account)},
      {"partition_name", text(job.partition)},
      {"gpu_type", text(usage.model)},
      {"node_list", compress_hostlist(usage.nodes)},
      {"start_ms", std::to_string(time.start)},
      {"end_ms", std::to_string(time.end)},
      {"launch_ms", std::to_string(job.latest_launch)},
      {"flags",
       std::to_string(usage.is_lost * kLost + job.simulated * kSimulated +
                      (job.scheduler == kKubernetes) * kPod + is_last * kEnded + is_uneven * kUneven)},
      {"patterns", join(usage.patterns, " ")},
      {"cause", usage.cause},
      {"productive_share",
       usage.productive_share ? SqlValue(fmt::format("{}", *usage.productive_share)) : std::nullopt},
      {"course", slices.size() > 1 ? SqlValue(encode(slices)) : std::nullopt}};
  const GpuTime total = usage.total();
  for (const auto& [name, figure] : kGpuTimeParts) cells.emplace_back(name, fmt::format("{}", total.*figure));
  std::vector<std::string> columns;
  SqlRow row;
  for (auto& [column, value] : cells) {
    columns.push_back(column);
    row.push_back(std::move(value));
  }
  return ledger.insert(fmt::format("REPLACE INTO job_usage ({})", join(columns, ", ")), {&row, 1}, "");
}

Result<std::vector<RecordedUse>> read_recorded_use(Database& ledger, TimeRange period, Names& names) {
  std::string figures;
  for (const auto& [name, part] : kGpuTimeParts) figures += fmt::format("{}, ", name);
  std::vector<RecordedUse> found;
  const auto ran = ledger.scan(
      fmt::format("SELECT id, slurm_id, name, user_name, account, partition_name, gpu_type, node_list, "
                  "start_ms, end_ms, launch_ms, flags, patterns, cause, productive_share, "
                  "{0}CASE WHEN start_ms < {1} OR end_ms > {2} OR flags & {3} THEN course END FROM job_usage "
                  "WHERE end_ms >= {1} AND start_ms < {2}",
                  figures, period.start, period.end, int{kUneven}),
      [&](const SqlCells& cells) {
        Cursor row(cells);
        RecordedUse& use = found.emplace_back();
        use.id = row.text();
        const std::string_view in_slurm = row.text();
        use.key = stable_hash(in_slurm.empty() ? use.id : in_slurm);
        row.read(use, names);
        use.time = {row.whole(), row.whole()};
        use.last_attempt = {std::max(row.whole(), use.time.start), use.time.end};
        const Millis flags = row.whole();
        use.is_lost = flags & kLost;
        use.is_simulated = flags & kSimulated;
        use.is_pod = flags & kPod;
        use.has_ended = flags & kEnded;
        use.patterns = names.id_of(row.text());
        use.cause = names.id_of(row.text());
        use.productive_share = row.optional();
        for (const auto& [name, part] : kGpuTimeParts) use.gpu.*part = row.number();
        if (const std::string_view course = row.text(); !course.empty()) use.slices = decode(course);
      });
  return ran ? Result(std::move(found)) : ran.error();
}

Result<void> visit_allocated_use(Database& ledger, TimeRange period, Names& names,
                                 const std::function<void(const AllocatedUse&)>& visit) {
  // "+ 0" keeps both engines off the index, which is slower than the table when most rows are wanted.
  return ledger.scan(
      fmt::format("SELECT id, name, user_name, account, partition_name, gpu_type, node_list, outcome, state, "
                  "attempt, end_time, elapsed_seconds, gpus, nodes, cpus, cpu_seconds, time_limit_seconds, "
                  "energy_joules, gpu_utilizations "
                  "FROM slurm_jobs WHERE start_time > 0 AND attempt + 0 < {} AND COALESCE(end_time, attempt "
                  "+ elapsed_seconds) >= {}",
                  (period.end + kSecond - 1) / kSecond, period.start / kSecond),
      [&](const SqlCells& cells) {
        Cursor row(cells);
        AllocatedUse use{.id = row.text()};
        row.read(use, names);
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
        visit(use);
      });
}

std::vector<std::string> nodes_in(std::string_view list) {
  return expand_hostlist(list).value_or(std::vector<std::string>());
}

}  // namespace fw
