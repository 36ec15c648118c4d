#include "os/process/bulk_memory.h"

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <deque>

namespace fw {
namespace {

TEST(BulkMemory, KeepsEveryPieceApartOverSeveralChunks) {
  using Row = std::array<std::size_t, 29>;
  constexpr std::size_t kRows = 150'000;
  const auto memory = make_bulk_memory();
  std::pmr::deque<Row> rows(memory.get());
  for (std::size_t i = 0; i < kRows; ++i) rows.emplace_back().fill(i);
  std::size_t intact = 0;
  for (std::size_t i = 0; i < kRows; ++i) intact += rows[i].front() == i && rows[i].back() == i ? 1 : 0;
  EXPECT_EQ(intact, kRows);
}

}  // namespace
}  // namespace fw
