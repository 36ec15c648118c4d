#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/folder/bytes.h"

namespace fw {

// A value as the integer that is stored, and back. Precision 0 keeps the double's bits.
std::int64_t quantize(double value, double precision);
double restore(std::int64_t stored, double precision);

// Appends the codec's number, the size and the data: deltas, in byte planes, compressed if that helps.
void append_column(std::string& out, std::span<const std::int64_t> values);

struct EncodedColumn {
  std::uint8_t codec = 0;
  std::string_view data;

  static EncodedColumn read(bytes::Reader& reader);
  bool has_known_codec() const;
  std::optional<std::vector<std::int64_t>> decode(std::size_t count) const;
};

}  // namespace fw
