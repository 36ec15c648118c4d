#include "formats/logs/table_parsers.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/limits/output.h"
#include "formats/logs/tools/device_log.h"
#include "formats/text/cells.h"

namespace fw {
namespace {

constexpr auto kNone = std::string_view::npos;
constexpr std::int64_t kFewLines = 3, kLinesAboveAHeader = 2000;

// Most lines are, and must be passed over quickly.
bool is_prose(std::string_view line) {
  constexpr std::size_t kBlock = 16, kEnoughToTell = 46;
  if (line.size() < kEnoughToTell) return false;
  const auto is_small = [](char c) { return static_cast<unsigned char>(c - 'a') < 26; };
  std::size_t small_letters = 0, at = 0;
  // The compiler counts a block of fixed size at once.
  for (; at + kBlock <= line.size(); at += kBlock) {
    std::uint8_t in_block = 0;
    for (std::size_t i = 0; i < kBlock; ++i) in_block += is_small(line[at + i]) ? 1 : 0;
    small_letters += in_block;
  }
  small_letters += std::ranges::count_if(line.substr(at), is_small);
  return 5 * small_letters > 2 * line.size();
}

// Most of its cells are figures, times or marks for "no value".
bool looks_like_row(std::string_view line) {
  constexpr int kLettersOfAWord = 4;
  if (is_prose(line)) return false;
  const auto* mark =
      std::ranges::find_if(line, [](char c) { return c == ',' || c == ';' || c == '\t' || c == '|'; });
  const char delimiter = mark == line.end() ? ' ' : *mark;
  int cells = 0, figures = 0, letters = 0;
  bool has_digit = false, has_letters = false, has_word = false, any_digit = false;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    const char c = at < line.size() ? line[at] : delimiter;
    letters = is_letter(c) ? letters + 1 : 0;
    has_letters |= letters > 1;
    has_word |= letters >= kLettersOfAWord;
    has_digit |= is_digit(c);
    if (c != delimiter) continue;
    cells += has_digit || has_letters ? 1 : 0;
    figures += has_digit && !has_word ? 1 : 0;
    any_digit |= has_digit;
    has_digit = has_letters = has_word = false;
  }
  return any_digit && 2 * figures > cells;
}

bool has_gpu_units(std::string_view line) {
  return contains(line, " MiB") || contains(line, " %") || contains(line, " W,") || line.ends_with(" W");
}

std::size_t width_under(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells;
  split_cells(line, delimiter, cells);
  return cells.size();
}

}  // namespace

TableParsers::TableParsers(LogOptions options, ColumnChoices choices, const FileContext& around)
    : options_(std::move(options)), choices_(std::move(choices)), around_(around) {
  wants_leftovers = wants_cut_lines = true;
  for (const std::string_view cue : {"util", "power", "temp", "memory", "timestamp", "entity", "clock",
                                     "gpu_", "gpu,", "gpu;", "gpu ", "dcgm", "watt", "energy"})
    header_cues_.add(cue, 1);
}

const std::vector<TableParsers::Table*>& TableParsers::tables_of(const Writer& writer) {
  if (!last_) return none_;
  auto found = by_writer_.find(writer.id);
  if (found == by_writer_.end() && writer.is_guessed) found = by_writer_.find(0);
  return found == by_writer_.end() ? none_ : found->second;
}

bool TableParsers::take_row(Table& table, const OutputLine& line) {
  if (table.width == 0 || table.part.has_failed()) return false;
  const Result<bool> taken = table.reader.take_if_row(line);
  if (taken && !*taken) return false;
  if (!taken) table.part.keep(taken.error(), line.number);
  table.part.count_line(line, around_);
  table.part.count_sample(around_.progress);
  table.follows_header = false;
  last_ = &table;
  return true;
}

bool TableParsers::take_first(const OutputLine& line) {
  Table* const likely = line.writer.id == last_->part.writer ? last_ : nullptr;
  if (likely && take_row(*likely, line)) return true;
  if (likely && all_.size() == 1) return false;
  const auto takes_it = [&](Table* table) { return table != likely && take_row(*table, line); };
  return std::ranges::any_of(tables_of({.id = line.writer.id}), takes_it) ||
         (line.writer.is_guessed && line.writer.id != 0 && std::ranges::any_of(tables_of({}), takes_it));
}

// Recognising titles is slow, and most of a job's lines are sentences.
bool TableParsers::may_be_header(std::string_view text) {
  if (text.empty() || is_digit(text[0]) || text[0] == '[') return false;
  if (!choices_.in_order.empty() || text.find('=') != kNone || contains(text, ": ") || text.ends_with('.'))
    return false;
  const bool has_columns = text.starts_with('#') || contains(text, ",") || contains(text, "  ") ||
                           contains(text, "\t") || contains(text, ";") || contains(text, "|") ||
                           contains(text, "_");
  return has_columns && (!choices_.renames.empty() || header_cues_.find(text) != 0);
}

