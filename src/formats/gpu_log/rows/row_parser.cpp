#include "formats/gpu_log/rows/row_parser.h"

#include <cmath>
#include <limits>

#include "core/base/text.h"
#include "core/limits/tables.h"
#include "formats/gpu_log/columns/column_units.h"
#include "formats/gpu_log/lost_gpus.h"
#include "formats/nvidia/dcgm_fields.h"
#include "formats/text/cells.h"

namespace fw {
namespace {

constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

// In a column of any field's values, what is blank depends on the field.
bool is_blank_marker(double value, const Column& column) {
  return (column.role == Role::kMetric || column.role == Role::kXid) &&
         is_dcgm_blank(value, column.metric ? column.metric->unit : Unit::kCount);
}

std::optional<WrittenNumber> parse_cell(std::string_view cell, const Column& column) {
  if (is_missing_cell(cell)) return WrittenNumber{kNone};
  if (column.role == Role::kField) {
    const DcgmField* field = find_dcgm_field(cell);
    return WrittenNumber{field ? static_cast<double>(field - dcgm_fields().data()) : kNone};
  }
  if (column.role == Role::kRun) return WrittenNumber{static_cast<double>(stable_hash(cell) >> 12)};
  if (column.bit && is_letter(cell[0])) {
    const std::string word = lower(cell);
    if (is_one_of(word, {"active", "yes", "true"})) return WrittenNumber{1};
    if (is_one_of(word, {"not active", "no", "false"})) return WrittenNumber{0};
  }
  auto number = parse_written_number(cell);
  // "1200MiB / 24576MiB" and "70/300 W".
  if (const std::size_t slash = number ? number->unit.find('/') : std::string_view::npos;
      slash != std::string_view::npos) {
    const auto whole = parse_written_number(trim(number->unit.substr(slash + 1)));
    if (whole) number->unit = slash > 0 ? trim(number->unit.substr(0, slash)) : whole->unit;
  }
  return number;
}

// Times that are bare numbers are kept as any other column's, until all rows show which column is the clock.
bool is_bare_number(std::string_view cell) {
  constexpr std::size_t kCompactTime = 14;  // "20260314100000"
  return cell.size() != kCompactTime && parse_number(cell);
}

// A title such as "time_utc" gives the zone of times that have none.
std::optional<Timestamp> parse_time_under(const std::string& title, std::string_view cell) {
  const auto stamp = parse_timestamp(cell);
  const bool says_utc = stamp && stamp->is_local &&
                        (contains(title, "utc") || contains(title, "UTC") || contains(title, "GMT"));
  return says_utc ? parse_timestamp(fmt::format("{} UTC", cell)) : stamp;
}

// Brings a cell that carries its own unit to the column's, which the first such cell may set.
bool convert_unit(WrittenNumber& number, ColumnValues& target) {
  if (number.unit.empty() || (target.column.role == Role::kFigure && number.unit == "%")) return true;
  if (number.unit != target.cell_unit) {
    const auto scale =
        unit_scale(number.unit, target.column.metric ? target.column.metric->unit : Unit::kSeconds);
    if (!scale) return false;
    target.cell_unit = number.unit;
    target.cell_scale = *scale;
  }
  if (!target.column.scale) target.column.scale = target.cell_scale;
  number.value *= target.cell_scale / *target.column.scale;
  return true;
}

}  // namespace

void RowParser::use(Layout layout) {
  layout_ = std::move(layout);
  table_columns_.clear();
  role_positions_.clear();
  quick_ = {};
  const auto& columns = layout_->columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto [held, is_new] = role_positions_.emplace(columns[i].role, i);
    if (columns[i].rank < columns[held->second].rank) held->second = i;
  }
  time_positions_.clear();
  has_own_times_ = role_positions_.contains(Role::kDate);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].role == Role::kTime) time_positions_.push_back(i);
    has_own_times_ |= columns[i].role == Role::kTime && !columns[i].is_guessed;
  }
  std::ranges::stable_sort(time_positions_, {}, [&](std::size_t i) { return columns[i].rank; });
  if (!table_.rows.empty()) return;
  table_.columns.clear();
  words_at_first_.clear();
  number_columns_ = 0;
}

