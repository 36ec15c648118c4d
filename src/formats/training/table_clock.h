#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "formats/training/steps/step_record.h"

namespace fw {

// The column that tells the time in a table whose rows also say how long each step took.
class TableClock {
 public:
  // The titles are in lower case.
  static std::optional<TableClock> find(const std::vector<std::string>& titles);

  std::size_t column() const { return column_; }
  // Bare numbers show their unit by how far they move from one row to the next.
  bool knows_unit() const { return unit_.has_value(); }
  void find_unit(double first, double second);
  void stamp(double value, StepRecord& record) const;

 private:
  std::size_t column_ = 0;
  std::optional<double> unit_;
};

// Whether the table has a column for a step's own length, or for its wait.
bool has_durations(const std::vector<std::string>& titles);

}  // namespace fw
