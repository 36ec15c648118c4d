#include "formats/gpu_log/columns/layout.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/limits/tables.h"
#include "formats/gpu_log/codecarbon.h"
#include "formats/gpu_log/columns/column_units.h"
#include "formats/gpu_log/columns/hwinfo.h"
#include "formats/text/cells.h"
#include "formats/text/timestamp.h"

namespace fw {
namespace {

constexpr char kDelimiters[] = {',', ';', '\t', '|', kBlanks};

std::size_t count_role(const std::vector<Column>& columns, bool (*wanted)(Role)) {
  return std::ranges::count_if(columns, [&](const Column& column) { return wanted(column.role); });
}

bool is_known(Role role) { return role != Role::kIgnored; }
bool is_metric(Role role) { return role == Role::kMetric; }

bool names_fields_and_values(const std::vector<Column>& columns) {
  return count_role(columns, [](Role role) { return role == Role::kField; }) == 1 &&
         count_role(columns, [](Role role) { return role == Role::kValue; }) == 1;
}

// A column that the user named beats one that we recognised.
std::vector<Column> renamed_columns(const std::vector<std::string_view>& cells,
                                    const ColumnChoices& choices) {
  std::vector<std::string> titles(cells.begin(), cells.end());
  std::vector<bool> chosen(cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    for (const auto& [title, meaning] : choices.renames) {
      if (lower(title) != lower(cells[i]) && normal_title(title) != normal_title(cells[i])) continue;
      // The header's own unit holds unless the user gives one.
      const std::size_t unit = cells[i].find_first_of("[(");
      const bool keeps_unit =
          unit != std::string_view::npos && meaning.find_first_of("[(:") == std::string::npos;
      titles[i] = meaning + std::string(keeps_unit ? cells[i].substr(unit) : "");
      chosen[i] = true;
    }
  }
  std::vector<Column> columns = recognise_columns(titles);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    columns[i].title = cells[i];
    columns[i].is_guessed &= !chosen[i];
    columns[i].may_be_peak &= !chosen[i];
    columns[i].rank = chosen[i] ? 0 : columns[i].rank + 1;
  }
  return columns;
}

bool is_skip_mark(std::string_view name) { return is_one_of(lower(name), {"", "-", "_", "skip", "ignore"}); }

// Real fields that no metric comes from. Users paste them with the rest of their query.
bool is_unused_field(std::string_view name) {
  const std::string normal = normal_title(name);
  return normal.starts_with("gpm") || normal.starts_with("clocks_") || normal.starts_with("pcie_link_") ||
         is_one_of(normal,
                   {"mem", "enc", "dec", "jpg", "ofa", "bar1", "ccpm", "tviol", "pci", "pstate", "phase",
                    "step", "count", "memory_free", "fbfre", "fbrsv", "saclk", "musam", "gusam"});
}

bool names_something(const std::string& name) { return is_known(recognise_columns({name})[0].role); }

void use_dcgmi_units(std::vector<Column>& columns) {
  for (Column& column : columns) {
    if (column.metric && column.metric->unit == Unit::kRatio && !column.scale) column.scale = 1;
    if (lower(column.title) == "pviol")
      column.role = Role::kIgnored;  // Nanoseconds here, unlike dmon's percent.
  }
}

bool is_figure(std::string_view cell) {
  const auto number = cell.empty() || is_letter(cell[0]) ? std::nullopt : parse_written_number(cell);
  return number && (number->unit.empty() || is_unit(number->unit));
}

// As "45 %" and "loss=0.5" do, and "3VCC [V]" does not.
bool holds_figure(std::string_view cell) {
  for (std::size_t i = 1; i + 1 < cell.size(); ++i) {
    const bool joins = cell[i] == '=' || (is_digit(cell[i - 1]) && contains(".:/", cell.substr(i, 1)));
    if (is_digit(cell[i + 1]) && (joins || (cell[i] == ' ' && cell[i - 1] == ':'))) return true;
  }
  return is_figure(cell);
}

// A header is judged by most of its cells. Between blanks they are single words, and then all count.
bool may_be_titles(const std::vector<std::string_view>& cells, char delimiter) {
  if (delimiter == kBlanks)
    return std::ranges::none_of(
        cells, [](std::string_view cell) { return is_digit(cell[0]) || holds_figure(cell); });
  return std::ranges::count_if(cells, holds_figure) * 4 <= std::ssize(cells);
}

std::optional<Layout> layout_of_titles(std::vector<std::string_view>& cells, char delimiter,
                                       const ColumnChoices& choices) {
  // A wrapper that puts the time before each line puts it before the header too.
  if (cells.size() > 1 && contains(cells[0], ":") && parse_timestamp(cells[0])) cells[0] = "timestamp";
  if (!may_be_titles(cells, delimiter)) return std::nullopt;
  Layout layout{delimiter, renamed_columns(cells, choices)};
  if (is_codecarbon_header(layout.columns)) {
    layout.form = Layout::Form::kCodeCarbon;
    return layout;
  }
  if (is_hwinfo_header(layout.columns)) layout.form = Layout::Form::kHwinfo;
  const bool is_long = count_role(layout.columns, is_metric) == 0;
  if ((is_long && !names_fields_and_values(layout.columns)) || lists_processes(layout.columns))
    return std::nullopt;
  for (Column& column : layout.columns) {
    if (!is_long && (column.role == Role::kField || column.role == Role::kValue))
      column.role = Role::kIgnored;
  }
  return layout;
}

// A row can have a cell more than its header says: a script's own time before the tool's, or the milliseconds
// that Python's logging writes after a comma.
void mend_spare_time(std::vector<std::string_view>& cells) {
  const auto time_in = [](std::string_view cell) {
    return contains(cell, ":") ? parse_timestamp(cell).value_or(Timestamp()).month_first : std::nullopt;
  };
  const auto first = time_in(cells[0]), second = time_in(cells[1]);
  if (!first) return;
  const std::string_view joined(cells[0].data(), cells[1].data() + cells[1].size());
  if (cells[1].size() == 3 && joined.size() == cells[0].size() + 4 && time_in(joined)) {
    cells[1] = joined;
  } else if (!second || std::abs(*second - *first) > 2 * kSecond || cells[0].size() == cells[1].size()) {
    return;  // Two rows that are glued together.
  }
  cells.erase(cells.begin());
}

}  // namespace