bool RowParser::take_units(std::string_view line) {
  if (trim(line).starts_with('#')) line = trim(line).substr(1);
  split_cells(line, layout_->delimiter, cells_);
  if (cells_.empty() ||
      std::any_of(cells_.begin(), cells_.end(), [](auto cell) { return !cell.empty() && is_digit(cell[0]); }))
    return false;
  // The unit lines of dmon and dcgmi are ragged and cut short; their names already tell the units.
  if (layout_->delimiter == kBlanks || is_one_of(lower(cells_[0]), {"id", "idx", "yyyymmdd"})) return true;
  if (cells_.size() != layout_->columns.size()) return false;
  bool any_unit = false;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    Column& column = layout_->columns[i];
    std::string_view unit = cells_[i];
    if (unit.size() > 2 && (unit[0] == '[' || unit[0] == '(')) unit = unit.substr(1, unit.size() - 2);
    const bool has_unit = column.metric || column.role == Role::kTime;
    const auto scale =
        has_unit ? unit_scale(unit, column.metric ? column.metric->unit : Unit::kSeconds) : std::nullopt;
    if (scale) column.scale = scale;
    any_unit |= scale.has_value();
  }
  if (any_unit) use(Layout(*layout_));
  return any_unit;
}

void RowParser::bind_columns() {
  std::multimap<std::string, std::size_t>
      unbound;  // A title that appears twice in one header is two columns.
  for (std::size_t i = 0; i < table_.columns.size(); ++i) unbound.emplace(table_.columns[i].column.title, i);
  for (const Column& column : layout_->columns) {
    const auto [first, last] = unbound.equal_range(column.title);
    const auto same = std::find_if(first, last, [&](const auto& entry) {
      return table_.columns[entry.second].column.metric == column.metric;
    });
    table_columns_.push_back(same == last ? table_.columns.size() : unbound.extract(same).mapped());
    if (table_columns_.back() < table_.columns.size()) continue;
    table_.columns.push_back({column});
    words_at_first_.push_back(column.is_guessed ? std::optional<std::int64_t>(0) : std::nullopt);
    number_columns_ += holds_numbers(column);
  }
}

std::string_view RowParser::cell_of(Role role) const {
  const auto position = role_positions_.find(role);
  return position == role_positions_.end() || is_missing_cell(cells_[position->second])
             ? ""
             : cells_[position->second];
}

Result<void> RowParser::read_identity(RowIdentity& identity) const {
  identity.node = cell_of(Role::kNode);
  identity.uuid = cell_of(Role::kUuid);
  identity.bus = cell_of(Role::kBus);
  identity.name = cell_of(Role::kName);
  identity.slice = cell_of(Role::kSlice);
  const std::string_view cell = cell_of(Role::kGpu);
  if (cell.empty()) return {};
  const std::size_t digits = std::find_if(cell.begin(), cell.end(), is_digit) - cell.begin();
  const std::string prefix = lower(trim(cell.substr(0, digits)));
  const auto index = parse_written_number(cell.substr(digits));
  if (index && index->unit.empty() && index->value < 1e6 && index->value == std::floor(index->value)) {
    const std::string number = fmt::format("{:.0f}", index->value);
    if (is_one_of(prefix, {"", "gpu", "gpu:", "gpu_", "gpu-", "cuda:", "nvidia", "card"}))
      identity.gpu = number;
    // dcgmi numbers MIG instances across the node, without naming their board.
    if (is_one_of(prefix, {"gpu-i", "gpu-ci"}))
      identity.gpu = fmt::format("{}{}", prefix == "gpu-i" ? "I" : "CI", number);
    if (!identity.gpu.empty()) return {};
  }
  if (!is_letter(cell[0])) return fail("{} is not a GPU index", quoted_excerpt(cell));
  (cell.starts_with("GPU-") || cell.starts_with("MIG-") ? identity.uuid : identity.name) = cell;
  return {};
}

Result<void> RowParser::read_time(Row& row, RowIdentity& identity, std::string& text) const {
  std::optional<Timestamp> stamp;
  std::string_view unreadable;
  bool has_number = false;
  for (const std::size_t position : time_positions_) {
    const std::string_view cell = cells_[position];
    if (is_bare_number(cell)) {
      has_number = true;
      continue;
    }
    const auto one = parse_time_under(layout_->columns[position].title, cell);
    const bool is_written = one && !one->is_number;
    if (is_written && (!stamp || (stamp->form == Timestamp::Form::kTimeOfDay && one->form != stamp->form)))
      std::tie(stamp, text) = std::pair(one, cell);
    if (is_written || is_missing_cell(cell)) continue;
    const auto number = parse_written_number(cell);
    const bool is_number = number && (number->unit.empty() || unit_scale(number->unit, Unit::kSeconds));
    has_number |= is_number;
    if (!is_number && unreadable.empty() && !layout_->columns[position].is_guessed) unreadable = cell;
  }
  if (const std::string_view date = cell_of(Role::kDate);
      !date.empty() && unreadable.empty() && (!stamp || stamp->form == Timestamp::Form::kTimeOfDay)) {
    text = stamp ? fmt::format("{} {}", date, text) : std::string(date);
    stamp = parse_timestamp(text);
    if (stamp && stamp->form == Timestamp::Form::kNumber) stamp.reset();
    if (!stamp && !has_number) return fail("{} is not a time", quoted_excerpt(text));
  }
  if (!stamp)
    return unreadable.empty() ? Result<void>() : fail("{} is not a time", quoted_excerpt(unreadable));
  row = row_at(*stamp);
  identity.has_year_first = stamp->form == Timestamp::Form::kDated && text.size() > 4 &&
                            std::all_of(text.begin(), text.begin() + 4, is_digit);
  identity.time_form = stamp->form;
  identity.has_seconds = stamp->has_seconds;
  return {};
}