TableParsers::Table* TableParsers::open(const OutputLine& line) {
  if (all_.size() >= limit::kOutputParts.most) return nullptr;
  last_ = &all_.emplace_back(options_, choices_, line);
  by_writer_[line.writer.id].push_back(last_);
  return last_;
}

void TableParsers::feed(Table& table, const Line& line) {
  if (table.part.has_failed()) return;
  table.offered += trim(line.text).empty() ? 0 : 1;
  table.follows_header = false;
  table.part.keep(table.reader.take(line), line.number);
  if (table.width > 0 || !table.reader.has_layout()) return;
  const auto header = choices_.in_order.empty() ? layout_from_header(line.text, choices_) : std::nullopt;
  const auto listed = header || choices_.in_order.empty() ? header : layout_from_list(line.text, choices_);
  table.delimiter = listed ? listed->delimiter : contains(line.text, ",") ? ',' : kBlanks;
  table.width = listed ? listed->columns.size() : width_under(line.text, table.delimiter);
  table.follows_header = header.has_value();
  table.has_times = !listed || std::ranges::any_of(listed->columns, [](const Column& column) {
    return column.role == Role::kTime && !column.is_guessed;
  });
  table.part.first_line = table.part.last_line = line.number;
  table.part.unknown_lines_before_end = around_.unknown_lines;
  table.unread_rows = 0;
  wants_first_look = true;
}

bool TableParsers::take_header(const OutputLine& line, const Layout& layout) {
  const std::vector<Table*>& own = tables_of(line.writer);
  auto found = std::ranges::find_if(own, [&](const Table* table) {
    return table->delimiter == layout.delimiter && table->width == layout.columns.size();
  });
  if (found == own.end())
    found = std::ranges::find_if(own, [](const Table* table) {
      return table->width == 0 && table->unread_rows < kFewLines && !table->part.has_failed();
    });
  Table* const table = found != own.end() ? *found : open(line);
  if (!table) {
    limit::kOutputParts.count(losses);
    return true;
  }
  feed(*table, line);
  table->follows_header = true;
  last_ = table;
  return true;
}

// Its rows are of processes, and must not be taken for the damage of a table beside it.
bool TableParsers::take_pmon_header(const OutputLine& line) {
  if (!line.text.starts_with('#') || !contains(line.text, " pid ") || !contains(line.text, " sm "))
    return false;
  const std::size_t width = width_under(line.text.substr(1), kBlanks);
  const auto is_it = [&](const Table* table) { return table->part.has_failed() && table->width == width; };
  Table* const table = std::ranges::any_of(tables_of(line.writer), is_it) ? nullptr : open(line);
  if (!table) return true;
  table->delimiter = kBlanks;
  table->width = width;
  table->part.keep(fail("this is a log of processes (nvidia-smi pmon), not of GPUs. nvidia-smi dmon -o DT "
                        "writes one that can be read"),
                   line.number);
  return true;
}

// `date` dates the rows that follow, and it may come before their header.
bool TableParsers::take_time(const OutputLine& line) {
  constexpr std::size_t kTimeLength = 40;
  if (line.text.size() > kTimeLength || !Stamp::of_line(line)) return false;
  if (tables_of(line.writer).empty()) open(line);
  for (Table* table : tables_of(line.writer)) {
    if (!table->has_times) feed(*table, line);
  }
  return true;
}

TableParsers::Table* TableParsers::table_for_row(const OutputLine& line) {
  const std::vector<Table*>& own = tables_of(line.writer);
  Table* likely = nullptr;
  for (Table* table : own) {
    const std::size_t width = table->width > 0 ? width_under(line.text, table->delimiter) : 0;
    if (width < 2 || (table->delimiter == kBlanks && contains(line.text, ","))) continue;
    if (width == table->width) return table;
    // The program may print rows of its own.
    if (is_alone_ || has_gpu_units(line.text) ||
        (table->has_times && contains(line.text, ":") && table->delimiter != kBlanks) ||
        line.end != Line::End::kNewline)
      likely = table;
  }
  if (likely) return likely;
  const auto waiting = std::ranges::find(own, 0U, &Table::width);
  if (waiting == own.end()) return open(line);
  return (*waiting)->offered <= 2 * kLinesAboveAHeader || !choices_.in_order.empty() ||
                 has_gpu_units(line.text)
             ? *waiting
             : nullptr;
}

