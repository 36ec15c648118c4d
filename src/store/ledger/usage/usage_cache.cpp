#include "store/ledger/usage/usage_cache.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <future>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/abandon.h"
#include "core/base/text.h"
#include "store/ledger/schema.h"

namespace fw {
namespace {

constexpr std::size_t kRowsInABlock = 4096;

// Here a range of ends includes both of its own.
struct CachedBlock {
  TimeRange ends;
  std::int64_t first_start = 0;
  std::optional<std::int64_t> rows;  // Empty for one that was too large to keep.
};

// In order. A ledger of an earlier release has none.
Result<std::vector<CachedBlock>> cached_blocks(Database& ledger, const TimedRows& source, std::int64_t from) {
  std::vector<CachedBlock> blocks;
  const auto ran = ledger.scan(
      fmt::format("SELECT first_end, last_end, first_start, row_count FROM usage_cache WHERE source = '{}' "
                  "AND last_end >= {} ORDER BY last_end",
                  source.table, from),
      [&](const SqlCells& cells) {
        const auto whole = [&](int column) { return parse_integer(cells.text(column)); };
        blocks.push_back({{whole(0).value_or(0), whole(1).value_or(0)}, whole(2).value_or(0), whole(3)});
      });
  return ran || is_missing_table(ran.error()) ? Result(std::move(blocks)) : ran.error();
}

std::string ending_in(const TimedRows& source, TimeRange ends) {
  return fmt::format("{} BETWEEN {} AND {}", source.end, ends.start, ends.end);
}

std::string select_rows(const TimedRows& source, const std::string& cut, const std::string& where) {
  return fmt::format("SELECT {}, {}, {}, {} FROM {} WHERE {}",
                     replace_all(join(source.texts, ", "), "{cut}", cut), source.start, source.end,
                     join(source.numbers, ", "), source.table, where);
}

// So that no block outlives a change to what is read.
std::string form_of(const TimedRows& source) {
  return fmt::format("{:016x}", stable_hash(select_rows(source, "0", "")));
}

class PeriodReader {
 public:
  PeriodReader(Database& ledger, const TimedRows& source, TimeRange period, Names& names,
               const RowsVisitor& visit)
      : ledger_(ledger),
        source_(source),
        period_{period.start / source.unit, (period.end + source.unit - 1) / source.unit},
        cut_(fmt::format("({} < {} OR {} > {})", source.start, period_.start, source.end, period_.end)),
        visit_(visit) {
    while (blocks_.size() <= kLoadedAhead)
      blocks_.emplace_back(source.texts.size(), 2 + source.numbers.size(), names);
  }

  Result<void> read() {
    auto blocks = cached_blocks(ledger_, source_, period_.start);
    if (!blocks) return blocks.error();
    std::erase_if(*blocks, [](const CachedBlock& cached) { return !cached.rows; });
    std::vector<std::string> conditions;  // Of the rows that the blocks do not give.
    std::int64_t unread = period_.start;
    std::deque<std::future<Result<State>>> loading;
    for (std::size_t i = 0, next = 0; i < blocks->size(); ++i) {
      for (; next < blocks->size() && next <= i + kLoadedAhead; ++next)
        loading.push_back(std::async(std::launch::async | std::launch::deferred, &PeriodReader::load, this,
                                     (*blocks)[next], std::ref(place_of(next))));
      const TimeRange ends{std::max((*blocks)[i].ends.start, period_.start), (*blocks)[i].ends.end};
      const auto state = loading.front().get();
      loading.pop_front();
      if (!state) return state.error();
      Abandonable::check();
      if (*state == State::kStale) {
        stale.push_back(ends);
        continue;
      }
      if (unread < ends.start) conditions.push_back(ending_in(source_, {unread, ends.start - 1}));
      if (*state == State::kLoaded && !visit_whole_rows(place_of(i)))
        conditions.push_back(ending_in(source_, ends) + " AND " + cut_);
      unread = ends.end + 1;
    }
    // As one condition, these would be answered from all the rows that ever began.
    conditions.push_back(ending_in(source_, {unread, kForever}));
    conditions.push_back(fmt::format("{} IS NULL", source_.end));
    for (const std::string& condition : conditions) {
      if (auto done = query(condition); !done) return done;
    }
    return {};
  }

  std::vector<TimeRange> stale;  // The ends of blocks that differ from the table.

 private:
  enum class State { kLoaded, kAfterThePeriod, kStale };

  static constexpr std::size_t kLoadedAhead = 3;  // Of the block that is being visited.

  CellBlock& place_of(std::size_t block) { return blocks_[block % blocks_.size()]; }

  Result<State> load(const CachedBlock& cached, CellBlock& block) {
    if (cached.first_start >= period_.end) return State::kAfterThePeriod;
    const auto packed = fetch(cached);
    if (!packed) return packed.error();
    return !packed->empty() && block.unpack(*packed, *cached.rows) ? State::kLoaded : State::kStale;
  }

  // Nothing, if it is stale. The count tells of a row that has moved to another block, and of rows added or
  // deleted by hand.
  Result<std::string> fetch(const CachedBlock& cached) {
    const std::lock_guard lock(ledger_in_use_);
    const auto count = ledger_.value(
        fmt::format("SELECT COUNT(*) FROM {} WHERE {}", source_.table, ending_in(source_, cached.ends)));
    if (!count) return count.error();
    std::string packed;
    if (parse_integer(count->value_or("")) != cached.rows) return packed;
    const auto ran = ledger_.scan(
        fmt::format("SELECT cells FROM usage_cache WHERE source = '{}' AND last_end = {} AND form = '{}'",
                    source_.table, cached.ends.end, form_of(source_)),
        [&](const SqlCells& cells) { packed = cells.text(0); });
    return ran ? Result(std::move(packed)) : ran.error();
  }