Result<void> RowParser::read_numbers() {
  const auto& columns = layout_->columns;
  numbers_.assign(columns.size(), std::nullopt);
  Result<void> doubt;
  bool has_reading = false;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].role == Role::kTime ? contains(cells_[i], ":") : !holds_numbers(columns[i])) continue;
    auto number = parse_cell(cells_[i], columns[i]);
    if (number && convert_unit(*number, table_.columns[table_columns_[i]])) numbers_[i] = number;
    if (columns[i].role == Role::kTime) continue;
    has_reading |= numbers_[i] && !std::isnan(numbers_[i]->value);
    if (numbers_[i]) continue;
    const Error error =
        fail("{} is not a value for {}", quoted_excerpt(cells_[i]), quoted_excerpt(columns[i].title));
    // A title can mislead: "power" may say "on".
    if (!words_at_first_[table_columns_[i]]) return error;
    if (doubt) doubt = error;
  }
  return has_reading ? Result<void>() : doubt;
}

void RowParser::keep_numbers(std::int64_t line_number) {
  const auto row = static_cast<std::uint32_t>(table_.rows.size());
  for (std::size_t i = 0; i < numbers_.size(); ++i) {
    const Column& column = layout_->columns[i];
    std::optional<std::int64_t>& words = words_at_first_[table_columns_[i]];
    if (!numbers_[i]) {
      if (words && column.metric) ++*words;
      continue;
    }
    const WrittenNumber& number = *numbers_[i];
    if (words && !std::isnan(number.value)) {
      if (*words > 0) table_.losses[loss::kImpossibleValue] += *words;
      words.reset();
    }
    ColumnValues& target = table_.columns[table_columns_[i]];
    const bool blank = is_blank_marker(number.value, column);
    if (blank) ++table_.losses[loss::kBlankMarker];
    target.values.resize(row, kNone);
    target.values.push_back(blank ? kNone : number.value);
    table_.proves_decimal_point |= number.proven_mark == '.';
    table_.proves_decimal_comma |= number.proven_mark == ',';
    // Tools write points; only spreadsheets, which use other delimiters, group with them.
    if (!number.doubtful_mark || (number.doubtful_mark == '.' && layout_->delimiter != ';')) continue;
    (number.doubtful_mark == '.' ? target.doubtful_points : target.doubtful_commas).push_back(row);
    if (table_.first_doubtful_line == 0) {
      table_.first_doubtful_line = line_number;
      table_.first_doubtful_text = cells_[i];
    }
  }
}

std::uint32_t RowParser::number_of(const RowIdentity& identity, SmiError smi_error) {
  if (const auto known = identity_numbers_.find(identity); known != identity_numbers_.end())
    return known->second;
  // A lost GPU may no longer tell its name or UUID.
  const auto agrees = [&](const RowIdentity& known) {
    return std::ranges::all_of(
        std::array{&RowIdentity::node, &RowIdentity::gpu, &RowIdentity::uuid, &RowIdentity::bus,
                   &RowIdentity::name},
        [&](auto field) { return (identity.*field).empty() || identity.*field == known.*field; });
  };
  const auto alike = smi_error == SmiError::kNone ? table_.identities.end()
                                                  : std::ranges::find_if(table_.identities, agrees);
  const auto number = static_cast<std::uint32_t>(alike - table_.identities.begin());
  if (alike == table_.identities.end()) table_.identities.push_back(identity);
  return identity_numbers_[identity] = number;
}

