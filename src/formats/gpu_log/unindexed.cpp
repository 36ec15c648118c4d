#include "formats/gpu_log/unindexed.h"

#include <cmath>

#include "core/base/text.h"
#include "formats/gpu_log/rows/row_times.h"

namespace fw {
namespace {

constexpr std::size_t kRowsToJudgeBy = 2048;

const std::string& name_in(const RowTable& table, std::uint32_t row) {
  return table.identities[table.rows[row].identity].name;
}

// After how many rows the names come round again, or 0.
std::size_t period_of_names(const RowTable& table, const RowNumbers& rows) {
  const std::size_t size = std::min(rows.size(), kRowsToJudgeBy);
  const auto share_unlike = [&](std::size_t lag) {
    double unlike = 0;
    for (std::size_t i = lag; i < size; ++i)
      unlike += name_in(table, rows[i]) != name_in(table, rows[i - lag]);
    return unlike / static_cast<double>(size - lag);
  };
  std::size_t period = 0;
  double best = size < 2 ? 0 : share_unlike(1) / 3;
  for (std::size_t lag = 2; lag <= std::min(kGpusInAMachine, size / 2) && best > 0; ++lag) {
    if (const double share = share_unlike(lag); share < best * 0.9)
      std::tie(period, best) = std::pair(lag, share);
  }
  return period;
}

// A missing row is made up for at the next name that differs.
std::vector<RowNumbers> deal_by_names(const RowTable& table, const RowNumbers& rows, std::size_t period) {
  std::vector<RowNumbers> gpus(period);
  std::map<std::string, std::size_t> latecomers;
  std::size_t next = 0;
  for (const std::uint32_t row : rows) {
    std::size_t skipped = 0;
    while (skipped < period && name_in(table, rows[(next + skipped) % period]) != name_in(table, row))
      ++skipped;
    const std::size_t gpu = skipped < period
                                ? (next + skipped) % period
                                : latecomers.try_emplace(name_in(table, row), gpus.size()).first->second;
    if (skipped < period) next = gpu + 1;
    gpus.resize(std::max(gpus.size(), gpu + 1));
    gpus[gpu].push_back(row);
  }
  return gpus;
}

// How often a reading is nearer to the one `lag` rows before than to the one just before, and how often
// further.
struct Votes {
  double nearer = 0, further = 0;
};

Votes votes_for(const ColumnValues& column, const RowNumbers& rows, std::size_t lag) {
  Votes votes;
  for (std::size_t i = lag; i < std::min(rows.size(), kRowsToJudgeBy); ++i) {
    const double value = column.values[rows[i]];
    const double round = std::abs(value - column.values[rows[i - lag]]),
                 next = std::abs(value - column.values[rows[i - 1]]);
    votes.nearer += round < next;
    votes.further += round > next;
  }
  return votes;
}

bool has_readings(const ColumnValues& column) { return column.column.metric && !column.values.empty(); }

bool readings_come_round(const RowTable& table, const RowNumbers& rows, std::size_t lag) {
  return std::ranges::any_of(table.columns, [&](const ColumnValues& column) {
    const Votes votes = has_readings(column) ? votes_for(column, rows, lag) : Votes();
    return votes.nearer >= 2 && votes.nearer > 2 * votes.further + std::sqrt(votes.further);
  });
}

// With no other sign, only readings count that one GPU does not swing in. 1 if they show no period.
std::size_t period_of_readings(const RowTable& table, const RowNumbers& rows,
                               std::initializer_list<std::string_view> keys) {
  const auto size = static_cast<double>(std::min(rows.size(), kRowsToJudgeBy));
  // A log of one second and many rows is seldom one GPU's, and then less evidence will do.
  constexpr double kCrowd = 20;
  const Millis span = std::abs(table.rows[rows.back()].time - table.rows[rows[0]].time);
  const bool is_crowded = table.time_form && span<kSecond&& static_cast<double>(rows.size())> kCrowd;
  std::size_t period = 1;
  double best = 0;
  for (std::size_t lag = 2; lag <= std::min(kGpusInAMachine, rows.size() / 3); ++lag) {
    double lead = 0;
    for (const ColumnValues& column : table.columns) {
      if (!has_readings(column) || !is_one_of(column.column.metric->key, keys)) continue;
      const auto [nearer, further] = votes_for(column, rows, lag);
      const bool is_beyond_chance = nearer - further >= 2.5 * std::sqrt(nearer + further);
      const bool is_throughout = nearer >= 3 * further && nearer >= size / static_cast<double>(lag);
      if ((is_beyond_chance && is_throughout) || (is_crowded && nearer > 2 * further))
        lead += nearer - further;
    }
    if (lead > best * 1.05) std::tie(period, best) = std::pair(lag, lead);
  }
  return period;
}

// The rows of one tick come together.
struct Bursts {
  std::size_t size = 1;
  std::vector<std::size_t> starts;  // Places in the list of rows, and last its length.
  Millis pause = 0;                 // The usual one.