// The table that is to be told of a line which is none of its rows: as its damage, or as what stands in place
// of its header.
TableParsers::Table* TableParsers::table_for(const OutputLine& line, bool is_row) {
  const std::string_view text = line.text;
  const std::vector<Table*>& own = tables_of(line.writer);
  Table* const latest = own.empty() ? nullptr : line.writer.may_be(last_->part.writer) ? last_ : own.back();
  if (is_alone_ && all_.empty()) return open(line);
  if (is_alone_ && latest && (!is_row || own.size() == 1) &&
      (latest->offered <= kLinesAboveAHeader || (is_row && latest->width > 0) || latest->reader.has_rows()))
    return latest;
  if (is_row) return table_for_row(line);
  if (!latest || latest->width == 0) return nullptr;
  const bool may_be_units = latest->delimiter == kBlanks
                                ? text.starts_with('#') || text.starts_with("ID")
                                : width_under(text, latest->delimiter) == latest->width;
  return (latest->follows_header && may_be_units) || contains(text, "determine the device handle") ? latest
                                                                                                   : nullptr;
}

bool TableParsers::take_leftover(const OutputLine& line) {
  constexpr std::size_t kRowsToTellBy = 50;
  is_alone_ = is_alone_ && !has_other_output();
  const std::string_view text = line.text;
  if (!is_alone_ && trim(text).empty()) return false;
  if (take_pmon_header(line)) return true;
  if (const auto layout = may_be_header(text) ? layout_from_header(text, choices_) : std::nullopt)
    return take_header(line, *layout);
  // "Job 4242 on gpu017" has as many words as --columns may name.
  const auto listed = choices_.in_order.empty() ? std::nullopt : layout_from_list(text, choices_);
  // In a table with times of its own, a time in figures may be all that is left of a row.
  const bool may_be_date = !is_alone_ || (last_ && last_->has_times && !text.empty() && is_letter(text[0]));
  if (may_be_date && !listed && line.end == Line::End::kNewline && take_time(line)) return true;
  const bool is_row =
      looks_like_row(text) || (listed && listed->delimiter != kBlanks && std::ranges::any_of(text, is_digit));
  Table* const table = table_for(line, is_row);
  if (!table) return false;
  const bool had_header = table->width > 0;
  table->unread_rows += is_row ? 1 : 0;
  if (is_row && !had_header && table->gpu_rows.size() < kRowsToTellBy && has_gpu_units(text)) {
    if (table->gpu_rows.empty()) table->first_gpu_row = line.number;
    table->gpu_rows.emplace_back(text);
  }
  feed(*table, {listed && !is_row && !had_header ? "" : text, line.number, line.end});
  return table->width > 0 && !table->part.has_failed() && (is_row || !had_header);
}

bool TableParsers::has_rows() {
  return std::ranges::any_of(
      all_, [](Table& table) { return !table.part.has_failed() && table.reader.has_rows(); });
}

// By themselves, since the lines around them would be taken for their header.
Error TableParsers::explain_gpu_rows(const Table& table) const {
  TableReader reader(options_, choices_);
  Result<void> taken;
  for (std::size_t i = 0; i < table.gpu_rows.size() && taken; ++i)
    taken = reader.take({table.gpu_rows[i], static_cast<std::int64_t>(i + 1)});
  const auto log = taken ? reader.finish(1) : taken.error();
  const std::string& cause = log.error().message;
  return fail("line {}:{}", table.first_gpu_row, cause.substr(cause.find(':') + 1));
}

void TableParsers::finish(Table& table, std::int64_t last_line) {
  Part& part = table.part;
  const bool is_sure = part.has_failed() || table.reader.has_rows() ||
                       (is_alone_ && !choices_.in_order.empty()) ||
                       (table.width > 0 && table.unread_rows >= (is_alone_ ? 1 : kFewLines));
  if (!is_alone_) table.reader.forget_damage();
  if (!part.has_failed()) part.log = table.reader.finish(last_line);
  if (part.log) return;
  part.lines += table.unread_rows;
  if (is_sure) return;
  if (!is_alone_ && table.width == 0 && std::ssize(table.gpu_rows) >= kFewLines) {
    part.log = explain_gpu_rows(table);
  } else {
    part.log = Error{.message = part.log.error().message, .kind = ErrorKind::kAbsent};
  }
}

std::vector<Part> TableParsers::finish(std::int64_t last_line) {
  const auto has_own_rows = [](Table& table) { return table.reader.has_rows(); };
  is_alone_ = is_alone_ && !has_other_output() && std::ranges::count_if(all_, has_own_rows) < 2;
  std::vector<Part> parts;
  for (Table& table : all_) {
    finish(table, last_line);
    parts.push_back(std::move(table.part));
  }
  return parts;
}

}  // namespace fw
