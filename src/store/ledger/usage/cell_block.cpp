#include "store/ledger/usage/cell_block.h"

#include <algorithm>
#include <limits>

#include "store/recording/column_codec.h"
#include "store/recording/compression.h"

namespace fw {

void CellBlock::clear() {
  cells_.clear();
  texts_.assign(1, {});
  added_ = {};
}

void CellBlock::add(const SqlCells& cells) {
  for (std::size_t i = 0; i < text_columns_; ++i) {
    const Names::Id id = added_.id_of(cells.text(static_cast<int>(i)));
    if (id == texts_.size()) texts_.push_back({added_[id]});
    cells_.push_back(id);
  }
  for (std::size_t i = text_columns_; i < columns_; ++i)
    cells_.push_back(std::bit_cast<std::int64_t>(
        cells.number(static_cast<int>(i)).value_or(std::numeric_limits<double>::quiet_NaN())));
}

// The columns, the size of the texts, and the texts compressed, each after its length.
std::string CellBlock::pack() const {
  std::string packed, texts;
  std::vector<std::int64_t> column(size());
  for (std::size_t i = 0; i < columns_; ++i) {
    for (std::size_t row = 0; row < column.size(); ++row) column[row] = cells_[row * columns_ + i];
    append_column(packed, column);
  }
  for (const Text& one : texts_) {
    bytes::put_varint(texts, one.text.size());
    texts += one.text;
  }
  bytes::put_varint(packed, texts.size());
  return packed + zstd_compress(texts);
}

bool CellBlock::unpack(std::string_view packed, std::size_t rows) {
  constexpr std::size_t kPlausibleTexts = std::size_t{1} << 30;  // Damage can claim any size.
  bytes::Reader reader(packed);
  cells_.resize(rows * columns_);
  // The gap keeps a row's cells from all wanting one place in the processor's cache.
  const std::size_t stride = rows + 8;
  by_column_.resize(stride * columns_);
  std::uint64_t last_text = 0;
  for (std::size_t i = 0; i < columns_; ++i) {
    const std::span column(&by_column_[i * stride], rows);
    if (!EncodedColumn::read(reader).decode(column)) return false;
    for (std::size_t row = 0; row < rows && i < text_columns_; ++row)
      last_text = std::max<std::uint64_t>(last_text, column[row]);
  }
  auto cell = cells_.begin();
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t at = row; at < by_column_.size(); at += stride) *cell++ = by_column_[at];
  }
  const std::size_t size = reader.varint();
  if (size > kPlausibleTexts) return false;
  unpacked_.resize(size);
  if (!zstd_decompress(reader.rest(), unpacked_)) return false;
  texts_.clear();
  for (bytes::Reader texts(unpacked_); !texts.at_end();) texts_.push_back({texts.take(texts.varint())});
  return last_text < texts_.size();
}

}  // namespace fw