void Layout::split(std::string_view line, std::vector<std::string_view>& cells) const {
  split_cells(line, delimiter, cells);
  for (std::size_t i = 0; delimiter == kBlanks && i + 1 < cells.size(); ++i) {
    if (cells[i].size() > 6 || !is_letter(cells[i][0]) ||
        !is_one_of(lower(cells[i]), {"gpu", "gpu-i", "gpu-ci"}))
      continue;
    cells[i] = {cells[i].data(), cells[i + 1].data() + cells[i + 1].size()};
    cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(i) + 1);
  }
  // HWiNFO adds the sensors that it finds later to the end of its rows.
  while (cells.size() > columns.size() && (cells.back().empty() || form == Form::kHwinfo)) cells.pop_back();
  if (cells.size() == columns.size() + 1 && columns[0].role == Role::kTime) mend_spare_time(cells);
  // A header that ends in a delimiter has an untitled last column, which rows may lack.
  while (cells.size() < columns.size() && columns[cells.size()].title.empty()) cells.emplace_back();
}

Result<ColumnChoices> ColumnChoices::parse(std::string_view text) {
  ColumnChoices choices;
  if (trim(text).empty()) return choices;
  std::vector<std::string_view> entries;
  split_cells(text, ',', entries);
  for (const std::string_view entry : entries) {
    const std::size_t equals = entry.rfind('=');
    std::string meaning(trim(entry.substr(equals + 1)));
    if (equals == std::string_view::npos) {
      const bool fine = is_skip_mark(meaning) || is_unused_field(meaning) || names_something(meaning);
      const std::string hint = fine ? "" : did_you_mean(normal_title(meaning), known_column_names());
      if (!hint.empty())
        return misuse("--columns: no column is called {}.{} ('-' skips one.)", quoted_excerpt(meaning), hint);
      choices.in_order.push_back(is_skip_mark(meaning) ? "-" : meaning);
      continue;
    }
    std::string title(trim(entry.substr(0, equals)));
    const auto is_key = [](const std::string& name) { return find_metric(normal_title(name)) != nullptr; };
    if (!is_skip_mark(meaning) &&
        ((is_key(title) && !is_key(meaning)) || (names_something(title) && !names_something(meaning) &&
                                                 !closest_match(normal_title(meaning), metric_keys())))) {
      std::swap(title, meaning);
    }
    if (!is_skip_mark(meaning) && !names_something(meaning)) {
      return misuse("--columns: {} is no GPU metric, or has a unit that does not fit it.{}",
                    quoted_excerpt(meaning),
                    is_key(meaning) ? "" : did_you_mean(normal_title(meaning), known_column_names()));
    }
    choices.renames.emplace_back(title, meaning);
  }
  if (!choices.in_order.empty() && !choices.renames.empty()) {
    return misuse("--columns takes every column's name in order, or TITLE=METRIC pairs, but not both");
  }
  if (!choices.in_order.empty() && count_role(recognise_columns(choices.in_order), is_metric) == 0) {
    return misuse("--columns names no GPU metric, such as utilization.gpu or gpu_power");
  }
  return choices;
}

