#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "store/ledger/usage/cell_block.h"

// An SQL server takes seconds to hand over a million rows. So the table usage_cache keeps copies of rows that
// ended a while ago, in blocks by their ends. Whatever it lacks is read from the table itself.
namespace fw {

// What is read of a table whose rows each cover some time.
struct TimedRows {
  const char *table, *start, *end;  // It has an index on these two columns. The end may be NULL.
  Millis unit;                      // Of both.
  // Expressions. In them, {cut} is true for a row that reaches out of the period. The start and the end come
  // before these numbers.
  std::vector<std::string> texts, numbers;
};

// The rows last only for the visit.
using RowsVisitor = std::function<void(std::span<const CellBlock::Row>)>;

// Those that meet the period, and those without an end that start before its end.
Result<void> visit_timed_rows(Database& ledger, const TimedRows& source, TimeRange period, Names& names,
                              const RowsVisitor& visit);

// A transaction calls it before it writes rows that end in `ends`, which is in the table's unit.
Result<void> drop_cached_rows(Database& ledger, const char* table, TimeRange ends);

// Makes the blocks that are missing.
Result<void> cache_timed_rows(Database& ledger, const TimedRows& source, Millis now);

}  // namespace fw
