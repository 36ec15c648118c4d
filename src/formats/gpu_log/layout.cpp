#include "formats/gpu_log/layout.h"

#include <algorithm>

#include "core/text.h"
#include "formats/text/cells.h"
#include "formats/text/timestamp.h"

namespace fw {
namespace {

constexpr std::size_t kMostColumns = 1024;
constexpr char kDelimiters[] = {',', ';', '\t', '|', kBlanks};

std::size_t count_role(const std::vector<Column>& columns, bool (*wanted)(Role)) {
  return std::count_if(columns.begin(), columns.end(),
                       [&](const Column& column) { return wanted(column.role); });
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
  while (cells.size() > columns.size() && cells.back().empty()) cells.pop_back();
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
  const bool commented = trim(line).starts_with('#');
  if (commented) line = trim(line).substr(1);
  std::optional<Layout> best;
  std::vector<std::string_view> cells;
  for (const char delimiter : kDelimiters) {
    split_cells(line, delimiter, cells);
    if (cells.size() > kMostColumns) continue;
    if (std::any_of(cells.begin(), cells.end(), [](auto cell) { return !cell.empty() && is_digit(cell[0]); }))
      continue;
    Layout layout{delimiter, renamed_columns(cells, choices)};
    const std::size_t known = count_role(layout.columns, is_known);
    const bool is_long = count_role(layout.columns, is_metric) == 0;
    if (is_long && !names_fields_and_values(layout.columns)) continue;
    for (Column& column : layout.columns) {
      if (!is_long && (column.role == Role::kField || column.role == Role::kValue))
        column.role = Role::kIgnored;
    }
    // A sentence that mentions power is no header.
    if (delimiter == kBlanks &&
        (best || known < 2 || (known * 2 <= cells.size() && layout.columns[0].role == Role::kIgnored)))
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
  const auto first = std::find_if(lines.begin(), lines.end(),
                                  [&](auto& line) { return likeliest_cells(line).size() == width; });
  auto layout = layout_from_list(*first, {.in_order = titles});
  if (layout) layout->assumption = assumption + ". --columns names them otherwise.";
  return layout;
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
