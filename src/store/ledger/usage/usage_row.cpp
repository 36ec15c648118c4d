#include "store/ledger/usage/usage_row.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/base/text.h"

namespace fw {
namespace {

std::string in_thousandths(double value) {
  return fmt::format("{}", std::isfinite(value) ? std::round(value * 1000) / 1000 : 0);
}

SqlValue slices_json(const std::vector<UsageSlice>& slices) {
  if (slices.size() < 2) return std::nullopt;
  std::string json;
  for (const auto& [time, gpu] : slices) {
    json += fmt::format("{}[{},{}", json.empty() ? '[' : ',', time.start, time.end);
    for (const GpuTimeColumn& column : kGpuTimeColumns) json += "," + in_thousandths(gpu.*column.part);
    json += ']';
  }
  return json + ']';
}

// The key comes first.
std::vector<std::pair<const char*, SqlValue>> usage_cells(const UsageRow& row) {
  const auto text = [](const std::string& value) { return value.empty() ? std::nullopt : SqlValue(value); };
  const auto flag = [](bool is_set) { return SqlValue(is_set ? "1" : "0"); };
  std::vector<std::pair<const char*, SqlValue>> cells = {
      {"id", row.id},
      {"user_name", row.user_key},
      {"part", std::to_string(row.part)},
      {"start_ms", std::to_string(row.time.start)},
      {"end_ms", std::to_string(row.time.end)},
      {"last_attempt_ms", std::to_string(row.last_attempt_start)},
      {"slurm_id", row.slurm_id},
      {"name", text(row.name)},
      {"long_user_name", row.user == row.user_key ? std::nullopt : SqlValue(row.user)},
      {"account", text(row.account)},
      {"partition_name", text(row.partition)},
      {"qos", text(row.qos)},
      {"node_list", text(row.nodes)},
      {"device", text(row.device)},
      {"device_share", row.share ? SqlValue(fmt::format("{}", *row.share)) : std::nullopt},
      {"patterns", text(row.patterns)},
      {"cause", text(row.cause)},
      {"productive_share",
       row.productive_share >= 0.0 ? SqlValue(fmt::format("{:.5f}", *row.productive_share)) : std::nullopt},
      {"has_ended", flag(row.has_ended)},
      {"ended_early", flag(row.ended_early)},
      {"simulated", flag(row.is_simulated)},
      {"kubernetes", flag(row.is_pod)},
      {"uneven", flag(row.is_uneven)},
      {"share_applied", flag(row.is_multiplied_by_share)},
      {"slices", slices_json(row.slices)}};
  for (const auto& [name, part, basis] : kGpuTimeColumns) {
    const bool is_known = !basis || row.gpu.*basis > 0 || row.gpu.*part != 0;
    cells.emplace_back(name, is_known ? SqlValue(in_thousandths(row.gpu.*part)) : std::nullopt);
  }
  return cells;
}

}  // namespace

Result<void> write_usage_rows(Database& ledger, std::span<const UsageRow> rows) {
  constexpr std::ptrdiff_t kKeyColumns = 3;
  if (rows.empty()) return {};
  std::vector<std::string> columns;
  std::vector<SqlRow> values;
  for (const UsageRow& row : rows) {
    values.emplace_back();
    for (auto& [column, value] : usage_cells(row)) {
      if (values.size() == 1) columns.emplace_back(column);
      values.back().push_back(std::move(value));
    }
  }
  return ledger.insert(
      fmt::format("INSERT INTO job_usage ({})", join(columns, ", ")), values,
      upsert_clause(ledger, {columns.begin() + kKeyColumns, columns.end()}, "id, user_name, part"));
}

std::vector<UsageSlice> parse_usage_slices(std::string_view json) {
  constexpr std::string_view kBetweenNumbers = "[], ";
  const auto next = [&] {
    json.remove_prefix(std::min(json.size(), json.find_first_not_of(kBetweenNumbers)));
    double value = 0;
    const auto [end, error] = std::from_chars(json.data(), json.data() + json.size(), value);
    json.remove_prefix(error == std::errc() ? end - json.data() : json.size());
    return value;
  };
  std::vector<UsageSlice> slices;
  while (json.find_first_not_of(kBetweenNumbers) != std::string_view::npos) {
    UsageSlice& slice = slices.emplace_back(UsageSlice{{std::llround(next()), std::llround(next())}});
    for (const GpuTimeColumn& column : kGpuTimeColumns) slice.gpu.*column.part = next();
  }
  return slices;
}

}  // namespace fw
