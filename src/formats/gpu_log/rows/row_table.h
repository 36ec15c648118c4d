#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/job/event.h"
#include "formats/gpu_log/columns/layout.h"
#include "formats/text/cells.h"
#include "formats/text/local_time.h"
#include "formats/text/timestamp.h"

namespace fw {

// All that a row says of which GPU it describes, and how it is spelled. Rows of one GPU agree
// in these, so a spelling that appears just once gives away a torn line.
struct RowIdentity {
  std::string node, gpu, uuid, bus, name, slice;
  std::optional<Timestamp::Form> time_form;
  bool has_seconds = false;
  bool has_bare_gap = false;  // An empty cell without the space that the others have.

  bool has_year_first = false;  // Torn, "2026/03/14" would be a day in 2014.

  auto operator<=>(const RowIdentity&) const = default;
};

inline constexpr std::size_t kGpusInAMachine = 16;  // As many as a guess at GPUs without an index allows for.

inline constexpr Millis kNoTime = -kForever;

// What nvidia-smi says in place of a value, from bad to worse.
enum class SmiError : std::uint8_t { kNone, kUnknownError, kNeedsReset, kLost };

struct Row {
  Millis time = kNoTime;  // With dates read month first.
  Millis day_first_time = kNoTime;
  std::uint32_t identity = 0;
  bool is_local = false;
  SmiError smi_error = SmiError::kNone;
};

Row row_at(const Timestamp& stamp);

// One column's values as written, a value per row, NaN where there is none.
struct ColumnValues {
  Column column;
  std::vector<double> values;
  std::vector<std::uint32_t> doubtful_points, doubtful_commas;  // Rows such as "1.234" and "1,234".
  std::string cell_unit;  // The unit that the last cell carried, and its scale.
  double cell_scale = 1;
};

// In a log whose rows have no times, those that follow a header or a line with only a time.
struct RowBlock {
  std::size_t first_row = 0;
  std::optional<Timestamp> time;
};

// The first line in which nvidia-smi says that it has lost a GPU.
struct LostLine {
  std::string index, address;
  std::size_t next_row = 0;
};

// A column of bare numbers that tells the time.
struct NumberClock {
  std::size_t column = 0;
  double seconds_per_unit = 1;
  bool is_epoch = false;
};

// What one part of a large log has settled for those that follow.
struct CarriedOver {
  std::optional<NumberClock> clock;
  RepeatedHour hour;
  std::map<std::pair<std::string, std::string>, std::size_t> gpus_in_turn;  // By node and name.
};

// The rows of one log, parsed but not yet interpreted.
struct RowTable {
  std::vector<Row> rows;
  std::vector<RowIdentity> identities;
  std::vector<ColumnValues> columns;
  Losses losses;
  std::optional<Timestamp::Form> time_form;  // Of most rows; empty when the log has no times.
  std::string first_time_text, first_doubtful_text;
  std::int64_t first_row_line = 0, first_doubtful_line = 0;
  bool proves_decimal_point = false, proves_decimal_comma = false;
  char delimiter = ',';
  Layout::Form form = Layout::Form::kPlain;
  std::vector<RowBlock> blocks;
  bool has_times_between_rows = false;  // The rows' times are those of their blocks.
  bool has_smi_errors = false;
  std::map<std::string, LostLine> lost_lines;
  std::map<std::string, std::string> gpu_names;  // Of a wide table, by index.
  CarriedOver carried;
};

}  // namespace fw
