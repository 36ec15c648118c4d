#pragma once

#include "formats/gpu_log/rows/quick_rows.h"
#include "formats/gpu_log/rows/row_table.h"

namespace fw {

// Parses lines into a RowTable.
class RowParser {
 public:
  void use(Layout layout);
  bool has_layout() const { return layout_.has_value(); }
  const Layout& layout() const { return *layout_; }
  // Takes a line such as ",%,W" as the columns' units. False if it is something else.
  bool take_units(std::string_view line);

  // Adds the row, or says why it cannot be read and leaves the table as it was.
  Result<void> add(std::string_view line, std::int64_t line_number);
  // Whether a last line with no newline ends no shorter than the row before it.
  bool looks_whole(std::string_view line);
  Result<void> check_limits() const;
  // Whether a line that could not be read seems to be a row all the same.
  bool looks_like_row(std::string_view line);
  // For a header, or a line that is only a time.
  void start_block(std::optional<Timestamp> time);
  bool has_own_times() const { return has_own_times_; }
  // What a row takes to hold, counting its time and identity as three values.
  std::size_t values_in_a_row() const { return 3 + number_columns_; }
  // Settles what only the last row can.
  void finish();

  RowTable& table() { return table_; }

 private:
  std::string_view cell_of(Role role) const;
  Result<void> read_identity(RowIdentity& identity) const;
  Result<void> read_time(Row& row, RowIdentity& identity, std::string& text) const;
  Result<void> read_numbers();
  void keep_numbers(std::int64_t line_number);
  std::uint32_t number_of(const RowIdentity& identity, SmiError smi_error);
  void drop_row_numbers();
  void bind_columns();

  RowTable table_;
  std::optional<Layout> layout_;
  std::map<Role, std::size_t> role_positions_;
  std::vector<std::size_t> time_positions_;  // Best first.
  bool has_own_times_ = false;
  std::vector<std::size_t> table_columns_;  // For each position of the layout, once bound.
  std::map<RowIdentity, std::uint32_t> identity_numbers_;
  std::vector<std::string_view> cells_;
  std::vector<std::optional<WrittenNumber>> numbers_;
  // For each of the table's columns, how many cells were no number before the first that was.
  std::vector<std::optional<std::int64_t>> words_at_first_;
  std::size_t number_columns_ = 0;
  std::size_t last_cell_length_ = 0;
  QuickRows quick_;
};

}  // namespace fw