  // False if it left out rows that reach out of the period, of which a block lacks something.
  bool visit_whole_rows(CellBlock& block) {
    bool is_all = true;
    std::vector<CellBlock::Row> rows;
    for (std::size_t i = 0; i < block.size(); ++i) {
      CellBlock::Row row(block, i);
      const TimeRange time{row.whole(), row.whole()};
      if (time.end < period_.start || time.start >= period_.end) continue;
      const bool is_whole = time.start >= period_.start && time.end <= period_.end;
      is_all &= is_whole;
      if (is_whole) rows.emplace_back(block, i);
    }
    visit_(rows);
    return is_all;
  }

  Result<void> query(const std::string& where) {
    CellBlock& block = blocks_.front();
    const auto hand_over = [&] {
      Abandonable::check();
      std::vector<CellBlock::Row> rows;
      rows.reserve(block.size());
      for (std::size_t i = 0; i < block.size(); ++i) rows.emplace_back(block, i);
      visit_(rows);
      block.clear();
    };
    block.clear();
    auto ran = ledger_.scan(
        select_rows(source_, cut_, fmt::format("{} AND {} < {}", where, source_.start, period_.end)),
        [&](const SqlCells& cells) {
          block.add(cells);
          if (block.size() == kRowsInABlock) hand_over();
        });
    hand_over();
    return ran;
  }

  Database& ledger_;
  const TimedRows& source_;
  TimeRange period_;  // In the table's unit.
  std::string cut_;
  std::mutex ledger_in_use_;
  std::deque<CellBlock> blocks_;
  const RowsVisitor& visit_;
};

std::string blob_literal(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string literal = "X'";
  for (const unsigned char byte : bytes) literal += {kDigits[byte >> 4], kDigits[byte & 15]};
  return literal + "'";
}

Result<void> cache_block(Database& ledger, const TimedRows& source, TimeRange ends) {
  constexpr std::size_t kFitsAPacket = 1 << 20;
  if (auto dropped = drop_cached_rows(ledger, source.table, ends); !dropped) return dropped;
  Names unused;
  CellBlock block(source.texts.size(), 2 + source.numbers.size(), unused);
  auto ran = ledger.scan(select_rows(source, "0", ending_in(source, ends)),
                         [&](const SqlCells& cells) { block.add(cells); });
  if (!ran || block.size() == 0) return ran;
  std::int64_t first_start = kForever;
  for (std::size_t i = 0; i < block.size(); ++i)
    first_start = std::min(first_start, CellBlock::Row(block, i).whole());
  const std::string packed = block.pack();
  const bool fits = packed.size() <= kFitsAPacket;
  return ledger.execute(fmt::format("INSERT INTO usage_cache VALUES ('{}', {}, {}, {}, {}, '{}', {})",
                                    source.table, ends.start, ends.end, first_start,
                                    fits ? std::to_string(block.size()) : "NULL", form_of(source),
                                    fits ? blob_literal(packed) : "NULL"));
}

// What does not fill a block is left, and is quick to read as it is.
Result<void> cache_gap(Database& ledger, const TimedRows& source, TimeRange gap) {
  while (gap.start <= gap.end) {
    const auto filled =
        ledger.value(fmt::format("SELECT {0} FROM {1} WHERE {2} ORDER BY {0} LIMIT 1 OFFSET {3}", source.end,
                                 source.table, ending_in(source, gap), kRowsInABlock - 1));
    if (!filled) return filled.error();
    const auto last = parse_integer(filled->value_or(""));
    if (!last) break;
    if (auto made = ledger.transaction([&] { return cache_block(ledger, source, {gap.start, *last}); });
        !made)
      return made;
    gap.start = *last + 1;
  }
  return {};
}

}  // namespace

Result<void> visit_timed_rows(Database& ledger, const TimedRows& source, TimeRange period, Names& names,
                              const RowsVisitor& visit) {
  PeriodReader reader(ledger, source, period, names, visit);
  auto read = ledger.snapshot([&] { return reader.read(); });
  if (!read || reader.stale.empty()) return read;
  // Where we may not write, they are only passed over.
  static_cast<void>(ledger.transaction([&]() -> Result<void> {
    for (const TimeRange ends : reader.stale) {
      if (auto dropped = drop_cached_rows(ledger, source.table, ends); !dropped) return dropped;
    }
    return {};
  }));
  return read;
}

// The lock keeps a block from being made of rows that another transaction is changing.
Result<void> drop_cached_rows(Database& ledger, const char* table, TimeRange ends) {
  if (auto locked = keep_other_writers_out(ledger); !locked) return locked;
  return ledger.execute(
      fmt::format("DELETE FROM usage_cache WHERE source = '{}' AND last_end >= {} AND first_end <= {}", table,
                  ends.start, ends.end));
}

Result<void> cache_timed_rows(Database& ledger, const TimedRows& source, Millis now) {
  // Later rows still change: those of running jobs, and of jobs that Slurm has more to say about.
  const std::int64_t settled = (now - kHour) / source.unit;
  const auto blocks = cached_blocks(ledger, source, 0);
  if (!blocks) return blocks.error();
  std::int64_t from = 0;
  for (const CachedBlock& block : *blocks) {
    if (auto made = cache_gap(ledger, source, {from, block.ends.start - 1}); !made) return made;
    from = block.ends.end + 1;
  }
  return cache_gap(ledger, source, {from, settled});
}

}  // namespace fw