std::optional<Layout> layout_from_header(std::string_view line, const ColumnChoices& choices) {
  if (trim(line).starts_with('|')) return std::nullopt;  // Part of nvidia-smi's boxed table.
  // A crash leaves a hole of NULs in a file, and GPU-Z then goes on with rows.
  line = line.substr(0, line.find(std::string_view("\0\0\0\0", 4)));
  const bool commented = trim(line).starts_with('#');
  if (commented) line = trim(line).substr(1);
  std::optional<Layout> best;
  std::vector<std::string_view> cells;
  for (const char delimiter : kDelimiters) {
    if (delimiter == kBlanks ? best.has_value()
                             : delimiter != ',' && line.find(delimiter) == std::string_view::npos)
      continue;
    split_cells(line, delimiter, cells);
    // Enough is kept of a header that is too wide for it to be refused as that.
    cells.resize(std::min<std::size_t>(cells.size(), limit::kLogColumns.most + 1));
    auto layout = layout_of_titles(cells, delimiter, choices);
    if (!layout) continue;
    const std::size_t known = count_role(layout->columns, is_known);
    // A sentence that mentions power is no header.
    if (delimiter == kBlanks &&
        (known < 2 || (known * 2 <= cells.size() && layout->columns[0].role == Role::kIgnored)))
      continue;
    if (!best || known > count_role(best->columns, is_known)) best = std::move(layout);
  }
  if (best && best->delimiter == kBlanks && normal_title(best->columns[0].title) == "entity")
    use_dcgmi_units(best->columns);
  return best;
}

std::optional<Layout> layout_from_list(std::string_view line, const ColumnChoices& choices) {
  Layout layout{.columns = recognise_columns(choices.in_order)};
  std::vector<std::string_view> cells;
  for (const char delimiter : {';', '\t', '|', ',', kBlanks}) {
    layout.delimiter = delimiter;
    layout.split(line, cells);
    const bool splits_otherwise = delimiter == kBlanks && line.find_first_of(",;") != std::string_view::npos;
    const bool is_whole_line = cells.size() == 1 && (delimiter != ',' || contains(line, ";"));
    if (cells.size() == layout.columns.size() && !splits_otherwise && !is_whole_line) return layout;
  }
  return std::nullopt;
}

