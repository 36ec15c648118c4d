#include "formats/slurm/sacct_reader.h"

#include "core/text.h"
#include "formats/slurm/sacct_json.h"
#include "formats/text/json_splitter.h"

namespace fw {
namespace {

constexpr std::int64_t kLinesBeforeHeader = 20;
constexpr std::size_t kRecentRuns = 1000, kLongestSpreadRow = 1 << 16;

std::optional<SacctTable> table_for(std::string_view line, const SacctOptions& options) {
  if (auto table = SacctTable::from_header(line)) return table;
  if (options.columns.empty()) return SacctTable::from_xdmod_row(line);
  auto table = SacctTable::from_columns(options.columns, line);
  return table ? std::optional(std::move(*table)) : std::nullopt;
}

std::string key_of(const SacctRow& row) { return row.cluster + ' ' + row.job_id; }

}  // namespace

bool is_sacct_output(std::string_view start, const SacctOptions& options) {
  constexpr std::size_t kEnough = 1 << 14;
  bool found = false;
  std::string text;
  LineReader lines(
      [&](const Line& line) -> Result<void> {
        found = table_for(line.text, options).has_value();
        text += line.text.substr(0, kEnough);
        if (found || text.size() >= kEnough ||
            (line.number > kLinesBeforeHeader && !trim(text).starts_with('{')))
          return Error{};
        return {};
      },
      LineReader::LongLines::kInPieces);
  if (lines.feed(start)) static_cast<void>(lines.finish());
  return found || is_sacct_json(text);
}

SacctReader::SacctReader(SacctOptions options, Take take)
    : options_(std::move(options)),
      take_(std::move(take)),
      lines_([this](const Line& line) { return take_line(line); }, LineReader::LongLines::kInPieces) {}

Result<void> SacctReader::feed(std::string_view bytes) {
  const auto fed = lines_.feed(bytes);
  return fed || !outcome_ ? fed : fail("line {}: {}", lines_.line_number(), fed.error().message);
}

Result<void> SacctReader::look_for_table(const Line& line) {
  table_ = table_for(line.text, options_);
  return table_ || line.number <= kLinesBeforeHeader ? Result<void>()
                                                     : fail("there is no header of sacct's by now");
}

Result<void> SacctReader::take_line(const Line& line) {
  if (!json_.empty() || (!table_ && trim(line.text).starts_with('{'))) {
    json_ += line.text;
    if (json_.size() <= JsonSplitter::kLargestDocument) return {};
    return fail("the JSON is larger than {} MiB. Save less at a time, or use sacct -P",
                JsonSplitter::kLargestDocument >> 20);
  }
  if (line.end == Line::End::kGoesOn) return LineReader::too_long();
  if (auto looked = table_ ? Result<void>() : look_for_table(line); !looked || !table_) return looked;
  const bool is_blank = partial_.empty() && line.text.find_first_not_of(" \t|,;") == std::string_view::npos;
  if (!is_blank && !table_->take_decoration(line.text)) take_text(line);
  return outcome_;
}

void SacctReader::take_text(const Line& line) {
  if (auto row = line.end == Line::End::kCut ? std::nullopt : table_->read(line.text)) {
    if (!std::exchange(partial_, {}).empty()) count_damage(partial_line_);
    take_row(std::move(*row));
    return;
  }
  if (partial_.empty()) partial_line_ = line.number;
  partial_.append(partial_.empty() ? "" : "\n").append(line.text);
  if (line.end == Line::End::kCut || (partial_.size() < kLongestSpreadRow && table_->is_incomplete(partial_)))
    return;
  auto row = table_->read(std::exchange(partial_, {}));
  row ? take_row(std::move(*row)) : count_damage(partial_line_);
}

void SacctReader::count_damage(std::int64_t line) {
  if (counts_.damaged++ == 0) counts_.first_damaged_line = line;
}

void SacctReader::take_row(SacctRow row) {
  if (row.cluster.empty()) row.cluster = options_.cluster.empty() ? "slurm" : options_.cluster;
  if (row.is_step) {
    const auto job = recent_by_id_.find(key_of(row));
    ++(job == recent_by_id_.end() ? counts_.steps_without_job : counts_.steps);
    if (job != recent_by_id_.end()) job->second->add_step(row);
  } else if (row.state == "PENDING" && !options_.keeps_waiting_jobs) {
    ++counts_.waiting;
  } else {
    SacctRow& kept = recent_.emplace_back(std::move(row));
    recent_by_id_[key_of(kept)] = &kept;
    hand_over(kRecentRuns);
  }
}

void SacctReader::hand_over(std::size_t keep) {
  for (; recent_.size() > keep; recent_.pop_front()) {
    SacctRow& row = recent_.front();
    if (const auto known = recent_by_id_.find(key_of(row)); known->second == &row) recent_by_id_.erase(known);
    row.settle();
    ++counts_.runs;
    if (outcome_) outcome_ = take_(std::move(row));
  }
}

Result<SacctCounts> SacctReader::finish() {
  if (auto finished = lines_.finish(); !finished) return finished.error();
  if (!partial_.empty() || lines_.gzip_was_cut())
    count_damage(partial_.empty() ? lines_.line_number() : partial_line_);
  if (!json_.empty()) {
    const auto read = read_sacct_json(
        json_, [&](SacctRow row) { row.complete() ? take_row(std::move(row)) : count_damage(0); });
    if (!read) return read.error();
  } else if (!table_) {
    return fail("there is no header of sacct's");
  }
  hand_over(0);
  return outcome_ ? Result(counts_) : outcome_.error();
}

}  // namespace fw