  // The last burst may be cut short. Few bursts of many rows are one GPU's log with pauses.
  void find_size() {
    std::map<std::size_t, std::size_t> bursts_of_size;
    for (std::size_t i = 1; i < starts.size(); ++i) ++bursts_of_size[starts[i] - starts[i - 1]];
    for (const auto& [rows, count] : bursts_of_size) {
      if (rows <= kGpusInAMachine && count >= 2 && (count + 1) * 10 >= (starts.size() - 1) * 9) size = rows;
    }
  }
};

Bursts bursts_in_time(const RowTable& table, const RowNumbers& rows) {
  if (rows.size() < 4) return {};
  std::vector<Millis> steps;
  for (std::size_t i = 1; i < rows.size(); ++i)
    steps.push_back(std::abs(table.rows[rows[i]].time - table.rows[rows[i - 1]].time));
  std::vector<Millis> sorted = steps;
  const auto high = sorted.end() - 1 - std::ssize(sorted) / 32;
  std::nth_element(sorted.begin(), high, sorted.end());
  Bursts bursts{.starts = {0}};
  std::vector<Millis> pauses;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i] * 4 > *high) {
      bursts.starts.push_back(i + 1);
      pauses.push_back(steps[i]);
    } else if (steps[i] >= kSecond / 2) {
      return {};
    }
  }
  if (!pauses.empty()) bursts.pause = median_step(std::move(pauses));
  bursts.starts.push_back(rows.size());
  bursts.find_size();
  return bursts;
}

// A tool that is run once a tick prints its header each time.
Bursts bursts_under_headers(const RowTable& table, const RowNumbers& rows) {
  Bursts bursts{.starts = {0}};
  for (const RowBlock& block : table.blocks) {
    const std::size_t start = std::ranges::lower_bound(rows, block.first_row) - rows.begin();
    if (start > bursts.starts.back() && start < rows.size()) bursts.starts.push_back(start);
  }
  bursts.starts.push_back(rows.size());
  bursts.find_size();
  return bursts;
}

std::vector<RowNumbers> deal_in_turn(const RowNumbers& rows, const Bursts& bursts) {
  std::vector<RowNumbers> gpus(bursts.size);
  for (std::size_t burst = 0; burst + 1 < bursts.starts.size(); ++burst) {
    for (std::size_t at = bursts.starts[burst]; at < bursts.starts[burst + 1]; ++at)
      gpus[(at - bursts.starts[burst]) % bursts.size].push_back(rows[at]);
  }
  return gpus;
}

Bursts find_turns(RowTable& table, const RowNumbers& rows) {
  Bursts bursts = table.time_form ? bursts_in_time(table, rows) : bursts_under_headers(table, rows);
  // Rows that share each whole second may as well be one GPU's, sampled more often.
  const bool share_seconds =
      !bursts.starts.empty() && bursts.starts.size() <= rows.size() && bursts.pause <= kSecond &&
      std::ranges::all_of(rows, [&](std::uint32_t row) { return table.rows[row].time % kSecond == 0; });
  const bool is_unclear = !table.time_form || (share_seconds && !table.has_times_between_rows);
  if (bursts.size > 1 && !is_unclear) return bursts;
  // A later part of a large log must agree with the first.
  std::size_t& period =
      table.carried
          .gpus_in_turn[{table.identities[table.rows[rows[0]].identity].node, name_in(table, rows[0])}];
  if (period == 0 && bursts.size > 1 && readings_come_round(table, rows, bursts.size)) period = bursts.size;
  if (period == 0) {
    period = is_unclear ? period_of_readings(
                              table, rows,
                              {"gpu_memory_total", "gpu_power_limit", "gpu_memory_used", "gpu_temperature"})
                        : period_of_readings(table, rows, {"gpu_memory_total"});
  }
  return period == bursts.size && period > 1 ? bursts : Bursts{period, {0, rows.size()}};
}

}  // namespace

std::vector<RowNumbers> deal_to_gpus(RowTable& table, const RowNumbers& rows,
                                     std::vector<std::string>& notes) {
  std::vector<RowNumbers> gpus;
  std::map<std::string_view, RowNumbers> rows_by_name;
  std::vector<RowNumbers*> rows_of_identity(table.identities.size());
  for (const std::uint32_t row : rows) {
    RowNumbers*& alike = rows_of_identity[table.rows[row].identity];
    if (!alike) alike = &rows_by_name[name_in(table, row)];
    alike->push_back(row);
  }
  if (const std::size_t period = period_of_names(table, rows)) {
    gpus = deal_by_names(table, rows, period);
  } else {
    for (const auto& [name, alike] : rows_by_name) {
      for (RowNumbers& gpu : deal_in_turn(alike, find_turns(table, alike))) gpus.push_back(std::move(gpu));
    }
  }
  std::erase_if(gpus, [](const RowNumbers& gpu) { return gpu.empty(); });
  if (gpus.size() > rows_by_name.size())
    notes.push_back(fmt::format(
        "The log has no GPU index. Its rows come {0} at a time, and were read as {0} GPUs in order.",
        gpus.size()));
  return gpus;
}

}  // namespace fw
