#include "query/series/wide_table.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "query/series/series_names.h"
#include "store/files/log_store.h"
#include "support/files.h"

namespace fw {
namespace {

TEST(WideTable, ReadingInStretchesChangesNoRow) {
  auto logs = LogStore::read({test::source_path("examples/simulated-gpu-log.csv")}, {});
  ASSERT_TRUE(logs);
  const auto table = WideTable::open(*logs, logs->job(), *resolve_range(logs->job(), {}, 0), {});
  ASSERT_TRUE(table);
  const auto rows_with = [&](std::size_t held_at_once) {
    std::vector<std::tuple<Millis, std::vector<std::optional<double>>>> rows;
    const auto keep = [&](const WideRow& row) {
      rows.emplace_back(row.time, row.values);
      return Result<void>();
    };
    EXPECT_TRUE(table->visit_rows(keep, held_at_once));
    return rows;
  };
  const auto whole = rows_with(1'000'000);
  EXPECT_GT(whole.size(), 50U);
  EXPECT_EQ(rows_with(500), whole);
}

TEST(SeriesNames, HaveOnlyTheLabelsThatTellThemApart) {
  using Names = std::vector<std::string>;
  EXPECT_EQ(series_names("p", {{{"node", "a"}, {"gpu", "0"}}}), Names{"p"});
  EXPECT_EQ(series_names("p", {{{"gpu", "0"}, {"uuid", "x"}}, {{"gpu", "1"}, {"uuid", "y"}}}),
            (Names{"p/gpu=0", "p/gpu=1"}));
  EXPECT_EQ(series_names("p", {{{"gpu", "0"}, {"uuid", "x"}}, {{"gpu", "0"}, {"uuid", "y"}}}),
            (Names{"p/uuid=x", "p/uuid=y"}));
}

}  // namespace
}  // namespace fw