std::optional<Layout> layout_from_dmon_rows(const std::vector<std::string>& lines) {
  // Date, time and index, then the default groups as drivers since 535 print them.
  std::vector<std::string> titles = {"date", "time", "gpu", "pwr", "gtemp", "mtemp", "sm",
                                     "mem",  "enc",  "dec", "jpg", "ofa",   "mclk",  "pclk"};
  constexpr std::size_t kFirstPercent = 6, kFirstClock = 12, kFirstExtra = 14;
  std::size_t width = 0, rows = 0, fitting = 0, plain_extras = 0;
  double largest_second_extra = 0;
  for (const std::string& line : lines) {
    const auto cells = likeliest_cells(line);
    if (cells.size() < kFirstExtra || cells[0].size() != 8 ||
        !parse_timestamp(fmt::format("{} {}", cells[0], cells[1])))
      continue;
    if (rows++ == 0) {
      width = cells.size();
      // GPM columns come last, and have no value at first.
      plain_extras = std::find_if(cells.begin() + kFirstExtra, cells.end(), is_missing_cell) - cells.begin() -
                     kFirstExtra;
    }
    const auto at_most_100 = [](std::string_view cell) {
      return cell == "-" || parse_number(cell).value_or(101) <= 100;
    };
    const bool clocks = !at_most_100(cells[kFirstClock]) && !at_most_100(cells[kFirstClock + 1]);
    if (cells.size() == width && clocks &&
        std::all_of(&cells[kFirstPercent], &cells[kFirstClock], at_most_100))
      ++fitting;
    if (cells.size() > kFirstExtra + 1)
      largest_second_extra = std::max(largest_second_extra, parse_number(cells[kFirstExtra + 1]).value_or(0));
  }
  if (rows == 0 || fitting * 10 < rows * 9) return std::nullopt;
  // Two optional groups are two columns wide: PCIe rates, and violations, whose second is 0 or 1.
  if (plain_extras == 2 && largest_second_extra > 1) titles.insert(titles.end(), {"rxpci", "txpci"});
  std::string assumption =
      fmt::format("The log has no header, and was read as nvidia-smi dmon's {}", join(titles, ","));
  if (width > titles.size())
    assumption += fmt::format(", leaving {} unread",
                              counted(static_cast<std::int64_t>(width - titles.size()), "column"));
  titles.resize(width, "-");
  const auto first =
      std::ranges::find_if(lines, [&](auto& line) { return likeliest_cells(line).size() == width; });
  auto layout = layout_from_list(*first, {.in_order = titles});
  if (layout) layout->assumption = assumption + ". --columns names them otherwise.";
  return layout;
}

bool lists_processes(const std::vector<Column>& columns) {
  const auto is_of_process = [](const Column& column) {
    return is_one_of(normal_title(column.title), {"command", "process_name"});
  };
  const auto is_of_whole_gpu = [](const Column& column) {
    return column.metric && column.metric->key != "gpu_memory_used" &&
           !is_one_of(lower(column.title), {"sm", "mem"});
  };
  return count_role(columns, [](Role role) { return role == Role::kProcess; }) > 0 &&
         (std::ranges::any_of(columns, is_of_process) || count_role(columns, is_metric) > 0) &&
         std::ranges::none_of(columns, is_of_whole_gpu);
}

bool is_blank_row(std::string_view line) {
  return line.find_first_not_of(" \t,;\"") == std::string_view::npos;
}

bool are_mostly_figures(const std::vector<std::string_view>& cells) {
  std::size_t figures = 0, marks = 0;
  for (const std::string_view cell : cells) {
    figures += is_figure(cell) || (!cell.empty() && is_digit(cell[0]) && parse_timestamp(cell));
    marks += is_missing_cell(cell);
  }
  return figures > 0 && (figures + marks) * 2 > cells.size();
}

std::vector<std::string_view> likeliest_cells(std::string_view line) {
  std::vector<std::string_view> best, cells;
  for (const char delimiter : kDelimiters) {
    if (delimiter == kBlanks && best.size() > 1) break;
    split_cells(line, delimiter, cells);
    if (cells.size() > best.size()) best = cells;
  }
  return best;
}

}  // namespace fw
