#include "formats/gpu_log/rows/quick_rows.h"

#include <cmath>
#include <cstring>

#include "core/base/text.h"

namespace fw {
namespace {

constexpr std::size_t kMinuteLength = 17;  // "2026/03/14 09:00:"

// Takes what is expected from the front of a line. After a false, it is of no more use.
class Scanner {
 public:
  explicit Scanner(std::string_view line) : at_(line.data()), end_(at_ + line.size()) {}

  std::size_t left() const { return end_ - at_; }

  bool take(char c) {
    if (at_ == end_ || *at_ != c) return false;
    ++at_;
    return true;
  }

  bool take(std::string_view text) {
    if (left() < text.size()) return false;
    // For a few bytes, a call costs more than a loop.
    constexpr std::size_t kFew = 4;
    for (std::size_t i = 0; i < std::min(kFew, text.size()); ++i) {
      if (at_[i] != text[i]) return false;
    }
    if (text.size() > kFew && std::memcmp(at_, text.data(), text.size()) != 0) return false;
    at_ += text.size();
    return true;
  }

  bool take_any_cell() {
    const char* const start = at_;
    if (take("[G")) return false;  // "[GPU is lost]"
    while (at_ < end_ && *at_ != ',' && *at_ != '"' && *at_ != '\0') ++at_;
    return at_ > start && !is_space(at_[-1]);
  }

  // "07" or "07.123".
  bool take_seconds(Millis& time) {
    std::uint64_t digits = 0;
    if (take_digits(digits) != 2) return false;
    const bool has_fraction = take('.');
    if (has_fraction && take_digits(digits) != 3) return false;
    time = static_cast<Millis>(digits) * (has_fraction ? 1 : kSecond);
    return time < kMinute;
  }

  // To the same value as the parser's.
  bool take_number(const ColumnValues& column, bool point_is_proven, double& value) {
    static constexpr double kPowers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                         1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    constexpr double kLeastMarker = 0x7ffffff0;
    std::uint64_t digits = 0;
    const std::size_t whole = take_digits(digits);
    if (whole == 0) {
      value = NAN;
      return take("[N/A]") || take("N/A") || take("[Not Supported]");
    }
    if (take('x')) {
      if (whole != 1 || digits != 0) return false;
      const char* const start = at_;
      value = take_any_cell() ? static_cast<double>(parse_integer({start, at_}, 16).value_or(-1)) : -1;
      return value >= 0 && value < kLeastMarker;
    }
    const std::size_t decimals = point_is_proven && take('.') ? take_digits(digits) : 0;
    // Below 2^53, one division is rounded as the decimal is.
    if (whole + decimals >= std::size(kPowers)) return false;
    auto number = static_cast<double>(static_cast<std::int64_t>(digits));
    if (decimals > 0) number /= kPowers[decimals];
    if (number >= kLeastMarker && (number <= kLeastMarker + 3 || number >= 0x1p47)) return false;
    value = number;
    return !take(' ') ||
           (!column.cell_unit.empty() && take(column.cell_unit) && column.column.scale == column.cell_scale);
  }

 private:
  std::size_t take_digits(std::uint64_t& digits) {
    const char* const start = at_;
    for (; at_ < end_ && is_digit(*at_); ++at_) digits = digits * 10 + (*at_ - '0');
    return at_ - start;
  }

  const char *at_, *end_;
};

}  // namespace

void QuickRows::plan(const Layout& layout, const std::vector<std::size_t>& table_columns) {
  is_planned_ = true;
  int times = 0;
  bool is_plain = layout.delimiter == ',';
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    const Column& column = layout.columns[i];
    times += column.role == Role::kTime;
    is_plain &= column.role != Role::kDate && (column.role == Role::kMetric || !holds_numbers(column));
    cells_.push_back({column.role == Role::kIgnored ? Use::kSkip
                      : column.role == Role::kTime  ? Use::kTime
                      : holds_numbers(column)       ? Use::kNumber
                                                    : Use::kIdentity,
                      table_columns[i]});
  }
  if (!is_plain || times != 1) cells_.clear();
}

void QuickRows::learn(const Layout& layout, const std::vector<std::size_t>& table_columns,
                      const std::vector<std::string_view>& cells, const Row& row) {
  if (!is_planned_) plan(layout, table_columns);
  minute_.clear();
  if (cells_.empty() || row.time == kNoTime || row.time != row.day_first_time ||
      row.smi_error != SmiError::kNone)
    return;
  if (spellings_.size() <= row.identity) spellings_.resize(row.identity + 1);
  std::vector<std::string>& spelled = spellings_[row.identity].cells;
  spelled.resize(cells.size());
  std::string_view time;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells_[i].use == Use::kTime) time = cells[i];
    if (cells_[i].use == Use::kIdentity) spelled[i] = cells[i];
    // Such a row is spelled unlike a plain one, and may count as another GPU's.
    if (cells[i].empty() || cells[i].find_first_of(",\"") != std::string_view::npos) return spelled.clear();
  }
  Scanner seconds(time.substr(std::min(time.size(), kMinuteLength)));
  Millis into = 0;
  if (!seconds.take_seconds(into) || seconds.left() > 0 || time[kMinuteLength - 1] != ':' ||
      time[kMinuteLength - 4] != ':')
    return spelled.clear();
  spellings_[std::exchange(last_, row.identity)].next = row.identity;
  minute_ = time.substr(0, kMinuteLength);
  minute_start_ = row.time - into;
  is_local_ = row.is_local;
}

std::size_t QuickRows::add(std::string_view line, RowTable& table) {
  if (minute_.empty()) return 0;
  const std::uint32_t identity = spellings_[last_].next;
  const std::vector<std::string>& spelled = spellings_[identity].cells;
  if (spelled.empty()) return 0;
  Scanner rest(line);
  Millis into = 0;
  std::size_t last_length = 0;
  for (std::size_t i = 0; i < spelled.size(); ++i) {
    if (i == 0 || !rest.take(", ")) {
      if (i > 0 && !rest.take(',')) return 0;
      rest.take(' ');
    }
    last_length = rest.left();
    Cell& cell = cells_[i];
    const bool is_read = cell.use == Use::kNumber     ? rest.take_number(table.columns[cell.column],
                                                                         table.proves_decimal_point, cell.value)
                         : cell.use == Use::kIdentity ? rest.take(spelled[i])
                         : cell.use == Use::kTime     ? rest.take(minute_) && rest.take_seconds(into)
                                                      : rest.take_any_cell();
    if (!is_read) return 0;
  }
  if (rest.left() > 0) return 0;
  const std::size_t rows = table.rows.size();
  for (const Cell& cell : cells_) {
    if (cell.use != Use::kNumber) continue;
    std::vector<double>& values = table.columns[cell.column].values;
    if (values.size() != rows) values.resize(rows, NAN);
    values.push_back(cell.value);
  }
  table.rows.push_back({minute_start_ + into, minute_start_ + into, identity, is_local_});
  last_ = identity;
  return last_length;
}

}  // namespace fw
