#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/names.h"
#include "store/ledger/database.h"

namespace fw {

// Some thousand rows of a query, with each text once. A row has its texts, then its numbers.
class CellBlock {
 public:
  // `names` numbers the texts that are read as names.
  CellBlock(std::size_t texts, std::size_t numbers, Names& names)
      : names_(names), text_columns_(texts), columns_(texts + numbers) {}
  CellBlock(const CellBlock&) = delete;
  CellBlock& operator=(const CellBlock&) = delete;

  std::size_t size() const { return cells_.size() / columns_; }
  void clear();
  void add(const SqlCells& cells);

  // Of a block with rows.
  std::string pack() const;
  // In place of what it held. False for bytes that are not `rows` rows of its shape.
  bool unpack(std::string_view packed, std::size_t rows);

  // Reads a row's texts from left to right, and its numbers likewise.
  class Row {
   public:
    Row(CellBlock& block, std::size_t index)
        : block_(block), text_(&block.cells_[index * block.columns_]), number_(text_ + block.text_columns_) {}

    std::string_view text() { return block_.texts_[*text_++].text; }
    Names::Id name() {
      Text& known = block_.texts_[*text_++];
      if (known.name == 0) known.name = block_.names_.id_of(known.text);
      return known.name;
    }
    std::optional<double> optional() {
      const auto value = std::bit_cast<double>(*number_++);
      return std::isnan(value) ? std::nullopt : std::optional(value);
    }
    double number() { return optional().value_or(0); }
    std::int64_t whole() { return static_cast<std::int64_t>(number()); }

   private:
    CellBlock& block_;
    const std::int64_t *text_, *number_;
  };

 private:
  struct Text {
    std::string_view text;
    Names::Id name = 0;
  };

  Names& names_;
  std::size_t text_columns_, columns_;
  std::vector<std::int64_t> cells_;      // Row by row: indexes into `texts_`, then the bits of doubles.
  std::vector<Text> texts_{1};           // They point into `added_` or `unpacked_`.
  std::vector<std::int64_t> by_column_;  // Only for unpack().
  Names added_;
  std::string unpacked_;
};

}  // namespace fw