// pandas calls its row number "index".
void RowParser::drop_row_numbers() {
  const auto position = role_positions_.find(Role::kGpu);
  if (position == role_positions_.end() || table_.rows.size() <= kGpusInAMachine ||
      table_.identities.size() != table_.rows.size() ||
      !is_one_of(normal_title(layout_->columns[position->second].title), {"index", "idx"}))
    return;
  std::vector<RowIdentity> identities = table_.identities;
  for (std::size_t i = 1; i < identities.size(); ++i) {
    if (!natural_less(identities[i - 1].gpu, identities[i].gpu)) return;
  }
  // Without times of their own, they may be one look at many GPUs.
  const bool has_numbers = std::ranges::any_of(table_.columns, [](const ColumnValues& column) {
    return column.column.role == Role::kTime && column.values.size() > 1 &&
           column.values.back() - column.values[0] >= 1;
  });
  if (!has_numbers && table_.rows.back().time - table_.rows[0].time < 2 * kSecond) return;
  table_.identities.clear();
  identity_numbers_.clear();
  for (Row& row : table_.rows) {
    identities[row.identity].gpu.clear();
    row.identity = number_of(identities[row.identity], SmiError::kNone);
  }
  Layout layout = *layout_;
  layout.columns[position->second].role = Role::kIgnored;
  use(std::move(layout));
}

Result<void> RowParser::add(std::string_view line, std::int64_t line_number) {
  if (const std::size_t last_length = quick_.add(line, table_); last_length > 0) {
    last_cell_length_ = last_length;
    return {};
  }
  const auto& columns = layout_->columns;
  layout_->split(line, cells_);
  if (cells_.size() != columns.size())
    return fail("the row has {} where {} are expected", counted(std::ssize(cells_), "column"),
                columns.size());
  if (line.find('\0') != std::string_view::npos) return fail("the row holds NUL bytes");
  Row row;
  RowIdentity identity{.has_bare_gap = contains(line, ",, ")};
  std::string time_text;
  if (auto read = read_identity(identity); !read) return read;
  if (auto read = read_time(row, identity, time_text); !read) return read;
  if (table_columns_.empty()) bind_columns();

  if (auto read = read_numbers(); !read) return read;
  keep_numbers(line_number);
  if (table_.rows.empty()) {
    table_.first_row_line = line_number;
    if (!time_text.empty()) table_.first_time_text = time_text;
    table_.delimiter = layout_->delimiter;
    table_.form = layout_->form;
  }
  row.smi_error = smi_error_in(cells_);
  table_.has_smi_errors |= row.smi_error != SmiError::kNone;
  row.identity = number_of(identity, row.smi_error);
  table_.rows.push_back(row);
  last_cell_length_ = cells_.back().size();
  quick_.learn(*layout_, table_columns_, cells_, row);
  if (constexpr std::size_t kEnoughRows = 1000;
      table_.identities.size() == kEnoughRows && table_.rows.size() == kEnoughRows)
    drop_row_numbers();
  return {};
}

bool RowParser::looks_like_row(std::string_view line) {
  layout_->split(line, cells_);
  const std::size_t width = layout_->columns.size();
  return (cells_.size() * 2 >= width && are_mostly_figures(cells_)) ||
         (cells_.size() == width && layout_->delimiter != kBlanks && width > 1 &&
          std::ranges::any_of(cells_, [](std::string_view cell) { return parse_number(cell).has_value(); }));
}

void RowParser::start_block(std::optional<Timestamp> time) {
  if (has_own_times_) return;
  if (table_.blocks.empty() || table_.blocks.back().first_row < table_.rows.size())
    table_.blocks.push_back({table_.rows.size()});
  if (time) table_.blocks.back().time = time;
}

void RowParser::finish() {
  drop_row_numbers();
  for (std::size_t i = 0; i < table_.columns.size(); ++i) {
    if (words_at_first_[i] > 0) table_.columns[i] = {{table_.columns[i].column.title}};
  }
}

bool RowParser::looks_whole(std::string_view line) {
  layout_->split(line, cells_);
  if (cells_.size() != layout_->columns.size()) return false;
  const auto number = parse_written_number(cells_.back());
  if (number && is_unit(number->unit)) return true;
  return layout_->columns.back().role == Role::kIgnored || cells_.back().size() >= last_cell_length_;
}

Result<void> RowParser::check_limits() const {
  if (table_.identities.size() + table_.lost_lines.size() > limit::kLogGpus.most)
    return limit::kLogGpus.refusal();
  if (table_.columns.size() > limit::kLogColumns.most) return limit::kLogColumns.refusal();
  if (table_.rows.size() * values_in_a_row() > limit::kLogValues.most)
    return fail("{}. Split the log", limit::kLogValues.refusal().message);
  return {};
}

}  // namespace fw
