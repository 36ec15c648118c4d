#include "store/ledger/usage/packed_usage.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "core/base/text.h"
#include "core/hardware/gpu_model.h"
#include "store/ledger/schema.h"
#include "store/ledger/usage/usage_row.h"

namespace fw {
namespace {

enum Flag { kEndedEarly = 1, kSimulated = 2, kPod = 4, kEnded = 8, kUneven = 16, kHasShare = 32 };

// Rows that release 0.1.0 wrote lack the later parts, and have a MIG slice as a whole GPU.
constexpr std::size_t kPartsWithoutShare = 10;

// Reads a text of cells from left to right.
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
      gpu.*part = static_cast<double>(whole()) / 1000;
  }

 private:
  std::string_view rest_;
};

void work_out_share(UsageRow& row) {
  constexpr double kThroughout = 0.99;
  row.is_multiplied_by_share = row.gpu.held < kThroughout * to_seconds(row.time.length());
  row.share = 1;
  if (!contains(row.device, " MIG ")) return;
  row.share = board_share(row.device);
  row.gpu.apportion_energy(row.share.value_or(0));
  for (UsageSlice& slice : row.slices) slice.gpu.apportion_energy(row.share.value_or(0));
}

UsageRow unpacked_row(const SqlRow& cells) {
  const auto cell = [&](int column) { return cells[column] ? *cells[column] : std::string_view(); };
  const auto whole = [&](int column) { return parse_integer(cell(column)).value_or(0); };
  const auto flags = whole(5);
  UsageRow row{.id = std::string(cell(0)),
               .user_key = std::string(cell(1)),
               .part = whole(2),
               .time = {whole(3), whole(4)},
               .has_ended = (flags & kEnded) != 0,
               .ended_early = (flags & kEndedEarly) != 0,
               .is_simulated = (flags & kSimulated) != 0,
               .is_pod = (flags & kPod) != 0,
               .is_uneven = (flags & kUneven) != 0};
  Packed figures(cell(6));
  for (std::string* text :
       {&row.slurm_id, &row.name, &row.user, &row.account, &row.partition, &row.device, &row.nodes})
    *text = figures.text();
  if (row.slurm_id.empty()) row.slurm_id = row.id;
  row.last_attempt_start = figures.whole();
  row.patterns = figures.text();
  row.cause = figures.text();
  row.productive_share = parse_number(figures.text());
  const std::size_t parts = flags & kHasShare ? std::size(kGpuTimeParts) : kPartsWithoutShare;
  figures.read(row.gpu, parts);
  for (Packed course(cell(7)); !course.is_used_up();)
    course.read(row.slices.emplace_back(UsageSlice{{course.whole(), course.whole()}}).gpu, parts);
  row.share = parse_number(figures.text());
  if (!(flags & kHasShare)) work_out_share(row);
  return row;
}

// There are none once the packed columns are gone.
Result<void> visit_packed_rows(Database& ledger, const std::string& where,
                               const std::function<void(UsageRow)>& visit, const SqlRow& values = {}) {
  auto ran = ledger.run(
      "SELECT id, user_name, part, start_ms, end_ms, flags, figures, course FROM job_usage WHERE " + where,
      values, [&](const SqlRow& cells) { visit(unpacked_row(cells)); });
  const auto lacks = [&](const std::string& column) {
    return contains_any(ran.error().message, {"no such column: " + column, "Unknown column '" + column});
  };
  return !ran && (lacks("flags") || lacks("figures") || lacks("course")) ? Result<void>() : ran;
}

constexpr std::size_t kUnpackedAtOnce = 2000;

}  // namespace

Result<void> apportion_measured_slices(Database& ledger) {
  std::vector<UsageRow> parts;
  auto ran = visit_packed_rows(ledger, "end_ms >= 0", [&](UsageRow row) {
    if (row.share != 1.0 && row.has_ended) parts.push_back(std::move(row));
  });
  if (!ran) return ran;
  return ledger.transaction([&]() -> Result<void> {
    for (const UsageRow& row : parts) {
      const auto if_sized = [&](double value, double basis) {
        return row.share && basis > 0 ? SqlValue(fmt::format("{}", value)) : std::nullopt;
      };
      // An endless job's row is of its last day alone, and is left until it is measured again.
      auto done = ledger.execute(
          "UPDATE measured_jobs SET gpu_hours = ?, gpu_energy_joules = ? WHERE id = ? AND user_name = ? AND "
          "start_time > ?",
          {if_sized(row.gpu.held * row.share.value_or(0) / to_seconds(kHour), row.gpu.held),
           if_sized(row.gpu.joules, row.gpu.with_joules), row.id, row.user_key,
           std::to_string((row.time.start - kHour) / kSecond)});
      if (!done) return done;
    }
    return {};
  });
}

Result<void> unpack_usage(Database& ledger) {
  std::vector<UsageRow> rows;
  do {
    const std::string from = rows.empty() ? "" : rows.back().id;
    rows.clear();
    auto done = ledger.transaction([&] {
      auto read = keep_other_writers_out(ledger);
      if (read)
        read = visit_packed_rows(
            ledger, fmt::format("id >= ? AND held_seconds IS NULL ORDER BY id LIMIT {}", kUnpackedAtOnce),
            [&](UsageRow row) { rows.push_back(std::move(row)); }, {from});
      return read ? write_usage_rows(ledger, rows) : read;
    });
    if (!done) return done;
  } while (!rows.empty());
  return {};
}

Result<void> copy_packed_usage(Database& ledger, TimeRange period, Database& to) {
  return to.transaction([&] {
    Result<void> written;
    const auto read =
        visit_packed_rows(ledger, fmt::format("end_ms >= {} AND start_ms < {}", period.start, period.end),
                          [&](const UsageRow& row) {
                            if (written) written = write_usage_rows(to, {&row, 1});
                          });
    return read ? written : read;
  });
}

}  // namespace fw
