#include "formats/slurm/sacct_table.h"

#include <algorithm>

#include "core/base/text.h"

namespace fw {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// A spreadsheet quotes cells that hold its delimiter. sacct itself quotes nothing.
std::size_t end_of_quoted(std::string_view text, std::size_t at, std::string_view delimiter) {
  if (!is_one_of(delimiter, {",", ";", "\t"}) || at >= text.size() || text[at] != '"') return at;
  for (std::size_t quote = text.find('"', at + 1); quote != kNone; quote = text.find('"', quote + 2)) {
    if (!text.substr(quote + 1).starts_with('"')) return quote;
  }
  return at;
}

// What stands between the first title and the next one that we know.
std::string delimiter_of(std::string_view line) {
  constexpr std::size_t kBeyondAnyDelimiter = 40;
  const auto is_of_title = [](char c) { return is_letter(c) || c == '"'; };
  const auto* start = std::ranges::find_if_not(line, is_of_title);
  const std::string_view between(start, std::find_if(start, line.end(), is_of_title));
  return std::string(between.size() > kBeyondAnyDelimiter ? "?" : between == "\t" ? between : trim(between));
}

std::string_view unquoted(std::string_view cell) {
  return cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"') ? cell.substr(1, cell.size() - 2)
                                                                         : cell;
}

}  // namespace

void SacctTable::set_columns(const std::vector<std::string_view>& titles) {
  for (const std::string_view title : titles) {
    columns_.push_back(find_sacct_column(unquoted(title)));
    if (columns_.back() && columns_.back()->is_free_text) free_text_.push_back(columns_.size() - 1);
  }
  std::ranges::sort(free_text_, [&](std::size_t a, std::size_t b) { return columns_[a] < columns_[b]; });
}

std::optional<SacctTable> SacctTable::from_header(std::string_view line) {
  const std::string plain = lower(line);
  // A home-made log of GPUs may name the job too.
  if (!contains(plain, "jobid") || contains(plain, "util") || contains(plain, "gpu") ||
      contains(plain, "power"))
    return std::nullopt;
  SacctTable table;
  table.header_ = line;
  table.delimiter_ = delimiter_of(trim(line));
  table.set_columns(table.delimiter_.empty() ? words(line) : table.cut(line));
  const auto has = [&](const char* title) {
    return std::ranges::count(table.columns_, find_sacct_column(title)) > 0;
  };
  const bool is_sacct =
      (has("jobid") || has("jobidraw")) &&
      (has("state") || has("elapsed") || has("elapsedraw") || has("alloctres") || has("end"));
  return is_sacct ? std::optional(std::move(table)) : std::nullopt;
}

Result<SacctTable> SacctTable::from_columns(std::string_view columns, std::string_view line) {
  SacctTable table;
  table.set_columns(split(columns, ','));
  for (const char* delimiter : {"|#", "|", "\t", ";"}) {
    table.delimiter_ = delimiter;
    if (table.read(line)) return table;
  }
  return fail("this row does not fit the {} of --columns", counted(std::ssize(table.columns_), "field"));
}

std::optional<SacctTable> SacctTable::from_xdmod_row(std::string_view line) {
  auto table = from_columns(kXdmodColumns, line);
  if (!table || !table->read(line)->submit) return std::nullopt;
  table->times_are_utc_ = true;
  return std::move(*table);
}

bool SacctTable::take_decoration(std::string_view line) {
  if (!line.starts_with("--") || line.find_first_not_of("- ") != kNone) return line == header_;
  spans_.clear();
  for (const std::string_view dashes : words(line))
    spans_.emplace_back(dashes.data() - line.data(), dashes.size());
  return true;
}

std::vector<std::string_view> SacctTable::cut(std::string_view text) const {
  std::vector<std::string_view> cells;
  cells.reserve(columns_.size());
  if (delimiter_.empty()) {
    for (const auto& [at, size] : spans_) cells.push_back(text.substr(std::min(at, text.size()), size));
    return cells;
  }
  for (std::size_t at = 0; at != kNone;) {
    const std::size_t end = text.find(delimiter_, end_of_quoted(text, at, delimiter_));
    cells.push_back(text.substr(at, end - at));
    at = end == kNone ? end : end + delimiter_.size();
  }
  return cells;
}

bool SacctTable::is_incomplete(std::string_view text) const {
  return !delimiter_.empty() && cut(text).size() < columns_.size();
}

std::optional<SacctRow> SacctTable::read_cells(const std::vector<std::string_view>& cells,
                                               std::size_t wide_column) const {
  const std::size_t surplus = cells.size() - columns_.size();
  const bool may_be_quoted = is_one_of(delimiter_, {",", ";", "\t"});
  SacctRow row;
  row.times_are_utc = times_are_utc_;
  for (std::size_t i = 0; i < columns_.size() && row.is_sound; ++i) {
    if (!columns_[i]) continue;
    const std::string_view value =
        trim(i == wide_column ? std::string_view(cells[i].begin(), cells[i + surplus].end())
                              : cells[i > wide_column ? i + surplus : i]);
    const std::string_view inside = may_be_quoted ? unquoted(value) : value;
    if (inside.empty()) continue;
    if (inside.size() == value.size()) {
      columns_[i]->set(row, value);
    } else {
      columns_[i]->set(row, replace_all(inside, "\"\"", "\""));
    }
  }
  return row.complete() ? std::optional(std::move(row)) : std::nullopt;
}

std::optional<SacctRow> SacctTable::read(std::string_view text) const {
  const auto cells = cut(text);
  if (cells.size() <= columns_.size())
    return cells.size() == columns_.size() ? read_cells(cells, kNone) : std::nullopt;
  for (const std::size_t column : free_text_) {
    if (auto row = read_cells(cells, column)) return row;
  }
  return std::nullopt;
}

}  // namespace fw
