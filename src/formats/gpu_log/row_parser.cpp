#include "formats/gpu_log/row_parser.h"

#include <cmath>
#include <limits>

#include "core/text.h"
#include "formats/gpu_log/column_units.h"
#include "formats/nvidia/dcgm_fields.h"
#include "formats/text/cells.h"

namespace fw {
namespace {

constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

// In a column of any field's values, what is blank depends on the field.
bool is_blank_marker(double value, const Column& column) {
  return column.role != Role::kValue &&
         is_dcgm_blank(value, column.metric ? column.metric->unit : Unit::kCount);
}

std::optional<WrittenNumber> parse_cell(std::string_view cell, const Column& column) {
  if (is_missing_cell(cell)) return WrittenNumber{kNone};
  if (column.role == Role::kField) {
    const DcgmField* field = find_dcgm_field(cell);
    return WrittenNumber{field ? static_cast<double>(field - dcgm_fields().data()) : kNone};
  }
  if (column.bit && is_letter(cell[0])) {
    const std::string word = lower(cell);
    if (is_one_of(word, {"active", "yes", "true"})) return WrittenNumber{1};
    if (is_one_of(word, {"not active", "no", "false"})) return WrittenNumber{0};
  }
  return parse_written_number(cell);
}

// Brings a cell that carries its own unit to the column's, which the first such cell may set.
bool convert_unit(WrittenNumber& number, ColumnValues& target) {
  if (number.unit.empty()) return true;
  if (number.unit != target.cell_unit) {
    const auto scale =
        target.column.metric ? unit_scale(number.unit, target.column.metric->unit) : std::nullopt;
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
  if (table_.rows.empty()) table_.columns.clear();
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
    const auto scale = column.metric ? unit_scale(unit, column.metric->unit) : std::nullopt;
    if (scale) column.scale = scale;
    any_unit |= scale.has_value();
  }
  if (any_unit) use(Layout(*layout_));
  return any_unit;
}

void RowParser::bind_columns() {
  for (const Column& column : layout_->columns) {
    const auto same = [&](const ColumnValues& known) {
      return known.column.title == column.title && known.column.metric == column.metric;
    };
    std::size_t index = 0;
    // A title that appears twice in one header is two columns.
    while (index < table_.columns.size() &&
           (!same(table_.columns[index]) || std::count(table_columns_.begin(), table_columns_.end(), index)))
      ++index;
    if (index == table_.columns.size()) table_.columns.push_back({column});
    table_columns_.push_back(index);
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
  if (!role_positions_.contains(Role::kTime) && !role_positions_.contains(Role::kDate)) return {};
  const std::string_view date = cell_of(Role::kDate);
  text = cell_of(Role::kTime);
  auto stamp = parse_timestamp(text);
  if (!date.empty() && (!stamp || stamp->form != Timestamp::Form::kDated)) {
    text = stamp && stamp->form == Timestamp::Form::kNumber ? std::string(date)
                                                            : fmt::format("{} {}", date, text);
    stamp = parse_timestamp(text);
  }
  if (!stamp) return fail("{} is not a time", quoted_excerpt(trim(text)));
  row = row_at(*stamp);
  identity.has_year_first = stamp->form == Timestamp::Form::kDated && text.size() > 4 &&
                            std::all_of(text.begin(), text.begin() + 4, is_digit);
  identity.time_form = time_form_code(stamp->form, stamp->has_seconds);
  return {};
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

  numbers_.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!holds_numbers(columns[i])) continue;
    auto number = parse_cell(cells_[i], columns[i]);
    if (!number || !convert_unit(*number, table_.columns[table_columns_[i]])) {
      return fail("{} is not a value for {}", quoted_excerpt(cells_[i]), quoted_excerpt(columns[i].title));
    }
    numbers_[i] = *number;
  }

  const auto row_number = static_cast<std::uint32_t>(table_.rows.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!holds_numbers(columns[i])) continue;
    ColumnValues& target = table_.columns[table_columns_[i]];
    const WrittenNumber& number = numbers_[i];
    const bool blank = is_blank_marker(number.value, columns[i]);
    if (blank) ++table_.losses[loss::kBlankMarker];
    target.values.resize(row_number, kNone);
    target.values.push_back(blank ? kNone : number.value);
    table_.proves_decimal_point |= number.proven_mark == '.';
    table_.proves_decimal_comma |= number.proven_mark == ',';
    // Tools write points; only spreadsheets, which use other delimiters, group with them.
    if (!number.doubtful_mark || (number.doubtful_mark == '.' && layout_->delimiter != ';')) continue;
    (number.doubtful_mark == '.' ? target.doubtful_points : target.doubtful_commas).push_back(row_number);
    if (table_.first_doubtful_line == 0) {
      table_.first_doubtful_line = line_number;
      table_.first_doubtful_text = cells_[i];
    }
  }
  if (table_.rows.empty()) {
    table_.first_row_line = line_number;
    table_.first_time_text = time_text;
    table_.delimiter = layout_->delimiter;
    if (role_positions_.contains(Role::kTime))
      table_.seconds_per_time_unit = columns[role_positions_[Role::kTime]].scale.value_or(1);
  }
  const auto [known, is_new] = identity_numbers_.try_emplace(identity, table_.identities.size());
  if (is_new) table_.identities.push_back(identity);
  row.identity = known->second;
  table_.rows.push_back(row);
  last_cell_length_ = cells_.back().size();
  quick_.learn(*layout_, table_columns_, cells_, row);
  return {};
}

bool RowParser::looks_whole(std::string_view line) {
  layout_->split(line, cells_);
  if (cells_.size() != layout_->columns.size()) return false;
  const auto number = parse_written_number(cells_.back());
  if (number && is_unit(number->unit)) return true;
  return layout_->columns.back().role == Role::kIgnored || cells_.back().size() >= last_cell_length_;
}

Result<void> RowParser::check_limits() const {
  if (table_.identities.size() > kMostIdentities)
    return fail("the log names more than {} GPUs", kMostIdentities);
  if (table_.rows.size() * table_.columns.size() > kMostValues)
    return fail("the log holds more than {} million cells; split it", kMostValues / 1'000'000);
  return {};
}

}  // namespace fw
